"""The tagger as the trainer sees it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassrnn import nn
from glassrnn.arrays import Floats, Ids
from glassrnn.training import Optimization, Tally
from glassrnn.training.selectivity import context_information
from glassrnn.translit.labelled import Labelled
from glassrnn.translit.material import Material
from glassrnn.translit.network import Network
from glassrnn.translit.vocabulary import Vocabulary

# A batch's activations stay in L3. A small corpus gets smaller batches, and so more steps.
BATCH_CHARACTERS = 2048
FEWEST_BATCH_CHARACTERS = 256
FEWEST_BATCHES = 64
SORTED_BATCHES = 4


class Batch(NamedTuple):
    ids: nn.Ragged
    targets: Ids


class TaggingTask:
    unit = "characters"

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        material: Material,
        validation: Labelled,
        optimization: Optimization,
        fingerprint: str,
        selectivity: float = 0.0,
    ) -> None:
        self._selectivity = selectivity
        self.network: nn.Module = network
        self.optimization, self.fingerprint = optimization, fingerprint
        self._tagger, self._vocabulary, self._material = network, vocabulary, material
        self._validation = self._batches(validation, BATCH_CHARACTERS)

    def _batches(self, pieces: Labelled, size: int) -> list[Batch]:
        # Pieces of like length keep all rows of the products busy to the last step.
        neighbourhood = pieces.offsets[:-1] // (SORTED_BATCHES * size)
        pieces = pieces.take(np.lexsort((pieces.lengths, neighbourhood)))
        ids = self._vocabulary.encode(pieces.points)
        targets, lengths = self._vocabulary.targets(pieces.labels), pieces.lengths
        cuts = np.unique(np.searchsorted(pieces.offsets, [*range(0, len(ids), size), len(ids)]))
        batches = []
        for first, last in pairwise(cuts):
            rows = slice(pieces.offsets[first], pieces.offsets[last])
            batches.append(Batch(nn.Ragged(ids[rows], lengths[first:last]), targets[rows]))
        return batches

    def epoch(self, rng: np.random.Generator) -> list[Batch]:
        pieces = self._material.draw(rng)
        size = len(pieces.points) // FEWEST_BATCHES
        batches = self._batches(pieces, min(max(size, FEWEST_BATCH_CHARACTERS), BATCH_CHARACTERS))
        return [batches[index] for index in rng.permutation(len(batches))]

    def learn(self, batch: Batch, rng: np.random.Generator) -> Tally:
        def penalty(hidden: Floats) -> Floats:
            weight = self._selectivity / hidden.shape[1] / BATCH_CHARACTERS
            gradient = context_information(hidden, batch.ids.rows)[1]
            gradient *= weight
            return gradient

        logits, backprop = self._tagger.forward(batch.ids, penalty if self._selectivity else None)
        loss, errors = nn.softmax_loss(logits, batch.targets, scale=1 / BATCH_CHARACTERS)
        backprop(logits)
        return Tally(loss, errors, len(logits))

    def validate(self) -> Tally:
        total = Tally()
        for ids, targets in self._validation:
            total += Tally(*nn.softmax_loss(self._tagger(ids), targets), len(targets))
        return total
