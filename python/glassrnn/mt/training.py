"""From sentence pairs to a translator, with defaults for each encoder."""

import zlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassrnn.arrays import Ids
from glassrnn.errors import InputError, check_choice, check_count, check_range
from glassrnn.mt.joining import check_join
from glassrnn.mt.lexicon import UNITS, Lexicon
from glassrnn.mt.model import Translator, check_sentence, require_libraries
from glassrnn.mt.network import ENCODERS, Architecture, Network
from glassrnn.storage.tables import Pair, PairsLike, as_pairs
from glassrnn.vocabulary import END, UNKNOWN

if TYPE_CHECKING:
    from glassrnn.mt.task import Examples

MOST_TOKENS_TO_LEARN = 250  # in a sentence
MOST_VOCABULARY = 1_000_000
FEWEST_PAIRS_TO_HOLD_OUT, MOST_HELD_OUT = 1000, 1000
# In minutes, a network would learn a small table by heart.
SMALL_TABLE, EPOCHS_OF_SMALL_TABLE, FEWEST_STEPS_IN_EPOCH = 100_000, 30, 40


class Settings(NamedTuple):
    hidden: int
    dropout: float
    learning_rate: float
    embedding: int = 256
    batch: int = 1000  # target tokens
    weight_decay: float = 0.1
    smoothing: float = 0.1

    def check(self) -> None:
        check_range("learning_rate", self.learning_rate, 1e-9, 1)
        check_range("weight_decay", self.weight_decay, 0, 1)
        check_count("batch", self.batch, 1, 100_000)
        check_range("smoothing", self.smoothing, 0, 0.9)


DEFAULTS = {
    "attention": Settings(256, 0.25, 3e-3),
    "gru": Settings(512, 0.2, 2e-3),
    "grconv": Settings(256, 0.15, 3e-3),
}


def train(
    pairs: PairsLike,
    *,
    encoder: str = "attention",
    unit: str = "subword",
    vocabulary_size: int | None = None,
    valid: PairsLike | None = None,
    join: int | None = None,
    **options: Any,
) -> Translator:
    """Train on a table of source and target sentences, or on (source, target) pairs.

    `encoder` is attention, gru or grconv, and `unit` subword or word. With `join`, pairs are
    joined at random into sentences of up to that many source words.

    The weights that do best on `valid` are kept; by default that is a twentieth of the pairs.
    `options` are the fields of Settings (hidden, dropout, ...), whose defaults depend on the
    encoder, and those of RunOptions (minutes or epochs, seed, threads, ...).
    """
    # Translating should not wait for the trainer's imports.
    from glassrnn.mt.task import TranslationTask
    from glassrnn.training import Optimization, RunOptions, fit, take_settings

    require_libraries()
    check_choice("encoder", encoder, ENCODERS)
    check_choice("unit", unit, UNITS)
    given = take_settings(options, Settings._fields)
    settings, run = DEFAULTS[encoder]._replace(**given), RunOptions(**options)
    settings.check()
    architecture = Architecture(encoder, settings.hidden, settings.embedding, settings.dropout)
    check_join(join)
    if vocabulary_size is not None:
        check_count("vocabulary_size", vocabulary_size, 3, MOST_VOCABULARY)

    rows = _one_target_each(pairs)
    rows, held_out = _split(rows) if valid is None else (rows, _one_target_each(valid))
    sources, targets = [row.source for row in rows], [row.targets[0] for row in rows]
    lexicon, *ids = Lexicon.learn(sources, targets, unit, vocabulary_size)
    if len(lexicon.target) <= UNKNOWN + 1:
        raise InputError("the translations have no words")
    training = _examples(rows, *ids)
    validation = _examples(
        held_out,
        [lexicon.source_ids(row.source) for row in held_out],
        [lexicon.target_ids(row.targets[0], row.source) for row in held_out],
    )
    counts = np.bincount(np.concatenate(training.targets), minlength=len(lexicon.target)) + 1
    counts[END] += len(training.targets)
    tokens = sum(len(target) + 1 for target in training.targets)
    if "batch" not in given:
        suited = min(settings.batch, max(32, tokens // FEWEST_STEPS_IN_EPOCH))
        settings = settings._replace(batch=suited)
    if run.minutes is None and run.epochs is None and tokens < SMALL_TABLE:
        run = replace(run, epochs=EPOCHS_OF_SMALL_TABLE)

    network = Network(len(lexicon.source), len(lexicon.target), architecture, run.rng())
    # Starting as the unigram model spares the weights from learning how common each token is.
    network.output.bias.value = np.log(counts / counts.mean())
    optimization = Optimization(settings.learning_rate, settings.weight_decay)
    task = TranslationTask(
        network, training, validation, optimization, settings.batch, settings.smoothing, join
    )
    history = fit(task, run)
    card = {
        "training_pairs": len(training.targets),
        "too_long_pairs": len(rows) - len(training.targets),
        "epochs": round(history.items / tokens, 2),
        "training_seconds": round(history.seconds, 1),
        "validation_loss": round(history.best["validation_loss"], 4),
    }
    return Translator(lexicon, network.set_precision("int8"), card, run.threads)


def _one_target_each(pairs: PairsLike) -> list[Pair]:
    rows = [
        row._replace(targets=(target,))
        for row in as_pairs(pairs)
        if row.count > 0
        for target in row.targets
    ]
    for row in rows:
        for sentence in (row.source, *row.targets):
            check_sentence(sentence, row.place)
    if not rows:
        raise InputError("there is no pair to train on")
    return rows


def _split(rows: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """All translations of one source stay together. A small table can spare none."""
    keys = np.array([zlib.crc32(row.source.lower().encode()) for row in rows])
    held = keys < np.sort(keys)[min(len(rows) // 20, MOST_HELD_OUT)]
    if len(rows) < FEWEST_PAIRS_TO_HOLD_OUT or not held.any():
        return rows, rows[:MOST_HELD_OUT]
    return [rows[i] for i in np.flatnonzero(~held)], [rows[i] for i in np.flatnonzero(held)]


def _examples(rows: list[Pair], sources: list[Ids], targets: list[Ids]) -> "Examples":
    from glassrnn.mt.task import Examples

    lengths = np.maximum(list(map(len, sources)), list(map(len, targets)))
    kept = np.flatnonzero(lengths <= MOST_TOKENS_TO_LEARN).tolist()
    if not kept:
        raise InputError(
            f"{rows[0].place}: every pair has over {MOST_TOKENS_TO_LEARN} tokens on a side;"
            " give a sentence a row"
        )
    return Examples(
        [sources[index] for index in kept],
        [targets[index] for index in kept],
        [len(rows[index].source.split()) for index in kept],
        np.array([rows[index].count for index in kept], np.float64),
    )
