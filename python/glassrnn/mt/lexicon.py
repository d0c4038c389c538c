"""A translator's two vocabularies, and the way from users' lines to them and back."""

import html
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from glassrnn.arrays import Ids
from glassrnn.errors import InputError
from glassrnn.lm.vocabulary import UNKNOWN
from glassrnn.mt.style import RULES, Style
from glassrnn.mt.tokens import Subwords, Words

UNITS = ("subword", "word")
MOST_KNOWN_WORDS = 100_000


def source_words(line: str) -> str:
    """Lower-cased, with punctuation set apart, so that raw and tokenised text read alike."""
    plain = unicodedata.normalize("NFKC", html.unescape(line)).lower().replace("’", "'")
    import regex  # unlike re, it keeps combining marks inside their words

    return " ".join(regex.findall(r"\w+|\S", plain))


class Lexicon(NamedTuple):
    """All that a translator knows of spelling."""

    source: Words | Subwords
    target: Words | Subwords
    known: Words  # the source words that were trained on
    style: Style

    @classmethod
    def learn(
        cls, sources: Sequence[str], targets: Sequence[str], unit: str, size: int | None
    ) -> tuple[Self, list[Ids], list[Ids]]:
        """Also returns the lines as ids, since tokenising them again would take as long."""
        read = [source_words(line) for line in sources]
        written = [" ".join(line.split()) for line in targets]
        style = Style.of_text(written)
        if unit == "word":
            written = [style.spaced(line) for line in written]
            source = Words.of_text(read, size)
            own = cls(source, Words.of_text(written, size), source, style)
        else:
            own = cls(
                Subwords.of_text(read, size, split_already=True),
                Subwords.of_text(written, size, style.tokenised),
                Words.of_text(read, MOST_KNOWN_WORDS),
                style,
            )
        return own, list(map(own.source.ids, read)), list(map(own.target.ids, written))

    @property
    def unit(self) -> str:
        return "word" if isinstance(self.source, Words) else "subword"

    def source_ids(self, line: str) -> Ids:
        return self.source.ids(source_words(line))

    def source_tokens(self, line: str) -> list[str]:
        return self.source.split(source_words(line))

    def unknown_words(self, line: str) -> int:
        return int(np.count_nonzero(self.known.ids(source_words(line)) == UNKNOWN))

    def target_ids(self, line: str) -> Ids:
        line = " ".join(line.split())
        return self.target.ids(self.style.spaced(line) if self.unit == "word" else line)

    def target_text(self, ids: Sequence[int], source: str) -> str:
        text = self.target.text(ids)
        return self.style.like(source, self.style.unspaced(text) if self.unit == "word" else text)

    def to_config(self) -> dict[str, Any]:
        sides = {"source": self.source.stored(), "target": self.target.stored()}
        known = {} if self.known is self.source else {"known": self.known.stored()}
        return {"unit": self.unit, "style": self.style._asdict(), **sides, **known}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        kind: Any = {"word": Words, "subword": Subwords}[config["unit"]]
        source, target = kind.from_stored(config["source"]), kind.from_stored(config["target"])
        if len(target) <= UNKNOWN + 1:
            raise InputError("its target vocabulary has no words")
        if (style := Style(**config["style"])).rules not in (None, *RULES):
            raise InputError(f"it asks for unknown tokenising rules, {style.rules!r}")
        known = source if kind is Words else Words.from_stored(config["known"])
        return cls(source, target, known, style)
