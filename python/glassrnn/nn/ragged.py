from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassrnn.arrays import Lengths, as_ids, offsets_of
from glassrnn.errors import InputError


class Ragged:
    """Sequences of unequal length, one after another with no padding.

    `rows` is (total length, features), or (total length,) integers that stand for one-hot rows.
    """

    def __init__(self, rows: ArrayLike, lengths: ArrayLike) -> None:
        self.rows: NDArray[Any] = np.asarray(rows)
        self.lengths: Lengths = as_ids(lengths, "lengths").astype(np.int64)
        if self.lengths.ndim != 1 or self.rows.ndim == 0 or (self.lengths < 0).any():
            raise InputError("give rows, and a flat list of lengths that are zero or more")
        if (total := self.lengths.sum()) != len(self.rows):
            raise InputError(
                f"lengths add up to {total} but there are {len(self.rows)} rows;"
                " give one length per sequence"
            )

    @classmethod
    def from_sequences(cls, sequences: Sequence[NDArray[Any]]) -> Self:
        return cls(np.concatenate(sequences), [len(sequence) for sequence in sequences])

    def sequences(self) -> list[NDArray[Any]]:
        return np.split(self.rows, offsets_of(self.lengths)[1:])[:-1]

    def __len__(self) -> int:
        return len(self.lengths)
