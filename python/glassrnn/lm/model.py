"""What every language model offers, whatever gives its probabilities."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, Self, overload

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, Ids
from glassrnn.errors import InputError, check_count, check_range
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.model_file import ModelFile, is_arpa_name
from glassrnn.storage.text import TextLike, as_texts, check_text
from glassrnn.threads import get_threads, using_threads
from glassrnn.vocabulary import END, END_TOKEN, UNKNOWN, Vocabulary, text_lines

KIND = "language"
LONGEST_SAMPLE = 10_000_000


class Evaluation(NamedTuple):
    perplexity: float
    nats: float  # the mean loss a token
    tokens: int  # with one end for each line
    unknown: int  # those among them that were scored as <unk>


class LanguageModel(ABC):
    """Scores are natural logarithms. A model never changes, so threads can share it."""

    kind = KIND

    def __init__(self, vocabulary: Vocabulary, card: dict[str, Any], threads: int | None) -> None:
        get_threads(threads)
        self.vocabulary, self.card, self.threads = vocabulary, card, threads

    @abstractmethod
    def _read(self, ids: Ids, context: Any) -> Any:
        """The context after `ids`. None stands before any text; contexts never change."""

    @abstractmethod
    def _predict(self, context: Any) -> Floats:
        """Every token's score in that context."""

    @abstractmethod
    def _score_stream(self, ids: Ids) -> Floats:
        """The score of each token but the first, given those before it."""

    @abstractmethod
    def _score_lines(self, lines: tuple[str, ...]) -> list[float]: ...

    @abstractmethod
    def _contents(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The network's description and its tensors, for the model file."""

    def _score_line(self, line: str) -> float:
        return self._score_lines((line,))[0]

    def _logits(self, context: Any) -> Floats:
        """The scores, give or take a constant."""
        return self._predict(context)

    def _score_token(self, context: Any, token: int) -> float:
        return float(self._predict(context)[token])

    @overload
    def score(self, text: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, text: Iterable[str]) -> list[float]: ...
    def score(self, text: str | Iterable[str]) -> float | list[float]:
        """The log-probability of a sentence and its end, or of each of many, each on its own."""
        return (
            self._score_line(text) if isinstance(text, str) else self._score_lines(as_texts(text))
        )

    def token_scores(self, line: str) -> list[tuple[str, float]]:
        """Each token of a sentence, and then `</s>`, with its log-probability."""
        check_text(line)
        scores = self._score_stream(self.vocabulary.stream([line])).tolist()
        return list(zip([*self.vocabulary.split(line), END_TOKEN], scores, strict=True))

    def evaluate(self, text: TextLike) -> Evaluation:
        """Score a file, or lines, as one text: a recurrent state goes on from line to line."""
        ids = self.vocabulary.stream(text_lines(text, self.vocabulary.unit))
        nats = -float(self._score_stream(ids).mean(dtype=np.float64))
        perplexity = math.exp(min(nats, 700))
        return Evaluation(perplexity, nats, len(ids) - 1, int(np.count_nonzero(ids == UNKNOWN)))

    def perplexity(self, text: TextLike) -> float:
        return self.evaluate(text).perplexity

    def scorer(self, prompt: str = "") -> "Scorer":
        """A cursor that stands after `prompt`, at the start of a line by default."""
        return Scorer(self, self._after(prompt))

    def next(self, prompt: str = "", k: int = 10) -> list[tuple[str, float]]:
        """The `k` likeliest tokens after `prompt`, with their probabilities."""
        return self.scorer(prompt).top(k)

    def sample(
        self,
        prompt: str = "",
        length: int = 100,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
    ) -> str:
        """`prompt` and `length` more tokens, none of them `<unk>`. Temperature 0 is greedy."""
        check_count("length", length, 0, LONGEST_SAMPLE)
        check_range("temperature", temperature, 0, 1000)
        if top_k is not None:
            check_count("top_k", top_k, 1, 2**31)
        if seed is not None:
            check_count("seed", seed, 0, 2**63)
        drawn = self._draw(self._after(prompt), temperature, top_k, np.random.default_rng(seed))
        with using_threads(self.threads):
            return self.vocabulary.continued(prompt, islice(drawn, length))

    def _after(self, prompt: str) -> Any:
        check_text(prompt)
        with using_threads(self.threads):
            return self._read(self.vocabulary.stream(prompt.split("\n"))[:-1], None)

    def _draw(
        self, context: Any, temperature: float, top_k: int | None, rng: np.random.Generator
    ) -> Iterator[int]:
        while True:
            scores = self._logits(context).copy()
            scores[UNKNOWN] = -np.inf
            if temperature < 1e-6:
                token = int(scores.argmax())
            elif top_k is not None and top_k < len(scores):
                best = np.sort(np.argpartition(scores, -top_k)[-top_k:])
                token = int(best[_core.draw(scores[best], 1 / temperature, rng.random())])
            else:
                token = _core.draw(scores, 1 / temperature, rng.random())
            yield token
            context = self._read(np.array([token], np.int32), context)

    def to_file(self) -> ModelFile:
        network, tensors = self._contents()
        vocabulary = {"unit": self.vocabulary.unit, "tokens": self.vocabulary.tokens}
        return ModelFile(KIND, {"network": network, "vocabulary": vocabulary}, self.card, tensors)

    def save(self, path: PathLike) -> None:
        """Write a model file. For an n-gram model, a name ending in .arpa asks for ARPA."""
        if is_arpa_name(path):
            raise InputError(f"{path}: only an n-gram model can be written as ARPA")
        self.to_file().write(path)


class Scorer:
    """Follows one text a token at a time. Copies are cheap, and independent of each other."""

    def __init__(self, model: LanguageModel, context: Any) -> None:
        self._model, self._context = model, context
        self.total = 0.0  # the sum of what push has returned

    def _id(self, token: str) -> int:
        check_text(token)
        return END if token == "\n" else self._model.vocabulary.ids.get(token, UNKNOWN)

    def peek(self, token: str) -> float:
        """The token's log-probability here. `</s>` ends the line."""
        return self._model._score_token(self._context, self._id(token))

    def push(self, token: str) -> float:
        """Like peek, and move past the token."""
        score, ids = self.peek(token), np.array([self._id(token)], np.int32)
        with using_threads(self._model.threads):
            self._context = self._model._read(ids, self._context)
        self.total += score
        return score

    def log_probabilities(self) -> Floats:
        """One for each of `model.vocabulary.tokens`."""
        return self._model._predict(self._context).copy()

    def top(self, k: int = 10) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        scores, tokens = self.log_probabilities(), self._model.vocabulary.tokens
        # Another tool's back-off weights may lift a score over 0.
        return [(tokens[index], math.exp(min(scores[index], 0))) for index in highest(scores, k)]

    def copy(self) -> Self:
        return copy.copy(self)


def highest(values: Floats, k: int) -> list[int]:
    check_count("k", k, 1, 2**31)
    best = np.argpartition(values, -k)[-k:] if k < len(values) else np.arange(len(values))
    return [int(index) for index in best[np.lexsort((best, -values[best]))]]
