"""A translator's two vocabularies, and the way from users' lines to them and back."""

import html
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from glassrnn.arrays import Ids
from glassrnn.errors import InputError, check_choice, check_count
from glassrnn.mt.copying import KINDS, MOST_USES, Copying, Marks
from glassrnn.mt.style import RULES, Style
from glassrnn.mt.tokens import Subwords, Words
from glassrnn.vocabulary import UNKNOWN

UNITS = ("subword", "word")
MOST_KNOWN_WORDS = 100_000


@cache
def _word() -> Any:
    import regex  # unlike re, it keeps combining marks inside their words

    return regex.compile(r"\w+|\S")


def source_words(line: str) -> str:
    """Lower-cased, with punctuation set apart, so that raw and tokenised text read alike."""
    plain = unicodedata.normalize("NFKC", html.unescape(line)).lower().replace("’", "'")
    return " ".join(_word().findall(plain))


class Familiar(NamedTuple):
    """The source words that were trained on, commonest first."""

    words: Words
    first_rare: int

    @classmethod
    def of_text(cls, lines: Sequence[str]) -> Self:
        words = Words.of_text(lines, MOST_KNOWN_WORDS)
        return cls(words, UNKNOWN + 1 + int(np.count_nonzero(words.counts(lines) > MOST_USES)))

    def is_rare(self, word: str) -> bool:
        return self.words.vocabulary.ids.get(word.lower(), self.first_rare) >= self.first_rare


class Lexicon(NamedTuple):
    """All that a translator knows of spelling."""

    source: Words | Subwords
    target: Words | Subwords
    familiar: Familiar
    style: Style
    copying: Copying

    @classmethod
    def learn(
        cls, sources: Sequence[str], targets: Sequence[str], unit: str, size: int | None
    ) -> tuple[Self, list[Ids], list[Ids]]:
        """Also returns the lines as ids, since tokenising them again would take as long."""
        read = [source_words(line) for line in sources]
        written = [" ".join(line.split()) for line in targets]
        style = Style.of_text(written)
        source: Words | Subwords
        target: Words | Subwords
        if unit == "word":
            written = [style.spaced(line) for line in written]
            source, target = Words.of_text(read, size), Words.of_text(written, size)
            familiar, copying = Familiar(source, len(source)), Copying(())
        else:
            familiar = Familiar.of_text(read)
            copying = Copying.learn(sources, written, familiar.is_rare)
            for index, line in enumerate(sources):
                if marks := copying.training_marks(line, written[index], familiar.is_rare):
                    read[index] = source_words(copying.hide(line, marks))
                    written[index] = copying.hide(written[index], marks)
            source = Subwords.of_text(read, size, split_already=True)
            target = Subwords.of_text(written, size, style.tokenised)
        own = cls(source, target, familiar, style, copying)
        return own, list(map(source.ids, read)), list(map(target.ids, written))

    @property
    def unit(self) -> str:
        return "word" if isinstance(self.source, Words) else "subword"

    def _marks(self, source: str) -> Marks:
        return self.copying.marks(source, self.familiar.is_rare)

    def _read(self, source: str) -> str:
        return source_words(self.copying.hide(source, self._marks(source)))

    def source_ids(self, source: str) -> Ids:
        return self.source.ids(self._read(source))

    def target_ids(self, target: str, source: str) -> Ids:
        line = self.copying.hide(" ".join(target.split()), self._marks(source))
        return self.target.ids(self.style.spaced(line) if self.unit == "word" else line)

    def target_text(self, ids: Sequence[int], source: str) -> str:
        text = " ".join(self.copying.show(self.target.text(ids), self._marks(source)).split())
        return self.style.like(source, self.style.unspaced(text) if self.unit == "word" else text)

    def source_tokens(self, source: str) -> list[str]:
        return self._shown(self.source.split(self._read(source)), source)

    def target_tokens(self, ids: Sequence[int], source: str) -> list[str]:
        return self._shown(self.target.names(ids), source)

    def _shown(self, tokens: list[str], source: str) -> list[str]:
        marks = self._marks(source)
        return [self.copying.show(token, marks) for token in tokens]

    def unknown_words(self, source: str) -> int:
        return int(np.count_nonzero(self.familiar.words.ids(source_words(source)) == UNKNOWN))

    def to_config(self) -> dict[str, Any]:
        config = {"unit": self.unit, "style": self.style._asdict()}
        config |= {"source": self.source.stored(), "target": self.target.stored()}
        if self.unit == "word":
            return config
        familiar = {"words": self.familiar.words.stored(), "first_rare": self.familiar.first_rare}
        return config | {"familiar": familiar, "copies": self.copying.kinds}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        kind: Any = {"word": Words, "subword": Subwords}[config["unit"]]
        source, target = kind.from_stored(config["source"]), kind.from_stored(config["target"])
        if len(target) <= UNKNOWN + 1:
            raise InputError("its target vocabulary has no words")
        if (style := Style(**config["style"])).rules is not None:
            check_choice("its rules", style.rules, RULES)
        if kind is Words:
            return cls(source, target, Familiar(source, len(source)), style, Copying(()))
        words = Words.from_stored(config["familiar"]["words"])
        check_count("its first rare word", first := config["familiar"]["first_rare"], 0, len(words))
        for copied in (copying := Copying(tuple(config["copies"]))).kinds:
            check_choice("what it copies", copied, KINDS)
        return cls(source, target, Familiar(words, first), style, copying)
