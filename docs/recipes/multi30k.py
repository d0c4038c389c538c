"""Train each encoder on Multi30k for nine minutes of one core, and score it on the test set.

DATA holds train.tok.tsv, dev.tok.tsv and test.tok.tsv. A model that is already in OUTPUT is not
trained again.
"""

import time
from pathlib import Path

import click
from glassrnn import mt
from glassrnn.mt.network import ENCODERS

MINUTES = 8.9  # reading the tables and learning the subwords take the rest


def train(data, path, **settings):
    started = time.process_time()
    model = mt.train(
        data / "train.tok.tsv",
        valid=data / "dev.tok.tsv",
        minutes=MINUTES,
        threads=1,
        progress=True,
        **settings,
    )
    model.card["cpu_seconds"] = round(time.process_time() - started)
    model.save(path)


def row(path, test):
    quick, exact = (mt.load(path, precision=precision) for precision in ("int8", "float32"))
    scores = (
        mt.evaluate(model, test, beam=beam)["bleu"]
        for model, beam in ((quick, 5), (exact, 5), (quick, 1))
    )
    cells = [path.stem, quick.card["cpu_seconds"], quick.card["epochs"]]
    return "| " + " | ".join([*map(str, cells), *(f"{score:.1f}" for score in scores)]) + " |"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--encoder", "encoders", type=click.Choice(ENCODERS), multiple=True, default=ENCODERS)
@click.option("--join", type=int, metavar="WORDS", help="Train on joined sentences.")
@click.option("--words", is_flag=True, help="Use word vocabularies, not subwords.")
def main(data, output, encoders, join, words):
    output.mkdir(parents=True, exist_ok=True)
    click.echo("| model | core-seconds | epochs | BLEU | in float32 | greedy |")
    for encoder in encoders:
        path = output / f"{encoder}{'-joined' * bool(join)}{'-words' * words}.model"
        if not path.exists():
            train(data, path, encoder=encoder, join=join, unit="word" if words else "subword")
        click.echo(row(path, data / "test.tok.tsv"))


if __name__ == "__main__":
    main()
