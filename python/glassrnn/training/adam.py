import math

import numpy as np

from glassrnn import _core
from glassrnn.errors import TrainingError
from glassrnn.nn import Module
from glassrnn.threads import get_threads

EPSILON = 1e-8


class Adam:
    """Adam with decoupled weight decay, after clipping all gradients to a joint `max_norm`."""

    def __init__(
        self,
        network: Module,
        *,
        weight_decay: float = 0.0,
        max_norm: float = math.inf,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self.parameters = network.parameters()
        self.weight_decay, self.max_norm, self.betas = weight_decay, max_norm, betas
        self.steps = 0
        self.moments = {
            name: np.zeros((2, *parameter.shape), np.float32)
            for name, parameter in self.parameters.items()
        }

    def step(self, learning_rate: float) -> float:
        """Update the parameters and zero their gradients; return the norm before clipping."""
        first, second = (1 - beta ** (self.steps + 1) for beta in self.betas)
        norm = _core.adam_step(
            [(p.edit(), p.gradient, *self.moments[name]) for name, p in self.parameters.items()],
            self.max_norm,
            *self.betas,
            learning_rate * math.sqrt(second) / first,
            EPSILON * math.sqrt(second),
            1 - learning_rate * self.weight_decay,
            get_threads(),
        )
        if not math.isfinite(norm):
            raise TrainingError(f"the gradient became {norm} at step {self.steps + 1}")
        self.steps += 1
        return norm
