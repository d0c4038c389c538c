"""What a language's writing needs beyond its letters: capitals, in-word marks, and scoring."""

import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from glassrnn.errors import InputError


def is_native(character: str) -> bool:
    """Whether a label's character belongs to a word, as letters and their marks do."""
    return unicodedata.category(character)[0] in "LM"


class Orthography(NamedTuple):
    capitals: Mapping[str, list[str]]  # [title, upper] forms where Unicode's are not the custom
    intonation: str  # marks that sit inside words and that nobody types
    fold: Mapping[str, str]  # spellings that scoring treats as the same

    @classmethod
    def of(cls, rule_file: Mapping[str, Any]) -> Self:
        own = cls(*(rule_file.get(key, "" if key == "intonation" else {}) for key in cls._fields))
        if not (isinstance(own.capitals, Mapping) and isinstance(own.fold, Mapping)):
            raise InputError("capitals and fold must be objects")
        for letter, forms in own.capitals.items():
            if not isinstance(forms, list) or [type(form) for form in forms] != [str, str]:
                raise InputError(f"capitals: {letter!r} must be [title, upper]")
        for spelling, standard in own.fold.items():
            if not isinstance(standard, str):
                raise InputError(f"fold: {spelling!r} must be a string")
        if not isinstance(own.intonation, str) or max(own.intonation, default="") > "\uffff":
            raise InputError("intonation must be a string of marks from Unicode's basic plane")
        return own

    def cased(self, text: str) -> tuple[str, str, str]:
        """The text as it is, with a capital first, and in capitals."""
        upper = "".join(self.capitals[c][1] if c in self.capitals else c.upper() for c in text)
        first = self.capitals[text[0]][0] if text[:1] in self.capitals else text[:1].title()
        return text, first + text[1:], upper

    def folded(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        for spelling, standard in self.fold.items():
            text = text.replace(spelling, standard)
        return text
