"""A transliteration model and a text, as a subject."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from glassrnn.analysis.subject import (
    HIDDEN,
    LOGITS,
    Codes,
    Readout,
    Share,
    Subject,
    in_batches,
    shares_of,
    steps_of,
)
from glassrnn.arrays import Lengths, code_points, offsets_of
from glassrnn.errors import InputError, check_range
from glassrnn.nn import Ragged
from glassrnn.storage.text import TextLike, corpus_lines
from glassrnn.translit.labelled import Lines
from glassrnn.translit.network import Network
from glassrnn.translit.parts import Parts
from glassrnn.translit.rules import Rules
from glassrnn.translit.vocabulary import COPY_ID, PLACEHOLDER_ID, Vocabulary
from glassrnn.workers import HERE, Workers

SAMPLES = Path(__file__).parent.parent / "data" / "samples"
PLACEHOLDER_NAME, COPY_NAME = "_", "copy"
LONGEST_PIECE = 2000  # longer lines are cut, so that one trace stays small
_CHUNK_LINES = 1000
_LEAST_NATIVE_SHARE = 0.2


def _native_share(lines: Iterable[str], vocabulary: Vocabulary) -> float:
    counts = Counter("".join(line[:LONGEST_PIECE] for line in lines).lower())
    letters = {c: count for c, count in counts.items() if c.isalpha()}
    native = sum(letters.get(c, 0) for c in vocabulary.native_letters)
    return native / max(sum(letters.values()), 1)


def _bundled_sample(vocabulary: Vocabulary) -> list[str]:
    samples = [corpus_lines(path) for path in sorted(SAMPLES.glob("*.txt"))]
    best = max(samples, key=lambda lines: _native_share(lines, vocabulary))
    if _native_share(best, vocabulary) < 0.5:
        raise InputError("no bundled sample is in this model's script; give a text with --text")
    return best


def _romanized(parts: Parts, lines: list[str], seed: int) -> tuple[list[str], Codes]:
    from glassrnn.translit.romanizer import Romanizer  # numba is slow to import

    rules, rng = Rules(parts.rules), np.random.default_rng(seed)
    romanizer, latin, targets = Romanizer(rules), [], []
    for first in range(0, len(lines), _CHUNK_LINES):
        drawn = romanizer.draw(Lines.of(rules.prepare(lines[first : first + _CHUNK_LINES])), rng)
        latin += drawn.latin()
        targets.append(parts.vocabulary.targets(drawn.labels).astype(np.int16))
    return latin, np.concatenate(targets)


def _own_labels(network: Network, inputs: Codes, offsets: Lengths, workers: Workers) -> Codes:
    def likeliest(share: Share) -> list[Codes]:
        batches = (
            Ragged(inputs[steps], steps_of(offsets, sequences)[1])
            for sequences, steps in in_batches(offsets, share)
        )
        return [network(batch).argmax(axis=1).astype(np.int16) for batch in batches]

    labels, shares = np.empty(len(inputs), np.int16), shares_of(offsets, workers)
    for share, batches in zip(shares, workers.map(likeliest, shares), strict=True):
        for (_, steps), own in zip(in_batches(offsets, share), batches, strict=True):
            labels[steps] = own
    return labels


def _pieces(lines: list[str]) -> list[str]:
    size = LONGEST_PIECE
    return [line[at : at + size] for line in lines for at in range(0, len(line), size)]


def transliteration_subject(
    parts: Parts, text: TextLike | None = None, seed: int = 0, workers: Workers = HERE
) -> Subject:
    """Native text is romanized by the model's rules; Latin text is labelled by its network."""
    check_range("seed", seed, 0, 2**63)
    vocabulary, network = parts.vocabulary, parts.network
    lines = _bundled_sample(vocabulary) if text is None else corpus_lines(text)
    if not lines:
        raise InputError("the text is empty")
    drawn = None
    if _native_share(lines[:: len(lines) // _CHUNK_LINES + 1], vocabulary) >= _LEAST_NATIVE_SHARE:
        lines, drawn = _romanized(parts, lines, seed)
    else:
        lines = [unicodedata.normalize("NFC", " ".join(line.lower().split())) for line in lines]
    lines = _pieces(lines)
    offsets = offsets_of([len(line) for line in lines])
    chunks = ("".join(lines[at : at + _CHUNK_LINES]) for at in range(0, len(lines), _CHUNK_LINES))
    inputs = np.concatenate([vocabulary.encode(code_points(c)).astype(np.int16) for c in chunks])
    outputs = _own_labels(network, inputs, offsets, workers) if drawn is None else drawn

    def ragged(sequences: Lengths) -> Ragged:
        steps, lengths = steps_of(offsets, sequences)
        return Ragged(inputs[steps].astype(np.int32), lengths)

    def captions(line: int) -> list[str]:
        labels = zip(lines[line], outputs[offsets[line] : offsets[line + 1]], strict=True)
        return [c if label in (COPY_ID, -1) else vocabulary.labels[label] for c, label in labels]

    names = list(vocabulary.labels)
    names[PLACEHOLDER_ID], names[COPY_ID] = PLACEHOLDER_NAME, COPY_NAME
    shape = network.shape
    top = [f"{network.recurrent.group_name(shape.layers - 1, way)}.output" for way in range(2)]
    return Subject(
        f"{parts.rules.get('name', 'unnamed')}, {shape.layers}×{shape.hidden} {shape.cell.upper()}",
        lambda sequences: network.trace(ragged(sequences)),
        offsets,
        inputs,
        outputs,
        list(vocabulary.alphabet),
        names,
        lines.__getitem__,
        captions,
        [
            Readout(
                tuple(top), HIDDEN, network.hidden.weight.value, lambda x, _: network.hidden(x)
            ),
            Readout(
                (HIDDEN,),
                LOGITS,
                network.output.weight.value,
                lambda x, ids: network.logits_from_hidden(x, ids.astype(np.int32)),
            ),
        ],
    )
