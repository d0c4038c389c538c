"""Array types, and the conversions that make any array fit for the kernels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassrnn.errors import InputError

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Lengths = NDArray[np.int64]


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Return contiguous float32 values, copying only if need be."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.aligned else array.copy()


def as_ids(values: ArrayLike, name: str) -> Ids:
    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"{name} must hold integers, not {array.dtype}")
    ids = np.ascontiguousarray(array, np.int32)
    if array.dtype != np.int32 and (ids != array).any():
        raise InputError(f"{name} holds an integer too large for 32 bits")
    return ids if ids.flags.aligned else ids.copy()


def code_points(text: str) -> Ids:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def text_of(points: Ids) -> str:
    return points.astype("<i4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def offsets_of(lengths: ArrayLike) -> Lengths:
    """Where each of several joined sequences starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spread(starts: Lengths, lengths: Lengths) -> Lengths:
    """The indices of several ranges, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
