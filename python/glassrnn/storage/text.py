"""Reading text: UTF-8, or UTF-16 with a byte-order mark."""

import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import webencodings

from glassrnn import _core
from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike

TextLike = PathLike | Iterable[str]
STANDARD_INPUT = "-"
LONGEST_LINE = 1 << 24
_BLOCK_BYTES = 1 << 20
_LINE_END = re.compile(r"\r\n|\r|\n")


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, got {type(text).__name__}")


def _check_several(texts: object) -> None:
    """Refuse what is no row of texts. A DataFrame, for one, would yield its columns' names."""
    is_flat = hasattr(texts, "__iter__") and getattr(texts, "ndim", 1) == 1
    if not is_flat or isinstance(texts, (bytes, bytearray)):
        raise TypeError(
            f"expected a str, or a list or one column of them, got {type(texts).__name__}"
        )


def as_texts(texts: Iterable[str]) -> tuple[str, ...]:
    """Several texts, from a list, a pandas column or anything else that yields str."""
    _check_several(texts)
    items = tuple(texts)
    if (at := _core.first_non_text(items)) >= 0:
        raise _not_text(items[at], at)
    return items


def _not_text(item: object, position: int) -> TypeError:
    kind = type(item).__name__
    is_missing = kind in ("NoneType", "NAType") or (isinstance(item, float) and math.isnan(item))
    advice = "; drop or fill the missing values first" if is_missing else ""
    return TypeError(f"item {position} is {kind}, not str{advice}")


def _decoded(path: PathLike) -> Iterator[str]:
    """Yield text as soon as it arrives, so that an interactive line is not kept waiting."""
    opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
    line = 1
    with opened as file:
        chunks = iter(lambda: file.read1(_BLOCK_BYTES), b"")  # type: ignore[union-attr]
        try:
            for text in webencodings.iter_decode(chunks, "utf-8", errors="strict")[0]:
                line += text.count("\n")
                yield text
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{display_name(path)}, line {line}: not valid {error.encoding.upper()};"
                " save the file as UTF-8"
            ) from None


def read_blocks(path: PathLike) -> Iterator[str]:
    """Yield the text in blocks of whole lines, with its line ends as they are."""
    pending: list[str] = []
    length = 0  # of the line that is still open
    for text in _decoded(path):
        # A final \r may be the first half of \r\n.
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        first_end = _LINE_END.search(text)
        if length + (first_end.start() if first_end else len(text)) > LONGEST_LINE:
            raise InputError(f"{display_name(path)}: a line is over {LONGEST_LINE:,} characters")
        if end:
            yield "".join([*pending, text[:end]])
            pending, length = [], 0
        pending.append(text[end:])
        length = 0 if text.endswith("\r") else length + len(text) - end
    if any(pending):
        yield "".join(pending)


def split_lines(block: str) -> list[str]:
    lines = _LINE_END.split(block)
    return lines if lines[-1] else lines[:-1]


def read_line_blocks(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Yield the lines that have arrived, without their ends, and the number of the first."""
    first = 1
    for block in read_blocks(path):
        if "\0" in block:
            number = first + len(_LINE_END.findall(block, 0, block.index("\0")))
            raise InputError(
                f"{display_name(path)}, line {number}: has a NUL character, so it is binary,"
                " or UTF-16 without a byte-order mark; save the file as UTF-8"
            )
        lines = split_lines(block)
        yield first, lines
        first += len(lines)


def read_lines(path: PathLike) -> Iterator[str]:
    """Yield each line without its line end."""
    for _, lines in read_line_blocks(path):
        yield from lines


def growing_batches(lines: Iterable[str], most_characters: int) -> Iterator[list[str]]:
    """The first batch is one line, so that its result comes at once; then they double."""
    if isinstance(lines, str):
        raise TypeError("stream takes several texts; for one, call the model itself")
    _check_several(lines)
    batch: list[str] = []
    size = wanted = 0
    for position, line in enumerate(lines):
        if not isinstance(line, str):
            raise _not_text(line, position)
        batch.append(line)
        size += 1 + len(line)
        if size >= wanted:
            yield batch
            wanted = min(2 * size, most_characters)
            batch, size = [], 0
    yield batch


def corpus_lines(text: TextLike, keep_blank: bool = False) -> list[str]:
    """The lines that are not blank, from a file's path or from strings."""
    if isinstance(text, str) and text != STANDARD_INPUT and not os.path.exists(text):  # noqa: PTH110
        raise InputError(f"{text[:80]}: no such file; to give text itself, pass a list of lines")
    if isinstance(text, str | os.PathLike):
        return [line for line in read_lines(text) if keep_blank or line.strip()]
    lines = []
    for item in as_texts(text):
        lines += split_lines(item.removeprefix("\ufeff")) or [""]
    return [line for line in lines if keep_blank or line.strip()]
