"""Figures for papers and notebooks. matplotlib is imported only when one is drawn."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from glassrnn.analysis.clamping import Curve
from glassrnn.analysis.diagram import NEGATIVE, NODE_HEIGHT, NODE_WIDTH, POSITIVE, WIDTH, Diagram
from glassrnn.analysis.subject import Pair
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.pictures import save_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OWN, OTHERS, MUTED = "#1f4fa8", "#9aa1ad", "#4c5566"
_DEFAULT_FONT = "DejaVu Sans"
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
Neuron = Mapping[str, Any]  # as Explanation.neuron gives it


class Picture:
    """Shows itself in Jupyter. `figure` is matplotlib's, to restyle as you like."""

    def __init__(self, figure: "Figure") -> None:
        self.figure = figure

    def save(self, path: PathLike) -> None:
        """Write SVG, PNG or PDF, by the name's ending."""
        save_picture(self.figure, path)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


@cache
def _font_with(character: str) -> str:
    """The default font if it has the character, or else the plainest installed one that does."""
    from matplotlib.font_manager import fontManager, get_font

    fonts = [font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400]
    fonts.sort(key=lambda f: (f.name != _DEFAULT_FONT, "Sans" not in f.name, len(f.name), f.name))
    for font in fonts:
        try:
            if "Last Resort" not in font.name and get_font(font.fname).get_char_index(
                ord(character)
            ):
                return font.name
        except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
            continue
    return _DEFAULT_FONT


@contextmanager
def drawing(width: float, height: float, layout: str = "constrained") -> Iterator["Figure"]:
    """A figure whose texts end up literal, and in fonts that have their letters."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    with rc_context({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9}):
        figure = Figure((width, height), layout=layout, facecolor="white")  # type: ignore[arg-type]
        yield figure
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        fonts = [_font_with(c) for c in text.get_text() if not c.isascii()]
        text.set_fontfamily(list(dict.fromkeys([_DEFAULT_FONT, *fonts])))


def canvas(figure: "Figure", width: float, top: float, bottom: float) -> "Axes":
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(bottom, top))
    axes.set_axis_off()
    return axes


def _name(neuron: Neuron) -> str:
    return f"{neuron['group']} {neuron['neuron']}"


def _arrow(input: str, output: str) -> str:
    # The mark keeps a right-to-left output from drawing the text after it to its own side.
    return f"{Pair(input, output)}\u200e"


def network(diagram: Diagram, title: str, warnings: Sequence[str]) -> Picture:
    from matplotlib.collections import LineCollection
    from matplotlib.patches import FancyBboxPatch, Rectangle

    top, bottom = -40, diagram.height + 18 * len(warnings)
    with drawing((WIDTH + 12) / 100, (bottom - top) / 100, "none") as figure:
        axes = canvas(figure, WIDTH + 12, top, bottom)
        axes.text(14, -20, title.replace("   ", "\u200e   "), size=12, va="center")
        nodes, edges, half = diagram.nodes, diagram.edges, NODE_HEIGHT / 2
        ends = [(nodes[edge.source], nodes[edge.target]) for edge in edges]
        lines = [[(a.x, a.y - half), (b.x, b.y + half)] for a, b in ends]
        widths, colours = [0.6 * edge.width for edge in edges], [edge.colour for edge in edges]
        axes.add_collection(LineCollection(lines, linewidths=widths, colors=colours, alpha=0.6))
        for node in nodes:
            corner = (node.x - NODE_WIDTH / 2, node.y - half)
            box = FancyBboxPatch(corner, NODE_WIDTH, NODE_HEIGHT, "round,pad=0,rounding_size=5")
            box.set(fc=node.fill, ec="#c2185b" if node.chosen else "#c5ccd8", zorder=3)
            box.set_linewidth(2.2 if node.chosen else 0.5)
            axes.add_patch(box)
            size = 12 if len(node.label) < 3 and not node.label.isdigit() else 8
            axes.text(node.x, node.y, node.label, c=node.ink, size=size, ha="center", va="center")
        for text, x, y, anchor in diagram.texts:
            axes.text(x, y, text, c=MUTED, size=8.5, ha=_ALIGNMENT[anchor], va="center")
        for x, y, fill in diagram.key:
            axes.add_patch(Rectangle((x - 6, y - 6), 12, 12, fc=fill))
        for index, warning in enumerate(warnings):
            axes.text(14, diagram.height + 18 * index + 8, warning, c="#9a4b00", size=8.5)
    return Picture(figure)


def histograms(pair: Pair, neuron: Neuron) -> Picture:
    bars = neuron["histograms"]
    high = bars["high"] if bars["high"] > bars["low"] else bars["low"] + 1
    edges = np.linspace(bars["low"], high, len(bars["own"]) + 1)
    with drawing(5.6, 3.2) as figure:
        axes = figure.subplots()
        for counts, colour, name in (
            (bars["others"], OTHERS, _arrow(pair.input, "other")),
            (bars["own"], OWN, _arrow(*pair)),
        ):
            shares, label = np.divide(counts, sum(counts)), f"\u200e{name} ({sum(counts):,})"
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.65, label=label)
        axes.legend(frameon=False)
        title = f"{_name(neuron)}: distance {neuron['distance']:.2f}, chance {neuron['chance']:.2f}"
        axes.set(title=title, xlabel="activation", ylabel="share of examples")
    return Picture(figure)


def profile(neuron: Neuron) -> Picture:
    rows = neuron["profile"]
    with drawing(5.6, 1.3 + 0.28 * len(rows)) as figure:
        axes, places = figure.subplots(), range(len(rows))
        axes.barh(places, [row["score"] for row in rows], 0.65, color=OWN, label="score")
        axes.plot([row["distance"] for row in rows], places, "o", c=POSITIVE, label="distance")
        axes.plot([row["chance"] for row in rows], places, "|", c="black", ms=11, label="chance")
        axes.set_yticks(places, [_arrow(row["input"], row["output"]) for row in rows], size=11)
        axes.invert_yaxis()
        axes.set(title=f"Pairs that {_name(neuron)} separates best", xlim=(0, 1.02))
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return Picture(figure)


def coloured_text(neuron: Neuron) -> Picture:
    from matplotlib.patches import Rectangle

    lines = neuron["text"]
    peak = max(abs(value) for line in lines for value in line["values"]) or 1
    cells = [
        [
            max(len(token), 0.55 * len(caption), 1)
            for token, caption in zip(line["tokens"], line["captions"], strict=True)
        ]
        for line in lines
    ]
    width, height = max(46, *map(sum, cells)) + 2, 3.4 * len(lines) + 2.4
    with drawing(0.17 * width, 0.17 * height, "none") as figure:
        axes = canvas(figure, width, 0, height)
        title = f"{_name(neuron)}: orange is positive, green negative, full colour ±{peak:.2g}"
        axes.text(1, 1.1, title, c=MUTED, va="center")
        for row, (line, sizes) in enumerate(zip(lines, cells, strict=True)):
            x, y = 1.0, 3.4 * row + 3.7
            for step, (size, value) in enumerate(zip(sizes, line["values"], strict=True)):
                colour = (POSITIVE if value > 0 else NEGATIVE, 0.85 * abs(value) / peak)
                outline = "black" if step == line["focus"] else "none"
                axes.add_patch(Rectangle((x, y), size, 1.4, fc=colour, ec=outline))
                axes.text(x + size / 2, y + 1.05, line["tokens"][step], size=10, ha="center")
                axes.text(x + size / 2, y - 0.35, line["captions"][step], c=MUTED, ha="center")
                x += size
    return Picture(figure)


def clamping(pair: Pair, curves: Sequence[Curve]) -> Picture:
    with drawing(4 * len(curves), 3.2) as figure:
        panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
        for axes, curve in zip(panels, curves, strict=True):
            axes.plot(curve.clamped, curve.random, "o-", c=OTHERS, ms=3, label="random neurons")
            axes.plot(curve.clamped, curve.top, "o-", c=OWN, ms=3, label="top neurons")
            axes.axhline(0.5, c=MUTED, lw=0.6, ls=":")
            axes.set(title=curve.layer, xlabel="neurons clamped to their mean")
        panels[0].set_ylabel(f"balanced accuracy of {_arrow(*pair)}")
        panels[0].legend(frameon=False)
    return Picture(figure)
