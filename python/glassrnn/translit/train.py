"""Training a transliteration model from rules and a corpus, from real pairs, or from both."""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glassrnn.errors import InputError, TrainingError, check_range
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.tables import PairsLike, read_word_counts
from glassrnn.storage.text import TextLike, corpus_lines
from glassrnn.training import Optimization, RunOptions, fit
from glassrnn.translit.aligner import Alignment, align
from glassrnn.translit.labelled import Labelled
from glassrnn.translit.material import Material
from glassrnn.translit.model import Transliterator, as_model
from glassrnn.translit.network import Network, Shape
from glassrnn.translit.parts import Parts
from glassrnn.translit.romanizer import Romanizer
from glassrnn.translit.rules import Rules, RulesLike, load_rules
from glassrnn.translit.task import TaggingTask
from glassrnn.translit.tuning import tune_search
from glassrnn.translit.vocabulary import Vocabulary
from glassrnn.translit.word_model import Search, WordModel, estimate_word_model

DEFAULT_FOREIGN = Path(__file__).parent.parent / "data" / "foreign.txt"
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.02
_VOCABULARY_SAMPLE = 40_000  # pieces
_ENOUGH_PAIRS = 500  # held out, to fit the search to real typing alone
_SETUP_STREAM = 0


def train(
    lines: TextLike | None = None,
    *,
    rules: RulesLike | None = None,
    pairs: PairsLike | None = None,
    foreign: TextLike | None = None,
    words: PathLike | Mapping[str, float] | None = None,
    init: Transliterator | PathLike | None = None,
    cell: str | None = None,
    hidden: int | None = None,
    layers: int | None = None,
    learning_rate: float = LEARNING_RATE,
    selectivity: float = 0.0,
    **options: Any,
) -> Transliterator:
    """Train on native `lines` romanized by `rules`, on (latin, native) `pairs`, or on both.

    `foreign` is text that must stay in Latin letters, and `words` are native words with counts.
    `init` is a model to start from, whose rules apply unless others are given. The network is the
    reference one unless `cell`, `hidden` or `layers` say otherwise. `selectivity` weighs a
    penalty that leaves each decision to few neurons. `options` are those of
    `glassrnn.training.RunOptions`: minutes or epochs, seed, threads, checkpoint, resume, progress.
    """
    run = RunOptions(**options)
    check_range("learning_rate", learning_rate, 0, 1e30)
    check_range("selectivity", selectivity, 0, 100)
    start = None if init is None else as_model(init).parts
    shape = _shape(start, cell=cell, hidden=hidden, layers=layers)
    if lines is None and pairs is None:
        raise InputError("give a corpus with rules, or pairs, or both")
    if rules is None and start is None and lines is not None:
        raise InputError("a corpus needs rules that say how it is typed")
    table = load_rules(rules) if rules is not None else Rules(start.rules) if start else None
    material = _gather(lines, table, pairs, foreign, words, run)
    training, validation = material.split()

    rng = run.rng(_SETUP_STREAM)
    vocabulary = _vocabulary(training, start, rng)
    network = _network(vocabulary, shape, start, rng)
    held_out = validation.draw(rng)
    settings = [
        material.digest(),
        table and table.source,
        shape,
        learning_rate,
        selectivity,
        start and start.card,
    ]
    fingerprint = hashlib.sha256(json.dumps(settings).encode()).hexdigest()
    optimization = Optimization(learning_rate, WEIGHT_DECAY)
    history = fit(
        TaggingTask(
            network, vocabulary, training, held_out, optimization, fingerprint, selectivity
        ),
        run,
    )

    card = {
        "data": {
            "corpus_lines": len(material.corpus),
            "pairs": len(material.alignment.pairs),
            "unaligned_pairs": len(material.alignment.failed),
            "listed_words": len(material.listed),
            "foreign_lines": len(material.foreign),
        },
        "training": {
            "characters": history.items,
            "steps": history.steps,
            "seed": run.seed,
            "precision": run.product_precision,
            "validation_loss": round(history.best["validation_loss"], 5),
        },
    }
    if start:  # its credits and licence still apply
        card["started_from"] = start.card
    source = table.source if table else material.alignment.rules()
    bias = Search().keep_bias + (table.foreign_bias if table else 0)
    search = (start.search if start else Search())._replace(keep_bias=bias)
    parts = Parts(network, vocabulary, _words(vocabulary, training, start), search, source, card)
    if validation is not training:
        # Tuned while the word model has not yet seen the held-out text.
        real = validation.alignment.labelled
        search = tune_search(
            parts, real if len(real.lengths) >= _ENOUGH_PAIRS else held_out, run.threads
        )
        parts = replace(parts, search=search, words=_words(vocabulary, material, start))
    return Transliterator(parts, threads=run.threads)


def _shape(start: Parts | None, **wanted: Any) -> Shape:
    given = {name: value for name, value in wanted.items() if value is not None}
    shape = (start.network.shape if start else Shape())._replace(**given)
    if start and shape != start.network.shape:
        raise InputError(f"the model to start from is {start.network.shape}, which cannot change")
    shape.check()
    return shape


def _gather(
    lines: TextLike | None,
    table: Rules | None,
    pairs: PairsLike | None,
    foreign: TextLike | None,
    words: PathLike | Mapping[str, float] | None,
    run: RunOptions,
) -> Material:
    corpus = [] if lines is None else corpus_lines(lines)
    if lines is not None and not corpus:
        raise TrainingError("the corpus is empty")
    if table and corpus:
        corpus = table.prepare(corpus, run.seed)
        letters = {rule.native[0] for rule in table.letters if rule.native[:1].isalpha()}
        if all(letters.isdisjoint(line) for line in corpus):
            raise TrainingError("the corpus has none of the rules' letters; it must be native text")

    counts = read_word_counts(words) if isinstance(words, str | os.PathLike) else words or {}
    forms = table.prepare(counts) if table else [word.lower() for word in counts]
    listed: Counter[str] = Counter()
    for form, count in zip(forms, counts.values(), strict=False):
        check_range(f"the count of {form!r}", count, 0, 1e18)
        listed.update({form: count})

    alignment = Alignment([], Labelled.kept([]), []) if pairs is None else align(pairs, table)
    if pairs is not None and not alignment.pairs:
        raise TrainingError(f"none of the {len(alignment.failed)} pairs could be aligned")
    if run.progress and pairs is not None:
        print(_alignment_report(alignment), file=sys.stderr)
    kept = corpus_lines(DEFAULT_FOREIGN if foreign is None else foreign)
    kept = [" ".join(line.lower().split()) for line in kept]
    return Material(Romanizer(table) if table and corpus else None, corpus, listed, alignment, kept)


def _alignment_report(alignment: Alignment) -> str:
    failed = alignment.failed
    report = [f"aligned {len(alignment.pairs):,} pairs; {len(failed):,} could not be aligned"]
    report += [f"  {p.place}: {p.source[:40]!r} and {p.targets[0][:40]!r}" for p in failed[:5]]
    return "\n".join(report)


def _vocabulary(material: Material, start: Parts | None, rng: np.random.Generator) -> Vocabulary:
    pieces = material.draw(rng)
    sample = pieces.take(np.arange(min(len(pieces.lengths), _VOCABULARY_SAMPLE)))
    certain = material.romanizer.examples() if material.romanizer else Labelled.kept([])
    vocabulary = (start.vocabulary if start else Vocabulary.base()).extended(sample, certain)
    if not vocabulary.native_letters:
        raise TrainingError("the data has no letters to restore: both sides are in the same script")
    return vocabulary


def _network(
    vocabulary: Vocabulary, shape: Shape, start: Parts | None, rng: np.random.Generator
) -> Network:
    network = Network(len(vocabulary.alphabet), len(vocabulary.labels), shape, rng)
    for name, parameter in network.recurrent.parameters().items():
        if name.startswith("weight_ih_l0"):
            # One input is active at a time, so its weights must be large to be heard at all.
            parameter.value = rng.uniform(-1, 1, parameter.shape)
    if start:
        network.start_from(start.network)
    return network


def _words(vocabulary: Vocabulary, material: Material, start: Parts | None) -> WordModel:
    lines = [*material.corpus, *material.pair_texts()]
    words = estimate_word_model(vocabulary, lines, material.listed, material.foreign)
    return WordModel.merged([words, start.words]) if start else words
