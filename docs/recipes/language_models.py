"""Train the five kinds of word model on the Penn Treebank, and compare them on its test text.

DATA holds train.txt, valid.txt and test.txt. A model that is already in OUTPUT is not trained
again.
"""

import time
from pathlib import Path

import click
from glassrnn import lm

EPOCHS = {"ngram": None, "nplm": 4, "rnn": 8, "gru": 8, "lstm": 14}


def train(kind, data, path, threads):
    budget = {"epochs": EPOCHS[kind], "valid": data / "valid.txt"} if EPOCHS[kind] else {}
    started = time.process_time()
    model = lm.train(data / "train.txt", type=kind, threads=threads, progress=True, **budget)
    model.card["cpu_seconds"] = round(time.process_time() - started, 1)
    model.save(path)


def tokens_a_second(run):
    started = time.process_time()
    return run() / (time.process_time() - started)


def row(kind, path, test):
    model, quick = (lm.load(path, threads=1, precision=p) for p in ("float32", "int8"))
    result = model.evaluate(test)
    scoring = tokens_a_second(lambda: quick.score(test) and result.tokens)
    sampling = tokens_a_second(lambda: quick.sample(length=2000) and 2000)
    return (
        f"| {kind} | {EPOCHS[kind] or ''} | {result.perplexity:.2f} | {quick.perplexity(test):.2f}"
        f" | {model.card['cpu_seconds']} | {path.stat().st_size / 1e6:.1f}"
        f" | {scoring:,.0f} | {sampling:,.0f} |"
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--type", "kinds", type=click.Choice(list(EPOCHS)), multiple=True, default=[*EPOCHS])
@click.option("--threads", default=1, show_default=True, help="For training.")
def main(data, output, kinds, threads):
    output.mkdir(parents=True, exist_ok=True)
    paths = {kind: output / f"{kind}.model" for kind in kinds}
    for kind, path in paths.items():
        if not path.exists():
            train(kind, data, path, threads)
    test = (data / "test.txt").read_text(encoding="utf-8").splitlines()
    click.echo("| type | epochs | perplexity | in int8 | training s | MB | scored/s | drawn/s |")
    for kind, path in paths.items():
        click.echo(row(kind, path, test))
    if "ngram" in kinds:
        shares = lm.train(data / "train.txt", type="ngram", order=8).unseen_shares(test)
        click.echo("unseen: " + ", ".join(f"{n}-grams {share:.1%}" for n, share in shares.items()))


if __name__ == "__main__":
    main()
