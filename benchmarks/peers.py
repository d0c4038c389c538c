"""ONNX Runtime and PyTorch at their best settings, and the hardware's ceiling."""

import itertools
import time
from functools import cache

import onnxruntime
import torch
from glassrnn import _core
from glassrnn.training import Adam
from onnxruntime.quantization import quantize_dynamic

PRECISIONS = ["float32"] + ["bfloat16"] * _core.has_bfloat16()

torch.set_num_threads(1)


def onnx_session(path, precision="float32"):
    if precision == "int8":
        quantized = path.with_suffix(".int8.onnx")
        quantize_dynamic(path, quantized, op_types_to_quantize=["LSTM", "MatMul"])
        path = quantized
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def autocast(precision):
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def torch_step(network, precision, loss):
    """`loss(network)` returns the loss and the number of items."""
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def step():
        with autocast(precision):
            value, items = loss(network)
        optimizer.zero_grad()
        value.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        return items

    return step


def our_step(task, rng):
    adam = Adam(task.network.set_precision(PRECISIONS[-1]), max_norm=1)
    batches = itertools.cycle(task.epoch(rng))

    def step():
        tally = task.learn(next(batches), rng)
        adam.step(1e-3)
        return tally.items

    return step


class TorchTagger(torch.nn.Module):
    """The reference network, with the same sizes as ours."""

    def __init__(self, inputs, labels, hidden=228):
        super().__init__()
        self.one_hot = torch.eye(inputs)
        self.recurrent = torch.nn.LSTM(inputs, hidden, bidirectional=True)
        self.hidden = torch.nn.Linear(2 * hidden, hidden)
        self.output = torch.nn.Linear(hidden + inputs, labels)

    def forward(self, ids):
        x = self.one_hot[ids]
        hidden = torch.tanh(self.hidden(self.recurrent(x)[0]))
        return self.output(torch.cat([hidden, x.to(hidden.dtype)], dim=-1))


@cache
def multiply_adds_a_second(precision):
    """The rate of the product's inner loop on data in L1."""
    rates = []
    for _ in range(5):
        started = time.perf_counter()
        done = _core.spin_product(getattr(_core.Precision, precision), 50_000)
        rates.append(done / (time.perf_counter() - started))
    return max(rates)


def tagger_ceiling(model, precision, passes=1):
    """Characters a second if the network's products were all there was to do."""
    weights = model.parts.network.state_dict()
    products = [
        w for name, w in weights.items() if name.endswith(("hidden.weight", "output.weight"))
    ]
    products += [w for name, w in weights.items() if "weight_hh" in name]
    return lambda: multiply_adds_a_second(precision) / passes / sum(w.size for w in products)
