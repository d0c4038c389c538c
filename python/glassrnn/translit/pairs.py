"""Pairs of Latin and native text, from tables or from Python."""

import os
import re

from glassrnn.errors import InputError
from glassrnn.storage.tables import Pair, PairsLike, as_pairs

_LATIN = re.compile("[A-Za-z]")


def read_translit_pairs(pairs: PairsLike, latin_targets: bool = False) -> list[Pair]:
    """Take a table, or rows of (latin, native) or (latin, native, count).

    `latin_targets` says that a row may well map Latin letters to other Latin letters.
    """
    rows = as_pairs(pairs)
    if not isinstance(pairs, str | os.PathLike):
        return rows
    if (
        len(rows) > 1
        and _is_header(rows[0], latin_targets)
        and not _is_header(rows[1], latin_targets)
    ):
        del rows[0]
    if sum(_is_swapped(row) for row in rows) * 2 > len(rows):
        raise InputError(f"{pairs}: the native text comes first; put the Latin text in column 1")
    return rows


def _is_swapped(pair: Pair) -> bool:
    return (
        pair.targets[0].isascii() and not _LATIN.search(pair.source) and not pair.source.isascii()
    )


def _is_header(pair: Pair, latin_targets: bool) -> bool:
    """Column names differ but share a script; a pair has two scripts, or one text twice."""
    source, target = pair.source.casefold(), pair.targets[0].casefold()
    both_native = not any(c.isascii() and not c.isspace() for c in source) and source[0].isalpha()
    return source != target and (both_native or (target.isascii() and not latin_targets))
