"""One model among threads and processes."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from children import in_forked_child, needs_linux
from glassrnn import nn
from glassrnn.threads import using_threads
from model_kinds import BY_NAME, every_kind


def answers(name, model):
    """Also runs a product that is worth several threads, as a tiny model's may not be."""
    kind = BY_NAME[name]
    with using_threads(3):
        product = nn.Linear(256, 256, seed=0)(np.ones((512, 256)))
        return kind.call(model, kind.texts * 10), product.sum()


@pytest.fixture(scope="module")
def spawned():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


@every_kind
def test_a_model_pickles_and_copies_before_and_after_use(kind):
    model = kind.load()
    unused = pickle.dumps(model)
    expected = kind.call(model, kind.texts)
    for again in (pickle.loads(unused), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert kind.call(again, kind.texts) == expected


def test_a_pickled_model_keeps_its_options(hy):
    model = pickle.loads(pickle.dumps(hy.with_options(dictionary={"barev": "ողջույն"})))
    assert model("barev dzez") == "ողջույն ձեզ"


@every_kind
def test_a_spawned_process_gives_the_same(kind, spawned):
    model = kind.load()
    found = spawned.apply_async(answers, (kind.name, model)).get(timeout=300)
    assert found == answers(kind.name, model)


@needs_linux
@every_kind
def test_a_forked_process_gives_the_same(kind):
    model = kind.load()
    assert in_forked_child(lambda: answers(kind.name, model)) == answers(kind.name, model)


@needs_linux
@every_kind
def test_a_fork_works_while_the_parents_threads_use_the_model(kind):
    model, done = kind.load(), threading.Event()
    expected = answers(kind.name, model)

    def keep_busy():
        while not done.is_set():
            assert answers(kind.name, model) == expected

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            assert in_forked_child(lambda: answers(kind.name, model)) == expected
        finally:
            done.set()
        busy.result()


@every_kind
def test_eight_threads_get_the_results_of_one(kind):
    model, together = kind.load(), threading.Barrier(8)
    parts = [[" ".join([text] * count) for text in kind.texts] * 4 for count in range(1, 9)]

    def work(texts):
        together.wait()  # they also race to pack the weights
        with using_threads(2):
            return [kind.call(model, texts) for _ in range(2)]

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(work, parts))
    with using_threads(1):
        assert found == [[kind.call(model, texts)] * 2 for texts in parts]


def test_python_exits_cleanly_while_daemon_threads_are_in_native_code():
    program = """if True:
        import glassrnn, threading, time
        model, started = glassrnn.load("hy"), threading.Semaphore(0)
        def serve(texts):
            started.release()
            while True:
                model(texts)
        for count in (10, 100, 100_000):
            threading.Thread(target=serve, args=[["barev dzez"] * count], daemon=True).start()
            started.acquire()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        time.held = SlowExit()
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=300)
    assert (ended.returncode, ended.stderr) == (0, b"")
