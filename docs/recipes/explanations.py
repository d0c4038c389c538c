"""Measure what docs/findings.md reports. DATA has the Armenian corpus in hy/.

python docs/recipes/explanations.py findings DATA
python docs/recipes/explanations.py selectivity DATA MODEL...
"""

from pathlib import Path

import click
import glassrnn
import numpy as np
from glassrnn.analysis import Explanation, Report
from glassrnn.storage.text import corpus_lines

PICTURE = Path(__file__).parent.parent / "pictures" / "network.png"
SERVES = 0.4  # the score from which a neuron counts as serving a pair


def sentences(data: Path) -> list[str]:
    names = ("dev.txt", "test.txt", "test-fiction.txt")
    lines = [line for name in names for line in corpus_lines(data / "hy" / name)]
    return (lines + corpus_lines(data / "hy" / "train-extra.txt")[404:])[:5000]


def show_pair(result: Explanation) -> None:
    print(f"\n{result!r}; top ten's mean distance, chance and score, and the best distance")
    for group, ranking in result.groups.items():
        means = np.mean([list(row.values())[1:] for row in ranking[:10]], axis=0)
        print(f"  {group:24}", means.round(3), max(row["distance"] for row in ranking))
    nodes, edges = result.diagram.nodes, result.diagram.edges
    for index, node in enumerate(nodes):
        if node.group == "logits":
            pushes = np.array([edge.contribution for edge in edges if edge.target == index])
            print(f"  {node.label}: {pushes.sum():+.2f}, {(pushes > 0).sum()} of {len(pushes)} up")
    for curve in result.clamping:
        print(" ", curve)


def show_stability(report: Report, lines: list[str], pair: tuple[str, str]) -> None:
    """How many of the top ten from about 100 examples are in the whole text's top twenty."""
    whole, rng = report[pair], np.random.default_rng(0)
    kept: dict[str, list[int]] = {"score": [], "distance": []}
    for seed in range(3):
        part = rng.choice(lines, len(lines) * 100 // whole.examples, replace=False).tolist()
        small = glassrnn.explain("hy-ref", *pair, text=part, seed=seed, fewest=10**6)
        for measure, counts in kept.items():
            for group in whole.groups:
                few, many = (getattr(r.contrasts[group].scores, measure) for r in (small, whole))
                counts.append(np.isin(np.argsort(-few)[:10], np.argsort(-many)[:20]).sum())
    print(whole.pair, {name: f"{np.mean(own):.1f}, least {min(own)}" for name, own in kept.items()})


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=Path)
def findings(data: Path) -> None:
    lines = sentences(data)
    report = glassrnn.explain("hy-ref", text=lines)
    report["t", "ծ"].save(PICTURE)
    show_pair(report["t", "ծ"])
    show_pair(report["s", "_"])
    for group in (None, "hidden", "forward.output", "backward.output"):
        for polarity, responses in report["t", "թ"].search("tyun", 5, group).items():
            print(group, polarity, [tuple(response) for response in responses])
    for pair in (("t", "ծ"), ("s", "_"), ("t", "թ")):
        show_stability(report, lines, pair)


@main.command()
@click.argument("data", type=Path)
@click.argument("models", nargs=-1)
def selectivity(data: Path, models: tuple[str, ...]) -> None:
    lines = corpus_lines(data / "hy" / "dev.txt")
    print("model, neurons needed, pairs served, neurons serving, character error rate")
    for name in models:
        report = glassrnn.explain(name, text=lines)
        needed = [curves[0].neurons_needed() for curves in report.clamping(report.pairs).values()]
        served = np.sum([own.contrasts["hidden"].scores.score >= SERVES for own in report], axis=0)
        errors = glassrnn.evaluate(glassrnn.load(name), lines, rules="hy")["cer"]
        print(f"{name} {np.mean(needed):.1f} {served.mean():.1f} {(served > 0).sum()} {errors:.2%}")


if __name__ == "__main__":
    main()
