"""The limits of docs/limits.md: past each, a refusal comes at once and takes no memory."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import glassrnn
import numpy as np
import pytest
from children import in_forked_child, needs_linux
from glassrnn import InputError, lm, mt, nn
from glassrnn.analysis.parses import parse
from glassrnn.storage.text import LONGEST_LINE, read_lines
from glassrnn.vocabulary import Vocabulary
from model_kinds import BY_NAME

pytestmark = needs_linux
PAGE = Path(__file__).parents[2] / "docs/limits.md"
SAMPLE = np.ones((2, 2048))


def capped(function, megabytes=256):
    """Run it in a child that can map only so much more memory than it has now."""
    import resource

    def run():
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        cap = pages * resource.getpagesize() + (megabytes << 20)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        return function()

    return in_forked_child(run)


def load(name):
    return BY_NAME[name].load()


def unread():
    """A corpus for calls that must refuse their options before they read it."""
    yield pytest.fail("the corpus was read")


def file_with_a_line_of(length):
    Path("text").write_bytes(b"first\r" + b"a" * length + b"\r\nlast")
    return "text"


class Limit(NamedTuple):
    row: str  # how its row of the table starts
    most: int
    use: Any  # takes a size


LIMITS = [
    Limit("A line of a file", 2**24, lambda n: list(read_lines(file_with_a_line_of(n)))),
    Limit("`model.trace", 100_000, lambda n: load("translit").trace("a" * n)),
    Limit("`k` of", 1000, lambda n: load("translit").candidates("a", n)),
    Limit("`k` times", 2**24, lambda n: load("translit").candidates("a" * n, 1)),
    Limit("A language model's vocabulary", 2**24, lambda n: Vocabulary("word", ["a"] * n)),
    Limit("The order of an n-gram", 32, lambda n: lm.train(unread(), type="ngram", order=n)),
    Limit("The order of a window", 64, lambda n: lm.train(unread(), type="nplm", order=n)),
    Limit("A sample", 10**7, lambda n: load("ngram").sample(length=n)),
    Limit("A sentence to translate, in tokens", 1000, lambda n: load("mt-grconv")("tom " * n)),
    Limit("A sentence to translate or", 20_000, lambda n: load("mt-gru")("a" * n)),
    Limit("A sentence to translate or", 20_000, lambda n: mt.train([("a", "b" * n)])),
    Limit("A sentence to parse", 100, lambda n: parse(load("mt-grconv"), "tom " * n)),
    Limit("A translator's beam", 1000, lambda n: load("mt-gru")("a", beam=n)),
    Limit("A translator's beam", 1000, lambda n: load("mt-gru").candidates("a", n)),
    Limit("A translator's vocabulary", 10**6, lambda n: mt.train(unread(), vocabulary_size=n)),
    Limit("Words in a joined", 200, lambda n: mt.train(unread(), join=n)),
    Limit("Steps of a sequence", 2048, lambda n: nn.GrConv(1, 512)(np.zeros((n, 1)))),
    Limit("Units", 8192, lambda n: mt.train(unread(), hidden=n)),
    Limit("Units", 8192, lambda n: nn.LSTM(3, n)),
    Limit("Units", 8192, lambda n: lm.train(unread(), hidden=n)),
    Limit("Units", 8192, lambda n: lm.train(unread(), embedding=n)),
    Limit("Units", 8192, lambda n: glassrnn.train(unread(), rules="hy", hidden=n)),
    Limit("Stacked layers", 32, lambda n: nn.GRU(3, 3, n)),
    Limit("Stacked layers", 32, lambda n: lm.train(unread(), layers=n)),
    Limit("Stacked layers", 32, lambda n: glassrnn.train(unread(), rules="hy", layers=n)),
    Limit("Values in one", 2**30, lambda n: nn.Embedding(n, 1)),
    Limit("Rows of a Turing", 65_536, lambda n: nn.NTM(3, memory_rows=n)),
    Limit("Columns of a Turing", 1024, lambda n: nn.NTM(3, memory_width=n)),
    Limit("`bins`", 2**20, lambda n: glassrnn.hellinger(SAMPLE[:, :1], SAMPLE[:, :1], n)),
    Limit("Neurons times", 2**30, lambda n: glassrnn.hellinger(SAMPLE, SAMPLE, n // 2048 + 1)),
    Limit("`threads`", 1024, lambda n: glassrnn.load(threads=n)),
]


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: limit.row)
def test_one_more_is_refused_at_once(limit, tmp_path, monkeypatch):
    def seconds_to_refuse():
        start = time.process_time()
        try:
            limit.use(limit.most + 1)
        except InputError as error:
            return str(error), time.process_time() - start

    monkeypatch.chdir(tmp_path)
    assert glassrnn.train  # imports take time and memory of their own
    message, seconds = capped(seconds_to_refuse)
    assert f"{limit.most:,}" in message
    assert seconds < 1


def test_a_size_must_be_a_whole_number():
    for call in (
        lambda: load("translit").candidates("a", 2.0),
        lambda: load("ngram").next(k="3"),
        lambda: nn.LSTM(3, 2.5),
        lambda: glassrnn.hellinger(SAMPLE, SAMPLE, 1e3),
    ):
        with pytest.raises(InputError, match="must be a whole number"):
            call()


def test_the_page_states_these_limits():
    rows = [line.split(" | ") for line in PAGE.read_text("utf-8").splitlines() if line[:2] == "| "]
    for limit in LIMITS:
        [stated] = [row[1] for row in rows if row[0].startswith(f"| {limit.row}")]
        assert stated.split()[0] == f"{limit.most:,}"


def test_a_line_at_the_limit_is_restored_in_half_a_gigabyte(tmp_path, monkeypatch):
    def restore():
        model = load("translit-rnn").with_options(threads=1)
        return [len(model(line)) for line in read_lines(file_with_a_line_of(LONGEST_LINE))]

    monkeypatch.chdir(tmp_path)
    assert capped(restore, 512)[1] == LONGEST_LINE


@pytest.mark.parametrize("name", ["mt-attention", "mt-grconv"])
def test_the_longest_sentence_and_the_widest_beam_fit(name):
    model = load(name)
    assert all(capped(lambda: [model("tom " * 1000), model("tom " * 10, beam=1000)]))


def test_an_endless_line_is_refused_before_it_fills_the_memory():
    with pytest.raises(InputError, match="a line is over"):
        capped(lambda: list(read_lines("/dev/zero")))


def test_running_out_of_memory_is_an_error_that_leaves_the_layer_usable():
    def overreach():
        layer = nn.LSTM(3, 512)
        with pytest.raises(MemoryError):
            layer(np.zeros(1_000_000, int))
        return layer([0, 1])[0].shape

    assert capped(overreach) == (2, 512)


def test_threads_that_cannot_start_leave_the_work_to_the_others():
    layer, x = nn.Linear(1024, 1024), np.ones((4096, 1024), np.float32)

    def multiply():
        glassrnn.set_threads(1024)  # their stacks alone would take gigabytes
        return layer(x).sum()

    expected = layer(x).sum()
    assert capped(multiply, 128) == expected
