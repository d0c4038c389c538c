"""The translation model that users call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import count
from typing import Any, NamedTuple, overload

import numpy as np

from glassrnn import nn
from glassrnn.arrays import Floats, Ids
from glassrnn.errors import InputError, check_choice, check_count, require_extra
from glassrnn.mt.lexicon import Lexicon
from glassrnn.mt.network import Architecture, Network
from glassrnn.mt.search import Hypothesis, beam_search
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import ModelFile, read_model, reporting_damage
from glassrnn.storage.text import as_texts, check_text, growing_batches, split_lines
from glassrnn.threads import get_threads, using_threads
from glassrnn.vocabulary import END

KIND = "translation"
PRECISIONS = ("int8", "float32")
BEAM, WIDEST_BEAM = 5, 1000
MOST_TOKENS, MOST_CHARACTERS = 1000, 20_000  # in a sentence
# What a thread takes on at once: enough to fill the products, and little enough to stay in cache.
HYPOTHESES_AT_ONCE, TOKENS_AT_ONCE = 96, 2000
_STREAM_CHARACTERS = 1 << 15
_ADVICE = "put each on a line of its own"


class Translation(NamedTuple):
    text: str
    score: float  # the mean natural log-probability of its tokens


class Translator:
    """Translates a sentence a line. It never changes once made, so threads can share it."""

    kind = KIND

    def __init__(
        self, lexicon: Lexicon, network: Network, card: dict[str, Any], threads: int | None = None
    ) -> None:
        self.lexicon, self.network, self.card, self.threads = lexicon, network, card, threads

    @overload
    def __call__(self, text: str, *, beam: int = BEAM) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, text: Iterable[str], *, beam: int = BEAM) -> list[str]: ...
    def __call__(self, text: str | Iterable[str], *, beam: int = BEAM) -> str | list[str]:
        """Translate one text, or each of several. A text may hold many lines."""
        texts = [split_lines(own + "\n") for own in _texts(text)]
        found = self.n_best([line for own in texts for line in own], 1, beam=beam)
        best = (own[0].text for own in found)
        outputs = ["\n".join(next(best) for _ in own) for own in texts]
        return outputs[0] if isinstance(text, str) else outputs

    def stream(self, lines: Iterable[str], *, beam: int = BEAM) -> Iterator[str]:
        """Translate lines lazily, in bounded memory. Batches start at one line and then grow."""
        for batch in growing_batches(lines, _STREAM_CHARACTERS * get_threads(self.threads)):
            yield from self(batch, beam=beam)

    def candidates(self, sentence: str, k: int = 5, *, beam: int = BEAM) -> list[Translation]:
        """Up to `k` different translations, best first. The beam is at least `k` wide."""
        check_text(sentence)
        return self.n_best([sentence], k, beam=beam)[0]

    def n_best(
        self,
        sentences: Iterable[str],
        k: int,
        *,
        beam: int = BEAM,
        places: Iterable[str] | None = None,
    ) -> list[list[Translation]]:
        """`candidates` for each of many sentences. `places` name them in messages."""
        check_count("k", k, 1, WIDEST_BEAM)
        check_count("beam", beam, 1, WIDEST_BEAM)
        lines = _texts(sentences)
        sources = self.source_ids(lines, places)
        results = []
        for line, hypotheses in zip(lines, self.search(sources, max(beam, k)), strict=True):
            texts: dict[str, float] = {}
            for ids, score in hypotheses:
                if len(texts) < k:  # other pieces may spell the same text
                    texts.setdefault(self.lexicon.target_text(ids, line) if ids else "", score)
            results.append([Translation(*item) for item in texts.items()])
        return results

    def encode(self, text: str | Iterable[str]) -> Floats:
        """A sentence's fixed-length vector, or a row for each of several sentences."""
        sources = self.source_ids(_texts(text))
        vectors = np.empty((len(sources), self.network.encoder.width), np.float32)
        with using_threads(self.threads):
            for chosen, batch in _batches(sources, range(len(sources)), HYPOTHESES_AT_ONCE):
                vectors[chosen] = self.network.encode(batch).summary
        return vectors[0] if isinstance(text, str) else vectors

    def source_ids(
        self, sentences: Iterable[str], places: Iterable[str] | None = None
    ) -> list[Ids]:
        """What the encoder reads: each sentence's tokens and an end."""
        sources = []
        for sentence, place in zip(
            sentences, places or map("line {}".format, count(1)), strict=False
        ):
            check_sentence(sentence, place)
            if len(ids := self.lexicon.source_ids(sentence)) > MOST_TOKENS:
                raise InputError(f"{place}: a sentence may have {MOST_TOKENS:,} tokens; {_ADVICE}")
            sources.append(np.append(ids, np.int32(END)))
        return sources

    def search(self, sources: Sequence[Ids], beam: int = BEAM) -> list[list[Hypothesis]]:
        """Each source's hypotheses as target ids, best first. An empty source stays empty."""
        results = [[Hypothesis([], 0.0)] for _ in sources]
        worded = [index for index, ids in enumerate(sources) if len(ids) > 1]
        with using_threads(self.threads):
            for chosen, batch in _batches(sources, worded, HYPOTHESES_AT_ONCE // beam):
                found = beam_search(self.network, batch, beam, (3 * batch.lengths + 5).tolist())
                for index, hypotheses in zip(chosen, found, strict=True):
                    if not hypotheses:
                        raise InputError(
                            "the network overflowed; its weights are too large for this text"
                        )
                    results[index] = hypotheses
        return results

    def save(self, path: PathLike) -> None:
        """Write the model, whole or not at all. The options of `load` are not part of it."""
        config = {"network": asdict(self.network.architecture), "lexicon": self.lexicon.to_config()}
        ModelFile(KIND, config, self.card, self.network.state_dict()).write(path)

    def __repr__(self) -> str:
        shape, lexicon = self.network.architecture, self.lexicon
        return (
            f"<Translator: {shape.encoder}, {shape.hidden} units, {len(lexicon.source):,} and"
            f" {len(lexicon.target):,} {lexicon.unit}s, {self.network.precision}>"
        )


def require_libraries() -> None:
    require_extra("mt", "translation", "regex", "sacrebleu", "sacremoses", "sentencepiece")


def check_sentence(sentence: str, place: str) -> None:
    if len(sentence) > MOST_CHARACTERS:
        raise InputError(f"{place}: a sentence may have {MOST_CHARACTERS:,} characters; {_ADVICE}")
    try:
        sentence.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: has a lone surrogate, which is not text") from None


def _texts(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else as_texts(given)


def _batches(
    sources: Sequence[Ids], wanted: Iterable[int], most: int
) -> Iterator[tuple[list[int], nn.Ragged]]:
    """Sentences of like length, whose searches end at about the same step."""
    order, threads = sorted(wanted, key=lambda index: -len(sources[index])), get_threads()
    at = 0
    while at < len(order):
        size = max(1, threads * min(most, TOKENS_AT_ONCE // len(sources[order[at]])))
        chosen, at = order[at : at + size], at + size
        yield chosen, nn.Ragged.from_sequences([sources[index] for index in chosen])


def load(model: PathLike, *, threads: int | None = None, precision: str = "int8") -> Translator:
    """Open a translation model. `precision` is "int8" or "float32"."""
    get_threads(threads)
    check_choice("precision", precision, PRECISIONS)
    require_libraries()
    stored = read_model(model, KIND, "`glassrnn mt train` makes one")
    with reporting_damage(model):
        lexicon = Lexicon.from_config(stored.config["lexicon"])
        architecture = Architecture(**stored.config["network"])
        network = Network(len(lexicon.source), len(lexicon.target), architecture)
        network.load_state_dict(stored.tensors)
    return Translator(lexicon, network.set_precision(precision), stored.card, threads)
