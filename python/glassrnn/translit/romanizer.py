"""Typing native text in Latin letters as people might, with each character's label."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from glassrnn.arrays import Ids, Lengths, code_points, offsets_of, text_of
from glassrnn.errors import check_range
from glassrnn.storage.text import as_texts
from glassrnn.translit.draws import State, compiled, new_state, stretches, uniform
from glassrnn.translit.labelled import (
    COPY,
    LONGEST_LABEL,
    PLACEHOLDER,
    UNUSABLE,
    Labelled,
    Labels,
    Lines,
    pack_label,
)
from glassrnn.translit.orthography import is_native
from glassrnn.translit.rules import WORD_EDGE, Rules, RulesLike, load_rules

_PLANE = 0x10000
_CHARACTERS_AT_ONCE = 1 << 20
_EDGE = 0  # the symbol of everything that is not a letter of the rules


class _Tables(NamedTuple):
    symbols: Ids  # by code point: its place among the rules' letters
    rule_starts: Lengths  # by code point: where its rules begin; insertions are those of 0
    natives: Ids  # (rules, characters), padded with zeros
    native_lengths: Lengths
    labels: Labels
    after: NDArray[np.bool_]  # (rules, symbols)
    before: NDArray[np.bool_]
    spelling_starts: Lengths  # by rule
    thresholds: NDArray[np.float64]  # (styles, spellings), cumulative within a rule
    style_thresholds: NDArray[np.float64]
    latin: Ids
    latin_starts: Lengths  # by spelling
    consistency: float


class Romanizer:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        # The first rule that fits wins: longer ones, then those with a context, then file order.
        order = sorted(
            rules.letters, key=lambda r: (r.native[:1], -len(r.native), not (r.after or r.before))
        )
        tables = [[(rules.letters | s.letters)[rule] for rule in order] for s in rules.styles]
        spellings = [sorted({k for table in tables for k in table[i]}) for i in range(len(order))]
        self._examples = [
            (rule.native, latin)
            for rule, own in zip(order, spellings, strict=True)
            for latin in own
        ]
        in_contexts = {c for rule in order for c in rule.after + rule.before} - {WORD_EDGE}
        written = {c for rule in order for c in rule.native if is_native(c)}
        letters = [WORD_EDGE, *sorted(c for c in written | in_contexts if ord(c) < _PLANE)]
        symbols = np.zeros(_PLANE, np.int32)
        symbols[[ord(c) for c in letters]] = np.arange(len(letters))
        thresholds = [
            [
                np.cumsum([own.get(k, 0) for k in keys])
                for own, keys in zip(table, spellings, strict=True)
            ]
            for table in tables
        ]
        firsts = [ord(rule.native[:1] or "\0") for rule in order]
        self._tables = _Tables(
            symbols,
            np.searchsorted(firsts, np.arange(_PLANE + 1)),
            np.array([code_points(rule.native.ljust(LONGEST_LABEL, "\0")) for rule in order]),
            np.array([len(rule.native) for rule in order]),
            np.array([pack_label(rule.native) for rule in order], np.uint64),
            np.array([[not rule.after or c in rule.after for c in letters] for rule in order]),
            np.array([[not rule.before or c in rule.before for c in letters] for rule in order]),
            offsets_of([len(own) for own in spellings]),
            np.array([np.concatenate(style) for style in thresholds]),
            np.cumsum([style.share for style in rules.styles]),
            *Lines.of([latin for _, latin in self._examples]),
            rules.consistency,
        )

    def examples(self) -> Labelled:
        """Each spelling of each rule once, so that a small corpus still lists them all."""
        examples = [(native, latin) for native, latin in self._examples if latin]
        points, offsets = Lines.of([latin for _, latin in examples])
        labels = np.full(len(points), PLACEHOLDER)
        labels[offsets[:-1]] = [COPY if n == latin else pack_label(n) for n, latin in examples]
        return Labelled(points, labels, offsets)

    def draw(self, lines: Lines, rng: np.random.Generator) -> Labelled:
        """Romanize lower-case lines, each by a writer of its own."""
        return self._draw(lines, new_state(rng))[0]

    def _draw(self, lines: Lines, state: State) -> tuple[Labelled, Ids]:
        """Also returns the native character that each Latin one comes from."""
        room = 3 * len(lines.points) // 2 + 64
        offsets, start = np.zeros(len(lines.offsets), np.int64), state.copy()
        parts = stretches(np.diff(lines.offsets), _CHARACTERS_AT_ONCE)
        while True:
            points, sources = np.empty((2, room), np.int32)
            labels = np.empty(room, np.uint64)
            state[:] = start
            outputs = (points, labels, sources)
            if all(
                _romanize(
                    self._tables, lines.points, lines.offsets[own], state, *outputs, offsets[own]
                )
                for own in (slice(part.start, part.stop + 1) for part in parts)
            ):
                size = offsets[-1]
                return Labelled(points[:size], labels[:size], offsets), sources[:size]
            room *= 2

    def typed(self, lines: Sequence[str], state: State) -> Labelled:
        """Romanize text with its capitals. The labels are in lower case."""
        points, offsets = Lines.of([unicodedata.normalize("NFC", line) for line in lines])
        lower = _each_character(points, "lower")
        drawn, sources = self._draw(Lines(lower, offsets), state)
        capital = np.pad(lower != points, 1)
        shouted = capital[1:-1] & (capital[:-2] | capital[2:])
        upper = capital[1:-1][sources] & ((drawn.labels != PLACEHOLDER) | shouted[sources])
        latin = np.where(upper, _each_character(drawn.points, "upper"), drawn.points)
        untouched = drawn.points == lower[sources]
        return drawn._replace(points=np.where(untouched, points[sources], latin))


def _each_character(points: Ids, method: str) -> Ids:
    """Change case one for one; a character that would become two stays."""
    table = np.arange(points.max(initial=0) + 1, dtype=np.int32)
    present = np.flatnonzero(np.bincount(points))
    changed = [(getattr(c, method)(), c) for c in text_of(table[present])]
    table[present] = [ord(new if len(new) == 1 else old) for new, old in changed]
    return table[points]


@compiled
def _first_rule(t: _Tables, text: Ids, at: int, begin: int, end: int, first: int) -> int:
    left = t.symbols[min(text[at - 1], _PLANE - 1)] if at > begin else _EDGE
    for rule in range(t.rule_starts[first], t.rule_starts[first + 1]):
        stop = at + t.native_lengths[rule]
        fits = stop <= end and t.after[rule, left]
        for next_at in range(at + 1, stop):
            fits = fits and text[next_at] == t.natives[rule, next_at - at]
        if fits and t.before[rule, t.symbols[min(text[stop], _PLANE - 1)] if stop < end else _EDGE]:
            return rule
    return -1


@compiled
def joined_label(first: np.uint64, second: np.uint64) -> np.uint64:
    shift = np.uint64(0)
    while shift < 64 and first >> shift:
        shift += np.uint64(16)
    if shift == 0 or second == PLACEHOLDER:
        return first | second
    if first == UNUSABLE or second == UNUSABLE or shift == 64 or second >> (np.uint64(64) - shift):
        return UNUSABLE
    return first | second << shift


@compiled
def _romanize(
    t: _Tables,
    text: Ids,
    offsets: Lengths,
    state: State,
    points: Ids,
    labels: Labels,
    sources: Ids,
    new_offsets: Lengths,
) -> bool:
    """Returns False if the output did not fit."""
    habits = np.empty(len(t.labels))
    size = new_offsets[0]
    for line in range(len(offsets) - 1):
        begin, end = offsets[line], offsets[line + 1]
        style, draw = 0, uniform(state)
        while style + 1 < len(t.style_thresholds) and draw >= t.style_thresholds[style]:
            style += 1
        # A steady writer reuses one draw for each letter, which leaves the overall rates as given.
        steadiness = 0.95 if uniform(state) < t.consistency else 0.0
        habits[:] = -1
        at, inserted = begin, t.rule_starts[1] == 0
        carrier, untyped = (
            -1,
            PLACEHOLDER,
        )  # untyped letters join the word's last label, or its next
        while at < end or not inserted:
            if size + 16 > len(points):
                return False
            first = min(text[at], _PLANE - 1) if inserted else 0
            rule = _first_rule(t, text, at, begin, end, first) if first or not inserted else -1
            source, was_insertion = min(at, end - 1), not inserted
            inserted = was_insertion or t.rule_starts[1] == 0
            if rule < 0:
                if not was_insertion:
                    points[size], labels[size], sources[size] = text[at], COPY, source
                    size, at, carrier, untyped = size + 1, at + 1, -1, PLACEHOLDER
                continue

            draw = uniform(state)
            if not was_insertion and uniform(state) < steadiness:
                habits[rule] = draw = habits[rule] if habits[rule] >= 0 else draw
            spelling = t.spelling_starts[rule]
            while (
                spelling + 1 < t.spelling_starts[rule + 1] and draw >= t.thresholds[style, spelling]
            ):
                spelling += 1
            at += t.native_lengths[rule]
            label, start = t.labels[rule], size
            for index in range(t.latin_starts[spelling], t.latin_starts[spelling + 1]):
                points[size], labels[size], sources[size] = t.latin[index], PLACEHOLDER, source
                size += 1
            if was_insertion or begin == end:
                size = start if begin == end else size
            elif size == start + 1 and np.uint64(points[start]) == label:
                labels[start], carrier = COPY, -1
            elif size > start:
                labels[start], carrier, untyped = joined_label(untyped, label), start, PLACEHOLDER
            elif carrier >= 0:
                labels[carrier] = joined_label(labels[carrier], label)
            else:
                untyped = joined_label(untyped, label)
            if not was_insertion and t.symbols[first] == _EDGE:  # punctuation ends the word
                carrier, untyped = -1, PLACEHOLDER
        new_offsets[line + 1] = size
    return True


def seeded_state(seed: int) -> State:
    check_range("seed", seed, 0, 2**63)
    return new_state(np.random.default_rng(seed))


@overload
def romanize(text: str, rules: RulesLike, *, seed: int = 0) -> str: ...  # type: ignore[overload-overlap]
@overload
def romanize(text: Iterable[str], rules: RulesLike, *, seed: int = 0) -> list[str]: ...
def romanize(text: str | Iterable[str], rules: RulesLike, *, seed: int = 0) -> str | list[str]:
    """Type a text, or each of several, in Latin letters. Each gets a writer of its own."""
    lines = [text] if isinstance(text, str) else as_texts(text)
    typed = Romanizer(load_rules(rules)).typed(lines, seeded_state(seed)).latin()
    return typed[0] if isinstance(text, str) else typed
