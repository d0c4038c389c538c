"""Embeddings, an encoder and the decoder, from source ids to the next target token's logits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassrnn import nn
from glassrnn.arrays import Floats, Ids
from glassrnn.errors import check_choice, check_count, check_range
from glassrnn.mt.decoder import Decoder
from glassrnn.mt.encoders import Encoded, PyramidEncoder, RecurrentEncoder
from glassrnn.nn.module import Seed
from glassrnn.nn.recurrent import MOST_UNITS

ENCODERS = ("gru", "grconv", "attention")


@dataclass(frozen=True)
class Architecture:
    encoder: str
    hidden: int
    embedding: int
    dropout: float = 0.0

    def __post_init__(self) -> None:
        check_choice("encoder", self.encoder, ENCODERS)
        check_count("hidden", self.hidden, 1, MOST_UNITS)
        check_count("embedding", self.embedding, 1, MOST_UNITS)
        check_range("dropout", self.dropout, 0, 0.9)


class Network(nn.Module):
    """The output layer's weights are the target embeddings."""

    def __init__(
        self, source_tokens: int, target_tokens: int, architecture: Architecture, seed: Seed = None
    ) -> None:
        self.architecture = architecture
        kind, hidden, width = architecture.encoder, architecture.hidden, architecture.embedding
        self.source = nn.Embedding(source_tokens, width, bound=0.3, seed=seed)
        self.target = nn.Embedding(target_tokens, width, bound=0.15, seed=seed)
        self.encoder: PyramidEncoder | RecurrentEncoder = (
            PyramidEncoder(width, hidden, seed)
            if kind == "grconv"
            else RecurrentEncoder(width, hidden, kind == "attention", seed)
        )
        self.decoder = Decoder(width, hidden, self.encoder.width, kind == "attention", seed)
        self.output = nn.Linear(width, target_tokens)
        self.output.weight = self.target.weight
        self._mixes: tuple[Any, Floats, NDArray[np.bool_]] | None = None

    def mixes(self, tokens: Ids) -> Floats:
        """What each previous token adds to the decoder's step, worked out when it first comes."""
        previous = self.decoder.previous
        key = (
            self.precision,
            [p.version for p in (self.target.weight, previous.weight, previous.bias)],
        )
        if (kept := self._mixes) is None or kept[0] != key:
            count, width = self.target.weight.shape[0], previous.weight.shape[0]
            kept = self._mixes = key, np.empty((count, width), np.float32), np.zeros(count, bool)
        _, table, known = kept
        if len(new := tokens[~known[tokens]]):
            table[new] = previous(self.target(new))  # threads that race write the same values
            known[new] = True
        return table.take(tokens, axis=0)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_mixes": None}

    def encode(self, sources: nn.Ragged) -> Encoded:
        return self.encoder(nn.Ragged(self.source(sources.rows), sources.lengths))

    def forward(
        self, sources: nn.Ragged, previous: Ids, rng: np.random.Generator | None = None
    ) -> tuple[Floats, Callable[[Floats], None]]:
        """The logits that follow `previous`, (steps, batch). Dropout is drawn from `rng`."""
        rate, lengths = 0.0 if rng is None else self.architecture.dropout, sources.lengths
        x, undo_source = self.source.forward(sources.rows)
        x, undo_x_dropout = nn.dropout(x, rate, rng)
        encoded, undo_encoder = self.encoder.forward(nn.Ragged(x, lengths))
        encoded, undo_encoded_dropout = _dropout(encoded, rate, rng)
        y, undo_target = self.target.forward(previous)
        y, undo_y_dropout = nn.dropout(y, rate, rng)
        features, undo_decoder = self.decoder.forward(y, encoded)
        features, undo_features_dropout = nn.dropout(features, rate, rng)
        logits, undo_output = self.output.forward(features)

        def backprop(d_logits: Floats) -> None:
            dy, d_encoded = undo_decoder(undo_features_dropout(undo_output(d_logits)))
            undo_target(undo_y_dropout(dy))
            undo_source(undo_x_dropout(undo_encoder(undo_encoded_dropout(d_encoded)).rows))

        return logits, backprop


def _dropout(
    encoded: Encoded, rate: float, rng: Seed
) -> tuple[Encoded, Callable[[Encoded], Encoded]]:
    """Only annotations are thinned: a lone summary is a bottleneck already."""
    if encoded.annotations is None:
        return encoded, lambda d: d
    _, thin = nn.dropout(encoded.annotations.rows[:0], rate, rng)

    def apply(own: Encoded) -> Encoded:
        assert own.annotations is not None
        return Encoded(own.summary, nn.Ragged(thin(own.annotations.rows), own.annotations.lengths))

    return apply(encoded), apply
