from contextlib import closing
from pathlib import Path

import click

from glassrnn.cli import options
from glassrnn.storage.text import STANDARD_INPUT
from glassrnn.translit.files import Restoration, restore_files
from glassrnn.translit.model import load
from glassrnn.workers import workers_of


def _check_request(files: tuple[str, ...], output: str | None, output_dir: str | None) -> None:
    if output_dir is None:
        for path in files:
            if path != STANDARD_INPUT and Path(path).is_dir():
                raise click.UsageError(f"{path}: is a folder, which needs --output-dir")
    elif output is not None:
        raise click.UsageError("give either -o or --output-dir")
    elif not files or STANDARD_INPUT in files:
        raise click.UsageError("--output-dir needs files or folders, not standard input")


@click.command("translit")
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True))
@options.model
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option(
    "--output-dir", metavar="FOLDER", help="Write a file for each input, unless it is finished."
)
@click.option("--top", type=int, metavar="K", help="Give each line's K best, with probabilities.")
@click.option(
    "--dictionary", type=options.READABLE, help="A table of words that override the model."
)
@options.convert_all
@options.precision
@options.as_json
@options.threads
@options.scheduler
def command(
    files: tuple[str, ...],
    model: str,
    output: str | None,
    output_dir: str | None,
    top: int | None,
    dictionary: str | None,
    convert_all: bool,
    precision: str,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Restore romanized text, from FILES or standard input.

    The output has the input's lines. With --top, each is text, tab, probability, tab, and so on;
    with --json, an object with the text, its words' confidence, and any candidates. With
    --output-dir, FILES may be folders too.
    """
    _check_request(files, output, output_dir)
    options.check_output(output, model, dictionary)
    restorer = load(model, precision=precision, dictionary=dictionary, convert_all=convert_all)
    if output_dir is not None:
        written, skipped = restore_files(
            restorer, files, output_dir, top=top, as_json=as_json, scheduler=scheduler
        )
        counts = f"{len(written):,} written, {len(skipped):,} already finished"
        click.echo(f"{output_dir}: {counts}", err=True)
        return
    restoration = Restoration(restorer, top, as_json)
    with closing(restoration.of_files(files or [STANDARD_INPUT], workers_of(scheduler))) as texts:
        options.write_text(options.one_after_another(texts), output)
