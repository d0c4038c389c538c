"""A penalty that leaves each decision to few neurons."""

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, Ids
from glassrnn.threads import get_threads

NOISE_VARIANCE = np.float32(0.01)


def context_information(activations: Floats, inputs: Ids) -> tuple[float, Floats]:
    """What neurons tell beyond each row's own input, in nats over all rows, and its gradient.

    Read through Gaussian noise, a neuron tells at most log(1 + variance / noise) / 2, with the
    variance taken over the rows of one input. That is concave, so a few neurons that vary widely
    cost less than many that vary a little.
    """
    _, which, counts = np.unique(inputs, return_inverse=True, return_counts=True)
    sizes = counts[:, None].astype(np.float32)

    def means(values: Floats) -> Floats:
        sums = np.zeros((len(sizes), values.shape[1]), np.float32)
        _core.add_rows(sums, which.astype(np.int32), values, None, get_threads())
        return sums / sizes

    deviations = activations - means(activations)[which]
    power = NOISE_VARIANCE + means(np.square(deviations))
    information = (sizes * np.log(power / NOISE_VARIANCE)).sum() / 2
    return float(information), deviations / power[which]
