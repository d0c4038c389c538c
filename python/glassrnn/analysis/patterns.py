"""Finding the neurons that respond to a pattern in the text."""

import re
from dataclasses import replace

import numpy as np

from glassrnn.analysis.subject import Pair, Subject
from glassrnn.arrays import offsets_of
from glassrnn.errors import InputError

MATCH = Pair("text", "match")


def marked(subject: Subject, pattern: str) -> Subject:
    """The subject with each step labelled by whether it lies in a match of a regular expression.

    Tokens that are longer than a character are joined by spaces.
    """
    try:
        expression = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise InputError(f"{pattern[:80]!r} is not a regular expression: {error}") from None
    inside = np.zeros(len(subject.inputs), np.int16)
    for sequence, start in enumerate(subject.offsets[:-1].tolist()):
        tokens = subject.tokens(sequence)
        gap = "" if isinstance(tokens, str) or all(len(t) == 1 for t in tokens) else " "
        if spans := [m.span() for m in expression.finditer(gap.join(tokens)) if m[0]]:
            starts = offsets_of([len(token) + len(gap) for token in tokens])
            for begin, end in spans:
                first = np.searchsorted(starts[1:] - len(gap), begin, side="right")
                inside[start + first : start + np.searchsorted(starts, end)] = 1
    if not inside.any() or inside.all():
        share = "all" if inside.any() else "none"
        raise InputError(f"{pattern[:80]!r} matches {share} of the network's input text")
    return replace(
        subject,
        inputs=np.zeros_like(inside),
        outputs=inside,
        input_names=[MATCH.input],
        output_names=["elsewhere", MATCH.output],
        readouts=(),
    )
