"""Tables as people and spreadsheets save them: pairs, word counts and dictionaries."""

import csv
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.text import display_name, read_lines

PairsLike = PathLike | Iterable[Sequence[Any]]
_SEPARATORS = "\t;,"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_COUNT = re.compile(r"[-+]?\d[\d.,'\s]*(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([,'\s]\d{3})+|\d{1,3}(\.\d{3}){2,}")
_COLUMN_NAME = re.compile(
    r"\W*(latin|roman\w*|translit\w*|native|source|target|src|tgt|input|output|from|to|key|value"
    r"|word|term|text|original|replacement|expected|reference|typed|count|freq\w*|english|french"
    r"|col(umn)?)([\W_]+(text|word|form|script|sentence|spelling))?[\W\d_]*",
    re.IGNORECASE,
)


class Row(NamedTuple):
    place: str  # file and line, for messages
    cells: list[str]


class Pair(NamedTuple):
    source: str
    targets: tuple[str, ...]  # more than one if the table lists several references
    count: float = 1.0  # type: ignore[assignment]
    place: str = ""


def _separator(lines: list[str], name: str) -> str:
    # Sentences hold commas and quotes of their own, so the sniffer sees only which separators
    # each row has. The first row may be a title.
    shapes = ("".join(mark for mark in _SEPARATORS if mark in line) for line in lines[:500])
    sample = [f"x{shape}x" for shape in shapes if shape] or ["x\tx"]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff("\n".join(sample[1:] or sample), _SEPARATORS).delimiter
    except csv.Error:
        raise InputError(
            f"{name}: its rows do not share one separator; use a tab, a semicolon or a comma"
        ) from None


def _cells(line: str, separator: str, place: str) -> list[str]:
    if separator == "\t":
        # Quotes in tab-separated text are literal, unless they wrap a whole cell as Excel's do.
        cells = [
            quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell
            for cell in line.split("\t")
        ]
    else:
        try:
            cells = next(
                csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            raise InputError(f"{place}: badly quoted: {error}") from None
    cells = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_rows(path: PathLike) -> tuple[list[Row], str]:
    """Return the rows, without blank ones, titles or a header of usual names, and the separator."""
    name, lines = display_name(path), list(read_lines(path))
    separator = _separator(lines, name)
    rows = []
    for number, line in enumerate(lines, 1):
        place = f"{name}, line {number}"
        if line.strip() and not re.fullmatch(r"sep=.", line):
            rows.append(Row(place, _cells(line, separator, place)))
    rows = [row for row in rows if row.cells]
    while rows and not any(row.cells[0] for row in rows):  # a table that starts in column B
        rows = [Row(row.place, row.cells[1:]) for row in rows]
    titles = next((index for index, row in enumerate(rows[:4]) if len(row.cells) > 1), 0)
    rows = rows[titles:]
    if rows and _is_header(rows[0].cells):
        del rows[0]
    if not rows:
        raise InputError(f"{name}: has no rows")
    return rows, separator


def _is_header(cells: list[str]) -> bool:
    names = [cell.casefold() for cell in cells[:2]]
    return len(set(names)) == 2 and all(_COLUMN_NAME.fullmatch(name) for name in names)


def _one_script(cells: list[str]) -> bool:
    return len({cell.isascii() for cell in cells}) == 1


def _shared(text: str, other: str) -> float:
    """The share of a text's pairs of neighbouring letters that the other has too."""
    own = set(pairwise(f" {text} "))
    return len(own.intersection(pairwise(f" {other} "))) / len(own)


def _check_references(rows: list[Row]) -> None:
    """Further references resemble the first; a column of notes does not."""
    further = [(row, cell) for row in rows for cell in row.cells[2:] if cell]
    unlike = [row for row, cell in further if _shared(cell, row.cells[1]) < 1 / 3]
    if len(unlike) * 2 > len(further):
        raise InputError(
            f"{unlike[0].place}: the cells after the second are neither a count nor further"
            " references; remove those columns"
        )


def _count(cell: str, place: str) -> float:
    digits = re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell.replace(",", ".")
    try:
        count = float(digits)
    except ValueError:
        count = math.nan
    if not 0 <= count < math.inf:
        raise InputError(f"{place}: the count must be a number, zero or more, not {cell!r}")
    return count


def read_pairs(path: PathLike) -> Iterator[Pair]:
    """Rows of source and target, then a count or, between tabs, further references."""
    rows, separator = read_rows(path)
    thirds = [bool(_COUNT.fullmatch(row.cells[2])) for row in rows if len(row.cells) > 2]
    counted = sum(thirds) * 2 >= len(thirds) or separator != "\t"
    first = rows[0].cells
    if counted and any(thirds[1:]) and len(first) == 3 and not thirds[0] and _one_script(first):
        del rows[0]  # a header
    if not counted:
        _check_references(rows)
    for place, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(f"{place}: one side of the pair is missing")
        if not counted:
            yield Pair(cells[0], tuple(filter(None, cells[1:])), 1, place)
        elif len(cells) > 3 or (separator != "\t" and cells[2:] and not _COUNT.fullmatch(cells[2])):
            raise InputError(
                f"{place}: has {len(cells)} cells, but a row is two texts and an optional count;"
                f" quote any text that holds {separator!r}"
            )
        else:
            yield Pair(cells[0], (cells[1],), _count(cells[2], place) if cells[2:] else 1, place)


def as_pairs(pairs: PairsLike) -> list[Pair]:
    """Take a table, or rows of (source, target) or (source, target, count)."""
    if isinstance(pairs, str | os.PathLike):
        return list(read_pairs(pairs))
    return [_pair(row, f"pair {number}") for number, row in enumerate(pairs, 1)]


def _pair(row: Sequence[Any], place: str) -> Pair:
    if isinstance(row, Pair):
        return row
    match row:
        case [str(source), str(target), *rest] if source.strip() and target.strip():
            match rest:
                case []:
                    return Pair(source, (target,), 1, place)
                case [int(count) | float(count)] if 0 <= count < math.inf:
                    return Pair(source, (target,), count, place)
    raise InputError(f"{place}: expected two texts and an optional count, got {row!r:.200}")


def read_word_counts(path: PathLike) -> dict[str, float]:
    """Rows of a word and its count, which is 1 if left out."""
    rows, _ = read_rows(path)
    first = rows[0].cells
    if len(rows) > 1 and first[1:] and not _COUNT.fullmatch(first[1]) and _one_script(first):
        del rows[0]  # a header
    counts: dict[str, float] = {}
    for place, (word, *rest) in rows:
        if len(rest) > 1 or not word:
            raise InputError(f"{place}: a row is one word and an optional count")
        counts[word] = counts.get(word, 0) + (_count(rest[0], place) if rest else 1)
    if not any(map(str.isalpha, "".join(counts))):
        raise InputError(f"{display_name(path)}: has no words in its first column")
    return counts
