"""Made-up texts for the language models' tests."""

import numpy as np

ANIMALS, FOODS = ["cat", "dog", "fox", "owl"], ["fish", "meat", "eggs", "mice"]


def zipf_lines(count, seed=0, words=300):
    rng = np.random.default_rng(seed)
    return [
        " ".join(f"w{int(words**draw)}" for draw in rng.random(rng.integers(1, 12)))
        for _ in range(count)
    ]


def meal_lines(count, seed=0):
    """The animal decides the last word, three words on. A line holds ln 4 nats in six tokens."""
    picks = np.random.default_rng(seed).integers(4, size=count)
    return [f"the {ANIMALS[pick]} likes its {FOODS[pick]}" for pick in picks]
