"""A cheaper training loss for large vocabularies: the softmax over a sample of the words."""

from collections.abc import Callable

import numpy as np

from glassrnn import _core, nn
from glassrnn.arrays import Floats, Ids
from glassrnn.nn.dense import Backprop
from glassrnn.threads import get_threads

OutputPass = Callable[[Floats], tuple[Floats, Backprop]]


class SampledSoftmax:
    """Keeps a batch's targets, and each other word with a chance that grows with its count.

    A word kept by chance stands for 1 / chance words like it, so the softmax's denominator is
    estimated without bias.
    """

    def __init__(self, output: nn.Linear, text: Ids, samples: int) -> None:
        self._output = output
        weights = np.sqrt(np.bincount(text, minlength=output.weight.shape[0]) + 1)
        self._chances = np.minimum(1, weights * (samples / weights.sum()))

    def draw(self, targets: Ids, rng: np.random.Generator) -> tuple[OutputPass, Ids]:
        """Return the forward pass of the kept words' layer, and the targets' places among them."""
        chances, whole = self._chances.copy(), self._output
        chances[targets[targets >= 0]] = 1
        kept = np.flatnonzero(rng.random(len(chances)) < chances).astype(np.int32)
        part = nn.Linear(whole.weight.shape[1], len(kept)).set_precision(whole.precision)
        part.weight.value = whole.weight.value[kept]
        part.bias.value = whole.bias.value[kept] - np.log(chances[kept])

        def forward(features: Floats) -> tuple[Floats, Backprop]:
            logits, undo_part = part.forward(features)

            def backprop(d_logits: Floats) -> Floats:
                d_features = undo_part(d_logits)
                gradient = whole.weight.gradient
                _core.add_rows(gradient, kept, part.weight.gradient, None, get_threads())
                whole.bias.gradient[kept] += part.bias.gradient
                return d_features

            return logits, backprop

        return forward, np.where(targets < 0, targets, np.searchsorted(kept, targets))
