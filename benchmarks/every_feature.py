"""Time every feature by command and in Python, on a small input, a usual one and ten times that.

DATA is the folder of corpora that docs/models.md describes, and MODELS holds en-fr.model and
grconv.model from docs/translation.md. Everything runs on one thread.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import click
import glassrnn
import numpy as np
from glassrnn import lm, mt, nn
from glassrnn.analysis.gradient_flow import gradient_norms
from glassrnn.analysis.language import CellSearch
from glassrnn.analysis.parses import parse
from glassrnn.storage.text import corpus_lines

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURING = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss)
sys.exit(status > 0)"""

load = cache(glassrnn.load)


class Feature(NamedTuple):
    name: str
    source: str  # a key of `sources`; its first items are the input
    small: int
    usual: int
    command: str | None  # reads the file `input`, or its text as {}
    call: Callable[[list[str]], Any]


def sources(data):
    greek = corpus_lines(data / "el/train-extra.txt")
    random.Random(0).shuffle(greek)  # so that a longer input is no harder a line
    typed = glassrnn.romanize(greek, "el")
    words = dict.fromkeys(re.findall(r"[a-z]{4,}", " ".join(typed)))
    pairs = corpus_lines(data / "en-fr/tatoeba/train.tsv")
    english = [row.split("\t")[0] for row in pairs]
    return {
        "native lines": greek * 2,
        "typed lines": typed * 2,
        "typed pairs": [f"{a}\t{b}" for a, b in zip(typed, greek, strict=True)],
        "entries": [f"{word}\tλέξη" for word in words],
        "lines": corpus_lines(data / "books/war_and_peace.txt") * 2,
        "pairs": pairs,
        "sentences": english,
        "tokens": " ".join(english).lower().split(),
    }


@cache
def rows(count, width):
    return np.random.default_rng(0).random((count, width), np.float32)


def lstm_both_ways(steps):
    (y, _), backprop = nn.LSTM(256, 256, seed=0).forward(rows(len(steps), 256))
    backprop(y)


# fmt: off
FEATURES = [
    Feature("translit", "typed lines", 1, 10_000, "translit -m el input",
            lambda lines: load("el")(lines)),
    Feature("translit, as one line", "typed lines", 1, 10_000, None,
            lambda lines: load("el")(" ".join(lines))),
    Feature("translit --top 5", "typed lines", 1, 1000, "translit -m el --top 5 input",
            lambda lines: [load("el").candidates(line) for line in lines]),
    Feature("translit --json", "typed lines", 1, 1000, "translit -m el --json input",
            lambda lines: [load("el").words(line) for line in lines]),
    Feature("translit --dictionary", "entries", 1, 5000, "translit -m el --dictionary input",
            lambda _: load("el").with_options(dictionary="input")),
    Feature("romanize", "native lines", 1, 10_000, "romanize --rules el input",
            lambda lines: glassrnn.romanize(lines, "el")),
    Feature("train --rules", "native lines", 20, 2000, "train --rules el input --hidden 96 TRAIN",
            lambda lines: glassrnn.train(lines, rules="el", hidden=96, epochs=1)),
    Feature("train --pairs", "typed pairs", 20, 2000, "train --pairs input --hidden 96 TRAIN",
            lambda _: glassrnn.train(pairs="input", hidden=96, epochs=1)),
    Feature("eval", "typed pairs", 1, 5000, "eval -m el --pairs input",
            lambda _: glassrnn.evaluate(load("el"), pairs="input")),
    Feature("explain, one pair", "native lines", 50, 2000, "explain -m el i η --text input",
            lambda lines: glassrnn.explain(load("el"), "i", "η", text=lines)),
    Feature("explain, the explorer", "native lines", 50, 2000,
            "explain -m el --text input -o out.html",
            lambda lines: glassrnn.explain(load("el"), text=lines).save("out.html")),
    Feature("hellinger, 500 neurons", "tokens", 10, 20_000, None,
            lambda steps: glassrnn.hellinger(*np.split(rows(len(steps), 500), 2))),
    Feature("nn.LSTM of 256, both ways", "tokens", 10, 2000, None, lstm_both_ways),
    Feature("lm train ngram", "lines", 20, 10_000, "lm train --type ngram input -o out",
            lambda lines: lm.train(lines, type="ngram")),
    Feature("lm train lstm", "lines", 20, 2000, "lm train input --vocabulary-size 5000 TRAIN",
            lambda lines: lm.train(lines, vocabulary_size=5000, epochs=1)),
    Feature("lm score, ngram", "lines", 1, 10_000, "lm score -m ngram input",
            lambda lines: load("ngram").score(lines)),
    Feature("lm score, lstm", "lines", 1, 2000, "lm score -m lstm input",
            lambda lines: load("lstm").score(lines)),
    Feature("lm score --tokens, lstm", "lines", 1, 500, "lm score --tokens -m lstm input",
            lambda lines: list(map(load("lstm").token_scores, lines))),
    Feature("lm eval, lstm", "lines", 1, 2000, "lm eval -m lstm input",
            lambda lines: load("lstm").evaluate(lines)),
    Feature("lm next", "tokens", 1, 500, "lm next -m lstm {}",
            lambda words: load("lstm").next(" ".join(words))),
    Feature("lm sample", "tokens", 10, 1000, "lm sample -m lstm --length COUNT",
            lambda words: load("lstm").sample(length=len(words))),
    Feature("lm neighbors", "tokens", 10, 100, "lm neighbors -m lstm the --top COUNT",
            lambda words: load("lstm").neighbors("the", len(words))),
    Feature("lm cells", "lines", 50, 2000, "lm cells -m lstm input --search the",
            lambda lines: CellSearch(load("lstm"), lines, "the").ranking()),
    Feature("lm gradients", "lines", 50, 2000, "lm gradients -m lstm input",
            lambda lines: gradient_norms(load("lstm"), lines)),
    Feature("mt train", "pairs", 20, 2000, "mt train input TRAIN",
            lambda _: mt.train("input", epochs=1)),
    Feature("mt translate", "sentences", 1, 2000, "mt translate -m en-fr.model input",
            lambda lines: load("en-fr.model")(lines)),
    Feature("mt translate, as one line", "tokens", 5, 50, None,
            lambda words: load("en-fr.model")(" ".join(words))),
    Feature("mt translate --top 5", "sentences", 1, 2000,
            "mt translate -m en-fr.model --top 5 input",
            lambda lines: load("en-fr.model").n_best(lines, 5)),
    Feature("mt, sentence vectors", "sentences", 1, 2000, None,
            lambda lines: load("grconv.model").encode(lines)),
    Feature("mt eval", "pairs", 1, 2000, "mt eval -m en-fr.model input",
            lambda _: mt.evaluate(load("en-fr.model"), "input")),
    Feature("mt parse, with its picture", "tokens", 2, 7, "mt parse -m grconv.model {} -o out.png",
            lambda words: parse(load("grconv.model"), " ".join(words)).picture().save("out.png")),
]
# fmt: on


def by_command(command, items):
    """Seconds from start to exit, and the peak memory in MB."""
    spelled = {"{}": [" ".join(items)], "COUNT": [str(len(items))]}
    spelled["TRAIN"] = ["--epochs", "1", "--quiet", "-o", "out"]
    arguments = [part for word in command.split() for part in spelled.get(word, [word])]
    whole = [sys.executable, "-m", "glassrnn", *arguments, "--threads", "1"]
    started = time.perf_counter()
    run = subprocess.run([sys.executable, "-Sc", MEASURING, *whole], input=b"", capture_output=True)
    if run.returncode:
        raise click.ClickException(f"{command}: {run.stderr.decode()}")
    return time.perf_counter() - started, int(run.stdout) // 1024


def in_python(call, items):
    """The best of up to five calls, once the model is loaded."""
    times = []
    while len(times) < 5 and sum(times) < 0.5:
        started = time.perf_counter()
        call(items)
        times.append(time.perf_counter() - started)
    return min(times)


def shown(seconds):
    return f"{seconds * 1000:.2g} ms" if seconds < 0.0995 else f"{seconds:.2f}"


def row(feature, source):
    commands, calls, peak = [], [], ""
    for count in (feature.small, feature.usual, 10 * feature.usual):
        items = source[:count]
        assert len(items) == count, f"DATA has too few {feature.source}"
        Path("input").write_text("\n".join(items) + "\n", "utf-8")
        if not calls or feature.name.startswith(("hellinger", "nn.")):
            feature.call(items)  # loads the model, or makes the array
        calls.append(shown(in_python(feature.call, items)))
        if feature.command:
            seconds, peak = by_command(feature.command, items)
            commands.append(f"{seconds:.2f}")
    sizes = f"{feature.small:,} / {feature.usual:,} / {10 * feature.usual:,} {feature.source}"
    return f"| {feature.name} | {sizes} | {' / '.join(commands)} | {' / '.join(calls)} | {peak} |"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("models", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--only", default="", metavar="REGEX", help="The features to time.")
def main(data, models, only):
    glassrnn.set_threads(1)
    inputs, chosen = sources(data), [own for own in FEATURES if re.search(only, own.name)]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in ("en-fr.model", "grconv.model"):
            Path(name).symlink_to(models / name)
        if any(own.name.startswith("lm") for own in chosen):
            lm.train(data / "ptb/train.txt", type="ngram").save("ngram")
            lm.train(data / "ptb/train.txt", minutes=0.02).save("lstm")
        click.echo("| Feature | Input | Command, s | Python, s | Peak MB |\n|---|---|---|---|--:|")
        for feature in chosen:
            click.echo(row(feature, inputs[feature.source]))


if __name__ == "__main__":
    main()
