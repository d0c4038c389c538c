"""Batched beam search. The network runs here, and cpp/search keeps the hypotheses."""

from typing import NamedTuple

import numpy as np

from glassrnn import _core, nn
from glassrnn.arrays import Floats, Ids
from glassrnn.mt.context import AttendedContext
from glassrnn.mt.network import Network
from glassrnn.threads import get_threads
from glassrnn.vocabulary import END


class Hypothesis(NamedTuple):
    ids: list[int]  # without the end
    score: float  # the mean log-probability of its tokens and its end


def beam_search(
    network: Network, sources: nn.Ragged, width: int, limits: list[int]
) -> list[list[Hypothesis]]:
    """Each source's finished hypotheses, best first. `limits` bound their lengths."""
    encoded, decoder = network.encode(sources), network.decoder
    step, state = decoder.stepper(decoder.look_at(encoded)), decoder.start(encoded.summary)
    beam, threads = _core.Beam(limits, width), get_threads()
    owners, tokens = np.arange(len(sources), dtype=np.int32), np.full(len(sources), END, np.int32)
    while len(owners):
        logits = network.output(step(network.mixes(tokens), state, owners))
        owners, tokens, parents = beam.advance(logits, threads)
        state = state[parents]
    found = (
        [Hypothesis(ids, total / (len(ids) + 1)) for ids, total in own] for own in beam.finished()
    )
    return [sorted(own, key=lambda hypothesis: -hypothesis.score) for own in found]


def attention_weights(network: Network, source: Ids, target: list[int]) -> Floats:
    """Where the decoder looks as it writes `target` and its end: (target steps, source steps)."""
    encoded, decoder = network.encode(nn.Ragged.from_sequences([source])), network.decoder
    context = decoder.look_at(encoded, recording=True)
    assert isinstance(context, AttendedContext)
    step, state = decoder.stepper(context), decoder.start(encoded.summary)
    for mix in network.mixes(np.array([END, *target], np.int32)):
        step(mix[None], state, np.zeros(1, np.int32))
    return np.concatenate(context.weights)
