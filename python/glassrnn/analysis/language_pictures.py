"""Figures of language models and of the Turing machine."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from glassrnn import nn
from glassrnn.analysis.diagram import NEGATIVE, POSITIVE
from glassrnn.analysis.pictures import MUTED, Picture, canvas, drawing
from glassrnn.arrays import Floats
from glassrnn.vocabulary import END_TOKEN

COLUMNS, MOST_ROWS = 80, 16
_COLUMN_INCHES, _ROW_INCHES = 0.095, 0.2


def _typeset(tokens: Sequence[str]) -> list[tuple[int, int, int]]:
    """Each token's row, column and width. A line's end has a box too, as it has a value."""
    gap = int(any(len(token) > 1 for token in tokens))
    boxes, row, column = [], 0, 0
    for token in tokens:
        width = min(len(token) + gap, COLUMNS)
        if column + width > COLUMNS:
            row, column = row + 1, 0
        boxes.append((row, column, width))
        row, column = (row + 1, 0) if token in ("\n", END_TOKEN) else (row, column + width)
    return [box for box in boxes if box[0] < MOST_ROWS]


def passage(title: str, tokens: Sequence[str], values: Floats) -> Picture:
    """Running text, each token coloured by a cell's value just after reading it."""
    from matplotlib.patches import Rectangle

    if len(tokens) > 1 and tokens[0] in ("\n", END_TOKEN):
        tokens, values = tokens[1:], values[1:]
    boxes = _typeset(tokens)
    peak = float(abs(values[: len(boxes)]).max()) or 1
    width, height = COLUMNS + 2, boxes[-1][0] + 3
    with drawing(width * _COLUMN_INCHES, height * _ROW_INCHES, "none") as figure:
        axes = canvas(figure, width, 0, height)
        key = f"orange is positive, green negative, full colour ±{peak:.2g}"
        axes.text(1, 0.8, f"{title}; {key}", c=MUTED, size=8.5, va="center")
        for (row, column, size), token, value in zip(boxes, tokens, values, strict=False):
            colour = (POSITIVE if value > 0 else NEGATIVE, 0.75 * abs(float(value)) / peak)
            axes.add_patch(Rectangle((column + 1, row + 1.6), size, 0.94, fc=colour, lw=0))
            if shown := "↵" if token == "\n" else token[:COLUMNS].strip():
                axes.text(column + 1 + size / 2, row + 2.3, shown, size=8.5, ha="center")
    for text in axes.texts[1:]:
        text.set_fontfamily(["DejaVu Sans Mono", *text.get_fontfamily()])
    return Picture(figure)


def gradients(norms: Mapping[str, ArrayLike]) -> Picture:
    """A curve for each named result of `gradient_norms`."""
    with drawing(6, 3.6) as figure:
        axes = figure.subplots()
        curves = [np.asarray(curve) for curve in norms.values()]
        lines = [axes.plot(np.arange(1, len(own) + 1), own, lw=2)[0] for own in curves]
        axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        axes.set(xlabel="tokens back from the prediction", ylabel="norm of the loss's gradient")
        axes.grid(axis="y", lw=0.4, alpha=0.5)
        axes.legend(lines, list(norms), frameon=False)
    return Picture(figure)


def heads(machine: nn.NTM, x: ArrayLike) -> Picture:
    """Where a Turing machine writes and reads as it runs on `x`, (steps, input_size)."""
    inputs = np.asarray(x)
    trace = {name: weights[:, 0] for name, weights in machine.trace(inputs[:, None]).items()}
    # The memory is a ring: it is cut open in the middle of its longest unused stretch.
    rows = machine.memory_rows
    used = np.unique([weights.argmax(axis=1) for weights in trace.values()])
    gaps = np.diff(used, append=used[0] + rows)
    first = (used[gaps.argmax()] + gaps.max() // 2 + 1) % rows
    with drawing(9, 4.6) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey="row", height_ratios=(1, 5))
        for (above, axes), name in zip(panels.T, ("write_head", "read_head"), strict=True):
            above.imshow(inputs.T, cmap="Greys", aspect="auto", interpolation="nearest")
            above.set(title=name.replace("_", " "), yticks=[])
            ring = np.roll(trace[name], -first, axis=1).T
            style = {"aspect": "auto", "origin": "lower", "interpolation": "nearest"}
            image = axes.imshow(ring, cmap="Blues", vmin=0, vmax=1, **style)
            axes.set_xlabel("step")
            axes.yaxis.set_major_formatter(lambda row, _: str(int(row + first) % rows))
        panels[0, 0].set_ylabel("input")
        panels[1, 0].set_ylabel("memory row")
        figure.colorbar(image, ax=panels[1], label="weight")
    return Picture(figure)
