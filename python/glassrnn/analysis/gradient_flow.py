"""How far back in the text a prediction's gradient reaches."""

import numpy as np
from numpy.typing import NDArray

from glassrnn import nn
from glassrnn.analysis.language import recurrent_network
from glassrnn.errors import InputError, check_range
from glassrnn.lm import LanguageModel
from glassrnn.storage.text import TextLike
from glassrnn.vocabulary import text_lines

PLACES = 200


def gradient_norms(model: LanguageModel, text: TextLike, distance: int = 50) -> NDArray[np.float64]:
    """For k = 1 to `distance`, the norm of a token's loss's gradient at the state k steps before.

    The state is that of all layers, an LSTM's memory included. Each norm is the median over
    places spread evenly through the text.
    """
    check_range("distance", distance, 1, 500)
    network = recurrent_network(model)
    ids = model.vocabulary.stream(text_lines(text, model.vocabulary.unit))
    span = 2 * distance + 1  # the first half only warms the state up
    if len(ids) < span:
        raise InputError(f"a distance of {distance} needs a text of {span} tokens or more")
    starts = np.linspace(0, len(ids) - span, PLACES).astype(np.int64)
    windows = ids[starts + np.arange(span)[:, None]]
    layer, (_, state) = network.recurrent, network(windows[:distance], None)
    layer.dropout, backprops = 0, []
    for step in windows[distance:-1]:
        (features, state), backprop = layer.forward(network.inputs(step[None]), state)
        backprops.append(backprop)
    logits, undo_output = network.output.forward(features)
    nn.softmax_loss(logits[0], windows[-1])
    d_features, d_state, norms = undo_output(logits), None, []
    for backprop in reversed(backprops):
        backprop(d_features, d_state)
        d_features, d_state = np.zeros_like(features), backprop.d_state
        parts = np.array(d_state, np.float64).reshape(-1, PLACES, layer.hidden_size)
        norms.append(np.median(np.sqrt((parts**2).sum(axis=(0, 2)))))
    return np.array(norms)
