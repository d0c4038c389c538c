"""The network's inputs and outputs: which characters it tells apart, and their labels."""

import string
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.arrays import Ids, code_points
from glassrnn.translit.labelled import COPY, Labelled, Labels, pack_label, unpack_label
from glassrnn.translit.orthography import Orthography, is_native

OTHER = "\ufffd"  # stands for every character that the network does not tell apart
BASE_ALPHABET = OTHER + " " + string.ascii_lowercase + string.digits + string.punctuation
PLACEHOLDER_ID, COPY_ID = 0, 1
MOST_LABELS = 2048
# Labels are added, commonest first, until they cover this share of the data.
_COVERAGE = 0.9995

_LATIN_BLOCKS = ((0x41, 0x5B), (0x61, 0x7B), (0xC0, 0x2B0), (0x1E00, 0x1F00))
_ACCENT_BLOCKS = ((0x300, 0x370), (0x1AB0, 0x1B00), (0x1DC0, 0x1E00))
_SPACES = "\t \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_CAPITAL, _UNKNOWN_LETTER = 1, 2


@dataclass(frozen=True)
class Vocabulary:
    alphabet: str  # the network's inputs, in lower case
    labels: list[str]  # its outputs; the first two, for the placeholder and for copying, are empty
    allowed: list[list[int]]  # for each input, the labels that it can take besides copying
    signs: str  # inputs that are neither letters nor digits, but are typed for letters

    @classmethod
    def base(cls) -> Self:
        return cls(BASE_ALPHABET, ["", ""], [[] for _ in BASE_ALPHABET], "")

    def extended(self, sample: Labelled, certain: Labelled) -> "Vocabulary":
        """Add what is common in `sample`, and all of `certain`. Ids keep their meaning."""
        drawn, listed = _count_outcomes(sample), _count_outcomes(certain)
        typed = np.bincount(sample.points, minlength=1)
        outcomes, left_out = list(listed), 0
        for outcome, count in sorted(drawn.items(), key=lambda item: item[1]):
            left_out += count
            if left_out > (1 - _COVERAGE) * len(sample.points) and outcome[0] != " ":
                outcomes.append(outcome)

        as_letters: dict[str, int] = {}
        for (character, label), count in drawn.items():
            as_letters[character] = as_letters.get(character, 0) + count * _in_word(label)
        signs = {c for c, label in listed if _in_word(label)}
        signs |= {c for c, count in as_letters.items() if count >= max(3, typed[ord(c)] / 5)}
        signs = {c for c in signs | set(self.signs) if not c.isalnum() and c not in " " + OTHER}

        labels = {label: index for index, label in enumerate(self.labels) if index != COPY_ID}
        allowed = {c: set(own) for c, own in zip(self.alphabet, self.allowed, strict=True)}
        for character, label in reversed(outcomes):
            fits = (character.isalnum() or character in signs) == _in_word(label)
            if fits and character != OTHER and (label in labels or len(labels) + 1 < MOST_LABELS):
                index = labels.setdefault(label, len(labels) + 1)
                allowed.setdefault(character, set()).add(index)
        return Vocabulary(
            "".join(allowed),
            ["", *labels],
            [sorted(own) for own in allowed.values()],
            "".join(sorted(signs)),
        )

    @cached_property
    def native_letters(self) -> str:
        return "".join(sorted(filter(is_native, set("".join(self.labels)) - set(self.alphabet))))

    @cached_property
    def _symbols(self) -> NDArray[Any]:
        """By code point, as cpp/text/vocabulary.h lays it out."""
        table = np.zeros(0x10000, [("id", "<u2"), ("kind", "u1"), ("flags", "u1")])
        ids = {character: index for index, character in enumerate(self.alphabet)}
        kind = {name: int(value) for name, value in _core.Kind.__members__.items()}
        table["id"][code_points(self.alphabet)] = np.arange(len(ids))
        table["kind"][code_points(string.digits)] = kind["digit"]
        table["kind"][code_points(self.signs)] = kind["sign"]
        table["kind"][code_points(_LINE_BREAKS)] = kind["line_break"]
        table[code_points(_SPACES)] = (ids[" "], kind["space"], 0)
        for begin, end in _ACCENT_BLOCKS:
            table["kind"][begin:end] = kind["accent"]
        if "’" not in ids:
            table[ord("’")] = table[ord("'")]

        # A letter that the model lacks reads as its base letter, and marks its word as foreign.
        latin = "".join(chr(point) for block in _LATIN_BLOCKS for point in range(*block))
        letters = list(filter(str.isalpha, latin + self.alphabet + self.alphabet.upper()))
        entries = []
        for letter in letters:
            lower = letter.lower()
            base = lower if lower in ids else unicodedata.normalize("NFD", lower)[0]
            flags = _CAPITAL * (lower != letter) + _UNKNOWN_LETTER * (lower not in ids)
            entries.append((ids.get(base, ids["e"]), kind["letter"], flags))
        table[code_points("".join(letters))] = entries
        native = code_points(self.native_letters + self.native_letters.upper())
        table["kind"][native[table["kind"][native] == kind["other"]]] = kind["native"]
        return table

    def encode(self, points: Ids) -> Ids:
        """The network's input for each code point, whatever its case."""
        return np.take(self._symbols["id"].astype(np.int32), points, mode="clip")

    def targets(self, labels: Labels) -> Ids:
        """The network's output for each packed label, or -1 if it has none."""
        packed = np.array([pack_label(label) for label in self.labels], np.uint64)
        packed[COPY_ID] = COPY
        order = np.argsort(packed).astype(np.int32)
        found = np.take(order, np.searchsorted(packed[order], labels), mode="clip")
        return np.where(packed[found] == labels, found, np.int32(-1))

    def for_kernels(self, orthography: Orthography) -> _core.Vocabulary:
        symbols = self._symbols.copy()
        symbols["kind"][code_points(orthography.intonation)] = int(_core.Kind.intonation)
        composed = {}
        for index, letter in enumerate(self.alphabet):
            parts = unicodedata.normalize("NFD", letter)
            stem, accent = unicodedata.normalize("NFC", parts[:-1]), parts[-1]
            if len(stem) == 1 and stem in self.alphabet and letter.isalpha():
                composed[self.alphabet.index(stem), ord(accent)] = index
        # A letter that the rules never use can still be converted, to whatever fits best.
        anything = [i for i, label in enumerate(self.labels) if i != COPY_ID and _in_word(label)]
        allowed = [
            own or (anything if character.isalpha() or character in self.signs else [])
            for character, own in zip(self.alphabet, self.allowed, strict=True)
        ]
        spellings: list[str] = []
        for label in self.labels:
            # A stretched letter repeats without its accent, and a vowel sign not at all.
            last = label[-1:] if label[-1:].isalpha() else ""
            loud = orthography.cased(last)[2][-1:]
            quiet = loud.lower() if last in orthography.capitals else last
            spellings += [*orthography.cased(label), quiet, loud]
        hashed = ["".join(filter(is_native, label)) for label in self.labels]
        return _core.Vocabulary(
            symbols.view(np.uint32), self.alphabet, composed, allowed, spellings, hashed
        )


def _in_word(label: str) -> bool:
    return label == "" or any(map(is_native, label))


def _count_outcomes(data: Labelled) -> dict[tuple[str, str], int]:
    """How often each character has each label, leaving out copies and unusable labels."""
    usable = ((data.labels | np.uint64(1)) != COPY) & (data.points < 0x10000)
    labels, which = np.unique(data.labels[usable], return_inverse=True)
    keys, counts = np.unique(which << 16 | data.points[usable], return_counts=True)
    return {
        (chr(key & 0xFFFF), unpack_label(labels[key >> 16])): count
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True)
    }
