"""Text to token ids and back, by words or by characters."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Self

import numpy as np

from glassrnn.arrays import Ids
from glassrnn.errors import InputError, check_choice, check_range
from glassrnn.storage.text import TextLike, as_texts, corpus_lines, display_name

UNITS = ("word", "char")
START_TOKEN, END_TOKEN, UNKNOWN_TOKEN = "<s>", "</s>", "<unk>"
# A line's end also stands for the next line's start, so no model needs a token for that.
END, UNKNOWN = 0, 1
MOST_TOKENS = 1 << 24
# Words end at ASCII white space alone, as in KenLM and in cpp/ngram.
_WORD = re.compile(r"[^ \t-\r]+")


def split(line: str, unit: str) -> Sequence[str]:
    return line if unit == "char" else _WORD.findall(line)


class Vocabulary:
    """`tokens[id]` is a token. The first two are `</s>` and `<unk>`."""

    def __init__(self, unit: str, tokens: Sequence[str]) -> None:
        check_choice("unit", unit, UNITS)
        check_range("the vocabulary's size", len(tokens), 0, MOST_TOKENS)
        self.unit, self.tokens = unit, list(as_texts(tokens))
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        if self.tokens[:2] != [END_TOKEN, UNKNOWN_TOKEN] or len(self.ids) != len(self.tokens):
            raise InputError("a vocabulary starts with </s> and <unk>, and repeats no token")
        if unit == "char":
            self.ids["\n"] = END

    @classmethod
    def of_text(cls, lines: Iterable[str], unit: str, most: int | None = None) -> Self:
        """The text's commonest tokens. A literal `<unk>` or `<UNK>` is the unknown word."""
        counts = Counter(chain.from_iterable(split(line, unit) for line in lines))
        for reserved in (START_TOKEN, END_TOKEN, UNKNOWN_TOKEN, UNKNOWN_TOKEN.upper()):
            del counts[reserved]
        common = [token for token, _ in counts.most_common()]
        return cls(unit, [END_TOKEN, UNKNOWN_TOKEN, *common][:most])

    def __len__(self) -> int:
        return len(self.tokens)

    def split(self, line: str) -> Sequence[str]:
        return split(line, self.unit)

    def look_up(self, tokens: Iterable[str]) -> Ids:
        return np.fromiter(map(self.ids.get, tokens, repeat(UNKNOWN)), np.int32)

    def stream(self, lines: Iterable[str]) -> Ids:
        """An END, then each line's ids and an END."""
        ended = (part for line in lines for part in (self.split(line), [END_TOKEN]))
        return self.look_up(chain([END_TOKEN], chain.from_iterable(ended)))

    def continued(self, text: str, ids: Iterable[int]) -> str:
        """`text` and then the tokens, with a line break for each END."""
        pieces = [text]
        for token in ids:
            spaced = self.unit == "word" and pieces[-1] and not pieces[-1][-1].isspace()
            pieces.append("\n" if token == END else " " * bool(spaced) + self.tokens[token])
        return "".join(pieces)

    def printable_tokens(self) -> list[str]:
        """The tokens for formats that white space separates: a blank one reads `<U+0020>`."""
        return [printable(token) for token in self.tokens] if self.unit == "char" else self.tokens


def printable(token: str) -> str:
    return f"<U+{ord(token):04X}>" if len(token) == 1 and token.isspace() else token


def from_printable(token: str) -> str:
    return chr(int(token[3:-1], 16)) if re.fullmatch(r"<U\+[0-9A-F]{4}>", token) else token


def text_lines(text: TextLike, unit: str) -> list[str]:
    """Blank lines are part of a text's characters, but are no sentences of words."""
    lines = corpus_lines(text, keep_blank=unit == "char")
    if not any(lines):
        name = display_name(text) if isinstance(text, str | os.PathLike) else "the text"
        raise InputError(f"{name}: is empty")
    return lines
