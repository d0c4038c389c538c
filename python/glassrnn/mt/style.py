"""Raw or tokenised: the form of a line, and Moses's rules for going from one to the other."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Self

# Moses's rules for other languages differ from the English ones only in their abbreviations.
RULES = ("en", "fr")
SAMPLE_LINES, FEWEST_UNCHANGED = 300, 0.8
_SET_APART = re.compile(r" [.,](?= |$)|&(apos|quot|amp);")
_ATTACHED = re.compile(r"[^\W\d]{2}(,|[.!?]$)")


def is_tokenised(line: str) -> bool | None:
    """Whether the line is tokenised and lower-cased; None if it would look the same either way."""
    if line != line.lower():
        return False
    if _SET_APART.search(line):
        return True
    return False if _ATTACHED.search(line) else None


def mostly_tokenised(lines: Sequence[str]) -> bool:
    forms = [is_tokenised(line) for line in lines]
    return forms.count(True) > forms.count(False)


@cache
def _moses(rules: str) -> tuple[Any, Any]:
    import sacremoses  # slow to import, and most translations never need it

    return sacremoses.MosesTokenizer(rules), sacremoses.MosesDetokenizer(rules)


def _tokenised(line: str, rules: str, escape: bool) -> str:
    return " ".join(_moses(rules)[0].tokenize(line.replace("’", "'"), escape=escape))


def _detokenised(line: str, rules: str) -> str:
    return str(_moses(rules)[1].detokenize(line.split()))


class Style(NamedTuple):
    """How the training text's target side is written."""

    tokenised: bool
    rules: str | None  # None if Moses's rules would garble this language or this text

    @classmethod
    def of_text(cls, lines: Sequence[str]) -> Self:
        """Takes the rules that give the text back after a round trip, with the fewest words."""
        sample = [line.replace("’", "'") for line in lines[:: len(lines) // SAMPLE_LINES + 1]]
        tokenised, fitting = mostly_tokenised(sample), []
        for rules in RULES:
            if tokenised:
                split = sample
                back = [_tokenised(_detokenised(line, rules), rules, "&" in line) for line in split]
            else:
                split = [_tokenised(line, rules, escape=False) for line in sample]
                back = [_detokenised(line, rules) for line in split]
            unchanged = sum(map(str.__eq__, back, sample))
            if unchanged >= FEWEST_UNCHANGED * len(sample):
                fitting.append((len(set(" ".join(split).split())), -unchanged, rules))
        return cls(tokenised, min(fitting)[-1] if fitting else None)

    def spaced(self, line: str) -> str:
        """A target line with spaces between its words and its punctuation."""
        return line if self.tokenised or not self.rules else _tokenised(line, self.rules, False)

    def unspaced(self, line: str) -> str:
        return line if self.tokenised or not self.rules else _detokenised(line, self.rules)

    def like(self, source: str, output: str) -> str:
        """Put an output, written in this style, in the form that its source has."""
        wanted = is_tokenised(source)
        if wanted in (None, self.tokenised) or self.rules is None:
            return output
        if wanted:
            return _tokenised(output, self.rules, escape=not re.search("['\"]", source)).lower()
        raw = _detokenised(output, self.rules)
        return raw if source.islower() else raw[:1].upper() + raw[1:]
