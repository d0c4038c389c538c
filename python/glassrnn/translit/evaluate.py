"""Character and word error rates."""

from collections.abc import Callable, Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.tables import PairsLike
from glassrnn.storage.text import TextLike, corpus_lines
from glassrnn.translit.model import Transliterator, as_model
from glassrnn.translit.pairs import read_translit_pairs
from glassrnn.translit.rules import RulesLike, load_rules


def edits(output: Sequence[str], reference: Sequence[str]) -> int:
    # The hint makes long, nearly equal lines take linear time.
    return Levenshtein.distance(output, reference, score_hint=8)


def evaluate(
    model: Transliterator | PathLike,
    lines: TextLike | None = None,
    *,
    rules: RulesLike | None = None,
    pairs: PairsLike | None = None,
    convert_all: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Score a model on `pairs`, or on native `lines` romanized by `rules` (by default its own).

    `cer` and `wer` are edits over the references' total length, and `exact` is the share of rows
    without any. With several references to a row, each is a mean over the reference columns.
    """
    model = as_model(model)
    if convert_all:
        model = model.with_options(convert_all=True)
    orthography = model.orthography
    if pairs is not None and lines is None and rules is None:
        rows = read_translit_pairs(pairs)
        sources, references = [row.source for row in rows], [row.targets for row in rows]
    elif lines is not None and pairs is None:
        from glassrnn.translit.romanizer import romanize

        table = load_rules(model.parts.rules if rules is None else rules)
        orthography = orthography._replace(fold={**orthography.fold, **table.orthography.fold})
        native = corpus_lines(lines)
        sources, references = romanize(native, table, seed=seed), [(line,) for line in native]
    else:
        raise InputError("give either pairs, or a corpus with rules")
    if not sources:
        raise InputError("there is nothing to score")

    outputs = [orthography.folded(output) for output in model(sources)]
    columns = [
        [
            (output, orthography.folded(row[column]))
            for output, row in zip(outputs, references, strict=True)
            if column < len(row)
        ]
        for column in range(max(map(len, references)))
    ]

    def mean_rate(units: Callable[[str], Sequence[str]]) -> float:
        return sum(
            sum(edits(units(output), units(reference)) for output, reference in column)
            / max(1, sum(len(units(reference)) for _, reference in column))
            for column in columns
        ) / len(columns)

    return {
        "cer": mean_rate(str),
        "wer": mean_rate(str.split),
        "exact": 1 - mean_rate(lambda row: [row]),
        "rows": len(sources),
    }
