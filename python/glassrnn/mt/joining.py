"""Joining short sentence pairs into long ones."""

from collections.abc import Sequence

import numpy as np

from glassrnn.errors import check_count

MOST_JOINED_WORDS = 200


def check_join(most_words: int | None) -> None:
    if most_words is not None:
        check_count("join", most_words, 1, MOST_JOINED_WORDS)


def joined_groups(
    order: Sequence[int], words: Sequence[int], most_words: int, rng: np.random.Generator
) -> list[list[int]]:
    """Cut `order` into groups, each of one sentence or of up to a random number of `words`."""
    groups: list[list[int]] = []
    room = 0
    for index, drawn in zip(order, rng.integers(most_words, size=len(order)).tolist(), strict=True):
        if words[index] > room:
            groups.append([])
            room = drawn + 1
        groups[-1].append(index)
        room -= words[index]
    return groups
