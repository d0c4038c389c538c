from typing import Any

import click

from glassrnn import lm
from glassrnn.cli import options
from glassrnn.cli.lm_options import lines_of
from glassrnn.cli.training import count, network_options, training_command
from glassrnn.lm.training import TYPES
from glassrnn.storage.model_file import is_arpa_name
from glassrnn.vocabulary import UNITS


@click.command("train")
@options.files
@click.option("--type", type=click.Choice(TYPES), default="lstm", show_default=True)
@click.option("--unit", type=click.Choice(UNITS), default="word", show_default=True)
@count("--order", "The n of an ngram or nplm model.  [default: 5 for words]")
@count("--vocabulary-size", "Keep only the commonest tokens.  [default: all]")
@click.option("--valid", type=options.READABLE, help="Held-out text.  [default: the last 5%]")
@count("--hidden", "Units in a layer.  [default: 200 for words]")
@count("--layers", "Recurrent layers.")
@count("--embedding", "An untied embedding's width; 0 for one-hot input.")
@network_options
@count("--batch", "Stretches of text read side by side.")
@count("--steps", "Tokens that a gradient reaches back.")
@count("--samples", "Words in the sampled softmax; 0 for the full one.  [default: 1500]")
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
