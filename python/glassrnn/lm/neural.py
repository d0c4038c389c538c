"""A language model whose probabilities come from a network."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any, Self

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, Ids, offsets_of
from glassrnn.errors import InputError
from glassrnn.lm.model import LanguageModel, highest
from glassrnn.lm.networks import Architecture, Network, new_network
from glassrnn.nn import Ragged
from glassrnn.storage.atomic import PathLike, replacing
from glassrnn.storage.model_file import ModelFile
from glassrnn.threads import get_threads, using_threads
from glassrnn.vocabulary import UNKNOWN, Vocabulary

# These bound memory, whatever the length of the text.
TOKENS_AT_ONCE, LOGITS_AT_ONCE = 4096, 1 << 20


class _Context:
    def __init__(self, logits: Floats, state: Any) -> None:
        self.logits, self.state = logits, state
        self._scores: Floats | None = None

    # Python 3.11's cached_property has one lock for all instances, which a fork may copy held.
    @property
    def scores(self) -> Floats:
        """Drawing a token needs only the logits."""
        if self._scores is None:
            self._scores = _log_softmax(self.logits[None].copy()).ravel()
        return self._scores


def _log_softmax(logits: Floats) -> Floats:
    _core.log_softmax(logits, get_threads())
    return logits


class NeuralModel(LanguageModel):
    def __init__(
        self,
        vocabulary: Vocabulary,
        network: Network,
        card: dict[str, Any],
        threads: int | None = None,
    ) -> None:
        super().__init__(vocabulary, card, threads)
        self.network = network

    @classmethod
    def from_file(
        cls, stored: ModelFile, vocabulary: Vocabulary, threads: int | None, precision: str
    ) -> Self:
        network = new_network(len(vocabulary), Architecture(**stored.config["network"]))
        network.load_state_dict(stored.tensors)
        return cls(vocabulary, network.set_precision(precision), stored.card, threads)

    @property
    def embeddings(self) -> Floats:
        """A row for each token: its embedding, or with one-hot input its output weights."""
        return (self.network.embedding or self.network.output).weight.value

    def neighbors(self, token: str, k: int = 10) -> list[tuple[str, float]]:
        """The `k` tokens whose embeddings are nearest by cosine, with that cosine."""
        if (own := self.vocabulary.ids.get(token)) is None:
            raise InputError(f"{token!r} is not in the model's vocabulary")
        rows = self.embeddings
        norms = np.maximum(np.linalg.norm(rows, axis=1), 1e-12)
        cosines = rows @ rows[own] / (norms * norms[own])
        cosines[[own, UNKNOWN]] = -np.inf
        nearest = [index for index in highest(cosines, k) if index not in (own, UNKNOWN)]
        return [(self.vocabulary.tokens[index], float(cosines[index])) for index in nearest]

    def save_embeddings(self, path: PathLike) -> None:
        """Write word2vec's text format, which gensim and fastText read."""
        rows = self.embeddings
        line = "%s" + " %.6g" * rows.shape[1] + "\n"
        with replacing(path) as file:
            file.write(b"%d %d\n" % rows.shape)
            for token, row in zip(self.vocabulary.printable_tokens(), rows, strict=True):
                file.write((line % (token, *row.tolist())).encode())

    def _score_targets(self, features: Floats, targets: Ids) -> Floats:
        rows = max(16, LOGITS_AT_ONCE // len(self.vocabulary))
        scores = np.empty(len(features), np.float32)
        for at in range(0, len(features), rows):
            block = _log_softmax(self.network.output(features[at : at + rows]))
            scores[at : at + rows] = block[np.arange(len(block)), targets[at : at + len(block)]]
        return scores

    def _read(self, ids: Ids, context: _Context | None) -> _Context:
        state = context and context.state
        for at in range(0, len(ids), TOKENS_AT_ONCE):
            features, state = self.network(ids[at : at + TOKENS_AT_ONCE, None], state)
        return _Context(self.network.output(features[-1])[0], state)

    def _predict(self, context: _Context) -> Floats:
        return context.scores

    def _logits(self, context: _Context) -> Floats:
        return context.logits

    def _score_stream(self, ids: Ids) -> Floats:
        parts, state, inputs = [], None, ids[:-1, None]
        with using_threads(self.threads):
            for at in range(0, len(inputs), TOKENS_AT_ONCE):
                features, state = self.network(inputs[at : at + TOKENS_AT_ONCE], state)
                parts.append(self._score_targets(features[:, 0], ids[at + 1 :]))
        return np.concatenate(parts)

    def _score_lines(self, lines: tuple[str, ...]) -> list[float]:
        streams = [self.vocabulary.stream([line]) for line in lines]
        starts = offsets_of([len(ids) for ids in streams])
        # Lines that start in the same stretch of tokens go together; a long one goes alone.
        long = np.diff(starts) > TOKENS_AT_ONCE
        cuts = np.flatnonzero(np.diff(starts[:-1] // TOKENS_AT_ONCE, prepend=-1) | long)
        batches = pairwise([*cuts, len(streams)])
        return [score for begin, end in batches for score in self._score_batch(streams[begin:end])]

    def _score_batch(self, streams: list[Ids]) -> list[float]:
        if len(streams) == 1:
            return [float(self._score_stream(streams[0]).sum(dtype=np.float64))]
        inputs = Ragged.from_sequences([ids[:-1] for ids in streams])
        targets = np.concatenate([ids[1:] for ids in streams])
        with using_threads(self.threads):
            scores = self._score_targets(self.network.read_lines(inputs), targets)
        sums = np.add.reduceat(scores, offsets_of(inputs.lengths)[:-1], dtype=np.float64)
        return [float(total) for total in sums]

    def _contents(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return asdict(self.network.architecture), self.network.state_dict()

    def __repr__(self) -> str:
        shape = self.network.architecture
        return (
            f"<NeuralModel: {shape.layers}x{shape.hidden} {shape.type},"
            f" {len(self.vocabulary):,} {self.vocabulary.unit}s, {self.network.precision}>"
        )
