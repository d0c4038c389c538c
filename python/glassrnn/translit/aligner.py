"""Learning from real pairs, with no rules: monotonic many-to-many alignment by EM.

A pair is a sequence of units, each a few Latin characters and the native ones that they stand for.
Units are independent, and their probabilities are fitted to all pairs at once.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn.arrays import Ids, Lengths
from glassrnn.storage.tables import Pair
from glassrnn.translit.draws import compiled
from glassrnn.translit.labelled import (
    COPY,
    PLACEHOLDER,
    UNUSABLE,
    Labelled,
    Labels,
    Lines,
    fits_label,
)
from glassrnn.translit.orthography import is_native
from glassrnn.translit.pairs import PairsLike, read_translit_pairs
from glassrnn.translit.romanizer import joined_label
from glassrnn.translit.rules import Rules

Doubles = NDArray[np.float64]

LONGEST_PAIR = 1000  # characters a side
# The Latin and native lengths of a unit. One side is at most 1, or whole syllables get memorised.
_SHAPES = np.array([(1, 1), (2, 1), (3, 1), (1, 2), (1, 3), (1, 0), (0, 1)])
_BAND = 14  # how far an alignment may stray from the diagonal, plus a tenth of the length
_ROUNDS = 9
_FITTED_CHARACTERS = 150_000  # of a larger table, all rounds but the last read a sample
_OUTLIER_NATS = 2.2  # a character, below the median pair
_COPY_SLOT = 0  # all characters that stand for themselves share one probability


class Alignment(NamedTuple):
    pairs: list[Pair]  # those that were aligned, one for each line of `labelled`
    labelled: Labelled
    failed: list[Pair]

    def rules(self) -> dict[str, Any]:
        """A rule file with the spellings that were found."""
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        lines = zip(self.pairs, self.labelled.latin(), self.labelled.outputs(), strict=True)
        for pair, latin, outputs in lines:
            starts = [at for at, output in enumerate(outputs) if output]
            for start, end in zip(starts, [*starts[1:], len(latin)], strict=False):
                spelling = latin[start:end]
                if (
                    fits_label(outputs[start])
                    and spelling.split() == [spelling]
                    and end - start < 8
                ):
                    found[outputs[start]][spelling] += pair.count  # type: ignore[assignment]
        letters = {}
        for native, counts in sorted(found.items()):
            total = counts.total()
            common = {s: round(n / total, 3) for s, n in counts.most_common() if n > total / 100}
            attested = len(native) == 1 or (total >= 5 and all(map(is_native, native)))
            if attested and common and list(common) != [native] and not native.isascii():
                letters[native] = common
        return {"letters": letters}


def align(pairs: PairsLike, rules: Rules | None = None) -> Alignment:
    """Give each Latin character of each pair its label. `rules` only prepare the native side."""
    rows = [
        pair._replace(targets=(target,))
        for pair in read_translit_pairs(pairs)
        for target in pair.targets
    ]
    targets = [pair.targets[0] for pair in rows]
    latin = Lines.of(_normalized([pair.source for pair in rows]))
    native = Lines.of(rules.prepare(targets) if rules and rows else _normalized(targets))
    sizes = np.diff(latin.offsets), np.diff(native.offsets)
    longer, shorter = np.maximum(*sizes), np.minimum(*sizes)
    plausible = np.flatnonzero(
        (longer <= LONGEST_PAIR) & (longer <= 3 * shorter + 2) & (shorter > 0)
    )

    # Units are hashed into a table, where a rare collision merely shares a probability.
    slots = 1 << int(np.clip(np.log2(40 * len(latin.points) + 1), 16, 22))
    weights, spans = np.full(slots, 0.2), np.ones(slots, np.uint8)
    weights[_COPY_SLOT] = 1
    labels, fits = np.full(len(latin.points), UNUSABLE), np.full(len(rows), -np.inf)
    sample = plausible[:: 1 + len(latin.points) // _FITTED_CHARACTERS]
    for chosen in [*[sample] * (_ROUNDS - 1), plausible]:
        counts = np.zeros(slots)
        _sweep(*latin, *native, chosen, _SHAPES, weights, counts, spans, labels, fits, False)
        weights = _weights(counts, spans)
    _sweep(*latin, *native, plausible, _SHAPES, weights, counts, spans, labels, fits, True)

    typical = np.median(fits[np.isfinite(fits)]) if np.isfinite(fits).any() else 0
    aligned = fits > typical - _OUTLIER_NATS
    return Alignment(
        [rows[index] for index in np.flatnonzero(aligned)],
        Labelled(latin.points, labels, latin.offsets).take(np.flatnonzero(aligned)),
        [rows[index] for index in np.flatnonzero(~aligned)],
    )


def _normalized(texts: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", " ".join(text.split())).lower() for text in texts]


def _weights(counts: Doubles, spans: NDArray[np.uint8]) -> Doubles:
    """Probabilities, each to the power of half its unit's length so that long units earn it.

    They are then scaled by a constant for each character. That is the same for every path through
    a pair, and keeps the sums of long pairs within the range of a double.
    """
    total = max(counts.sum(), 1)
    seen = np.flatnonzero(counts > 1e-4)
    lengths = spans[seen].astype(np.float64)
    logarithms = np.log(counts[seen] / total) * np.maximum(lengths / 2, 1)
    per_character = (counts[seen] * logarithms).sum() / max((counts[seen] * lengths).sum(), 1)
    weights = np.full(len(counts), 1e-4 / total)
    weights[seen] = np.exp(logarithms - per_character * lengths)
    return weights


@compiled
def _packed(text: Ids, begin: int, end: int) -> np.uint64:
    label = np.uint64(0)
    for at in range(begin, end):
        label |= np.uint64(min(text[at], 0xFFFD)) << np.uint64(16 * (at - begin))
    return label


@compiled
def _sweep(
    latin: Ids,
    latin_offsets: Lengths,
    native: Ids,
    native_offsets: Lengths,
    chosen: Lengths,
    shapes: Lengths,
    weights: Doubles,
    counts: Doubles,
    spans: NDArray[np.uint8],
    labels: Labels,
    fits: Doubles,
    best_only: bool,
) -> None:
    """Add each unit's expected count; or, with `best_only`, write the best path's labels."""
    side = LONGEST_PAIR + 1
    forward, backward = np.empty(side * side), np.empty(side * side)
    edges = np.empty((side * side, len(shapes)), np.int32)  # the slot of each unit into a cell
    came_by = np.empty(side * side, np.int8)
    for pair in chosen:
        x, y = latin_offsets[pair], native_offsets[pair]
        n, m = latin_offsets[pair + 1] - x, native_offsets[pair + 1] - y
        band, width, last = _BAND + max(n, m) // 10, m + 1, n * (m + 1) + m
        forward[: last + 1] = 0
        forward[0] = 1
        for i in range(n + 1):
            for j in range(max(0, i * m // n - band), min(m, i * m // n + band) + 1):
                cell = i * width + j
                for shape in range(len(shapes)):
                    a, b = shapes[shape, 0], shapes[shape, 1]
                    edges[cell, shape] = -1
                    if a > i or b > j or forward[cell - a * width - b] == 0:
                        continue
                    typed, written = (
                        _packed(latin, x + i - a, x + i),
                        _packed(native, y + j - b, y + j),
                    )
                    if a == 1 and b == 1 and latin[x + i - 1] == native[y + j - 1]:
                        slot = _COPY_SLOT
                    elif (
                        a
                        and b
                        and 32 in (latin[x + i - a], latin[x + i - 1 - a // 2], latin[x + i - 1])
                    ):
                        continue  # spaces are never restored to anything else
                    else:
                        mixed = typed * np.uint64(0x9E3779B97F4A7C15) + written
                        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
                        slot = int(mixed >> np.uint64(40)) & (len(weights) - 1)
                    edges[cell, shape] = slot
                    path = forward[cell - a * width - b] * weights[slot]
                    if not best_only:
                        forward[cell] += path
                    elif path > forward[cell]:
                        forward[cell], came_by[cell] = path, shape
        if not 0 < forward[last] < np.inf:
            continue

        if best_only:
            fits[pair] = np.log(forward[last]) / (n + m)
            _write_labels(latin[x : x + n], native[y : y + m], came_by, shapes, labels[x : x + n])
            continue
        backward[: last + 1] = 0
        backward[last] = 1 / forward[last]
        for i in range(n, -1, -1):
            for j in range(min(m, i * m // n + band), max(0, i * m // n - band) - 1, -1):
                cell = i * width + j
                for shape in range(len(shapes) if backward[cell] * forward[cell] > 1e-7 else 0):
                    if (slot := edges[cell, shape]) >= 0:
                        previous = cell - shapes[shape, 0] * width - shapes[shape, 1]
                        backward[previous] += backward[cell] * weights[slot]
                        counts[slot] += forward[previous] * weights[slot] * backward[cell]
                        spans[slot] = shapes[shape, 0] + shapes[shape, 1]


@compiled
def _write_labels(
    latin: Ids, native: Ids, came_by: NDArray[np.int8], shapes: Lengths, labels: Labels
) -> None:
    """Walk the best path back. As in the romanizer, an untyped letter joins the label before it."""
    i, j, untyped = len(latin), len(native), PLACEHOLDER
    following = -1  # the word's next label, for untyped letters that have none before them
    while i > 0 or j > 0:
        shape = came_by[i * (len(native) + 1) + j]
        a, b = shapes[shape, 0], shapes[shape, 1]
        i, j = i - a, j - b
        written = _packed(native, j, j + b)
        for at in range(i, i + a):
            labels[at] = UNUSABLE if latin[at] == 32 else PLACEHOLDER
        if a == 0:
            untyped = joined_label(written, untyped)
        elif a == 1 and b == 1 and latin[i] == native[j]:
            if following >= 0:
                labels[following] = joined_label(untyped, labels[following])
            labels[i], untyped, following = COPY, PLACEHOLDER, -1
        elif b > 0:
            labels[i], untyped, following = joined_label(written, untyped), PLACEHOLDER, i
    if following >= 0:
        labels[following] = joined_label(untyped, labels[following])
