"""Results on a Dask cluster equal the local ones, whatever happens to its workers."""

import os
import socket
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import glassrnn
import pytest
from glassrnn import InputError, cluster
from glassrnn.analysis import subject
from glassrnn.workers import workers_of
from machines import started


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as machines:
        yield machines


@pytest.fixture
def machines(running):
    return running.with_two_workers()


@pytest.fixture
def corpus(tmp_path, monkeypatch, typed, tiny):
    """Relative paths, which lead nowhere from the workers' folder."""
    monkeypatch.chdir(tmp_path)
    tiny.save("my.model")
    Path("words.tsv").write_text("barev\tողջույն\n", "utf-8")
    Path("in").mkdir()
    Path("in/huge.txt").write_text("\r\n".join(typed * 130), "utf-8", newline="")
    Path("in/empty.txt").touch()
    Path("in/utf16.txt").write_text("barev dzez", "utf-16")
    for number in range(30):
        Path(f"in/{number}.txt").write_text("\n".join(typed[number::30]), "utf-8")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.txt")}


def test_files_equal_the_local_ones_though_a_worker_is_killed(cli, machines, corpus):
    command = ["translit", "in", "-m", "my.model", "--dictionary", "words.tsv", "--output-dir"]
    cli(*command, "here")
    remote = [*command, "there", "--scheduler", machines.address]
    with machines.losing_a_worker(at_task=2):
        assert cli(*remote).stderr == "there: 33 written, 0 already finished\n"
    assert contents("there") == contents("here")
    assert contents("there")["utf16.txt"].decode().startswith("ողջույն")

    before = Path("there/huge.txt").stat()
    Path("in/7.txt").write_text("barev")
    assert "1 written, 32 already finished" in cli(*remote).stderr
    assert Path("there/huge.txt").stat().st_mtime_ns == before.st_mtime_ns
    assert contents("there")["7.txt"].decode() == "ողջույն"


def test_one_stream_equals_the_local_one(cli, machines, corpus):
    command = ["translit", "in/utf16.txt", "in/empty.txt", "-", "in/3.txt", "--top", 3, "--json"]
    remote = cli(*command, "--scheduler", machines.address, stdin="vonc es\n\nlav")
    assert (remote.stdout, remote.stderr) == (cli(*command, stdin="vonc es\n\nlav").stdout, "")


def test_the_files_before_a_bad_one_are_finished(machines, corpus, tiny):
    Path("bad.txt").write_bytes(b"lav\n\xff")
    with pytest.raises(InputError, match=r"bad\.txt, line 2"):
        glassrnn.restore_files(tiny, ["in/1.txt", "bad.txt"], "out", scheduler=machines.client)
    assert list(contents("out")) == ["1.txt"]
    assert glassrnn.restore_files(tiny, "in/1.txt", "out").skipped


def test_both_workers_work_and_an_endless_input_is_read_as_needed(machines):
    read = count()
    results = workers_of(machines.client).map(lambda item: (item, os.getpid()), read)
    items, processes = zip(*islice(results, 20), strict=True)
    results.close()
    assert items == tuple(range(20))
    assert set(processes) == {process.pid for process in machines.workers.values()}
    assert next(read) <= 20 + 2 * cluster.TASKS_PER_WORKER


def test_explain_equals_the_local_one_though_a_worker_is_killed(cli, machines, corpus, typed):
    repeats = 2 * subject.FEWEST_SHARED_STEPS // len("".join(typed)) + 2
    Path("latin.txt").write_text("\n".join(typed * repeats), "utf-8")
    command = ["explain", "-m", "my.model", "e", "ե", "--text", "latin.txt", "--json"]
    command += ["--neuron", "hidden:3"]
    with machines.losing_a_worker(at_task=3):  # after the labels and the ranges: while counting
        remote = cli(*command, "--scheduler", machines.address)
    assert remote.stdout == cli(*command).stdout


@pytest.mark.parametrize("kind", ["translit", "lstm"])
def test_explain_from_python(machines, tiny, sample, monkeypatch, kind):
    monkeypatch.setattr(subject, "FEWEST_SHARED_STEPS", 1000)
    lines = sample("hy")
    model = tiny
    if kind == "lstm":
        model = glassrnn.lm.train(lines, type="lstm", unit="char", hidden=8, epochs=1)
    here = glassrnn.explain(model, text=lines)
    there = glassrnn.explain(model, text=lines, scheduler=machines.client)
    assert there.to_json(None) == here.to_json(None)
    assert there.matching("[aա].").groups == here.matching("[aա].").groups


def test_workers_of_another_version_are_refused(machines, monkeypatch):
    workers = workers_of(machines.client)
    monkeypatch.setattr(glassrnn, "__version__", "99")
    with pytest.raises(InputError, match=r"has glassrnn \d.*; it needs glassrnn 99"):
        workers_of(machines.client)
    with pytest.raises(InputError, match="it needs glassrnn 99"):  # as one that joins later
        list(workers.map(abs, [1]))


def test_an_unreachable_scheduler_is_refused(hy, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address} did not answer"):
            glassrnn.restore_files(hy, __file__, tmp_path / "out", scheduler=address)
        for wrong in ("", "127.0.0.1:port", f"http://{address}"):
            with pytest.raises(InputError, match="no usable address"):
                workers_of(wrong)
    assert not (tmp_path / "out").exists()


def test_a_scheduler_without_workers_is_an_error(machines, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    monkeypatch.setattr(cluster, "REPLACEMENT_SECONDS", 0.2)
    results = workers_of(machines.client).map(abs, count())
    next(results)
    for process in machines.workers.values():
        process.kill()
        process.wait()
    with pytest.raises(InputError, match="has no workers"):
        list(results)
    with pytest.raises(InputError, match="has no workers"):
        workers_of(machines.client)


def test_losing_the_scheduler_is_one_line_and_keeps_the_old_output(tmp_path):
    (tmp_path / "out.txt").write_text("old")
    with started(tmp_path) as own:
        command = [sys.executable, "-m", "glassrnn", "translit", "-o", tmp_path / "out.txt"]
        command += ["--scheduler", own.with_two_workers().address]
        own.client.close()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
            run.stdin.write(b"barev dzez\n" * 100_000)  # returns once the job has read most of it
            own.scheduler.kill()
            own.scheduler.wait()
            error = run.communicate(b"barev\n", timeout=120)[1].decode()
    assert error == f"glassrnn: the scheduler {own.address} went away or cancelled the job\n"
    assert (run.returncode, (tmp_path / "out.txt").read_text()) == (2, "old")


def test_dask_is_needed_only_with_a_scheduler(cli, running):
    dask = ("dask", "distributed")
    assert cli("translit", stdin="barev", without=dask).stdout == "բարև"
    error = cli("translit", "--scheduler", running.address, status=2, without=dask).stderr
    assert error == "glassrnn: a scheduler needs the dask extra: pip install 'glassrnn[dask]'\n"
