"""Every kind of model, and how to use it. The tests of embedding and of faults run over all.

The files in tests/data stand for what users have saved, and are never made again.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import glassrnn
import numpy as np
import pytest
from glassrnn import nn

DATA = Path(__file__).parent / "data"


class Kind(NamedTuple):
    name: str
    call: Callable[[Any, list[str]], list[Any]]  # (model, texts) to a plain result for each text
    texts: list[str]
    answer: Any = None  # the result for the first text
    build: Callable[[], Any] | None = None  # for a kind that has no file
    # The methods that take one text, each as (model, text).
    methods: tuple[Callable[[Any, str], Any], ...] = ()
    open: Callable[[Path], Any] = glassrnn.load

    @property
    def file(self):
        return DATA / f"{self.name}-v1.safetensors"

    def load(self):
        return self.build() if self.build else self.open(self.file)


def transliterator(name):
    return Kind(
        name,
        lambda model, texts: model(texts),
        ["barev, inchpes", "", "SHAT lav em :D", "thank you ծառ 😀 a.com"],
        "բարև, ինչպես",
        methods=(
            lambda model, text: model(text),
            lambda model, text: model.candidates(text),
            lambda model, text: model.spans(text),
            lambda model, text: model.words(text),
            lambda model, text: model.trace(text),
            lambda model, text: list(model.stream([text])),
        ),
    )


def language_model(name):
    return Kind(
        name,
        lambda model, texts: model.score(texts),
        ["the owl likes its mice", "", "the  dog likes\tzebras", "ծառ 😀"],
        pytest.approx(math.log(1 / 4), abs=0.35),  # one of four sentences
        methods=(
            lambda model, text: model.score(text),
            lambda model, text: model.token_scores(text),
            lambda model, text: model.next(text),
            lambda model, text: model.sample(text, 3, seed=0),
            lambda model, text: model.scorer().push(text),
            lambda model, text: model.evaluate([text]),
        ),
    )


def translator(name):
    return Kind(
        name,
        lambda model, texts: model(texts),
        ["The child sees the water?", "", "tom likes a red book .", "Zoe sees 12 ծառ 😀"],
        "L'enfant voit l'eau ?",
        methods=(
            lambda model, text: model(text),
            lambda model, text: model.candidates(text),
            lambda model, text: model.encode(text),
            lambda model, text: list(model.stream([text])),
        ),
    )


def layer(name, build):
    """Built without a seed, so its weights are drawn only when it is first used."""

    def call(model, texts):
        rows = (np.frombuffer(f"{text} ".encode(), np.uint8) for text in texts)
        outputs = (model(np.sin(np.outer(row, range(8)))[:, None]) for row in rows)
        return [(y[0] if isinstance(y, tuple) else y)[-1].tolist() for y in outputs]

    return Kind(name, call, ["one", "", "three"], build=build)


def resume(checkpoint):
    """Finish the run that left the checkpoint in tests/data. This writes to the file."""
    lines = ["the cat likes its fish", "the owl likes its mice"] * 50
    shape = {"type": "gru", "hidden": 6, "layers": 1, "dropout": 0, "batch": 2, "steps": 8}
    run = {"learning_rate": 0.02, "epochs": 5, "checkpoint": checkpoint, "resume": True}
    return glassrnn.lm.train(lines, **shape, **run)


CHECKPOINT = language_model("checkpoint")._replace(open=resume)
SAVED_KINDS = [
    *map(transliterator, ["translit", "translit-gru", "translit-rnn"]),
    *map(language_model, ["ngram", "nplm", "rnn", "gru", "lstm"]),
    *map(language_model, ["ngram-char", "nplm-char", "lstm-char"]),
    *map(translator, ["mt-attention", "mt-gru", "mt-grconv"]),
]
KINDS = [
    *SAVED_KINDS,
    layer("nn.LSTM", lambda: nn.LSTM(8, 64, 2, bidirectional=True)),
    layer("nn.GRU", lambda: nn.GRU(8, 64)),
    layer("nn.RNN", lambda: nn.RNN(8, 64)),
    layer("nn.Linear", lambda: nn.Linear(8, 64)),
    layer("nn.GrConv", lambda: nn.GrConv(8, 64)),
    layer("nn.NTM", lambda: nn.NTM(8, 16, 8, 4)),
]
BY_NAME = {kind.name: kind for kind in KINDS}

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
every_saved_kind = pytest.mark.parametrize("kind", SAVED_KINDS, ids=lambda kind: kind.name)
