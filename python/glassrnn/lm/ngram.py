"""Back-off n-gram models. Counting, scoring and the ARPA format are in cpp/ngram."""

from typing import Any, NamedTuple, Self

import numpy as np

from glassrnn import _core
from glassrnn.arrays import Floats, Ids, as_ids
from glassrnn.errors import ModelFileError, check_count
from glassrnn.lm.model import LanguageModel
from glassrnn.storage.atomic import PathLike, replacing
from glassrnn.storage.model_file import ModelFile, is_arpa_name, reporting_damage
from glassrnn.storage.text import TextLike, read_blocks
from glassrnn.threads import get_threads
from glassrnn.vocabulary import END, Vocabulary, from_printable, text_lines

# Other tools skip comments before the header, and read the characters as words.
CHARACTER_MARK = b"# unit: char\n"


class Table(NamedTuple):
    """The n-grams of one order. END is `<s>` where it comes first, and `</s>` where last."""

    tokens: Ids  # (count, order)
    weights: Floats  # (count, 2): the log10 of the probability and of the back-off


def check_order(order: int) -> None:
    check_count("order", order, 1, _core.MOST_ORDERS)


class NgramModel(LanguageModel):
    """Starts anew at each line."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        tables: list[tuple[Ids, Floats]],
        card: dict[str, Any],
        threads: int | None = None,
    ) -> None:
        super().__init__(vocabulary, card, threads)
        self.tables, self.order = [Table(*table) for table in tables], len(tables)
        self._store = _core.NgramStore(tables, vocabulary.tokens, vocabulary.unit == "char")

    @classmethod
    def estimate(
        cls, vocabulary: Vocabulary, ids: Ids, order: int, threads: int | None = None
    ) -> Self:
        """Interpolated modified Kneser-Ney, from `vocabulary.stream(lines)`."""
        check_order(order)
        tables, discounts = _core.kneser_ney(ids, len(vocabulary), order)
        card = {
            "training_tokens": len(ids) - 1,
            "ngrams": [len(tokens) for tokens, _ in tables],
            "discounts": [[round(amount, 4) for amount in amounts] for amounts, _ in discounts],
            "orders_with_fallback_discounts": [
                n for n, (_, estimated) in enumerate(discounts, 1) if not estimated
            ],
        }
        return cls(vocabulary, tables, card, threads)

    @classmethod
    def from_file(cls, stored: ModelFile, vocabulary: Vocabulary, threads: int | None) -> Self:
        order, tables = stored.config["network"]["order"], []
        check_order(order)
        if len(stored.tensors) != 2 * order:
            raise ValueError(
                f"it has {len(stored.tensors)} tensors, but order {order} takes {2 * order}"
            )
        for n in range(1, order + 1):
            tokens, weights = stored.tensors[f"tokens.{n}"], stored.tensors[f"weights.{n}"]
            if (tokens.shape, weights.shape) != ((len(tokens), n), (len(tokens), 2)):
                raise ValueError(
                    f"the {n}-grams have shape {tokens.shape}, and their weights {weights.shape}"
                )
            tables.append((as_ids(tokens, "n-grams"), weights))
        return cls(vocabulary, tables, stored.card, threads)

    @classmethod
    def from_arpa(cls, path: PathLike, threads: int | None = None) -> Self:
        content = b"".join(block.encode() for block in read_blocks(path))
        if b"\n" not in content:
            content = content.replace(b"\r", b"\n")
        try:
            tokens, tables = _core.parse_arpa(content)
        except ValueError as error:
            raise ModelFileError(f"{path}, {error}") from None
        with reporting_damage(path):
            if content.startswith(CHARACTER_MARK.rstrip()):
                vocabulary = Vocabulary("char", [from_printable(token) for token in tokens])
            else:
                vocabulary = Vocabulary("word", tokens)
            return cls(vocabulary, tables, {"ngrams": [len(table[0]) for table in tables]}, threads)

    def save(self, path: PathLike) -> None:
        if not is_arpa_name(path):
            return super().save(path)
        with replacing(path) as file:
            if self.vocabulary.unit == "char":
                file.write(CHARACTER_MARK)
            _core.format_arpa([*self.tables], self.vocabulary.printable_tokens(), file.write)

    def unseen_shares(self, text: TextLike) -> dict[int, float]:
        """For each n from 2 up, the share of the text's n-grams that the model does not list."""
        ids = self.vocabulary.stream(text_lines(text, self.vocabulary.unit))
        matched = self._store.score_tokens(ids)[1]
        places = np.arange(len(ids) - 1)
        longest = places - np.maximum.accumulate(np.where(ids[:-1] == END, places, 0)) + 2
        orders = range(2, min(self.order, longest.max()) + 1)
        return {n: float(np.mean(matched[longest >= n] < n)) for n in orders}

    def _read(self, ids: Ids, context: Ids | None) -> Ids:
        return (ids if context is None else np.concatenate([context, ids]))[-self.order :]

    def _predict(self, context: Ids) -> Floats:
        return self._store.score_next(context)

    def _score_token(self, context: Ids, token: int) -> float:
        return float(self._score_stream(np.array([*context.tolist(), token], np.int32))[-1])

    def _score_stream(self, ids: Ids) -> Floats:
        return self._store.score_tokens(ids)[0]

    def _score_line(self, line: str) -> float:
        try:
            return self._store.score_line(line)
        except UnicodeEncodeError:  # a lone surrogate, which is as unknown as any other token
            return float(self._score_stream(self.vocabulary.stream([line])).sum(dtype=np.float64))

    def _score_lines(self, lines: tuple[str, ...]) -> list[float]:
        try:
            return self._store.score_lines(lines, get_threads(self.threads))
        except UnicodeEncodeError:
            return [self._score_line(line) for line in lines]

    def _contents(self) -> tuple[dict[str, Any], dict[str, Any]]:
        tensors: dict[str, Any] = {}
        narrow = np.min_scalar_type(len(self.vocabulary) - 1)
        for n, table in enumerate(self.tables, 1):
            tensors |= {f"tokens.{n}": table.tokens.astype(narrow), f"weights.{n}": table.weights}
        return {"type": "ngram", "order": self.order}, tensors

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocabulary, self.tables, self.card, self.threads)

    def __repr__(self) -> str:
        return f"<NgramModel: order {self.order}, {len(self.vocabulary):,} {self.vocabulary.unit}s>"
