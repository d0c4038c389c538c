"""Parameters, and the base of everything that has some."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from glassrnn import _core
from glassrnn.arrays import Floats, as_floats
from glassrnn.errors import InputError, check_choice
from glassrnn.threads import get_threads

if TYPE_CHECKING:
    from numpy.random import Generator

# Quoted, because importing numpy.random would slow every start.
Seed: TypeAlias = "int | Generator | None"
PRECISIONS = {name: getattr(_core.Precision, name) for name in ("float32", "bfloat16", "int8")}
MOST_VALUES = 1 << 30


class Parameter:
    """Float32 weights with their gradient.

    `value` is read-only, because the kernels keep packed copies of it: assign to change it.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        bound: float = 0.0,
        seed: Seed = None,
        adjust: Callable[[Floats], None] | None = None,
    ) -> None:
        """Values are drawn only if none are assigned before first use.

        They are uniform within `bound`, and then `adjust` may change them in place.
        """
        if min(shape) < 1 or np.prod(shape, dtype=float) > MOST_VALUES:
            raise InputError(f"a parameter holds 1 to {MOST_VALUES:,} values, not shape {shape}")
        self.shape = shape
        self.version = 0
        self._bound, self._adjust = bound, adjust
        # Fixed now, so that threads and forked children all draw the same values.
        self._seed = (
            int.from_bytes(os.urandom(8))
            if seed is None
            else int(np.random.default_rng(seed).integers(1 << 62))
        )
        self._value: Floats | None = None
        self._gradient: Floats | None = None
        self._packed: dict[tuple[Any, ...], _core.Matrix] = {}

    def _stored(self) -> Floats:
        if self._value is None:
            rng = np.random.default_rng(self._seed)
            drawn = rng.uniform(-self._bound, self._bound, self.shape).astype(np.float32)
            if self._adjust:
                self._adjust(drawn)
            self._value = drawn  # only now, as another thread may read it at once
        return self._value

    @property
    def value(self) -> Floats:
        view = self._stored().view()
        view.flags.writeable = False
        return view

    @value.setter
    def value(self, values: ArrayLike) -> None:
        array = as_floats(values, "a parameter")
        if array.shape != self.shape:
            raise InputError(f"expected shape {self.shape}, got {array.shape}")
        self._value = array.copy()
        self.edit()

    def edit(self) -> Floats:
        """Return the values for changing in place, before the layer next runs."""
        self.version += 1
        self._packed.clear()
        return self._stored()

    @property
    def gradient(self) -> Floats:
        if self._gradient is None:
            self._gradient = _core.empty(self.shape)
            self._gradient.fill(0)
        return self._gradient

    def packed(
        self, precision: str, transposed: bool = False, rows: tuple[int, int] | None = None
    ) -> _core.Matrix:
        """The matrix for `x @ value.T`, or for `dy @ value` if transposed."""
        key = (precision, transposed, rows)
        if key not in self._packed:
            values = self._stored()[slice(*rows) if rows else slice(None)]
            threads = get_threads()
            self._packed[key] = _core.Matrix(values, transposed, PRECISIONS[precision], threads)
        return self._packed[key]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_value": self._stored(), "_packed": {}}


class Module:
    """Finds its parameters and layers among its attributes, and names them as PyTorch does."""

    precision = "float32"

    def _named(self, prefix: str = "") -> Iterator[tuple[str, "Module | Parameter"]]:
        for name, member in vars(self).items():
            if isinstance(member, Module | Parameter) and not name.startswith("_"):
                yield prefix + name, member
                if isinstance(member, Module):
                    yield from member._named(f"{prefix}{name}.")

    def parameters(self) -> dict[str, Parameter]:
        """Every parameter once; a shared one goes by its first name."""
        names: dict[Parameter, str] = {}
        for name, member in self._named():
            if isinstance(member, Parameter):
                names.setdefault(member, name)
        return {name: parameter for parameter, name in names.items()}

    def state_dict(self) -> dict[str, Floats]:
        return {name: parameter.value.copy() for name, parameter in self.parameters().items()}

    def gradients(self) -> dict[str, Floats]:
        return {name: parameter.gradient for name, parameter in self.parameters().items()}

    def zero_gradients(self) -> None:
        for gradient in self.gradients().values():
            gradient.fill(0)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take arrays or PyTorch tensors. If any does not fit, nothing changes."""
        parameters = self.parameters()
        if odd := sorted(parameters.keys() ^ state.keys()):
            problem = "lack" if odd[0] in parameters else "have an unexpected"
            raise InputError(f"the weights {problem} {odd[0]!r}")
        arrays = {name: as_floats(_as_array(values), name) for name, values in state.items()}
        for name, array in arrays.items():
            if array.shape != parameters[name].shape:
                raise InputError(f"{name} has shape {array.shape}, not {parameters[name].shape}")
        for name, array in arrays.items():
            parameters[name].value = array

    def set_precision(self, precision: str) -> Self:
        """Run products in "float32", "bfloat16" or "int8". The parameters stay float32."""
        check_choice("precision", precision, PRECISIONS)
        self.precision = precision
        for _, member in self._named():
            if isinstance(member, Module):
                member.precision = precision
        return self


def _as_array(values: Any) -> Any:
    return values.detach().cpu().float().numpy() if hasattr(values, "detach") else values
