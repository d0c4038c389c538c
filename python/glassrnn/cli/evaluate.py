import click

import glassrnn
from glassrnn.cli import options
from glassrnn.storage.text import STANDARD_INPUT
from glassrnn.translit.model import load


@click.command("eval")
@options.files
@options.model
@click.option("--pairs", type=options.READABLE, help="A table of latin and native text.")
@click.option("--rules", metavar="RULES", help="Romanize FILES by these.  [default: the model's]")
@options.convert_all
@options.precision
@options.seed
@options.as_json
@options.threads
def command(
    files: tuple[str, ...],
    model: str,
    pairs: str | None,
    rules: str | None,
    convert_all: bool,
    precision: str,
    seed: int,
    as_json: bool,
) -> None:
    """Score a model on real pairs, or on native text (FILES) romanized by rules."""
    if pairs and (rules or files != (STANDARD_INPUT,)):
        raise click.UsageError("give either --pairs, or --rules and a corpus")
    restorer = load(model, precision=precision, convert_all=convert_all)
    lines = None if pairs else options.lines_of(files)
    scores = glassrnn.evaluate(restorer, lines, rules=rules, pairs=pairs, seed=seed)
    readable = {
        "character errors": f"{scores['cer']:.2%}",
        "word errors": f"{scores['wer']:.2%}",
        "rows exactly right": f"{scores['exact']:.2%} of {scores['rows']:,}",
    }
    options.report(scores if as_json else readable, as_json)
