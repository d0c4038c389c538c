"""Between the shapes that callers use and the flat rows that the kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.arrays import Floats, as_floats, as_ids
from glassrnn.errors import InputError
from glassrnn.nn.ragged import Ragged


class Layout:
    """A recurrent layer's input as `rows`, and the way back to its shape."""

    def __init__(self, x: Any, features: int, batch_first: bool) -> None:
        self._lengths = x.lengths if isinstance(x, Ragged) else None
        values = x.rows if isinstance(x, Ragged) else np.asarray(x)
        one_hot = values.dtype.kind in "iu" and values.ndim < (3 if self._lengths is None else 2)
        self._shape = shape = values.shape if one_hot else values.shape[:-1]
        most_axes = 2 if self._lengths is None else 1
        if not (1 <= len(shape) <= most_axes and (one_hot or values.shape[-1] == features)):
            raise InputError(
                f"x has shape {values.shape}; expected (steps, batch, {features}),"
                f" (steps, {features}), or integer ids without the last axis"
            )
        self.rows: NDArray[Any] = (
            as_ids(values, "x").ravel() if one_hot else as_floats(values, "x").reshape(-1, features)
        )
        self.unbatched = self._lengths is None and len(shape) == 1
        if self._lengths is not None:
            self.count, self.batch = len(self._lengths), _core.Batch(self._lengths)
        elif batch_first and not self.unbatched:
            self.count, self.batch = shape[0], _core.Batch(np.full(shape[0], shape[1], np.int64))
        else:
            self.count = 1 if self.unbatched else shape[1]
            self.batch = _core.Batch(shape[0], self.count)

    @property
    def longest(self) -> int:
        if self._lengths is not None:
            return int(self._lengths.max(initial=0))
        return len(self.rows) // max(self.count, 1)

    def shaped(self, rows: Floats) -> Any:
        if self._lengths is not None:
            return Ragged(rows, self._lengths)
        return rows.reshape(*self._shape, rows.shape[1])

    def flat(self, dy: Any, width: int) -> Floats:
        values = as_floats(dy.rows if isinstance(dy, Ragged) else dy, "dy")
        if values.shape != (*self._shape, width):
            raise InputError(f"dy has shape {values.shape}, not {(*self._shape, width)}")
        return values.reshape(-1, width)

    def own_state(self, state: Any, parts: int, depth: int, hidden: int) -> list[Floats]:
        """A copy for the kernels to update, as `parts` (depth, batch, hidden) arrays."""
        shape = (depth, self.count, hidden)
        if state is None:
            return [np.zeros(shape, np.float32) for _ in range(parts)]
        if parts == 2 and not (isinstance(state, tuple | list) and len(state) == 2):
            raise InputError("an LSTM's state is a pair (h, c)")
        arrays = [as_floats(part, "state") for part in (state if parts == 2 else [state])]
        expected = (depth, hidden) if self.unbatched else shape
        for array in arrays:
            if array.shape != expected:
                raise InputError(f"the state has shape {array.shape}, not {expected}")
        return [array.reshape(shape).copy() for array in arrays]

    def shaped_state(self, parts: list[Floats]) -> Any:
        if self.unbatched:
            parts = [part[:, 0] for part in parts]
        return tuple(parts) if len(parts) == 2 else parts[0]
