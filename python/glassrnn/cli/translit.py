import json
from collections.abc import Iterator

import click

import glassrnn
from glassrnn.cli import options
from glassrnn.storage.text import read_blocks, read_lines
from glassrnn.translit.model import load


@click.command("translit")
@options.files
@options.model
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option("--top", type=int, metavar="K", help="Give each line's K best, with probabilities.")
@click.option(
    "--dictionary", type=options.READABLE, help="A table of words that override the model."
)
@options.convert_all
@options.precision
@options.as_json
@options.threads
def command(
    files: tuple[str, ...],
    model: str,
    output: str | None,
    top: int | None,
    dictionary: str | None,
    convert_all: bool,
    precision: str,
    as_json: bool,
) -> None:
    """Restore romanized text, from FILES or standard input.

    The output has the input's lines. With --top, each is text, tab, probability, tab, and so on;
    with --json, an object with the text, its words' confidence, and any candidates.
    """
    options.check_output(output, model, dictionary)
    restorer = load(model, precision=precision, dictionary=dictionary, convert_all=convert_all)
    if top is None and not as_json:
        blocks = options.one_after_another(map(restorer, read_blocks(path)) for path in files)
    else:
        restorer.candidates("", 1 if top is None else top)  # refuses a bad K even without input
        blocks = _detailed(restorer, files, top, as_json)
    options.write_text(blocks, output)


def _detailed(
    restorer: glassrnn.Transliterator, files: tuple[str, ...], top: int | None, as_json: bool
) -> Iterator[str]:
    for line in (line for path in files for line in read_lines(path)):
        candidates = restorer.candidates(line, top) if top else []
        if as_json:
            facts: dict[str, object] = {
                "text": candidates[0][0] if top else restorer(line),
                "words": [word._asdict() for word in restorer.words(line)],
            }
            if top:
                facts["candidates"] = [{"text": text, "probability": p} for text, p in candidates]
            yield json.dumps(facts, ensure_ascii=False) + "\n"
        else:
            cells = (f"{text.expandtabs(1)}\t{p:.4g}" for text, p in candidates if line)
            yield "\t".join(cells) + "\n"
