"""What the trainer needs from a model, and the settings of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from glassrnn import _core
from glassrnn.errors import InputError, check_choice, check_range
from glassrnn.nn import Module
from glassrnn.storage.atomic import PathLike

DEFAULT_MINUTES = 5.0


@dataclass(frozen=True)
class Tally:
    """Sums over some items: characters, tokens or bits."""

    loss: float = 0.0
    errors: int = 0
    items: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.loss + other.loss, self.errors + other.errors, self.items + other.items)

    @property
    def mean_loss(self) -> float:
        return self.loss / max(self.items, 1)

    @property
    def error_rate(self) -> float:
        return self.errors / max(self.items, 1)


@dataclass(frozen=True)
class Optimization:
    """Adam's settings. The rate rises, holds, and falls to zero as the budget runs out."""

    learning_rate: float
    weight_decay: float = 0.0
    max_norm: float = 1.0
    betas: tuple[float, float] = (0.9, 0.99)
    warmup: float = 0.02  # shares of the budget
    cooldown: float = 0.8

    def rate_at(self, progress: float) -> float:
        rising, falling = 0.05 + progress / self.warmup, (1 - progress) / self.cooldown
        return self.learning_rate * max(0.0, min(1.0, rising, falling))


class Task(Protocol):
    network: Module
    optimization: Optimization
    unit: str  # what a Tally's items are, in the plural
    fingerprint: str  # changes with the data or the settings, so that resuming can refuse

    def epoch(self, rng: np.random.Generator) -> Sequence[Any]:
        """One pass's batches. They must follow from `rng` alone, so that a run can resume."""

    def learn(self, batch: Any, rng: np.random.Generator) -> Tally:
        """Add the gradient of the batch's mean loss to the network's."""

    def validate(self) -> Tally: ...


@runtime_checkable
class Carrying(Protocol):
    """A task whose batches hand a state on to the next, which a checkpoint has to keep."""

    carried: list[NDArray[Any]]


@dataclass(frozen=True)
class RunOptions:
    """The options that every `train` shares."""

    minutes: float | None = None
    epochs: int | None = None
    seed: int = 0
    threads: int | None = None
    precision: str = "auto"  # bfloat16 products where the CPU has them, else float32
    checkpoint: PathLike | None = None
    resume: bool = False
    progress: bool = False
    curve: PathLike | None = None  # where to draw the losses

    def __post_init__(self) -> None:
        if self.minutes is not None and self.epochs is not None:
            raise InputError("give minutes or epochs, not both")
        if self.minutes is not None:
            check_range("minutes", self.minutes, 0.001, 1_000_000)
        if self.epochs is not None:
            check_range("epochs", self.epochs, 1, 1_000_000)
        check_range("seed", self.seed, 0, 2**63)
        check_choice("precision", self.precision, ("auto", "float32", "bfloat16"))
        if self.resume and self.checkpoint is None:
            raise InputError("resume needs the checkpoint's path")

    @property
    def product_precision(self) -> str:
        if self.precision == "auto":
            return "bfloat16" if _core.has_bfloat16() else "float32"
        return self.precision

    def share_done(self, epochs: float, seconds: float) -> float:
        if self.epochs is not None:
            return epochs / self.epochs
        return seconds / (60 * (self.minutes or DEFAULT_MINUTES))

    def rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])


def take_settings(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Remove a model's own settings, which leaves RunOptions'. None stands for the default."""
    return {name: value for name in names if (value := options.pop(name, None)) is not None}
