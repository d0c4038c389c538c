"""The transliteration model that users call."""

import copy
import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, overload

from glassrnn import _core
from glassrnn.arrays import Floats, code_points
from glassrnn.errors import InputError, check_choice, check_count, check_range
from glassrnn.nn import Ragged
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import read_model, reporting_damage
from glassrnn.storage.text import LONGEST_LINE, as_texts, check_text, growing_batches
from glassrnn.threads import get_threads, using_threads
from glassrnn.translit.dictionary import DictionaryLike, expand_dictionary, read_dictionary
from glassrnn.translit.orthography import Orthography
from glassrnn.translit.parts import KIND, Parts

PRECISIONS = ("int8", "float32")
LONGEST_TRACE = 100_000
_STREAM_CHARACTERS = 1 << 17


class RestoredWord(NamedTuple):
    start: int  # in the source
    end: int
    text: str
    confidence: float


class Transliterator:
    """Restores romanized text. It never changes once made, so threads can share it."""

    kind = KIND

    def __init__(
        self,
        parts: Parts,
        *,
        threads: int | None = None,
        precision: str = "int8",
        dictionary: DictionaryLike | None = None,
        convert_all: bool = False,
        origin: PathLike = "the model",  # what to blame for parts that do not fit
    ) -> None:
        get_threads(threads)
        check_choice("precision", precision, PRECISIONS)
        self.parts, self.threads, self.precision = parts, threads, precision
        self.convert_all = convert_all
        self.dictionary = {} if dictionary is None else read_dictionary(dictionary)
        with reporting_damage(origin):
            self.orthography = Orthography.of(parts.rules)
            self._restorer = self._assemble()

    def _assemble(self) -> _core.Restorer:
        parts = self.parts
        vocabulary = parts.vocabulary.for_kernels(self.orthography)
        with using_threads(1):  # packing is too quick to be worth starting the pool
            tagger = copy.deepcopy(parts.network).set_precision(self.precision).packed()
        return _core.Restorer(
            tagger,
            vocabulary,
            _core.WordStore(*parts.words),
            parts.search._asdict(),
            expand_dictionary(self.dictionary, self.orthography),
            self.convert_all,
        )

    @property
    def card(self) -> dict[str, Any]:
        """Data, credits and scores. What you add to it is saved with the model."""
        return self.parts.card

    def _options(self) -> dict[str, Any]:
        names = ("threads", "precision", "dictionary", "convert_all")
        return {name: getattr(self, name) for name in names}

    def with_options(self, **options: Any) -> "Transliterator":
        """The same model, with other values for any of `load`'s options."""
        return Transliterator(self.parts, **(self._options() | options))

    @overload
    def __call__(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, text: Iterable[str]) -> list[str]: ...
    def __call__(self, text: str | Iterable[str]) -> str | list[str]:
        """Restore one text, or each of several. A text may hold many lines."""
        if isinstance(text, str):
            return self._restorer.restore((text,), get_threads(self.threads))[0]
        return self._restorer.restore(as_texts(text), get_threads(self.threads))

    def stream(self, lines: Iterable[str]) -> Iterator[str]:
        """Restore lines lazily, in bounded memory. Batches start at one line and then grow."""
        for batch in growing_batches(lines, _STREAM_CHARACTERS * get_threads(self.threads)):
            yield from self(batch)

    def spans(self, text: str) -> list[tuple[int, int, int, int]]:
        """(source_start, source_end, output_start, output_end) of each word and each gap.

        They cover both texts in order, and count in string indices.
        """
        spans, written = [], 0
        for start, end, output, _ in self._restorer.segments(text, 0):
            spans.append((start, end, written, written := written + len(output)))
        return spans

    def words(self, text: str) -> list[RestoredWord]:
        """Each Latin word with what it became, and the probability that this is right."""
        segments = self._restorer.segments(text, 1)
        return [
            RestoredWord(start, end, output, readings[0][1])
            for start, end, output, readings in segments
            if readings
        ]

    def candidates(self, text: str, k: int = 5) -> list[tuple[str, float]]:
        """Up to `k` different restorations with their probabilities; the first is `model(text)`."""
        check_count("k", k, 1, _core.MOST_READINGS)
        check_text(text)
        if len(text) * int(k) > LONGEST_LINE:
            raise InputError(f"k times the text's length must be at most {LONGEST_LINE:,}")
        segments = self._restorer.segments(text, k)
        best = [output for _, _, output, _ in segments]
        words = {index: segment[3] for index, segment in enumerate(segments) if segment[3]}
        # Only the k words with the closest runners-up can differ among the k best texts.
        gaps = ((own[1][1] / own[0][1], index) for index, own in words.items() if len(own) > 1)
        texts: list[tuple[float, tuple[tuple[int, str], ...]]] = [(1.0, ())]
        for _, index in heapq.nlargest(k, gaps):
            (_, top), *others = words[index]
            changed = [
                (ratio * probability / top, (*changes, (index, spelling)))
                for rank, (ratio, changes) in enumerate(texts, 1)
                for spelling, probability in others[: k // rank]
            ]
            texts = heapq.nlargest(k, texts + changed, key=lambda entry: entry[0])
        likeliest = math.prod(own[0][1] for own in words.values())
        results: dict[str, float] = {}
        for ratio, changes in texts:
            pieces = best.copy()
            for index, spelling in changes:
                pieces[index] = spelling
            results.setdefault("".join(pieces), likeliest * ratio)
        return list(results.items())

    def trace(self, text: str) -> dict[str, Floats]:
        """Every neuron at every character, in float32: {group name: (characters, neurons)}."""
        check_text(text)
        check_range("the text's length", len(text), 0, LONGEST_TRACE)
        ids = self.parts.vocabulary.encode(code_points(text))
        with using_threads(self.threads):
            return self.parts.network.trace(Ragged(ids, [len(ids)]))

    def save(self, path: PathLike) -> None:
        """Write the model, whole or not at all. The options of `load` are not part of it."""
        self.parts.to_file().write(path)

    def __getstate__(self) -> tuple[Parts, dict[str, Any]]:
        return self.parts, self._options()

    def __setstate__(self, state: tuple[Parts, dict[str, Any]]) -> None:
        Transliterator.__init__(self, state[0], **state[1])

    def __repr__(self) -> str:
        name, shape = self.parts.rules.get("name", "unnamed"), self.parts.network.shape
        return (
            f"<Transliterator {name}: {shape.layers}x{shape.hidden} {shape.cell}, {self.precision}>"
        )


def load(
    model: PathLike = "hy",
    *,
    threads: int | None = None,
    precision: str = "int8",
    dictionary: DictionaryLike | None = None,
    convert_all: bool = False,
) -> Transliterator:
    """Open a bundled model (hy, hy-ref, ru, el, ar, hi) or a model file.

    `dictionary` is a table or a mapping of words that override the model. `convert_all` keeps no
    word in Latin letters. Without `threads`, each call uses the default of `set_threads`.
    """
    stored = read_model(model, KIND)
    with reporting_damage(model):
        parts = Parts.from_file(stored)
    return Transliterator(
        parts,
        threads=threads,
        precision=precision,
        dictionary=dictionary,
        convert_all=convert_all,
        origin=model,
    )


def as_model(model: Transliterator | PathLike) -> Transliterator:
    return model if isinstance(model, Transliterator) else load(model)
