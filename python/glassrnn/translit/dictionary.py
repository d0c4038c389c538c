"""A user's dictionary, which overrides the model."""

import unicodedata
from collections.abc import Mapping

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike
from glassrnn.translit.orthography import Orthography

DictionaryLike = PathLike | Mapping[str, str]


def read_dictionary(dictionary: DictionaryLike) -> dict[str, str]:
    """From a table or a mapping of Latin words or phrases to what they become."""
    if isinstance(dictionary, Mapping):
        rows = [("the dictionary", latin, native) for latin, native in dictionary.items()]
    else:
        from glassrnn.translit.pairs import read_translit_pairs

        pairs = read_translit_pairs(dictionary, latin_targets=True)
        rows = [
            (p.place, " ".join(p.source.split()), target) for p in pairs for target in p.targets
        ]
    entries: dict[str, str] = {}
    meanings: dict[str, str] = {}
    for place, latin, native in rows:
        if not (isinstance(latin, str) and isinstance(native, str) and latin.strip() and native):
            raise InputError(f"{place}: {latin!r} and {native!r} must both be text")
        if len((latin + native).splitlines()) > 1:
            raise InputError(f"{place}: the entry for {latin!r} has a line break")
        if (
            earlier := meanings.setdefault(latin.strip().lower(), native)
        ).lower() != native.lower():
            raise InputError(f"{place}: {latin!r} becomes {native!r} here, but {earlier!r} earlier")
        entries[latin.strip()] = native
    return entries


def expand_dictionary(
    entries: Mapping[str, str], orthography: Orthography
) -> dict[str, tuple[str, str, str] | None]:
    """Each way to type each entry, with its cased outputs, or None where it stays as typed."""
    expanded = {}
    for latin, native in entries.items():
        forms = None if latin == native else orthography.cased(native)
        # The kernels ignore the case of ASCII letters themselves.
        for typed in [latin] if latin.isascii() else [latin.lower(), latin.title(), latin.upper()]:
            for form in ("NFC", "NFD"):
                expanded[unicodedata.normalize(form, typed)] = forms
    return expanded
