"""The data of a training run, and a fresh draw of examples from it."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn.translit.aligner import Alignment
from glassrnn.translit.labelled import Labelled, Lines
from glassrnn.translit.mixing import foreign_phrases, mix
from glassrnn.translit.romanizer import Romanizer

# An epoch's characters from each source, for each character of the corpus.
LISTED_WORDS_SHARE = 0.15
PAIRS_SHARE = 0.6
FOREIGN_SHARE = 0.08
MOST_PAIR_REPEATS = 8

_HELD_OUT_SHARE = 0.03
_MOST_HELD_OUT_CHARACTERS = 120_000


class Source(NamedTuple):
    """Lines to draw from, with repeats, in proportion to their weights."""

    lines: Labelled
    weights: NDArray[np.float64]

    def draw(self, characters: float, rng: np.random.Generator) -> Labelled:
        expected = float((self.weights * self.lines.lengths).sum())  # @ would wake BLAS's threads
        if expected == 0:
            return self.lines.take([])
        # Rounding each line's due at random draws it more evenly than independent picks would.
        dues = self.weights * characters / expected + rng.random(len(self.weights))
        return self.lines.take(np.repeat(np.arange(len(dues)), dues.astype(np.int64)))


def held_out(texts: Sequence[str]) -> NDArray[np.bool_]:
    """Choose validation lines by their hash, so that a repeated line is never on both sides."""
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT_CHARACTERS / max(1, sum(map(len, texts))))
    hashes = np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.int64)
    chosen: NDArray[np.bool_] = hashes < share * 2**32
    return chosen & (len(set(texts)) >= 100)


class Material:
    def __init__(
        self,
        romanizer: Romanizer | None,
        corpus: Sequence[str],
        listed: Mapping[str, float],
        alignment: Alignment,
        foreign: Sequence[str],
    ) -> None:
        self.romanizer, self.corpus, self.listed = romanizer, corpus, listed
        self.alignment, self.foreign = alignment, foreign
        self._corpus = Lines.of(corpus)
        # The root flattens the counts: the list is there to teach the rare words.
        self._words = Source(Labelled.kept(list(listed)), np.array(list(listed.values())) ** 0.3)
        self._pairs = Source(
            alignment.labelled, np.array([p.count for p in alignment.pairs], float)
        )
        self._foreign = Source(Labelled.kept(foreign), np.ones(len(foreign)))
        self._phrases = foreign_phrases(foreign, np.random.default_rng(0))

    def pair_texts(self) -> list[str]:
        return ["".join(outputs) for outputs in self.alignment.labelled.outputs()]

    def split(self) -> tuple["Material", "Material"]:
        """The parts for training and for validation; too little data is all used for both."""
        texts = (self.corpus, self.pair_texts(), self.foreign)
        masks = [held_out(own) for own in texts]
        if not (masks[0].any() or masks[1].any()):
            return self, self
        return self._part([~mask for mask in masks], self.listed), self._part(masks, {})

    def _part(self, masks: list[NDArray[np.bool_]], listed: Mapping[str, float]) -> "Material":
        corpus, pairs, foreign = (np.flatnonzero(mask).tolist() for mask in masks)
        return Material(
            self.romanizer,
            [self.corpus[index] for index in corpus],
            listed,
            Alignment([self.alignment.pairs[i] for i in pairs], self._pairs.lines.take(pairs), []),
            [self.foreign[index] for index in foreign] or self.foreign,
        )

    def draw(self, rng: np.random.Generator) -> Labelled:
        """One epoch: the corpus romanized anew, and the other sources in proportion."""
        size, paired = len(self._corpus.points), len(self._pairs.lines.points)
        paired = int(np.clip(PAIRS_SHARE * size, paired, MOST_PAIR_REPEATS * paired))
        parts = [
            self._pairs.draw(paired, rng),
            self._foreign.draw(FOREIGN_SHARE * (size + paired), rng),
        ]
        if self.romanizer is not None:
            words = self._words.draw(LISTED_WORDS_SHARE * size, rng)
            for lines in (self._corpus, Lines(words.points, words.offsets)):
                parts.append(self.romanizer.draw(lines, rng))
        return mix(Labelled.join(parts), self._phrases, rng)

    def digest(self) -> str:
        digest = hashlib.sha256(self._corpus.points.tobytes())
        for source in (self._words, self._pairs, self._foreign):
            for array in (*source.lines, source.weights):
                digest.update(array.tobytes())
        return digest.hexdigest()
