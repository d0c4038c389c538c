"""The explorer: one HTML file that holds its data, style and script."""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glassrnn.analysis import diagram
from glassrnn.analysis.explanation import Explanation
from glassrnn.analysis.subject import Pair

if TYPE_CHECKING:
    from glassrnn.analysis.report import Report

ASSETS = Path(__file__).parent / "explorer"
MOST_BYTES = 13_000_000


def _as_script(data: Any) -> str:
    """JSON that cannot end the script element around it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _three_places(numbers: Iterable[float]) -> list[float]:
    return [round(number, 3) for number in numbers]


def _view(own: Explanation, names: Pair, report: "Report", profiled: set[str]) -> dict[str, Any]:
    """All that the page shows of a pair or of a search, but for profiles that it already has."""
    excerpts, neurons, profiles = own.excerpts(), [], {}
    for node in own.diagram.nodes:
        contrast = own.contrasts[node.group]
        values = np.concatenate([e.trace[node.group][:, node.neuron] for e in excerpts])
        peak = float(abs(values).max()) or 1.0
        if (key := f"{node.group}:{node.neuron}") not in profiled:
            profiled.add(key)
            rows = [list(row.values()) for row in report.profile(node.group, node.neuron)]
            profiles[key] = [[*row[:2], *_three_places(row[2:])] for row in rows]
        neurons.append(
            {
                "scores": _three_places(contrast.scores.of(node.neuron).values()),
                "high": bool(contrast.mean[node.neuron] > contrast.input_mean[node.neuron]),
                "bars": contrast.bars(node.neuron),
                "peak": peak,
                "values": b64encode((values / peak * 127).round().astype(np.int8).data).decode(),
            }
        )
    return {
        **names._asdict(),
        "search": own.report is not report,
        "examples": own.examples,
        "others": own.others,
        "warnings": own.warnings,
        "diagram": {
            **own.diagram._asdict(),
            "nodes": [node._asdict() for node in own.diagram.nodes],
        },
        "neurons": neurons,
        "profiles": profiles,
        "excerpts": [excerpt[:3] for excerpt in excerpts],
        "clamping": [curve._asdict() for curve in own.clamping],
    }


def _most_telling(report: "Report") -> Pair:
    """A pair to open with: a well-sampled one, of the input that has the most outcomes."""
    inputs = [pair.input for pair in report.pairs]
    return max(report, key=lambda e: (not e.warnings, inputs.count(e.pair.input), -e.examples)).pair


def render(report: "Report", first: Pair | None = None) -> str:
    from jinja2 import Environment, FileSystemLoader

    first = first or _most_telling(report)
    pairs = sorted(report, key=lambda own: (own.pair != first, -min(own.examples, own.others)))
    searches = [(own, Pair("search", pattern)) for pattern, own in report.searches.items()]
    entries = [(own, own.pair) for own in pairs]
    report.clamping(report.pairs)
    views: list[str] = []
    profiled: set[str] = set()
    size = 0
    for own, names in [entries[0], *searches, *entries[1:]]:
        view = _as_script(_view(own, names, report, profiled))
        if (size := size + len(view)) > MOST_BYTES and views:
            break
        views.append(view)
    style, script = ((ASSETS / name).read_text("utf-8") for name in ("style.css", "script.js"))
    settings = {
        "width": diagram.WIDTH,
        "nodeWidth": diagram.NODE_WIDTH,
        "nodeHeight": diagram.NODE_HEIGHT,
        "positive": diagram.POSITIVE,
        "negative": diagram.NEGATIVE,
    }
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True)
    return templates.get_template("page.html").render(
        report=report,
        left_out=len(pairs) + len(searches) - len(views),
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        settings=_as_script(settings),
        views=f"[{','.join(views)}]",
    )
