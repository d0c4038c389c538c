"""What the neurons say about one input/output pair."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassrnn.analysis import pictures
from glassrnn.analysis.clamping import Curve
from glassrnn.analysis.diagram import Diagram, lay_out
from glassrnn.analysis.examples import Excerpt, evenly, examples_of, excerpts_at
from glassrnn.analysis.subject import LOGITS, Pair
from glassrnn.analysis.survey import Contrast
from glassrnn.errors import InputError, check_range
from glassrnn.storage.atomic import PathLike

if TYPE_CHECKING:
    from glassrnn.analysis.report import Report

SOUND_SAMPLE = 100
OWN_EXCERPTS, OTHER_EXCERPTS = 5, 3
PAGE_ENDINGS = (".html", ".htm")


class Response(NamedTuple):
    """A neuron that responds to a pattern."""

    group: str
    neuron: int
    score: float
    pair_rank: int  # its place in its group's ranking for the pair, from 1


class Explanation:
    def __init__(self, report: "Report", pair: Pair, contrasts: dict[str, Contrast]) -> None:
        self.report, self.pair, self.contrasts = report, pair, contrasts
        counted = next(iter(contrasts.values()))
        self.examples, self.others = counted.own.total, counted.others.total

    @property
    def warnings(self) -> list[str]:
        sizes = {str(self.pair): self.examples, f"other outputs of {self.pair.input}": self.others}
        return [
            f"Small sample: {count} of {name}. Rankings need about {SOUND_SAMPLE}; use more text."
            for name, count in sizes.items()
            if count < SOUND_SAMPLE
        ]

    def ranking(self, group: str, top: int | None = None) -> list[dict[str, Any]]:
        """A group's neurons with their distance, chance and score; the highest score is first."""
        scores = self.contrast(group).scores
        return [{"neuron": n, **scores.of(n)} for n in scores.order()[:top].tolist()]

    @cached_property
    def groups(self) -> dict[str, list[dict[str, Any]]]:
        return {group: self.ranking(group) for group in self.contrasts if group != LOGITS}

    def contrast(self, group: str, neuron: int = 0) -> Contrast:
        """A group's scores and histograms, once it is clear that it has this neuron."""
        if group not in self.contrasts:
            raise InputError(f"there is no group {group!r}; there are {', '.join(self.contrasts)}")
        check_range(f"a neuron of {group}", neuron, 0, len(self.contrasts[group].mean) - 1)
        return self.contrasts[group]

    @cached_property
    def diagram(self) -> Diagram:
        candidates = [name for name, _ in self.report.outcomes[self.pair.input].most_common()]
        return lay_out(self.report.subject, self.pair, self.contrasts, candidates)

    @property
    def clamping(self) -> list[Curve]:
        return self.report.clamping([self.pair])[self.pair]

    def excerpts(self) -> list[Excerpt]:
        """Text around some examples of the pair, and then around some of the others."""
        own, others = examples_of(self.report.subject, self.pair)
        steps = np.concatenate([evenly(own, OWN_EXCERPTS), evenly(others, OTHER_EXCERPTS)])
        return excerpts_at(self.report.subject, steps)

    def search(
        self, pattern: str, top: int = 10, group: str | None = None
    ) -> dict[str, list[Response]]:
        """The neurons that are most clearly "high", and "low", inside a regular expression."""
        check_range("top", top, 1, 2**31)
        if group is not None:
            self.contrast(group)
        found: dict[str, list[Response]] = {"high": [], "low": []}
        for name, contrast in self.report.matching(pattern).contrasts.items():
            if name == group or (group is None and name != LOGITS):
                ranks = self.contrasts[name].scores.order().argsort() + 1
                for n, score in enumerate(contrast.scores.score.round(4).tolist()):
                    polarity = "high" if contrast.mean[n] > contrast.input_mean[n] else "low"
                    found[polarity].append(Response(name, n, score, int(ranks[n])))
        return {way: sorted(own, key=lambda r: -r.score)[:top] for way, own in found.items()}

    def neuron(self, group: str, neuron: int) -> dict[str, Any]:
        """The data behind a neuron's three pictures."""
        contrast = self.contrast(group, neuron)
        return {
            "group": group,
            "neuron": neuron,
            **contrast.scores.of(neuron),
            "histograms": contrast.bars(neuron),
            "profile": self.report.profile(group, neuron),
            "text": [
                {
                    "tokens": e.tokens,
                    "captions": e.captions,
                    "focus": e.focus,
                    "values": e.trace[group][:, neuron].tolist(),
                }
                for e in self.excerpts()
            ],
        }

    def to_json(self, top: int | None = None) -> dict[str, Any]:
        nodes = [[node.group, node.neuron] for node in self.diagram.nodes]
        return {
            **self.pair._asdict(),
            "examples": self.examples,
            "others": self.others,
            "warnings": self.warnings,
            "groups": {g: self.ranking(g, top) for g in self.contrasts if g != LOGITS},
            "candidates": {n.label: n.neuron for n in self.diagram.nodes if n.group == LOGITS},
            "edges": [
                {"from": nodes[e.source], "to": nodes[e.target], "contribution": e.contribution}
                for e in self.diagram.edges
            ],
            "clamping": [curve._asdict() for curve in self.clamping],
        }

    def network_picture(self) -> pictures.Picture:
        title = f"{self.pair}   ({self.examples:,} examples against {self.others:,})"
        return pictures.network(self.diagram, title, self.warnings)

    def histogram_picture(self, group: str, neuron: int) -> pictures.Picture:
        return pictures.histograms(self.pair, self.neuron(group, neuron))

    def profile_picture(self, group: str, neuron: int) -> pictures.Picture:
        return pictures.profile(self.neuron(group, neuron))

    def text_picture(self, group: str, neuron: int) -> pictures.Picture:
        return pictures.coloured_text(self.neuron(group, neuron))

    def clamping_picture(self) -> pictures.Picture:
        if not self.clamping:
            raise InputError("clamping needs the network's output layer; give it as `head`")
        return pictures.clamping(self.pair, self.clamping)

    def save(self, path: PathLike) -> None:
        """Write the explorer (.html), open at this pair, or the network picture."""
        if Path(path).suffix.lower() in PAGE_ENDINGS:
            self.report.save(path, self.pair)
        else:
            self.network_picture().save(path)

    def _repr_png_(self) -> bytes:
        return self.network_picture()._repr_png_()

    def __repr__(self) -> str:
        return f"<Explanation of {self.pair}: {self.examples:,} examples against {self.others:,}>"
