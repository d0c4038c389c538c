"""Latin text with a label on each character: the form that all training data takes.

A label is the native text that the character stands for, packed into one integer.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassrnn.arrays import Ids, Lengths, code_points, offsets_of, spread, text_of

Labels = NDArray[np.uint64]

LONGEST_LABEL = 4  # characters of 16 bits, the first in the lowest
PLACEHOLDER = np.uint64(0)  # writes nothing: the z of dz
COPY = np.uint64(0xFFFF)  # keeps the character as it is
UNUSABLE = np.uint64(0xFFFE)  # would be too long; training leaves the position out


def fits_label(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and all(0 < ord(c) < UNUSABLE for c in text)


def pack_label(text: str) -> int:
    return int.from_bytes(text.encode("utf-16-le", "surrogatepass"), "little")


def unpack_label(label: int | np.uint64) -> str:
    return int(label).to_bytes(8, "little").decode("utf-16-le", "surrogatepass").rstrip("\0")


class Lines(NamedTuple):
    points: Ids  # the code points of all lines, with nothing between them
    offsets: Lengths

    @classmethod
    def of(cls, lines: Sequence[str]) -> Self:
        return cls(code_points("".join(lines)), offsets_of([len(line) for line in lines]))

    def texts(self) -> list[str]:
        text, offsets = text_of(self.points), self.offsets.tolist()
        return [text[begin:end] for begin, end in pairwise(offsets)]


class Labelled(NamedTuple):
    points: Ids
    labels: Labels
    offsets: Lengths

    @classmethod
    def kept(cls, lines: Sequence[str]) -> Self:
        """Lines that are to stay as they are."""
        points, offsets = Lines.of(lines)
        return cls(points, np.full(len(points), COPY), offsets)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.labels for part in parts]),
            offsets_of(np.concatenate([part.lengths for part in parts])),
        )

    @property
    def lengths(self) -> Lengths:
        return np.diff(self.offsets)

    def take(self, lines: ArrayLike) -> "Labelled":
        chosen = np.asarray(lines, np.int64)
        lengths = self.lengths[chosen]
        at = spread(self.offsets[chosen], lengths)
        return Labelled(self.points[at], self.labels[at], offsets_of(lengths))

    def latin(self) -> list[str]:
        return Lines(self.points, self.offsets).texts()

    def outputs(self) -> list[list[str]]:
        """For each line, what each character becomes."""
        labels = np.where(self.labels == COPY, 0, self.labels)
        distinct, which = np.unique(labels, return_inverse=True)
        texts = np.array([unpack_label(label) for label in distinct], object)[which]
        copied = self.labels == COPY
        texts[copied] = list(text_of(self.points[copied]))
        return [part.tolist() for part in np.split(texts, self.offsets[1:])[:-1]]
