"""How common words are, and which follow which. cpp/text/word_model.h reads it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.arrays import code_points, text_of
from glassrnn.translit.vocabulary import Vocabulary

MOST_ENTRIES = 600_000  # five bytes each in a file
_SMOOTHING = 10  # words' worth of trust in the next shorter run of letters
_DISCOUNT = 0.9  # taken from each pair's count, as in absolute discounting


class Search(NamedTuple):
    """How far the lattice is searched, and the weights of cpp/text/decoder.h's SearchWeights."""

    width: int = 12
    beam: float = 8.0
    known: float = 5.0
    frequency: float = 0.15
    foreign_known: float = 4.0
    foreign_frequency: float = 0.3
    letters: float = 0.3
    pair: float = 0.6
    keep_bias: float = -2.0  # training shows foreign words several times too often
    keep_odds: float = 1.0


class WordModel(NamedTuple):
    keys: NDArray[np.uint32]  # hashes, sorted
    values: NDArray[np.uint8]

    @classmethod
    def merged(cls, parts: Sequence["WordModel"]) -> "WordModel":
        """Of two values for one key, the greater stays."""
        keys, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.lexsort((~values, keys))
        keys, first = np.unique(keys[order], return_index=True)
        return cls(keys, values[order][first])

    def head(self, count: int) -> "WordModel":
        return WordModel(self.keys[:count], self.values[:count])


def estimate_word_model(
    vocabulary: Vocabulary,
    lines: Sequence[str],
    listed: Mapping[str, float],
    foreign: Sequence[str],
) -> WordModel:
    """From prepared native lines, a list of native words with counts, and foreign text."""
    word = f"[{re.escape(vocabulary.native_letters)}]+"
    # Anything else between two words ends a run of pairs, and is counted as the empty word.
    tokens = re.findall(f"({word})|[^ ]", "\n".join(lines))
    counts = Counter(filter(None, tokens))
    listed = {entry: count for entry, count in listed.items() if re.fullmatch(word, entry)}
    words = _frequencies([counts, listed], foreign=False).head(MOST_ENTRIES * 2 // 3)

    as_read = code_points(vocabulary.alphabet)[vocabulary.encode(code_points(" ".join(foreign)))]
    latin = Counter(re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)*", text_of(as_read)))
    foreign_words = _frequencies([latin], foreign=True).head(MOST_ENTRIES // 6)
    parts = [
        words,
        foreign_words,
        _letter_runs([*(counts.keys() | listed.keys())]).head(MOST_ENTRIES // 6),
    ]
    room = MOST_ENTRIES - sum(len(part.keys) for part in parts)
    return WordModel.merged([*parts, _pairs(tokens, counts).head(room)])


def _quantized(logarithms: NDArray[np.float64], steps: float) -> NDArray[np.uint8]:
    return np.clip(np.rint(logarithms * steps), 0, 255).astype(np.uint8)


def _frequencies(sources: Sequence[Mapping[str, float]], foreign: bool) -> WordModel:
    """Each word's mean frequency over the sources, commonest first."""
    totals = [(source, total) for source in sources if (total := sum(source.values()))]
    per_billion: Counter[str] = Counter()
    for source, total in totals:
        per_billion.update({w: 1e9 * n / total / len(totals) for w, n in source.items() if n})
    ranked = per_billion.most_common()
    return WordModel(
        _core.word_keys([word for word, _ in ranked], foreign),
        _quantized(np.log([frequency for _, frequency in ranked]), _core.WORD_STEPS),
    )


def _letter_runs(words: list[str]) -> WordModel:
    """Each letter's probability after two and after four others, over distinct words."""
    probabilities = np.array(0.01)
    kept = []
    for length in range(1, 6):
        distinct, first, which, seen = np.unique(_core.letter_runs(words, length), True, True, True)
        contexts = np.unique(_core.run_contexts(distinct), return_inverse=True)[1]
        totals = np.bincount(contexts, seen)[contexts]
        probabilities = (seen[which] + _SMOOTHING * probabilities) / (totals[which] + _SMOOTHING)
        if length in (3, 5):
            kept.append((_core.run_keys(distinct, length), probabilities[first], seen))
    keys, probabilities, seen = (np.concatenate(column) for column in zip(*kept, strict=True))
    order = np.argsort(-seen, kind="stable")
    logarithms = np.log(probabilities[order]) + 255 / _core.PAIR_STEPS
    return WordModel(keys[order], _quantized(logarithms, _core.PAIR_STEPS))


def _pairs(tokens: list[str], counts: Mapping[str, int]) -> WordModel:
    """How much likelier a word is after another than backing off would say, most useful first."""
    words = ["", *counts]
    index = {word: position for position, word in enumerate(words)}
    ids = np.fromiter(map(index.__getitem__, tokens), np.int64, len(tokens))
    adjacent = (ids[:-1] > 0) & (ids[1:] > 0)
    pairs, seen = np.unique((ids[:-1] << 32 | ids[1:])[adjacent], return_counts=True)
    first, second = pairs >> 32, pairs & 0xFFFFFFFF
    frequency = np.bincount(ids, minlength=len(words)) / max(1, sum(counts.values()))
    followers = np.bincount(first, minlength=len(words))
    lift = np.log1p((seen - _DISCOUNT) / (_DISCOUNT * followers[first] * frequency[second]))
    order = np.argsort(-(seen - _DISCOUNT) * lift * (seen > 1), kind="stable")[: (seen > 1).sum()]
    keys = _core.word_keys(words, False)
    return WordModel(
        _core.pair_keys(keys[first[order]], keys[second[order]]),
        _quantized(lift[order], _core.PAIR_STEPS),
    )
