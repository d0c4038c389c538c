from collections.abc import Callable
from typing import Any

import click

from glassrnn import lm
from glassrnn.cli import options
from glassrnn.cli.lm_options import lines_of
from glassrnn.cli.training import training_command
from glassrnn.lm.training import TYPES
from glassrnn.lm.vocabulary import UNITS
from glassrnn.storage.model_file import is_arpa_name


def _count(name: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=int, metavar="N", help=text)


@click.command("train")
@options.files
@click.option("--type", type=click.Choice(TYPES), default="lstm", show_default=True)
@click.option("--unit", type=click.Choice(UNITS), default="word", show_default=True)
@_count("--order", "The n of an ngram or nplm model.  [default: 5 for words]")
@_count("--vocabulary-size", "Keep only the commonest tokens.  [default: all]")
@click.option("--valid", type=options.READABLE, help="Held-out text.  [default: the last 5%]")
@_count("--hidden", "Units in a layer.  [default: 200 for words]")
@_count("--layers", "Recurrent layers.")
@_count("--embedding", "An untied embedding's width; 0 for one-hot input.")
@click.option("--dropout", type=float, metavar="X", help="The share of values to drop.")
@click.option("--learning-rate", type=float, metavar="X", help="Adam's highest rate.")
@click.option("--weight-decay", type=float, metavar="X", help="[default: 0.1]")
@_count("--batch", "Stretches of text read side by side.")
@_count("--steps", "Tokens that a gradient reaches back.")
@_count("--samples", "Words in the sampled softmax; 0 for the full one.  [default: 1500]")
@training_command
def command(
    output: str, run: dict[str, Any], files: tuple[str, ...], **settings: Any
) -> lm.LanguageModel:
    """Train a language model on FILES: a sentence a line, with spaces between its words.

    Defaults depend on the type and the unit. Without a budget, a text of under 500,000 tokens
    gets 15 epochs. An ngram model needs none, and is written as ARPA if MODEL ends in .arpa.
    """
    options.check_output(output, *files, settings["valid"])
    if is_arpa_name(output) and settings["type"] != "ngram":
        raise click.UsageError(f"{output}: only --type ngram can be written as ARPA")
    return lm.train(lines_of(files, settings["unit"]), **settings, **run)
