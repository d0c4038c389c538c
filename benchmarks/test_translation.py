"""Translators against PyTorch, on made-up sentences with Multi30k's lengths and vocabulary.

Both sides train on the same batches, with dropout, label smoothing, clipping and AdamW. In the
search, neither may end a sentence early, so both extend the same number of hypotheses.
"""

import copy
import itertools
import warnings

import numpy as np
import pytest
import torch
import torch_translator
from glassrnn.mt.model import BEAM, HYPOTHESES_AT_ONCE
from glassrnn.mt.network import ENCODERS, Architecture, Network
from glassrnn.mt.search import beam_search
from glassrnn.mt.task import Examples, TranslationTask, previous_tokens
from glassrnn.mt.training import DEFAULTS
from glassrnn.training import Optimization
from peers import PRECISIONS, our_step, torch_step

TOKENS, OUTPUT_LENGTH = 4000, 15


def architecture(encoder):
    settings = DEFAULTS[encoder]
    return Architecture(encoder, settings.hidden, settings.embedding, settings.dropout)


def examples(count):
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(np.log(13), 0.3, count)
    sides = lengths, lengths * rng.lognormal(0.1, 0.13, count)
    sources, targets = (
        [1 + ((TOKENS - 1) ** rng.random(round(n))).astype(np.int32) for n in own] for own in sides
    )
    return Examples(sources, targets, list(map(len, sources)), np.ones(count))


def padded(sources):
    ids = [torch.from_numpy(own).long() for own in sources.sequences()]
    return torch.nn.utils.rnn.pad_sequence(ids, True), torch.from_numpy(sources.lengths)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_training(race, encoder):
    settings, shape, pairs = DEFAULTS[encoder], architecture(encoder), examples(29_000)
    task = TranslationTask(
        Network(TOKENS, TOKENS, shape, 0),
        pairs,
        examples(1),
        Optimization(1e-3),
        settings.batch,
        settings.smoothing,
    )
    batches = [
        (*padded(sources), *(torch.tensor(a.T).long() for a in (previous_tokens(targets), targets)))
        for sources, targets in map(pairs.arrays, task.epoch(np.random.default_rng(0)))
    ]

    def theirs(precision):
        coming = itertools.cycle(batches)

        def loss(network):
            *inputs, targets = next(coming)
            logits, targets = network(*inputs).flatten(0, 1), targets.flatten()
            value = torch.nn.functional.cross_entropy(
                logits, targets, ignore_index=-1, label_smoothing=settings.smoothing
            )
            return value, int((targets >= 0).sum())

        return torch_step(torch_translator.Translator(TOKENS, TOKENS, shape), precision, loss)

    race(
        our_step(task, np.random.default_rng(0)),
        {f"PyTorch {precision}": theirs(precision) for precision in PRECISIONS},
        title=f"translator training, {encoder}",
        unit="tokens",
        target=2,
        rounds=3,
        seconds=3,
    )


@pytest.mark.parametrize(
    ("encoder", "count", "precision"),
    [
        *((encoder, 96, "int8") for encoder in ENCODERS),
        ("attention", 96, "float32"),
        ("attention", 1, "int8"),
    ],
)
def test_beam_search(race, encoder, count, precision):
    """int8, our default, meets PyTorch at every precision, and float32 meets float32."""
    pairs = examples(1000)
    middle = np.argsort(pairs.words)[450 : 450 + count, None].tolist()
    network = Network(TOKENS, TOKENS, architecture(encoder), 0).set_precision(precision)
    network.output.bias.value = -99.0 * (np.arange(TOKENS) == 0)
    peer = torch_translator.Translator(TOKENS, TOKENS, architecture(encoder)).eval()
    peer.output.bias.data[0] = -99

    def batches(size):
        return [pairs.arrays(middle[at : at + size])[0] for at in range(0, count, size)]

    def runner(search, inputs):
        def run():
            assert all(len(search(batch)) == OUTPUT_LENGTH for batch in inputs)
            return count

        return run

    def ours(batch):
        return beam_search(network, batch, BEAM, [OUTPUT_LENGTH] * len(batch))[0][0].ids

    def theirs(precision):
        own = copy.deepcopy(peer).to(torch.bfloat16 if precision == "bfloat16" else torch.float32)
        if precision == "int8":
            with warnings.catch_warnings(action="ignore"):
                own = torch.ao.quantization.quantize_dynamic(own)
        return lambda batch: own.beam_search(*batch, BEAM, OUTPUT_LENGTH)[0]

    rivals = {
        f"PyTorch {name}, {size} at once": runner(theirs(name), list(map(padded, batches(size))))
        for name in ([*PRECISIONS, "int8"] if precision == "int8" else ["float32"])
        for size in sorted({min(count, 32), count})
    }
    race(
        runner(ours, batches(HYPOTHESES_AT_ONCE // BEAM)),
        rivals,
        title=f"beam search, {encoder}, {precision}" + ", one sentence" * (count == 1),
        unit="sentences",
        target=3,
        rounds=3,
        seconds=0.6,
    )
