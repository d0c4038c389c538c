"""The errors that name something a user can mend. The command line exits with 2 on them."""

import operator
from collections.abc import Collection
from importlib.util import find_spec


class InputError(ValueError):
    """A file, text or option that cannot be used."""


class ModelFileError(InputError):
    """A model file that is missing, damaged, of another kind or too new."""


class TrainingError(InputError):
    """Training that cannot start or cannot go on."""


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{name} must be between {lowest:,} and {highest:,}, not {value}")


def check_count(name: str, value: int, lowest: int, highest: int) -> None:
    """Like `check_range`, for what must be a whole number."""
    try:
        operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    check_range(name, value, lowest, highest)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        *others, last = choices
        raise InputError(f"{name} must be {', '.join(others)} or {last}, not {value!r:.80}")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if any(find_spec(module) is None for module in modules):
        raise InputError(f"{purpose} needs the {extra} extra: pip install 'glassrnn[{extra}]'")
