"""Numbers and rare names cross the network as marks, since it cannot learn to spell them out."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Self


class Kind(NamedTuple):
    pattern: str
    marks: str  # from Unicode's private area


KINDS = {
    "names": Kind(r"\b\p{Lu}\p{L}[\p{L}\p{M}]*\b", "\ue000\ue001\ue002"),
    "numbers": Kind(r"(?<![\w#])\d+(?:[.,:]\d+)*\b", "\ue003\ue004\ue005"),
}
MOST_USES = 4  # of a name that counts as rare
# A kind is copied if translations often have it unchanged, with examples enough to learn that.
LEAST_SHARE, FEWEST_EXAMPLES = 1 / 3, 250
ONE_PAIR_IN = 8  # also hides its common names, for more examples
_UNMARKED = dict.fromkeys(ord(mark) for kind in KINDS.values() for mark in kind.marks)

IsRare = Callable[[str], bool]
Marks = dict[str, str]  # for each word, its mark


@cache
def _expression(kind: str) -> Any:
    import regex

    return regex.compile(KINDS[kind].pattern)


def _find(kind: str, line: str, is_rare: IsRare | None = None) -> list[str]:
    words = dict.fromkeys(_expression(kind).findall(line))
    return list(filter(is_rare, words) if kind == "names" else words)


class Copying(NamedTuple):
    kinds: tuple[str, ...]

    @classmethod
    def learn(cls, sources: Sequence[str], targets: Sequence[str], is_rare: IsRare) -> Self:
        def is_copied(kind: str) -> bool:
            pairs = zip(sources, targets, strict=True)
            copied = [
                w in _find(kind, target) for s, target in pairs for w in _find(kind, s, is_rare)
            ]
            return sum(copied) >= max(FEWEST_EXAMPLES, LEAST_SHARE * len(copied))

        return cls(tuple(filter(is_copied, KINDS)))

    def marks(self, source: str, is_rare: IsRare) -> Marks:
        return {
            word: mark
            for kind in self.kinds
            for word, mark in zip(_find(kind, source, is_rare), KINDS[kind].marks, strict=False)
        }

    def training_marks(self, source: str, target: str, is_rare: IsRare) -> Marks:
        """Only for words that were copied. The marks take turns at being the first."""
        turn, usual = divmod(zlib.crc32(source.encode()), ONE_PAIR_IN)
        marks: Marks = {}
        for kind in self.kinds:
            if words := _find(kind, source, is_rare if usual else None):
                own, kept = KINDS[kind].marks, _find(kind, target)
                turned = own[turn % len(own) :] + own[: turn % len(own)]
                marks |= zip((word for word in words if word in kept), turned, strict=False)
        return marks

    def hide(self, line: str, marks: Marks) -> str:
        if self.kinds:
            line = line.translate(_UNMARKED)
        for kind in self.kinds if marks else ():
            line = _expression(kind).sub(lambda word: marks.get(word[0], word[0]), line)
        return line

    def show(self, line: str, marks: Marks) -> str:
        """Puts the words back, and drops any mark that stands for none."""
        words = {ord(mark): word for word, mark in marks.items()}
        return line.translate(_UNMARKED | words) if self.kinds else line
