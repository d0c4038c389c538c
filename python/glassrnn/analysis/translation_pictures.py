"""Figures of translators: the pyramid, the alignment, and BLEU by bucket."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glassrnn.analysis.diagram import POSITIVE
from glassrnn.analysis.pictures import MUTED, OTHERS, OWN, Picture, canvas, drawing
from glassrnn.arrays import Floats

ANALYSES = {"by_length": "words in the source", "by_unknown": "unknown words in the source"}
FEWEST_FOR_A_LINE = 10  # sentences; the BLEU of fewer is mostly chance
_LONGEST_LABEL = 20


def _labels(tokens: Sequence[str]) -> list[str]:
    return [t if len(t) <= _LONGEST_LABEL else t[: _LONGEST_LABEL - 1] + "…" for t in tokens]


def pyramid(tokens: Sequence[str], gates: Sequence[Floats], flows: Sequence[Floats]) -> Picture:
    """Gates of zero are not drawn, and nodes that nothing flows through are pale."""
    from matplotlib.collections import LineCollection

    count, labels = len(tokens), _labels(tokens)
    lines, colours, widths, joints = [], [], [], []
    for level, nodes in enumerate(gates, 1):
        for index, (merge, left, right) in enumerate(nodes.tolist()):
            x, used = index + level / 2, flows[level][index] > 0
            node, joint = (x, level), (x, level - 0.42)
            children = (x - 0.5, level - 1), (x + 0.5, level - 1)
            for points, weight, colour in (
                ([children[0], node], left, OWN),
                ([children[1], node], right, OWN),
                ([children[0], joint, node, joint, children[1]], merge, POSITIVE),
            ):
                if weight:
                    lines.append(points)
                    colours.append((colour, (0.25 + 0.75 * weight) * (1 if used else 0.25)))
                    widths.append(0.5 + 2.5 * weight)
            if merge and used:
                joints.append(joint)
    column = max(0.5, 0.085 * max(map(len, labels)))
    width = max(count + 0.4, 5.6 / column)
    with drawing(column * width, 0.42 * (count + 1.2), "none") as figure:
        axes = canvas(figure, width, count + 0.2, -1)
        axes.set_xlim((count - 1 - width) / 2, (count - 1 + width) / 2)
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths))
        axes.plot(*np.reshape(joints, (-1, 2)).T, "o", ms=3.5, c=POSITIVE)
        for level, own in enumerate(flows):
            edges = [MUTED if flow else OTHERS for flow in own]
            places = np.arange(len(own)) + level / 2
            axes.scatter(places, [level] * len(own), 45, "white", edgecolors=edges, zorder=4)
        for index, label in enumerate(labels):
            axes.text(index, -0.5, label, size=10.5, ha="center", va="center")
        key = "orange merges two nodes, blue copies one; pale edges do not reach the top"
        figure.text(0.5, 1 - 0.4 / (count + 1.2), key, c=MUTED, size=8.5, ha="center", va="center")
    return Picture(figure)


def alignment(source: Sequence[str], output: Sequence[str], weights: Floats) -> Picture:
    with drawing(2.6 + 0.28 * len(source), 1.4 + 0.28 * len(output)) as figure:
        axes = figure.subplots()
        image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        axes.set_xticks(range(len(source)), _labels(source), rotation=90)
        axes.set_yticks(range(len(output)), _labels(output))
        axes.xaxis.tick_top()
        axes.tick_params(length=0, labelsize=10)
        axes.spines[:].set_visible(False)
        figure.colorbar(image, label="attention", shrink=0.7)
    return Picture(figure)


def bucket_name(bucket: Mapping[str, Any]) -> str:
    low, high = bucket["from"], bucket["to"]
    return f"{low}+" if high is None else str(low) if low == high else f"{low}-{high}"


def buckets_of(
    results: Mapping[str, Mapping[str, Any]], analysis: str
) -> dict[str, list[Mapping[str, Any] | None]]:
    """For each bucket in order, each model's entry. Models may differ in the words they know."""
    own = [{bucket_name(row): row for row in result[analysis]} for result in results.values()]
    starts = {name: row["from"] for rows in own for name, row in rows.items()}
    return {
        name: [rows.get(name) for rows in own] for name in sorted(starts, key=starts.__getitem__)
    }


def bleu(results: Mapping[str, Mapping[str, Any]]) -> Picture:
    """Both analyses, with a curve for each named result of `mt.evaluate`."""
    tables = [buckets_of(results, analysis) for analysis in ANALYSES]
    ratios = [max(len(table), 3) + 1 for table in tables]
    with drawing(max(9, 0.55 * sum(ratios)), 4) as figure:
        panels = figure.subplots(1, 2, sharey=True, width_ratios=ratios)
        for axes, table, label in zip(panels, tables, ANALYSES.values(), strict=True):
            scores, counts = (
                np.array([[row[key] if row else np.nan for row in rows] for rows in table.values()])
                for key in ("bleu", "sentences")
            )
            axes.plot(scores, "o", ms=4, mfc="white", clip_on=False)
            axes.set_prop_cycle(None)
            steady = np.where(counts >= FEWEST_FOR_A_LINE, scores, np.nan)
            curves = axes.plot(steady, "o-", lw=2, ms=4, clip_on=False)
            sizes = (
                "\n".join(dict.fromkeys(f"({row['sentences']:,})" for row in rows if row))
                for rows in table.values()
            )
            axes.set_xticks(range(len(table)), map("{}\n{}".format, table, sizes))
            axes.set(xlabel=f"{label} (sentences)", xlim=(-0.5, len(table) - 0.5))
            axes.grid(axis="y", lw=0.4, alpha=0.5)
        panels[0].set(ylabel="BLEU", ylim=(0, None))
        names = [f"{name}: {result['bleu']:.1f}" for name, result in results.items()]
        figure.legend(curves, names, loc="outside upper center", ncols=4, frameon=False)
    return Picture(figure)
