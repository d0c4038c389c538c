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
from glassrnn.storage.tables import Pair, PairsLike
from glassrnn.translit.draws import compiled, stretches
from glassrnn.translit.labelled import (
    COPY,
    PLACEHOLDER,
    UNUSABLE,
    Labelled,
    Labels,
    Lines,
    fits_label,
    pack_label,
)
from glassrnn.translit.orthography import is_native
from glassrnn.translit.pairs import read_translit_pairs
from glassrnn.translit.romanizer import joined_label
from glassrnn.translit.rules import Rules

Doubles = NDArray[np.float64]

LONGEST_PAIR = 1000  # characters a side
# The Latin and native lengths of a unit. One side is at most 1, or whole syllables get memorised.
_SHAPES = np.array([(1, 1), (2, 1), (3, 1), (1, 2), (1, 3), (1, 0), (0, 1)])
_BAND = 14  # how far an alignment may stray from the diagonal, plus a tenth of the length
_ROUNDS = 9
_FITTED_CHARACTERS = 150_000  # of a larger table, all rounds but the last read a sample
_RULE_FAVOUR = 20.0
_OUTLIER_NATS = 2.2  # a character, below the median pair
_SPACE = ord(" ")
_CELLS = (LONGEST_PAIR + 1) ** 2
_CELLS_AT_ONCE = 2 * _CELLS
_MIXER = np.uint64(0x9E3779B97F4A7C15)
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
    """Give each Latin character of each pair its label.

    With `rules`, the native side is prepared by them, and their spellings are preferred.
    """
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
    weights, spans = np.full(slots, 0.2), np.ones(slots, np.int32)
    weights[_COPY_SLOT] = 1
    favour = _favour(rules, slots)
    weights *= np.sqrt(favour)
    labels, fits = np.full(len(latin.points), UNUSABLE), np.full(len(rows), -np.inf)
    sample = plausible[:: 1 + len(latin.points) // _FITTED_CHARACTERS]
    cells = (longer + 1) ** 2
    for chosen in [*[sample] * (_ROUNDS - 1), plausible]:
        counts = np.zeros(slots)
        for part in stretches(cells[chosen], _CELLS_AT_ONCE):
            _expected_counts(latin, native, chosen[part], weights, counts, spans)
        weights = _weights(counts * favour, spans)
    # A unit that only one pair uses says nothing in that pair's favour.
    weights = _weights(np.maximum(counts - 0.95, counts / 20), spans)
    for part in stretches(cells[plausible], _CELLS_AT_ONCE):
        _best_paths(latin, native, plausible[part], weights, labels, fits)

    typical = np.median(fits[np.isfinite(fits)]) if np.isfinite(fits).any() else 0
    aligned = fits > typical - _OUTLIER_NATS
    return Alignment(
        [rows[index] for index in np.flatnonzero(aligned)],
        Labelled(latin.points, labels, latin.offsets).take(np.flatnonzero(aligned)),
        [rows[index] for index in np.flatnonzero(~aligned)],
    )


def _favour(rules: Rules | None, slots: int) -> Doubles:
    """Pairs must be cut as rules cut them (k + ai, not ka + i), or the two teach differently."""
    favour = np.ones(slots)
    for rule, spellings in rules.letters.items() if rules else ():
        for latin in filter(fits_label, spellings):
            typed, written = (np.uint64(pack_label(text)) for text in (latin, rule.native))
            favour[_slot(typed, written, slots)] = _RULE_FAVOUR
    return favour


def _normalized(texts: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", " ".join(text.split())).lower() for text in texts]


def _weights(counts: Doubles, spans: Ids) -> Doubles:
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
def _slot(typed: np.uint64, written: np.uint64, slots: int) -> int:
    key = typed * _MIXER + written
    key = (key ^ key >> np.uint64(29)) * _MIXER
    return int(np.int64(key >> np.uint64(40))) & (slots - 1)


@compiled
def _forward(
    latin: Ids, native: Ids, weights: Doubles, forward: Doubles, slots: Ids, best_only: bool
) -> None:
    """Sum the paths into each cell, and note the slot of each shape's unit that ends there.

    With `best_only`, keep the best path instead, and note its last shape as the first slot.
    """
    width, band, spelled = len(native) + 1, _BAND + max(len(latin), len(native)) // 10, 0
    forward[: (len(latin) + 1) * width] = 0
    forward[0] = 1
    for i in range(len(latin) + 1):
        spelled = spelled + 1 if i and latin[i - 1] != _SPACE else 0  # spellings hold no space
        diagonal = i * len(native) // len(latin)
        for j in range(max(0, diagonal - band), min(width, diagonal + band + 1)):
            cell = i * width + j
            for shape in range(len(_SHAPES)):
                a, b = _SHAPES[shape, 0], _SHAPES[shape, 1]
                slots[cell, shape] = -1
                if a > i or b > j or forward[cell - a * width - b] == 0:
                    continue
                slot = _COPY_SLOT
                if a != 1 or b != 1 or latin[i - 1] != native[j - 1]:
                    if b > 0 and a > spelled:
                        continue
                    slot = _slot(_packed(latin, i - a, i), _packed(native, j - b, j), len(weights))
                path = forward[cell - a * width - b] * weights[slot]
                if not best_only:
                    forward[cell] += path
                    slots[cell, shape] = slot
                elif path > forward[cell]:
                    forward[cell] = path
                    slots[cell, 0] = shape


@compiled
def _expected_counts(
    latin: Lines, native: Lines, chosen: Lengths, weights: Doubles, counts: Doubles, spans: Ids
) -> None:
    forward, backward = np.empty(_CELLS), np.empty(_CELLS)
    slots = np.empty((_CELLS, len(_SHAPES)), np.int32)
    for pair in chosen:
        typed = latin.points[latin.offsets[pair] : latin.offsets[pair + 1]]
        written = native.points[native.offsets[pair] : native.offsets[pair + 1]]
        _forward(typed, written, weights, forward, slots, False)
        width = len(written) + 1
        last = len(typed) * width + len(written)
        if not 0 < forward[last] < np.inf:
            continue
        backward[:last] = 0
        backward[last] = 1 / forward[last]
        for cell in range(last, 0, -1):
            if backward[cell] * forward[cell] < 1e-7:
                continue
            for shape in range(len(_SHAPES)):
                slot = slots[cell, shape]
                if slot >= 0:
                    previous = cell - _SHAPES[shape, 0] * width - _SHAPES[shape, 1]
                    backward[previous] += backward[cell] * weights[slot]
                    counts[slot] += forward[previous] * weights[slot] * backward[cell]
                    spans[slot] = _SHAPES[shape, 0] + _SHAPES[shape, 1]


@compiled
def _best_paths(
    latin: Lines, native: Lines, chosen: Lengths, weights: Doubles, labels: Labels, fits: Doubles
) -> None:
    """Write each pair's labels, and its log weight a character."""
    forward, slots = np.empty(_CELLS), np.empty((_CELLS, len(_SHAPES)), np.int32)
    for pair in chosen:
        begin, end = latin.offsets[pair], latin.offsets[pair + 1]
        written = native.points[native.offsets[pair] : native.offsets[pair + 1]]
        _forward(latin.points[begin:end], written, weights, forward, slots, True)
        best = forward[(end - begin + 1) * (len(written) + 1) - 1]
        if 0 < best < np.inf:
            fits[pair] = np.log(best) / (end - begin + len(written))
            _write_labels(latin.points[begin:end], written, slots[:, 0], labels[begin:end])


@compiled
def _write_labels(latin: Ids, native: Ids, came_by: Ids, labels: Labels) -> None:
    """Walk the best path back. As in the romanizer, an untyped letter joins the label before it."""
    i, j, untyped = len(latin), len(native), PLACEHOLDER
    following = -1  # the word's next label, for untyped letters that have none before them
    while i > 0 or j > 0:
        shape = came_by[i * (len(native) + 1) + j]
        a, b = _SHAPES[shape, 0], _SHAPES[shape, 1]
        i, j = i - a, j - b
        written = _packed(native, j, j + b)
        for at in range(i, i + a):
            labels[at] = UNUSABLE if latin[at] == _SPACE else PLACEHOLDER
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
    # Either letter of a doubled one could carry the label; the romanizer's is the first.
    for at in range(len(latin) - 1, 0, -1):
        if latin[at - 1] == latin[at] and labels[at - 1] == PLACEHOLDER and labels[at] != COPY:
            labels[at - 1], labels[at] = labels[at], PLACEHOLDER
