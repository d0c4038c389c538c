"""The errors that name something a user can mend. The command line exits with 2 on them."""


class InputError(ValueError):
    """A file, text or option that cannot be used."""


class ModelFileError(InputError):
    """A model file that is missing, damaged, of another kind or too new."""


class TrainingError(InputError):
    """Training that cannot start or cannot go on."""


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{name} must be between {lowest:,} and {highest:,}, not {value}")
