"""Long calls leave the GIL free, and stop at Ctrl-C.

Each would take seconds. All times are the process's CPU time, which a busy machine does not add to.
"""

import os
import signal
import threading
import time
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import glassrnn
import numpy as np
import pytest
from children import needs_linux
from glassrnn import lm, nn
from glassrnn.nn.dense import add_product_gradients
from glassrnn.threads import using_threads
from glassrnn.vocabulary import END, Vocabulary
from model_kinds import BY_NAME, SAVED_KINDS

CTRL_C_AFTER, LONGEST_WAIT = 0.15, 0.6
LATER = {"alignment": 0.7}  # it starts with some work in Python


def many_texts(kind):
    return partial(kind.call, kind.load(), [" ".join(kind.texts * 3)] * 2_000_000)


def one_line(method, *arguments, repeats=50_000):
    model = glassrnn.load("hy-ref", precision="float32")
    return partial(
        getattr(model, method), "tsarayutyunnerits hachakhordneri " * repeats, *arguments
    )


def helper_left_alone():
    """The caller's half of the lines is soon done, and it then waits for its helper."""
    lines = [""] * 20_000 + ["the owl likes its mice " * 500] * 20_000
    return partial(BY_NAME["ngram-char"].load().score, lines)


def long_sequence(**options):
    layer = nn.RNN(4, 2048, **options)
    layer([0])
    return partial(layer, np.zeros(30_000, int))


def long_backprop():
    layer = nn.RNN(4, 2048).set_precision("int8")  # only to be quick on the way there
    (y, _), backprop = layer.forward(np.zeros(6000, int))
    layer.set_precision("float32")
    return partial(backprop, y)


def tall_pyramids():
    return partial(nn.GrConv(4, 512), np.zeros((2048, 4, 4)))


def big_product():
    layer = nn.Linear(4096, 4096)
    layer(np.zeros(4096))
    return partial(layer, np.zeros((30_000, 4096), np.float32))


def big_gradient():
    rows, gradient = np.zeros((30_000, 4096), np.float32), np.zeros((4096, 4096), np.float32)
    return partial(add_product_gradients, gradient, None, rows, rows, "float32")


def histograms():
    sample = np.broadcast_to(np.ones(64, np.float32), (10**9, 64))
    return partial(glassrnn.hellinger, sample, sample)


def ngram_estimation():
    ids = np.random.default_rng(0).integers(2, 6, 6_000_000, np.int32)
    ids[[0, -1]] = END
    return partial(lm.NgramModel.estimate, Vocabulary.of_text(["abcd"], "char"), ids, 10)


def alignment():
    @patch("glassrnn.translit.aligner._FITTED_CHARACTERS", 10**9)  # every round is like the last
    def align(count):
        glassrnn.align([("mama myla ramu " * 66, "мама мыла раму " * 66)] * count)

    align(1)  # compiles
    return partial(align, 1000)


# Each makes a call ready, which then runs on that many threads.
CALLS = {
    **{kind.name: (partial(many_texts, kind), 1) for kind in SAVED_KINDS},
    "one line": (partial(one_line, "__call__"), 1),
    "one line on two threads": (partial(one_line, "__call__"), 2),
    "words": (partial(one_line, "words"), 1),
    "candidates": (partial(one_line, "candidates", 1000, repeats=500), 1),
    "waiting for a helper": (helper_left_alone, 2),
    "long sequence": (long_sequence, 1),
    "a direction on each thread": (partial(long_sequence, bidirectional=True), 2),
    "long backprop": (long_backprop, 1),
    "tall pyramids": (tall_pyramids, 1),
    "big product": (big_product, 2),
    "big gradient": (big_gradient, 1),
    "hellinger": (histograms, 1),
    "n-gram estimation": (ngram_estimation, 1),
    "alignment": (alignment, 1),
}
every_call = pytest.mark.parametrize("name", CALLS)
pytestmark = needs_linux


class Waits(NamedTuple):
    for_the_gil: float  # the longest of another Python thread
    for_the_stop: float


@cache
def interrupt(name):
    prepare, threads = CALLS[name]
    call, ended = prepare(), threading.Event()
    ticks = [time.process_time()]

    def press_ctrl_c():
        while ticks[-1] - ticks[0] < LATER.get(name, CTRL_C_AFTER):
            if ended.wait(0.002):
                return
            ticks.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    user = threading.Thread(target=press_ctrl_c)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), using_threads(threads):
            user.start()
            call()
        return Waits(np.diff(ticks).max(), time.process_time() - ticks[-1])
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        ended.set()
        user.join()
        signal.signal(signal.SIGINT, handler)


@every_call
def test_the_gil_is_free(name):
    assert interrupt(name).for_the_gil < LONGEST_WAIT


@every_call
def test_ctrl_c_stops_it(name):
    assert interrupt(name).for_the_stop < LONGEST_WAIT


def test_a_signal_handler_may_use_the_library_and_let_the_call_go_on(hy, typed):
    texts, heard = typed * 3, []
    model = glassrnn.load("hy-ref", precision="float32", threads=2)
    expected = model(typed) * 3
    handler = signal.signal(signal.SIGPROF, lambda *_: heard.append(hy(typed)))
    signal.setitimer(signal.ITIMER_PROF, 0.05)
    try:
        assert model(texts) == expected
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
    assert heard == [hy(typed)]
