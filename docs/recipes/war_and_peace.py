"""Train a character LSTM on the first 80% of a book's lines, and test it on the last 10%.

DATA holds war_and_peace.txt. A model that is already in OUTPUT is not trained again.
"""

import time
from pathlib import Path

import click
from glassrnn import lm

SETTINGS = {"hidden": 384, "dropout": 0.12, "learning_rate": 4e-3, "batch": 24}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--epochs", default=12, show_default=True)
@click.option("--threads", default=1, show_default=True)
def main(data, output, epochs, threads):
    output.mkdir(parents=True, exist_ok=True)
    lines = (data / "war_and_peace.txt").read_bytes().splitlines(keepends=True)
    cuts = [0, len(lines) * 8 // 10, len(lines) * 9 // 10, len(lines)]
    train, valid, test = (output / f"{name}.txt" for name in ("train", "valid", "test"))
    for index, part in enumerate((train, valid, test)):
        part.write_bytes(b"".join(lines[cuts[index] : cuts[index + 1]]))
    if not (path := output / "lstm.model").exists():
        started = time.process_time()
        run = {"epochs": epochs, "threads": threads, "progress": True}
        model = lm.train(train, unit="char", valid=valid, **SETTINGS, **run)
        model.card["cpu_seconds"] = round(time.process_time() - started)
        model.save(path)
    for model in (lm.load(path), lm.train(train, type="ngram", unit="char")):
        result = model.evaluate(test)
        # Published losses are over bytes, of which a CR LF is two.
        per_byte = result.nats * result.tokens / test.stat().st_size
        click.echo(f"{model}: {result.nats:.4f} nats a character, {per_byte:.4f} a byte")


if __name__ == "__main__":
    main()
