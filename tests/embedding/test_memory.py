"""Calls leave no memory behind.

The heaps are counted exactly, so a leak of one block a call shows within a few thousand calls.
GLASSRNN_TEST_CALLS=1000000 makes that many for every kind, which takes some minutes.
"""

import ctypes
import gc
import os
import sys
from contextlib import suppress

import numpy as np
import pytest
from model_kinds import every_kind, every_saved_kind

LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
pytestmark = pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="needs glibc 2.33")

CALLS = int(os.environ.get("GLASSRNN_TEST_CALLS", 2000))
QUICK_ENOUGH_FOR_A_MILLION = ("translit-rnn", "ngram")
MAPPED, USED = 4, 7  # hblkhd and uordblks in struct mallinfo2


class Heap(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


def in_use():
    """Bytes of malloc's, and blocks of Python's."""
    gc.collect()  # which also empties Python's free lists
    LIBC.mallinfo2.restype = Heap
    counts = LIBC.mallinfo2().counts
    return counts[MAPPED] + counts[USED], sys.getallocatedblocks()


def check_flat(call, count):
    """A leak shows in both halves of the calls; one of Python's tables growing once does not."""
    counts = []
    for calls in (100, count // 2, count // 2):
        for _ in range(calls):
            call()
        counts.append(in_use())
    more_bytes, more_blocks = np.diff(counts, axis=0).min(axis=0)
    # malloc's least block has 32 bytes. The allowance is for its caches, and for Python's.
    assert more_bytes < min(8 * count, 16_000)
    assert more_blocks < min(count / 4, 500)


@every_kind
def test_memory_is_flat(kind):
    model, texts = kind.load(), [kind.texts[0][:2]]
    count = 1_000_000 if kind.name in QUICK_ENOUGH_FOR_A_MILLION else CALLS
    check_flat(lambda: kind.call(model, texts), count)


@every_saved_kind
def test_other_methods_and_refusals_leave_nothing(kind):
    model = kind.load()

    def call():
        for method in kind.methods:
            method(model, kind.texts[0][:5])
        with suppress(TypeError):
            kind.call(model, ["a", None])

    check_flat(call, 600)


def test_the_count_sees_a_leak_in_either_heap():
    kept = [None] * 600
    places = iter(range(600))
    for leak in (lambda: LIBC.malloc(1), lambda: kept.__setitem__(next(places), object())):
        with pytest.raises(AssertionError):
            check_flat(leak, 500)
