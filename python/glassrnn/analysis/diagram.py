"""Where the network picture's neurons and edges go. The figure and the page both draw this."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glassrnn.analysis.subject import HIDDEN, LOGITS, Pair, Subject
from glassrnn.analysis.survey import Contrast

WIDTH = 900.0
NODE_WIDTH, NODE_HEIGHT = 33.0, 25.0
MOST_OUTPUTS, HIDDEN_NEURONS, SIDE_NEURONS = 8, 12, 10
POSITIVE, NEGATIVE = "#e8820c", "#23914f"
_LEFT, _PITCH, _SIDE_GAP = 132.0, 37.0, 26.0
_ROW, _EDGE_ROOM, _WIDEST_EDGE = 31.0, 112.0, 6.0
_PALE, _DARK = np.array([244, 247, 252]), np.array([12, 44, 104])
# From the output back to what the step began with. Other parts follow in the trace's order.
_PARTS = (
    *("output", "output_gate", "cell", "input_gate", "cell_input", "forget_gate", "previous_cell"),
    *("update_gate", "candidate", "reset_gate"),
)


class Node(NamedTuple):
    group: str
    neuron: int
    label: str
    x: float  # of its centre; y grows downwards
    y: float
    fill: str
    ink: str
    chosen: bool  # the pair's own output


class Edge(NamedTuple):
    source: int  # indices of nodes
    target: int
    contribution: float  # weight times mean activation over the pair's examples
    width: float
    colour: str


class Text(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str  # start, middle or end


class Diagram(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    texts: list[Text]
    key: list[tuple[float, float, str]]  # the colour scale's swatches: x, y, fill
    height: float


def shade(distance: float) -> str:
    red, green, blue = (_PALE + (_DARK - _PALE) * distance**1.5).round().astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _rows(groups: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each row's title and its groups, forward before backward; the top layer comes first."""
    rows: dict[tuple[str, str], list[str]] = {}
    for group in groups:
        if group not in (LOGITS, HIDDEN):
            path, _, part = group.rpartition(".")
            rows.setdefault((path.rpartition(".")[0], part), []).append(group)
    layers = list(dict.fromkeys(layer for layer, _ in rows))
    ranks = {part: rank for rank, part in enumerate(_PARTS)}
    order = sorted(rows, key=lambda row: (-layers.index(row[0]), ranks.get(row[1], len(ranks))))
    return [(" ".join(row).strip().replace("_", " "), rows[row]) for row in order]


def _edges(subject: Subject, contrasts: Mapping[str, Contrast], nodes: list[Node]) -> list[Edge]:
    edges = []
    for readout in subject.readouts:
        means = [contrasts[group].mean for group in readout.reads]
        starts = dict(zip(readout.reads, np.cumsum([0, *map(len, means)]), strict=False))
        contributions = readout.weight * np.concatenate(means)
        found = [
            (s, t, float(contributions[target.neuron, starts[source.group] + source.neuron]))
            for s, source in enumerate(nodes)
            for t, target in enumerate(nodes)
            if source.group in starts and target.group == readout.writes
        ]
        scale = _WIDEST_EDGE / (max(abs(value) for *_, value in found) or 1)
        edges += [
            Edge(s, t, round(v, 4), round(abs(v) * scale, 2), POSITIVE if v > 0 else NEGATIVE)
            for s, t, v in sorted(found, key=lambda edge: abs(edge[2]))
        ]
    return edges


def lay_out(
    subject: Subject, pair: Pair, contrasts: Mapping[str, Contrast], candidates: Sequence[str]
) -> Diagram:
    """`candidates` are the outputs of the pair's input, commonest first."""
    nodes: list[Node] = []
    texts: list[Text] = []
    side = SIDE_NEURONS * _PITCH
    middle, y = _LEFT + side + _SIDE_GAP / 2, 22.0

    def place(group: str, neurons: Sequence[int], centre: float, pitch: float) -> None:
        for index, neuron in enumerate(neurons):
            distance = float(contrasts[group].scores.distance[neuron])
            label = subject.output_names[neuron] if group == LOGITS else str(neuron)
            x = centre + (index - (len(neurons) - 1) / 2) * pitch
            ink = "#ffffff" if distance > 0.66 else "#10182b"
            chosen = group == LOGITS and label == pair.output
            nodes.append(Node(group, neuron, label, x, y, shade(distance), ink, chosen))

    def best(group: str, count: int) -> list[int]:
        return [int(neuron) for neuron in contrasts[group].scores.order()[:count]]

    if LOGITS in contrasts:
        rivals = [name for name in candidates if name != pair.output][: MOST_OUTPUTS - 1]
        outputs = [name for name in candidates if name in (*rivals, pair.output)]
        place(LOGITS, [subject.output_names.index(name) for name in outputs], middle, 88)
        texts.append(Text("outputs", _LEFT - 10, y, "end"))
        y += _EDGE_ROOM
    if HIDDEN in contrasts:
        place(HIDDEN, best(HIDDEN, HIDDEN_NEURONS), middle, 58)
        texts.append(Text("hidden layer", _LEFT - 10, y, "end"))
        y += _EDGE_ROOM
    rows = _rows(list(contrasts))
    offset = (side + _SIDE_GAP) / 2
    centres = [middle - offset, middle + offset] if len(rows[0][1]) == 2 else [middle]
    for index, (title, groups) in enumerate(rows):
        texts.append(Text(title, _LEFT - 10, y, "end"))
        for group, centre in zip(groups, centres, strict=False):
            place(group, best(group, SIDE_NEURONS), centre, _PITCH)
            if index == 0 and "." in group:
                texts.append(Text(group.split(".")[-2], centre, y + 29, "middle"))
        y += _ROW + (27 if index == 0 else 0)

    y += 8
    key = [(_LEFT + 18 + 12 * step, y, shade(step / 10)) for step in range(11)]
    texts += [Text("distance", _LEFT - 10, y, "end"), Text("0", _LEFT + 3, y, "middle")]
    texts.append(Text("1", _LEFT + 154, y, "middle"))
    if subject.readouts:
        legend = "edge width: mean contribution; orange raises, green lowers"
        texts.append(Text(legend, WIDTH - 4, y, "end"))
    return Diagram(nodes, _edges(subject, contrasts, nodes), texts, key, y + 18)
