"""A penalty that makes each neuron serve few labels."""

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, Ids
from glassrnn.threads import get_threads

_TINY = np.float32(1e-12)


def label_information(activations: Floats, labels: Ids) -> tuple[float, Floats]:
    """How much knowing the active neuron tells about the label, in nats, and its gradient.

    A batch's squared activations, summed by label and normalised, are a joint distribution of
    label and neuron. Its mutual information is highest when no two labels share a neuron, and
    shrinking all activations gains nothing. Rows labelled -1 count as one more label.
    """
    present, which = np.unique(labels, return_inverse=True)
    energy = np.full((len(present), activations.shape[1]), _TINY)
    _core.add_rows(energy, which.astype(np.int32), np.square(activations), None, get_threads())
    total = energy.sum()
    joint = energy / total
    pointwise = np.log(joint / joint.sum(axis=0) / joint.sum(axis=1, keepdims=True))
    information = (joint * pointwise).sum()
    return float(information), activations * ((pointwise - information) * (2 / total))[which]
