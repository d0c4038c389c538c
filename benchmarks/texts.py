"""Text to time on, typed afresh by many writers: the bundled samples, or real corpora."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import glassrnn


def native_lines(language, characters):
    """With DATA set, from DATA/LANGUAGE/dev.txt, whose rare words and long lines are harder."""
    sample = files("glassrnn") / f"data/samples/{language}.txt"
    path = Path(os.environ["DATA"], language, "dev.txt") if os.environ.get("DATA") else sample
    lines = path.read_text("utf-8").splitlines()
    return lines * max(1, round(characters / sum(map(len, lines))))


@cache
def latin_lines(language, characters=300_000):
    return glassrnn.romanize(native_lines(language, characters), language)
