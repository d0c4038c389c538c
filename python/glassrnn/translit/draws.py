"""What compiled loops share: stretches of work, and random numbers from the caller's state."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

State = NDArray[np.uint64]
Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # numba found nowhere to write its cache, as on a read-only server
        return cast(Function, numba.njit(nogil=True)(function))


def stretches(costs: NDArray[np.int64], budget: int) -> list[slice]:
    """Cut items into runs that cost about `budget`. Ctrl-C is heard only between compiled calls."""
    starts = np.flatnonzero(np.diff(np.cumsum(costs) // budget, prepend=-1))
    return [slice(*bounds) for bounds in pairwise([*starts.tolist(), len(costs)])]


def new_state(rng: np.random.Generator) -> State:
    return rng.integers(1 << 63, size=1, dtype=np.uint64)


@compiled
def uniform(state: State) -> float:
    """The top bits of Knuth's 64-bit congruential generator: ample for drawing spellings."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(state[0] >> np.uint64(40)) / 16777216.0
