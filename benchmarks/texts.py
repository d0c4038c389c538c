"""Text to time on: the bundled samples, typed afresh by many writers."""

from functools import cache
from importlib.resources import files

import glassrnn


def native_lines(language, characters):
    lines = (files("glassrnn") / f"data/samples/{language}.txt").read_text("utf-8").splitlines()
    return lines * -(-characters // sum(map(len, lines)))


@cache
def latin_lines(language, characters=300_000):
    return glassrnn.romanize(native_lines(language, characters), language)
