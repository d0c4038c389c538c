"""From a text to a language model, with defaults for each type."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassrnn.arrays import Ids
from glassrnn.errors import InputError, check_choice, check_count, check_range
from glassrnn.lm.model import LanguageModel
from glassrnn.lm.networks import Architecture, new_network
from glassrnn.lm.neural import NeuralModel
from glassrnn.lm.ngram import NgramModel, check_order
from glassrnn.storage.text import TextLike
from glassrnn.vocabulary import UNITS, UNKNOWN, Vocabulary, text_lines

if TYPE_CHECKING:
    from glassrnn.training import RunOptions

TYPES = ("ngram", "nplm", "rnn", "gru", "lstm")
FEWEST_TOKENS, MOST_HELD_OUT = 20, 100_000
# In minutes, a network would learn a small text by heart.
SMALL_TEXT, EPOCHS_OF_SMALL_TEXT, FEWEST_STEPS_IN_EPOCH = 500_000, 15, 50
# The sampled softmax pays only if it leaves most of the words out.
SAMPLES, FEWEST_WORDS_TO_SAMPLE = 1500, 5000


class Settings(NamedTuple):
    hidden: int
    layers: int
    dropout: float
    learning_rate: float
    batch: int = 32
    steps: int = 32
    order: int = 0
    embedding: int | None = None  # None ties it to the output layer; 0 is one-hot input
    weight_decay: float = 0.1
    samples: int = SAMPLES

    def suited_to(self, tokens: int, vocabulary: int) -> "Settings":
        """A small text needs more dropout, and smaller batches to give it enough steps."""
        return self._replace(
            dropout=round(self.dropout * max(1, 2.5 - 1.5 * tokens / SMALL_TEXT), 2),
            batch=min(self.batch, max(2, tokens // (self.steps * FEWEST_STEPS_IN_EPOCH))),
            samples=self.samples if vocabulary >= FEWEST_WORDS_TO_SAMPLE else 0,
        )

    def architecture(self, type: str) -> Architecture:
        tied = self.embedding is None
        width = self.hidden if self.embedding is None else self.embedding
        return Architecture(type, self.hidden, width, tied, self.dropout, self.layers, self.order)


NGRAM_ORDERS = {"word": 5, "char": 7}
DEFAULTS = {
    ("nplm", "word"): Settings(200, 1, 0.1, 4e-3, batch=256, steps=4, order=5),
    ("rnn", "word"): Settings(200, 1, 0.1, 3e-3),
    ("gru", "word"): Settings(200, 2, 0.15, 4e-3),
    ("lstm", "word"): Settings(200, 2, 0.2, 6e-3),
    ("nplm", "char"): Settings(512, 1, 0.0, 4e-3, batch=256, steps=4, order=11, embedding=24),
    ("rnn", "char"): Settings(256, 2, 0.0, 2e-3, steps=64, embedding=0),
    ("gru", "char"): Settings(256, 2, 0.05, 4e-3, steps=100, embedding=0),
    ("lstm", "char"): Settings(256, 2, 0.05, 5e-3, steps=100, embedding=0),
}


def train(
    text: TextLike,
    *,
    type: str = "lstm",
    unit: str = "word",
    order: int | None = None,
    vocabulary_size: int | None = None,
    valid: TextLike | None = None,
    **options: Any,
) -> LanguageModel:
    """Train on a file or on lines: a sentence a line, with spaces between its words.

    `type` is ngram, nplm, rnn, gru or lstm, and `unit` word or char. `order` is the n of an
    n-gram or window model. `vocabulary_size` keeps only the commonest tokens.

    A network keeps the weights that do best on `valid`, by default the text's last twentieth.
    Its `options` are the fields of Settings (hidden, layers, dropout, ...), whose defaults depend
    on the type, and those of RunOptions (minutes or epochs, seed, threads, ...).
    """
    # Scoring should not wait for the trainer's imports.
    from glassrnn.training import RunOptions, take_settings

    check_choice("type", type, TYPES)
    check_choice("unit", unit, UNITS)
    options["order"] = order
    given = take_settings(options, Settings._fields)
    run = RunOptions(**options)
    unused = {"ngram": {*Settings._fields, "valid"} - {"order"}, "nplm": {"layers"}}
    for name in sorted(unused.get(type, {"order"})):
        if name in given or (name == "valid" and valid is not None):
            raise InputError(f"{name} does not apply to the type {type}")
    if vocabulary_size is not None:
        check_count("vocabulary_size", vocabulary_size, 3, 2**31)
    ngram_order = given.get("order", NGRAM_ORDERS[unit])
    if type == "ngram":
        check_order(ngram_order)
    else:
        _check(type, DEFAULTS[type, unit]._replace(**given))

    lines = text_lines(text, unit)
    vocabulary = Vocabulary.of_text(lines, unit, vocabulary_size)
    ids = vocabulary.stream(lines)
    if type == "ngram":
        return NgramModel.estimate(vocabulary, ids, ngram_order, run.threads)
    held_out = None if valid is None else vocabulary.stream(text_lines(valid, unit))
    settings = DEFAULTS[type, unit].suited_to(len(ids), len(vocabulary))._replace(**given)
    if run.minutes is None and run.epochs is None and len(ids) < SMALL_TEXT:
        run = replace(run, epochs=EPOCHS_OF_SMALL_TEXT)
    return _train_network(type, settings, vocabulary, ids, held_out, run)


def _check(type: str, settings: Settings) -> None:
    check_range("learning_rate", settings.learning_rate, 1e-9, 1)
    check_range("weight_decay", settings.weight_decay, 0, 1)
    check_count("batch", settings.batch, 1, 4096)
    check_count("steps", settings.steps, 1, 4096)
    check_count("samples", settings.samples, 0, 2**31)
    settings.architecture(type)  # checks itself


def _train_network(
    type: str,
    settings: Settings,
    vocabulary: Vocabulary,
    ids: Ids,
    held_out: Ids | None,
    run: "RunOptions",
) -> NeuralModel:
    from glassrnn.lm.task import NextTokenTask
    from glassrnn.training import Optimization, fit

    if len(ids) <= FEWEST_TOKENS:
        raise InputError(f"a network needs {FEWEST_TOKENS} tokens or more, not {len(ids) - 1}")
    if held_out is None:
        cut = len(ids) - min(len(ids) // 20, MOST_HELD_OUT)
        ids, held_out = ids[:cut], ids[cut - 1 :]
        # Tokens that only this part has would reward the weights that have learned least.
        held_out = np.where(np.isin(held_out, ids), held_out, np.int32(UNKNOWN))
    network = new_network(len(vocabulary), settings.architecture(type), run.rng())
    # Starting as the unigram model spares the weights from learning how common each token is.
    counts = np.bincount(ids, minlength=len(vocabulary)) + 1
    network.output.bias.value = np.log(counts / counts.mean())
    # A rare word's gradient comes seldom, so Adam has to remember its size for long.
    optimization = Optimization(settings.learning_rate, settings.weight_decay, betas=(0.9, 0.999))
    task = NextTokenTask(
        network, ids, held_out, optimization, settings.batch, settings.steps, settings.samples
    )
    history = fit(task, run)
    card = {
        "training_tokens": len(ids) - 1,
        "epochs": round(history.items / (len(ids) - 1), 2),
        "training_seconds": round(history.seconds, 1),
        "validation_perplexity": round(float(np.exp(min(history.best["validation_loss"], 700))), 3),
    }
    return NeuralModel(vocabulary, network, card, run.threads)
