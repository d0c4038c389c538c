"""A recurrent language model and a text, as a subject; and the cells that track a pattern."""

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from itertools import pairwise
from typing import Any

import numpy as np

from glassrnn.analysis import language_pictures
from glassrnn.analysis.patterns import MATCH, marked
from glassrnn.analysis.pictures import Picture
from glassrnn.analysis.subject import LOGITS, Readout, Subject, Trace, steps_of
from glassrnn.analysis.survey import count_outcomes, survey
from glassrnn.arrays import Ids, Lengths
from glassrnn.errors import InputError, check_range
from glassrnn.lm import LanguageModel
from glassrnn.lm.networks import RecurrentNetwork
from glassrnn.nn import Ragged
from glassrnn.storage.text import TextLike
from glassrnn.vocabulary import END, END_TOKEN, printable, text_lines

PATTERNS = {
    "quotes": '"[^"]*"|“[^”]*”|«[^»]*»',
    "brackets": r"\([^)]*\)",
    "line-position": "(?<=.{35}).+",
}
SHORTEST_PASSAGE, LONGEST_PASSAGE = 600, 2000
MOST_PAIRS = 20
MOST_LOGITS = 500  # more would outnumber the neurons, and take most of the time


def recurrent_network(model: LanguageModel) -> RecurrentNetwork:
    network = getattr(model, "network", None)
    if not isinstance(network, RecurrentNetwork):
        raise InputError("only rnn, gru and lstm language models have cells to look at")
    return network.float32_copy()


def _passage_starts(ids: Ids) -> Iterator[int]:
    """Cut at a blank line if there is one near, since quotations seldom cross those."""
    start = 0
    while start < len(ids):
        yield start
        ends = ids[start + SHORTEST_PASSAGE : start + LONGEST_PASSAGE] == END
        cuts = [*np.flatnonzero(ends[1:] & ends[:-1]) + 1, *np.flatnonzero(ends)]
        start += SHORTEST_PASSAGE + int(cuts[0]) if cuts else LONGEST_PASSAGE


def language_subject(model: LanguageModel, text: TextLike | None) -> Subject:
    """A step's input is the token just read, and its output the token that comes next."""
    network, vocabulary = recurrent_network(model), model.vocabulary
    if text is None:
        raise InputError("a language model needs a text to read; give one with --text")
    lines = text_lines(text, vocabulary.unit)
    ids, end = vocabulary.stream(lines), "\n" if vocabulary.unit == "char" else END_TOKEN
    tokens = [token for line in lines for token in (end, *vocabulary.split(line))]
    offsets = np.array([*_passage_starts(ids[:-1]), len(tokens)])
    passages = [tokens[begin:stop] for begin, stop in pairwise(offsets.tolist())]
    layer, output = network.recurrent, network.output
    top = f"{layer.group_name(layer.num_layers - 1, 0)}.output"
    readout = Readout((top,), LOGITS, output.weight.value, lambda x, _: output(x))
    readouts = [readout] if len(vocabulary) <= MOST_LOGITS else []

    def trace(sequences: Lengths) -> Trace:
        steps, lengths = steps_of(offsets, sequences)
        groups = layer.trace(Ragged(network.inputs(ids[steps]), lengths))
        return groups | ({LOGITS: output(groups[top])} if readouts else {})

    names = vocabulary.printable_tokens()
    return Subject(
        f"{layer.num_layers}×{layer.hidden_size} {type(layer).__name__} language model",
        trace,
        offsets,
        ids[:-1],
        ids[1:],
        names,
        names,
        passages.__getitem__,
        lambda index: [""] * len(passages[index]),
        readouts,
    )


def token_name(token: str) -> str:
    return END_TOKEN if token == "\n" else printable(token)


def fewest_for_commonest_pairs(subject: Subject) -> int:
    """A text has thousands of pairs of tokens, too many to survey them all."""
    sizes = [
        min(count, total - count)
        for own in count_outcomes(subject).values()
        for total in [own.total()]
        for count in own.values()
    ]
    return max(1, min(nlargest(MOST_PAIRS, sizes)))


class CellSearch:
    """The cells ranked by how well each tells a pattern's matches from the rest of a text.

    `pattern` is a regular expression, or one of PATTERNS' names. A cell is an LSTM's memory, or
    the state of a GRU or an Elman network.
    """

    def __init__(self, model: LanguageModel, text: TextLike, pattern: str = "quotes") -> None:
        self.pattern, whole = pattern, language_subject(model, text)
        ending = ".cell" if recurrent_network(model).recurrent.state_parts == 2 else ".output"

        def cells(sequences: Lengths) -> Trace:
            groups = whole.trace(sequences).items()
            # An LSTM's memory has no bound; tanh of it is what the network goes on to use.
            squash = np.tanh if ending == ".cell" else np.asarray
            return {name: squash(values) for name, values in groups if name.endswith(ending)}

        self._subject = replace(marked(whole, PATTERNS.get(pattern, pattern)), trace=cells)
        self._contrasts = survey(self._subject, [MATCH])[MATCH]

    def ranking(self, top: int = 10) -> list[dict[str, Any]]:
        check_range("top", top, 1, 2**31)
        rows = [
            {"group": group, "neuron": neuron, **contrast.scores.of(neuron)}
            for group, contrast in self._contrasts.items()
            for neuron in contrast.scores.order()[:top].tolist()
        ]
        return sorted(rows, key=lambda row: -row["score"])[:top]

    def picture(self, group: str | None = None, neuron: int = 0) -> Picture:
        """A passage coloured by a cell, by default the best one."""
        if group is None:
            best = self.ranking(1)[0]
            group, neuron = best["group"], best["neuron"]
        if group not in self._contrasts:
            raise InputError(f"there is no group {group!r}; there are {', '.join(self._contrasts)}")
        scores, subject = self._contrasts[group].scores, self._subject
        check_range(f"a neuron of {group}", neuron, 0, len(scores.score) - 1)
        # The passage follows from the pattern alone, so it does not flatter the cell.
        inside = np.add.reduceat(subject.outputs, subject.offsets[:-1], dtype=np.int64)
        lengths = np.diff(subject.offsets)
        passage = (
            np.minimum(inside, lengths - inside) / np.maximum(lengths, SHORTEST_PASSAGE)
        ).argmax()
        values = subject.trace(np.array([passage]))[group][:, neuron]
        title = f"{group}:{neuron}, score {scores.score[neuron]:.2f} for {self.pattern}"
        return language_pictures.passage(title, subject.tokens(int(passage)), values)
