"""Rule files: how people type a language in Latin letters. docs/languages.md has the format."""

import json
import math
import random
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.text import read_blocks
from glassrnn.translit.labelled import LONGEST_LABEL, fits_label
from glassrnn.translit.orthography import Orthography

BUNDLED = Path(__file__).parent.parent / "data" / "rules"
WORD_EDGE = "#"
_SECTIONS = {
    "name",
    "letters",
    "classes",
    "styles",
    "consistency",
    "foreign_bias",
    "prepare",
    *Orthography._fields,
}
_KEY = re.compile(r"(?P<native>.*?)(?: ?/ (?P<after>[^_]*)_(?P<before>[^_]*))?", re.DOTALL)
# What `re` raises for huge counts, deep nesting, and doubtful sets where warnings are errors.
_BEYOND_RE = (OverflowError, RecursionError, Warning)

Spellings = dict[str, float]


class Rule(NamedTuple):
    native: str  # empty for what is typed but not written, such as Arabic's short vowels
    after: str  # what may precede it; empty for anything
    before: str


class Style(NamedTuple):
    share: float
    letters: dict[Rule, Spellings]  # where it differs from the language's


class Rules:
    """A validated rule file. `source` is its JSON, which models keep."""

    def __init__(self, content: Any, origin: str = "the rules") -> None:
        self._origin = origin
        self._expect(content, Mapping, "the top level", "an object")
        self.source: dict[str, Any] = dict(
            content if "letters" in content else {"letters": content}
        )
        if unknown := sorted(self.source.keys() - _SECTIONS):
            raise self._error(f"unknown section {unknown[0]!r}; known are {sorted(_SECTIONS)}")
        self._classes = self._section("classes", str, "a string of letters")
        try:
            self.orthography = Orthography.of(self.source)
        except InputError as error:
            raise self._error(str(error)) from None
        self.consistency = self._number(self.source.get("consistency", 0), "consistency", 1)
        self.foreign_bias = self._number(self.source.get("foreign_bias", 0), "foreign_bias", 20)
        self.letters = self._letters(self.source["letters"], "letters")
        if not any(rule.native for rule in self.letters):
            raise self._error("there are no letters")
        self.styles = self._styles()
        steps = self.source.get("prepare", [])
        self._expect(steps, list, "prepare", "a list")
        self._rewrites = [self._rewrite(step) for step in steps]

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._origin}: {problem}")

    def _expect(self, value: Any, kind: type, where: str, wanted: str) -> None:
        if not isinstance(value, kind):
            raise self._error(f"{where} must be {wanted}, not {str(value)[:40]!r}")

    def _section(self, name: str, kind: type, wanted: str) -> Mapping[str, Any]:
        section: Mapping[str, Any] = self.source.get(name, {})
        self._expect(section, Mapping, name, "an object")
        for key, value in section.items():
            self._expect(value, kind, f"{name}: {key!r}", wanted)
        return section

    def _number(self, value: Any, where: str, highest: float = 1e12) -> float:
        if type(value) not in (int, float) or not 0 <= value <= highest:
            raise self._error(f"{where} must be a number from 0 to {highest:g}, not {value!r}")
        return float(value)

    def _letters(self, table: Any, where: str) -> dict[Rule, Spellings]:
        self._expect(table, Mapping, where, "an object")
        letters: dict[Rule, Spellings] = {}
        # Case is handled for all letters alike, so a capital's entry counts only if it is alone.
        for key in sorted(
            table, key=lambda key: self._parts(key)[0] != self._parts(key)[0].lower()
        ):
            native, after, before = self._parts(key)
            rule = Rule(native.lower(), self._context(after, key), self._context(before, key))
            if not fits_label(rule.native) or not (native or after or before):
                raise self._error(
                    f"{key!r} must be 1 to {LONGEST_LABEL} characters of Unicode's basic plane"
                )
            letters.setdefault(rule, self._spellings(table[key], key))
        return letters

    @staticmethod
    def _parts(key: str) -> tuple[str, ...]:
        parts = _KEY.fullmatch(unicodedata.normalize("NFC", key))
        assert parts  # any text matches, as a native spelling with no context
        return parts.groups("")

    def _context(self, names: str, key: str) -> str:
        if unknown := [name for name in names if "A" <= name <= "Z" and name not in self._classes]:
            raise self._error(f"{key!r} uses the class {unknown[0]}, which is not under classes")
        return "".join(self._classes.get(name, name) for name in names)

    def _spellings(self, weights: Any, key: str) -> Spellings:
        self._expect(weights, Mapping, repr(key), 'spellings with weights, as in {"ts": 0.6}')
        spellings: Spellings = {}
        for spelling, weight in weights.items():
            latin = unicodedata.normalize("NFC", spelling).lower()
            if len(latin) > 16 or any(map(_is_untypable, latin)):
                raise self._error(f"{key!r}: {spelling!r} is too long, or has a space or an emoji")
            weight = self._number(weight, f"{key!r}: the weight of {spelling!r}")
            spellings[latin] = spellings.get(latin, 0) + weight
        if not (total := math.fsum(spellings.values())):
            raise self._error(f"{key!r} has no spelling with a weight above 0")
        return {latin: weight / total for latin, weight in spellings.items() if weight}

    def _styles(self) -> list[Style]:
        styles = []
        for name, style in self._section("styles", Mapping, "an object").items():
            letters = self._letters(style.get("letters"), f"the letters of style {name!r}")
            if extra := [rule.native for rule in letters if rule not in self.letters]:
                raise self._error(f"style {name!r} has a rule for {extra[0]!r} that letters lacks")
            styles.append(Style(self._number(style.get("share"), f"{name!r}: share", 1), letters))
        if (shares := math.fsum(style.share for style in styles)) > 1 + 1e-9:
            raise self._error(f"the styles' shares add up to {shares:g}, which is over 1")
        return [Style(max(0, 1 - shares), {}), *styles]

    def _rewrite(self, step: Any) -> tuple[re.Pattern[str], str, float]:
        try:
            pattern, replacement, chance = (step + [1.0])[:3]  # noqa: RUF005 (a str must fail)
            compiled = re.compile(pattern, re.MULTILINE)
            compiled.sub(replacement, "")
        except (TypeError, ValueError, IndexError, re.error, *_BEYOND_RE) as error:
            raise self._error(
                f"prepare: {step!r:.80} must be [pattern, replacement, chance] ({error})"
            ) from None
        return compiled, replacement, self._number(chance, f"prepare: {pattern!r}: chance", 1)

    def prepare(self, lines: Iterable[str], seed: int | None = None) -> list[str]:
        """Training's form of the lines. Rewrites that have a chance apply only given a seed."""
        text = unicodedata.normalize("NFC", "\n".join(" ".join(line.split()) for line in lines))
        text = text.translate(dict.fromkeys(map(ord, set(self.orthography.intonation) - {"\n"})))
        rng = random.Random(seed)
        for pattern, replacement, chance in self._rewrites:
            if chance == 1:
                text = _within_lines(partial(pattern.sub, replacement), text)
            elif seed is not None:
                text = _within_lines(partial(_sometimes, pattern, replacement, chance, rng), text)
        return text.lower().split("\n")


RulesLike = PathLike | Mapping[str, Any] | Rules


def _is_untypable(character: str) -> bool:
    return character.isspace() or character > "\uffff" or "\ud800" <= character <= "\udfff"


def _within_lines(rewrite: Callable[[str], str], text: str) -> str:
    """All lines at once, unless that joins or cuts some, as a pattern such as `\\s+` would."""
    rewritten = rewrite(text)
    if rewritten.count("\n") == text.count("\n"):
        return rewritten
    return "\n".join(rewrite(line).replace("\n", " ") for line in text.split("\n"))


def _sometimes(
    pattern: re.Pattern[str], replacement: str, chance: float, rng: random.Random, text: str
) -> str:
    return pattern.sub(lambda m: m.expand(replacement) if rng.random() < chance else m[0], text)


def load_rules(rules: RulesLike) -> Rules:
    """Take a bundled name, a JSON file, or the parsed JSON."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules(rules)
    names = sorted(path.stem for path in BUNDLED.glob("*.json"))
    path = BUNDLED / f"{rules}.json" if rules in names else Path(rules)
    if not path.exists():
        raise InputError(f"{rules}: no such rule file; the bundled rules are {', '.join(names)}")

    def without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in items:
            if key in table and table[key] != value:
                raise InputError(f"{rules}: {key!r} is listed twice, with different values")
            table[key] = value
        return table

    def whole_number(digits: str) -> float:
        return int(digits) if len(digits) < 100 else float(digits)  # int refuses very many

    try:
        text = "".join(read_blocks(path))
        content = json.loads(text, object_pairs_hook=without_repeats, parse_int=whole_number)
    except json.JSONDecodeError as error:
        raise InputError(f"{rules}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{rules}: nested too deeply to be a rule file") from None
    return Rules(content, str(rules))
