import json
from typing import Any

import click

import glassrnn
from glassrnn.cli import options
from glassrnn.cli.training import training_command
from glassrnn.storage.text import STANDARD_INPUT


@click.command("train")
@click.argument("corpus", nargs=-1, type=options.READABLE)
@click.option(
    "--rules", metavar="RULES", help="How CORPUS is typed: a bundled name or a JSON file."
)
@click.option(
    "--pairs", multiple=True, type=options.READABLE, help="A table of latin, native, count."
)
@click.option("--foreign", multiple=True, type=options.READABLE, help="Text that must stay Latin.")
@click.option("--words", type=options.READABLE, help="A table of native words and their counts.")
@click.option("--cell", type=click.Choice(["lstm", "gru", "rnn"]), help="[default: lstm]")
@click.option("--hidden", type=int, metavar="N", help="Units in each direction.  [default: 228]")
@click.option("--layers", type=int, metavar="N", help="[default: 1]")
@click.option("--init", metavar="MODEL", help="Fine-tune this model.")
@click.option("--learning-rate", type=float, metavar="X", help="Adam's highest rate.")
@click.option(
    "--selectivity",
    type=float,
    metavar="X",
    help="Leave each decision to fewer neurons; try 0.1.",
)
@click.option("--write-rules", metavar="JSON", help="Save the rule table learned from --pairs.")
@training_command
def command(
    output: str,
    run: dict[str, Any],
    corpus: tuple[str, ...],
    pairs: tuple[str, ...],
    foreign: tuple[str, ...],
    write_rules: str | None,
    **settings: Any,
) -> glassrnn.Transliterator:
    """Train a model on native text (CORPUS) with rules, on real pairs, or on both."""
    from glassrnn.translit.pairs import read_translit_pairs

    inputs = (*corpus, *pairs, *foreign, settings["rules"], settings["words"])
    options.check_output(output, *inputs)
    options.check_output(write_rules, *inputs, output)
    if write_rules and not pairs:
        raise click.UsageError("--write-rules needs --pairs")
    if settings["rules"] and not corpus and not pairs:
        corpus = (STANDARD_INPUT,)
    rows = [pair for path in pairs for pair in read_translit_pairs(path)]
    if write_rules:
        table = json.dumps(glassrnn.align(rows).rules(), ensure_ascii=False, indent=1)
        options.write_text([table, "\n"], write_rules)
    return glassrnn.train(
        options.lines_of(corpus) or None,
        pairs=rows or None,
        foreign=options.lines_of(foreign) or None,
        **{name: value for name, value in settings.items() if value is not None},
        **run,
    )
