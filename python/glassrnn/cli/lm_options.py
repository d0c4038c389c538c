"""Options and input that the `glassrnn lm` commands share."""

from collections.abc import Sequence

import click

from glassrnn.cli import options
from glassrnn.lm.loading import PRECISIONS
from glassrnn.vocabulary import text_lines

model_path = options.model_path("A model file or an ARPA file.")
precision = click.option(
    "--precision", type=click.Choice(PRECISIONS), default="float32", show_default=True
)
how_many = click.option("--top", default=10, show_default=True, metavar="K", help="How many.")


def lines_of(paths: Sequence[str], unit: str) -> list[str]:
    return [line for path in paths for line in text_lines(path, unit)]
