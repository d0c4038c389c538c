"""`glassrnn mt`: the commands that use a translator."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import click

from glassrnn import mt
from glassrnn.cli import mt_train, options
from glassrnn.mt.evaluation import TOKENIZERS
from glassrnn.mt.model import BEAM
from glassrnn.storage.pictures import picture_format
from glassrnn.storage.tables import as_pairs
from glassrnn.storage.text import STANDARD_INPUT, display_name, read_line_blocks

LINES_AT_ONCE = 1000

model_path = options.model_path("A file from `mt train`.")
beam = click.option("--beam", default=BEAM, show_default=True, metavar="N", help="1 is greedy.")


@click.group("mt")
def command() -> None:
    """Train and use translators: GRU, grConv and attention."""


command.add_command(mt_train.command)


@command.command("translate")
@model_path
@options.files
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@beam
@click.option("--top", type=int, metavar="K", help="Give each line's K best, with their scores.")
@options.precision
@options.as_json
@options.threads
def translate(
    path: str,
    files: tuple[str, ...],
    output: str | None,
    beam: int,
    top: int | None,
    precision: str,
    as_json: bool,
) -> None:
    """Translate FILES or standard input, a sentence a line.

    The output has the input's lines. With --top, each is text, tab, score, tab, and so on. A score
    is the mean log-probability of the tokens.
    """
    options.check_output(output, path, *files)
    model, k = mt.load(path, precision=precision), 1 if top is None else top
    model.n_best([], k, beam=beam)  # refuses a bad option even without input

    def shown(found: list[mt.Translation]) -> str:
        if as_json:
            more = {"candidates": [one._asdict() for one in found]} if top else {}
            return json.dumps(found[0]._asdict() | more, ensure_ascii=False)
        if top:
            return "\t".join(f"{text}\t{score:.4g}" for text, score in found if text)
        return found[0].text

    def translated(file: str) -> Iterator[str]:
        for first, lines in read_line_blocks(file):
            for at in range(0, len(lines), LINES_AT_ONCE):
                places = (f"{display_name(file)}, line {n}" for n in count(first + at))
                found = model.n_best(lines[at : at + LINES_AT_ONCE], k, beam=beam, places=places)
                yield "".join(shown(own) + "\n" for own in found)

    options.write_text((block for file in files for block in translated(file)), output)


def _score_cell(row: Mapping[str, Any]) -> str:
    return f"{row['bleu']:.1f}" + f"({row['sentences']:,})".rjust(9)


def _print_scores(results: Mapping[str, Mapping[str, Any]]) -> None:
    from glassrnn.analysis.translation_pictures import ANALYSES, buckets_of

    for name, result in results.items():
        click.echo(f"{name}: BLEU {result['bleu']:.2f} on {result['sentences']:,} sentences")
    click.echo(result["signature"])
    widths = [max(len(name), 14) + 2 for name in results]
    for analysis, title in ANALYSES.items():
        rows = {f"\n{title:28}": list(results)} | {
            f"{bucket:28}": [_score_cell(row) if row else "" for row in own]
            for bucket, own in buckets_of(results, analysis).items()
        }
        for label, cells in rows.items():
            click.echo(label + "".join(map(str.rjust, cells, widths)))


@command.command("eval")
@options.model_paths
@click.argument("table", required=False, type=options.READABLE)
@click.option("--pairs", type=options.READABLE, help="Another way to name the TABLE.")
@beam
@click.option("--join", type=int, metavar="WORDS", help="Join sentences up to this length.")
@click.option(
    "--tokenize",
    type=click.Choice(TOKENIZERS),
    help="sacrebleu's.  [default: none for tokenised references, else 13a]",
)
@options.picture
@options.precision
@options.as_json
@options.threads
def evaluate(
    paths: tuple[str, ...],
    table: str | None,
    pairs: str | None,
    output: str | None,
    precision: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score on a TABLE of sources and references: BLEU, by length and by unknown words."""
    if table and pairs:
        raise click.UsageError("give the table once, with or without --pairs")
    if output:
        picture_format(output)
    models = {
        name: mt.load(path, precision=precision) for name, path in options.named(paths).items()
    }
    rows = as_pairs(table or pairs or STANDARD_INPUT)
    results = {name: mt.evaluate(model, rows, **settings) for name, model in models.items()}
    if output:
        from glassrnn.analysis.translation_pictures import bleu

        bleu(results).save(output)
    if as_json:
        options.report(
            {"models": results} if len(results) > 1 else next(iter(results.values())), as_json
        )
    else:
        _print_scores(results)


@command.command("parse")
@model_path
@click.argument("sentence", nargs=-1)
@options.picture
@options.as_json
@options.threads
def parse(path: str, sentence: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Show how SENTENCE is read: grConv's brackets and pyramid, or attention's alignment.

    Without it, each line of standard input is a sentence.
    """
    from glassrnn.analysis import parses

    if output:
        picture_format(output)
    model = mt.load(path, precision="float32")
    lines = [" ".join(sentence)] if sentence else options.lines_of([STANDARD_INPUT])
    if output and len(lines) > 1:
        raise click.UsageError(f"a picture shows one sentence, not {len(lines):,}")
    for line in lines:
        found = parses.parse(model, line)
        if output:
            found.picture().save(output)
        if as_json:
            options.report(found.to_json(), as_json)
        else:
            options.write_text([f"{found}\n{found.translation}\n"])
