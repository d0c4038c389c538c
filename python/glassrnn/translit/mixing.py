"""From clean labelled lines to what people send: fragments, run-ons, foreign words, links."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glassrnn.arrays import Ids, Lengths
from glassrnn.translit.draws import State, compiled, new_state, uniform
from glassrnn.translit.labelled import COPY, Labelled, Labels, Lines
from glassrnn.translit.vocabulary import OTHER

# Chances at each gap between words.
FOREIGN_WORDS = 0.016
FOREIGN_WORDS_AGAIN = 0.25  # one word after the last, as in "Apple i Google"
NO_SPACE = 0.12  # after punctuation or a number
# Chances for each line.
JOINED_TO_NEXT = 0.4
IN_FRAGMENTS = 0.06
NO_FINAL_PUNCTUATION = 0.5

LONG_PIECE, LONGEST_PIECE = 72, 128
_SPACE = ord(" ")
_CLAUSE_ENDS = np.isin(np.arange(128), [ord(mark) for mark in ".,:;!?"])


def foreign_phrases(lines: Sequence[str], rng: np.random.Generator) -> Lines:
    """What gets dropped into native sentences: mostly names of things, so rare words weigh most."""
    sentences = [re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", line) for line in lines]
    words = sorted({word for sentence in sentences for word in sentence if len(word) > 2})
    phrases = [
        " ".join(sentence[at : at + rng.integers(2, 4)])
        for sentence in sentences
        for at in range(0, len(sentence) - 1, 3)
    ]
    extras = len(words) // 2
    phrases = [phrases[index] for index in rng.permutation(len(phrases))[:extras]]
    handles = ["@" + word for word in words[::16]]
    # The network sees an address or an emoji as one unknown character.
    return Lines.of([*words, *phrases, *handles, *[OTHER] * (1 + extras // 2)])


def mix(lines: Labelled, phrases: Lines, rng: np.random.Generator) -> Labelled:
    """Shuffle the lines and cut them into short pieces."""
    order = rng.permutation(len(lines.offsets) - 1)
    room = int(1.1 * len(lines.points)) + len(order) + 1024
    points, labels = np.empty(room, np.int32), np.empty(room, np.uint64)
    offsets = np.zeros(room + 1, np.int64)
    pieces = _mix(*lines, order, *phrases, _CLAUSE_ENDS, new_state(rng), points, labels, offsets)
    size = offsets[pieces]
    return Labelled(points[:size], labels[:size], offsets[: pieces + 1].copy())


@compiled
def _mix(
    text: Ids,
    text_labels: Labels,
    text_offsets: Lengths,
    order: Lengths,
    phrases: Ids,
    phrase_offsets: Lengths,
    clause_ends: NDArray[np.bool_],
    state: State,
    points: Ids,
    labels: Labels,
    offsets: Lengths,
) -> int:
    size = pieces = 0
    spare = len(points) - len(text) - len(order)  # room for foreign words
    for line in order:
        begin, end = text_offsets[line], text_offsets[line + 1]
        cutting = 0.5 if uniform(state) < IN_FRAGMENTS else 0.01
        is_sentence, foreign_chance = False, FOREIGN_WORDS
        for at in range(begin, end + 1):
            length = size - offsets[pieces]
            if at < end and text[at] != _SPACE:
                if length >= LONGEST_PIECE:
                    pieces += 1
                    offsets[pieces] = size
                points[size], labels[size] = text[at], text_labels[at]
                size += 1
                continue
            if length == 0:
                continue

            last = points[size - 1]
            ends_clause = last < 128 and clause_ends[last]
            ends_number = 48 <= last <= 57 and labels[size - 1] == COPY
            is_sentence = is_sentence or at < end
            if at == end:
                cut = not is_sentence or uniform(state) >= JOINED_TO_NEXT
            else:
                cut = uniform(state) < cutting
            if cut or length > LONG_PIECE:
                if ends_clause and length > 1 and uniform(state) < NO_FINAL_PUNCTUATION:
                    size -= 1
                pieces += 1
                offsets[pieces] = size
            elif (ends_clause or ends_number) and uniform(state) < NO_SPACE:
                continue
            if size > offsets[pieces]:
                points[size], labels[size] = _SPACE, COPY
                size += 1

            inserting = is_sentence and uniform(state) < foreign_chance
            foreign_chance = FOREIGN_WORDS_AGAIN if inserting else FOREIGN_WORDS
            if inserting:
                phrase = int(uniform(state) * (len(phrase_offsets) - 1))
                first, stop = phrase_offsets[phrase], phrase_offsets[phrase + 1]
                if stop - first < spare:
                    spare -= stop - first + 1
                    for index in range(first, stop + 1):
                        points[size] = phrases[index] if index < stop else _SPACE
                        labels[size] = COPY
                        size += 1
                    if uniform(state) < 0.15:  # sometimes it ends the piece
                        size -= 1
                        pieces += 1
                        offsets[pieces] = size
    if size > offsets[pieces]:
        pieces += 1
        offsets[pieces] = size
    return pieces
