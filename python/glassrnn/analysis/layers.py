"""Anyone's recurrent layer, with their inputs and labels, as a subject."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from glassrnn import nn
from glassrnn.analysis.subject import LOGITS, Readout, Subject, Trace, steps_of
from glassrnn.arrays import Ids, Lengths, offsets_of
from glassrnn.errors import InputError
from glassrnn.nn.recurrent import Recurrent

ANY_INPUT = "any"
PerStep = Iterable[Iterable[Any]]


def _layer_of(state: Mapping[str, Any]) -> Recurrent:
    rows, units = state["weight_hh_l0"].shape if "weight_hh_l0" in state else (4, 1)
    if rows == units:
        raise InputError(
            "a plain RNN's state dict does not record its nonlinearity;"
            " pass glassrnn.nn.RNN.from_state_dict(state, nonlinearity=...)"
        )
    return (nn.GRU if rows == 3 * units else nn.LSTM).from_state_dict(state)


def _as_text(values: PerStep, lengths: Lengths, name: str) -> list[list[str | None]]:
    rows = [row.tolist() if hasattr(row, "tolist") else row for row in values]
    if not all(isinstance(row, Iterable) for row in rows):
        raise InputError(f"{name} needs a value for each step of a sequence; None skips a step")
    texts = [[None if value is None else str(value) for value in row] for row in rows]
    if len(texts) != len(lengths):
        raise InputError(f"{name} has {len(texts)} sequences but x has {len(lengths)}")
    for index, (row, length) in enumerate(zip(texts, lengths, strict=True)):
        if len(row) != length:
            raise InputError(f"{name}[{index}] has {len(row)} steps but x[{index}] has {length}")
    return texts


def _coded(texts: list[list[str | None]], known: Sequence[str] = ()) -> tuple[Ids, list[str]]:
    codes = {name: code for code, name in enumerate(known)}
    flat = (-1 if t is None else codes.setdefault(t, len(codes)) for row in texts for t in row)
    return np.fromiter(flat, np.int32), list(codes)


def layer_subject(
    layer: Recurrent | Mapping[str, Any],
    x: nn.Ragged | Iterable[Any],
    labels: PerStep,
    *,
    tokens: PerStep | None = None,
    inputs: PerStep | None = None,
    head: Mapping[str, Any] | None = None,
    classes: Sequence[Any] | None = None,
) -> Subject:
    """Prepare a layer, or a PyTorch LSTM's or GRU's state dict, for `glassrnn.explain`.

    `x` holds a (steps, features) array for each sequence. The next three hold a value for each
    step: `labels` are what neurons should tell apart (None skips a step), `tokens` are shown in
    coloured text and searched, and only steps with equal `inputs` are compared with each other.
    `head` is the state dict of a Linear from the layer's output to the `classes`, which are
    0, 1, ... unless named; it adds the picture's edges and the clamping test.
    """
    recurrent = layer if isinstance(layer, Recurrent) else _layer_of(layer)
    if not isinstance(x, nn.Ragged):
        if not (sequences := [np.asarray(sequence) for sequence in x]):
            raise InputError("x has no sequences")
        x = nn.Ragged.from_sequences(sequences)
    rows, lengths, offsets = x.rows, x.lengths, offsets_of(x.lengths)
    written = _as_text(labels, lengths, "labels")
    given = None if inputs is None else _as_text(inputs, lengths, "inputs")
    shown = given if tokens is None else _as_text(tokens, lengths, "tokens")
    input_codes, input_names = (
        _coded(given) if given else (np.zeros(len(rows), np.int32), [ANY_INPUT])
    )

    last = recurrent.num_layers - 1
    top = tuple(f"{recurrent.group_name(last, way)}.output" for way in range(recurrent.directions))
    readouts, known = [], [str(name) for name in (() if classes is None else classes)]
    if head is not None:
        linear = nn.Linear(recurrent.output_size, len(head["weight"]))
        linear.load_state_dict({"bias": linear.bias.value, **head})
        known = known or [str(index) for index in range(len(head["weight"]))]
        readouts = [Readout(top, LOGITS, linear.weight.value, lambda values, _: linear(values))]
    outputs, output_names = _coded(written, known)
    if head is not None and len(output_names) != len(head["weight"]):
        raise InputError(
            f"the head has {len(head['weight'])} outputs, but classes and labels name"
            f" {len(output_names)}; list the labels as `classes`, in the head's order"
        )

    def trace(sequences: Lengths) -> Trace:
        steps, own = steps_of(offsets, sequences)
        groups = recurrent.trace(nn.Ragged(rows[steps], own))
        if head is not None:
            groups[LOGITS] = linear(np.hstack([groups[name] for name in top]))
        return groups

    return Subject(
        f"{recurrent.num_layers}×{recurrent.hidden_size} {type(recurrent).__name__}",
        trace,
        offsets,
        input_codes,
        np.where(input_codes < 0, np.int32(-1), outputs),
        input_names,
        output_names,
        lambda index: [t or "" for t in shown[index]] if shown else "·" * int(lengths[index]),
        lambda index: [label or "" for label in written[index]],
        readouts,
    )
