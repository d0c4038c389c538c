"""Fitting the word model's weights and the search's width on held-out text."""

import re
from dataclasses import replace

from glassrnn.translit.evaluate import edits
from glassrnn.translit.labelled import Labelled
from glassrnn.translit.model import Transliterator
from glassrnn.translit.parts import Parts
from glassrnn.translit.word_model import Search

# The first step for each weight, and the range that it stays in. Those for staying Latin are not
# fitted: the foreign words in held-out text were put there by us, at a rate of our choosing.
_WEIGHTS = {
    "letters": (0.15, 0.0, 1.0),
    # Held-out text has fewer unlisted words than real text, and would take this ever higher.
    "known": (1.0, 0.0, 5.0),
    "frequency": (0.15, 0.0, 1.5),
    "pair": (0.2, 0.0, 1.5),
}
_SEARCHES = ((4, 5.0), (8, 6.0), (12, 8.0), (24, 9.0), (48, 10.0))  # width and beam
_TOLERANCE = 1.02  # a narrower search may make this many times the widest one's errors
_FEWEST_ERRORS = 100  # with fewer, a change in their number says nothing
_LEAST_GAIN = 0.25  # times the root of the errors; a smaller change is noise


def tune_search(parts: Parts, held_out: Labelled, threads: int | None) -> Search:
    """Coordinate descent on the word errors of the whole text path."""
    # Pieces with foreign words would pull the native weights towards favouring those.
    native = ("".join(outputs) for outputs in held_out.outputs())
    pieces = [p for p in zip(held_out.latin(), native, strict=True) if not re.search("[a-z]", p[1])]
    latin, references = [piece[0] for piece in pieces], [piece[1].split() for piece in pieces]

    def errors_of(search: Search) -> int:
        model = Transliterator(replace(parts, search=search), threads=threads, convert_all=True)
        return sum(map(edits, map(str.split, model(latin)), references))

    best = parts.search._replace(width=_SEARCHES[-2][0], beam=_SEARCHES[-2][1])
    errors = errors_of(best)
    if errors < _FEWEST_ERRORS:
        return parts.search
    for name, (step, lowest, highest) in 2 * list(_WEIGHTS.items()):
        for change in (step, -step):
            start = best
            while lowest <= (value := round(getattr(best, name) + change, 3)) <= highest:
                trial = best._replace(**{name: value})
                if (trial_errors := errors_of(trial)) > errors - _LEAST_GAIN * errors**0.5:
                    break
                best, errors = trial, trial_errors
            if best is not start:
                break
    *narrower, widest = (best._replace(width=width, beam=beam) for width, beam in _SEARCHES)
    allowed = errors_of(widest) * _TOLERANCE
    return next((search for search in narrower if errors_of(search) <= allowed), widest)
