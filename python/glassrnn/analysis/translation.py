"""A translator's recurrent encoder and a source text, as a subject."""

from dataclasses import replace

from glassrnn import nn
from glassrnn.analysis.layers import layer_subject
from glassrnn.analysis.subject import Subject
from glassrnn.arrays import Ids
from glassrnn.errors import InputError
from glassrnn.mt import Translator
from glassrnn.mt.search import attention_weights
from glassrnn.storage.text import TextLike, corpus_lines
from glassrnn.vocabulary import END_TOKEN

PLACEHOLDER = "_"


def _translated_as(model: Translator, line: str, source: Ids, target: list[int]) -> list[str]:
    """For each source token, the keenest of the output tokens that looked at it most."""
    weights = attention_weights(model.network, source, target)[:-1, :-1]
    weights *= weights == weights.max(axis=1, keepdims=True)
    names = model.lexicon.target_tokens(target, line)
    return [names[own.argmax()] if own.any() else PLACEHOLDER for own in weights.T]


def translation_subject(model: Translator, text: TextLike | None) -> Subject:
    """A step's input is a source token. With attention its output is what it became.

    The gru encoder has no alignment, so there it is the next source token.
    """
    network, lexicon = model.network, model.lexicon
    if not isinstance(layer := network.encoder.layer, nn.GRU):
        raise InputError("a grconv encoder is not recurrent; `glassrnn mt parse` shows its pyramid")
    if text is None:
        raise InputError("a translator needs source sentences to read; give them with --text")
    if not (lines := corpus_lines(text)):
        raise InputError("the text is empty")
    sources = model.source_ids(lines)
    tokens = [[*lexicon.source_tokens(line), END_TOKEN] for line in lines]
    if layer.bidirectional:
        found = zip(lines, sources, model.search(sources), strict=True)
        outputs = [
            _translated_as(model, line, ids, own[0].ids) if own[0].ids else []
            for line, ids, own in found
        ]
    else:
        outputs = [own[1:] for own in tokens]

    # Embeddings are folded into the input weights, so that the subject keeps ids and not vectors.
    weights = layer.state_dict()
    for name in [name for name in weights if name.startswith("weight_ih")]:
        matrix = getattr(layer, name).packed("float32")
        weights[name] = matrix.multiply(network.source.weight.value, None, None, 1).T
    reader = nn.GRU.from_state_dict(weights, reset_before=True)
    subject = layer_subject(reader, sources, [[*own, None] for own in outputs], inputs=tokens)
    return replace(subject, name=f"{subject.name} encoder of a translator")
