"""Layers over ragged batches. `layer(x)` infers; `layer.forward(x)` also returns a backprop."""

from glassrnn.nn.cells import GRU, LSTM, RNN
from glassrnn.nn.dense import Embedding, Linear, dropout, softmax_loss
from glassrnn.nn.grconv import GrConv
from glassrnn.nn.module import Module, Parameter
from glassrnn.nn.ntm import NTM
from glassrnn.nn.ragged import Ragged
from glassrnn.nn.recurrent import Recurrent

__all__ = [
    "GRU",
    "LSTM",
    "NTM",
    "RNN",
    "Embedding",
    "GrConv",
    "Linear",
    "Module",
    "Parameter",
    "Ragged",
    "Recurrent",
    "dropout",
    "softmax_loss",
]
