"""Saving a matplotlib figure."""

from pathlib import Path
from typing import TYPE_CHECKING

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike, check_writable, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike) -> str:
    """The format that the name asks for; refuses a picture that could not be saved."""
    check_writable(path)
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    return ending


def save_picture(figure: "Figure", path: PathLike) -> None:
    ending = picture_format(path)
    with replacing(path) as file:
        figure.savefig(file, format=ending, dpi=150)
