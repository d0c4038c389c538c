"""Slow, obvious float64 versions of the recurrent layers."""

import numpy as np
from glassrnn import nn

LAYERS = {
    "lstm": (nn.LSTM, {}),
    "gru": (nn.GRU, {}),
    "gru_reset_before": (nn.GRU, {"reset_before": True}),
    "tanh": (nn.RNN, {}),
    "relu": (nn.RNN, {"nonlinearity": "relu"}),
}


def new_layer(cell, *sizes, **options):
    kind, own = LAYERS[cell]
    return kind(*sizes, seed=0, **own, **options)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def step(cell, weights, x, h, c):
    w_ih, w_hh, b_ih, b_hh = weights
    from_x, from_h = w_ih @ x + b_ih, w_hh @ h + b_hh
    if cell == "lstm":
        i, f, g, o = np.split(from_x + from_h, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    if cell in ("tanh", "relu"):
        return (np.tanh(from_x + from_h) if cell == "tanh" else np.maximum(from_x + from_h, 0)), c
    r, z, _ = np.split(sigmoid(from_x + from_h), 3)
    last = slice(2 * len(h), None)
    recurrent = r * from_h[last] if cell == "gru" else w_hh[last] @ (r * h) + b_hh[last]
    return (1 - z) * np.tanh(from_x[last] + recurrent) + z * h, c


def run(cell, weights, rows, lengths, state):
    """state is (2, layers * directions, batch, hidden); returns the outputs and the final state."""
    directions = 2 if "weight_ih_l0_reverse" in weights else 1
    rows, state = np.asarray(rows, np.float64), np.array(state, np.float64)
    hidden, ends = state.shape[-1], np.cumsum(lengths)
    for layer in range(state.shape[1] // directions):
        output = np.zeros((len(rows), directions, hidden))
        for way in range(directions):
            names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            own = [weights[f"{name}_l{layer}{'_reverse' * way}"] for name in names]
            for index, (end, length) in enumerate(zip(ends, lengths, strict=True)):
                carried = state[:, layer * directions + way, index]
                for row in range(end - length, end)[:: -1 if way else 1]:
                    carried[:] = step(cell, own, rows[row], *carried)
                    output[row, way] = carried[0]
        rows = output.reshape(len(rows), directions * hidden)
    return rows, state


def hellinger(a, b, bins=1000):
    """The published distance, in float64, one neuron at a time."""
    distances = []
    for x, y in zip(np.float64(a).T, np.float64(b).T, strict=True):
        span = (min(x.min(), y.min()), max(x.max(), y.max()))
        p, q = (np.histogram(v, bins, span)[0] / len(v) for v in (x, y))
        distances.append(np.sqrt(max(0, 1 - np.sqrt(p * q).sum())))
    return np.array(distances)
