"""How a translator read one sentence: grConv's pyramid, or attention's alignment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glassrnn import nn
from glassrnn.analysis import translation_pictures
from glassrnn.analysis.pictures import Picture
from glassrnn.arrays import Floats
from glassrnn.errors import InputError
from glassrnn.mt import Translator
from glassrnn.mt.search import attention_weights
from glassrnn.threads import using_threads
from glassrnn.vocabulary import END_TOKEN

FAINTEST_EDGE = 0.1
MOST_TOKENS = 100  # more cannot be read in a picture
MERGE, LEFT, RIGHT = range(3)
Span = tuple[int, int]  # the first token, and one past the last


@dataclass(frozen=True)
class Pyramid:
    """`gates[level][j]` weighs merge, left and right for the `level + 2` tokens from j on."""

    tokens: list[str]
    translation: str
    gates: list[Floats]

    def kept_gates(self) -> list[Floats]:
        """The gates, with zero for the faint ones."""
        return [np.where(level > FAINTEST_EDGE, level, np.float32(0)) for level in self.gates]

    def flows(self) -> list[Floats]:
        """Each node's share in the top one along kept edges. A merge takes half of each child."""
        flows: list[Any] = [np.ones(1, np.float32)]
        for gates in reversed(self.kept_gates()):
            left, right = (
                flows[0] * (gates[:, way] + gates[:, MERGE] / 2) for way in (LEFT, RIGHT)
            )
            flows.insert(0, np.pad(left, (0, 1)) + np.pad(right, (1, 0)))
        return flows

    def phrases(self) -> list[Span]:
        """Merged spans may overlap; these are the heaviest set of them that nest."""
        count, flows, gates = len(self.tokens), self.flows(), self.kept_gates()
        best: dict[Span, tuple[float, list[Span]]] = {(j, j + 1): (0, []) for j in range(count)}
        for level, own in enumerate(gates):
            for first, weight in enumerate((own[:, MERGE] * flows[level + 1]).tolist()):
                end = first + level + 2
                halves = ((best[first, cut], best[cut, end]) for cut in range(first + 1, end))
                left, right = max(halves, key=lambda pair: pair[0][0] + pair[1][0])
                merged = [(first, end)] if weight > 0 or end - first == count else []
                best[first, end] = left[0] + right[0] + weight, left[1] + right[1] + merged
        return best[0, count][1]

    def __str__(self) -> str:
        """Bracketed text. A bracket in the sentence is written as in the Penn Treebank."""
        words = [{"(": "-LRB-", ")": "-RRB-"}.get(token, token) for token in self.tokens]
        for first, end in self.phrases():
            words[first], words[end - 1] = "(" + words[first], words[end - 1] + ")"
        return " ".join(words)

    def to_json(self) -> dict[str, Any]:
        gates = [level.tolist() for level in self.gates]
        return {**vars(self), "gates": gates, "brackets": str(self)}

    def picture(self) -> Picture:
        return translation_pictures.pyramid(self.tokens, self.kept_gates(), self.flows())


@dataclass(frozen=True)
class Alignment:
    """`weights[i, j]` is how much the decoder looked at `tokens[j]` as it wrote `output[i]`."""

    tokens: list[str]
    translation: str
    output: list[str]
    weights: Floats

    def __str__(self) -> str:
        """Each output token, with the source token that it looked at most."""
        looked_at = (self.tokens[index] for index in self.weights.argmax(axis=1))
        return " ".join(f"{a}←{b}" for a, b in zip(self.output[:-1], looked_at, strict=False))

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "weights": self.weights.tolist()}

    def picture(self) -> Picture:
        return translation_pictures.alignment(self.tokens, self.output, self.weights)


def parse(model: Translator, sentence: str) -> Pyramid | Alignment:
    """A grconv model's pyramid over the sentence, or an attention model's alignment."""
    network, lexicon = model.network, model.lexicon
    if network.architecture.encoder == "gru":
        raise InputError("a gru encoder has no parse; train with the encoder grconv or attention")
    (source,) = model.source_ids([sentence], ["the input"])
    if not 1 <= len(source) - 1 <= MOST_TOKENS:
        raise InputError(f"a parse takes 1 to {MOST_TOKENS} tokens, not {len(source) - 1}")
    tokens, ids = lexicon.source_tokens(sentence), model.search([source])[0][0].ids
    translation = lexicon.target_text(ids, sentence)
    with using_threads(model.threads):
        if isinstance(layer := network.encoder.layer, nn.GrConv):
            # No node depends on a token to its right, so leaving the end out changes none.
            return Pyramid(tokens, translation, layer.gates(network.source(source[:-1])))
        weights = attention_weights(network, source, ids)
    output = [*lexicon.target_tokens(ids, sentence), END_TOKEN]
    return Alignment([*tokens, END_TOKEN], translation, output, weights)
