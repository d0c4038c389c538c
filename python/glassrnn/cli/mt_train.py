from typing import Any

import click

from glassrnn import mt
from glassrnn.cli import options
from glassrnn.cli.training import count, network_options, training_command
from glassrnn.mt.lexicon import UNITS
from glassrnn.mt.network import ENCODERS
from glassrnn.mt.training import MOST_TOKENS_TO_LEARN
from glassrnn.storage.tables import read_pairs


@click.command("train")
@options.files
@click.option("--encoder", type=click.Choice(ENCODERS), default="attention", show_default=True)
@click.option("--unit", type=click.Choice(UNITS), default="subword", show_default=True)
@count("--vocabulary-size", "Tokens of each language.  [default: grows with the text]")
@click.option("--valid", type=options.READABLE, help="Held-out pairs.  [default: 5%, up to 1,000]")
@click.option("--join", type=int, metavar="WORDS", help="Join sentences up to this length.")
@count("--hidden", "Units in the encoder and in the decoder.")
@count("--embedding", "An embedding's width.  [default: 256]")
@count("--batch", "Target tokens in a step.  [default: 1000]")
@click.option("--smoothing", type=float, metavar="X", help="Of the labels.  [default: 0.1]")
@network_options
@training_command
def command(
    output: str, run: dict[str, Any], files: tuple[str, ...], **settings: Any
) -> mt.Translator:
    """Train a translator on FILES, tables whose rows are a sentence and its translation.

    Defaults depend on the encoder. Without a budget, a table of under 100,000 tokens gets 30
    epochs.
    """
    options.check_output(output, *files, settings["valid"])
    model = mt.train((pair for path in files for pair in read_pairs(path)), **settings, **run)
    if left_out := model.card["too_long_pairs"]:
        click.echo(f"left out {left_out:,} pairs of over {MOST_TOKENS_TO_LEARN} tokens", err=True)
    return model
