"""BLEU, and the two analyses of Cho et al. 2014: by length, and by unknown words."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from glassrnn.errors import InputError, check_choice
from glassrnn.mt.joining import check_join, joined_groups
from glassrnn.mt.model import BEAM, Translator
from glassrnn.mt.style import mostly_tokenised
from glassrnn.storage.tables import Pair, PairsLike, as_pairs

TOKENIZERS = ("13a", "none", "intl", "zh", "char")
MOST_UNKNOWN = 3
JOINING_PASSES = 4  # one pass leaves too few long sentences for a steady score


def evaluate(
    model: Translator,
    pairs: PairsLike,
    *,
    beam: int = BEAM,
    tokenize: str | None = None,
    join: int | None = None,
) -> dict[str, Any]:
    """Corpus BLEU with sacrebleu's signature, and the same for buckets of sentences.

    `by_length` counts the source's words, and `by_unknown` those that the model does not know.
    `tokenize` is sacrebleu's: by default "none" for tokenised references, and otherwise "13a".
    With `join`, the pairs are joined at random into sentences of up to that many words.
    """
    from sacrebleu.metrics.bleu import BLEU

    check_join(join)
    if tokenize is not None:
        check_choice("tokenize", tokenize, TOKENIZERS)
    if not (rows := as_pairs(pairs)):
        raise InputError("there is nothing to score")
    if tokenize is None:
        tokenize = "none" if mostly_tokenised([row.targets[0] for row in rows]) else "13a"
    if join is not None:
        rows = _joined(rows, join)
    sources, places = [row.source for row in rows], [row.place for row in rows]
    outputs = [own[0].text for own in model.n_best(sources, 1, beam=beam, places=places)]
    metric = BLEU(tokenize=tokenize, force=True)

    def score(chosen: Sequence[int]) -> dict[str, Any]:
        references = list(zip_longest(*(rows[index].targets for index in chosen)))
        bleu = metric.corpus_score([outputs[index] for index in chosen], references).score
        return {"bleu": bleu, "sentences": len(chosen)}

    def buckets(keys: Any, describe: Callable[[int], dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            describe(key) | score(np.flatnonzero(keys == key).tolist())
            for key in np.unique(keys).tolist()
        ]

    whole = score(range(len(rows))) | {"signature": str(metric.get_signature())}
    words = np.array([len(source.split()) for source in sources])
    width = 5 if np.quantile(words, 0.9) <= 30 else 10
    unknown = np.minimum([model.lexicon.unknown_words(line) for line in sources], MOST_UNKNOWN)
    return whole | {
        "by_length": buckets(
            (words - 1) // width, lambda key: {"from": key * width + 1, "to": (key + 1) * width}
        ),
        "by_unknown": buckets(
            unknown, lambda key: {"from": key, "to": None if key == MOST_UNKNOWN else key}
        ),
    }


def _joined(rows: list[Pair], most_words: int) -> list[Pair]:
    rng = np.random.default_rng(0)
    order = [index for _ in range(JOINING_PASSES) for index in rng.permutation(len(rows)).tolist()]
    groups = joined_groups(order, [len(row.source.split()) for row in rows], most_words, rng)
    return [
        Pair(
            " ".join(rows[index].source for index in group),
            (" ".join(rows[index].targets[0] for index in group),),
            place=rows[group[0]].place,
        )
        for group in groups
    ]
