import json
import os
import signal
import subprocess
import sys
import time

import glassrnn
import pytest

COMMAND = [sys.executable, "-m", "glassrnn"]
TRAIN = ["train", "--rules", "hy", "corpus.txt", "-o", "model", "--hidden", "8"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def corpus(tmp_path, sample):
    (tmp_path / "corpus.txt").write_text("\n".join(sample("hy")), "utf-8")


def test_output_has_the_inputs_lines_and_is_utf8_in_any_locale(cli):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    result = cli("translit", stdin="barev\r\n\n  dzez\rlav", env=ascii_only)
    assert (result.stdout, result.stderr) == ("բարև\r\n\n  ձեզ\rլավ", "")


def test_files_do_not_run_into_each_other_and_one_may_be_replaced(cli, tmp_path):
    (tmp_path / "a").write_bytes("barev".encode("utf-16"))
    (tmp_path / "b").write_bytes(b"dzez\n")
    cli("translit", "a", "b", "-o", "a")
    assert (tmp_path / "a").read_text("utf-8") == "բարև\nձեզ\n"


def test_a_line_is_answered_before_the_input_ends():
    with subprocess.Popen([*COMMAND, "translit"], **PIPES) as process:
        process.stdin.write(b"barev\n")
        process.stdin.flush()
        assert process.stdout.readline().decode() == "բարև\n"


def test_translit_loads_no_heavy_package(cli):
    imports = cli("translit", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imports
    assert not [name for name in ("numba", "matplotlib", "rich", "numpy.random") if name in imports]


def test_top_json_and_dictionary(cli, tmp_path):
    first, blank = cli("translit", "--top", "3", stdin="tsar\n\n").stdout.splitlines()
    assert (len(first.split("\t")), first.split("\t")[0], blank) == (6, "ծառ", "")
    (tmp_path / "words.csv").write_text("tsar,ցար\n", "utf-8")
    facts = json.loads(cli("translit", "--json", "--dictionary", "words.csv", stdin="tsar").stdout)
    assert facts == {
        "text": "ցար",
        "words": [{"start": 0, "end": 4, "text": "ցար", "confidence": 1}],
    }


def test_romanize(cli, tmp_path):
    (tmp_path / "rules.json").write_text('{"ձ": {"dz": 1}, "ի": {"i": 1}}', "utf-8")
    assert cli("romanize", "--rules", "rules.json", stdin="Ձի\r\n\nի").stdout == "Dzi\r\n\ni"
    aligned = cli("romanize", "--rules", "rules.json", "--align", stdin="ձի _\n").stdout
    assert aligned == "dzi _\tձ _ ի ␣ \\_\n"


def test_train_eval_info_and_export(cli, corpus, tmp_path):
    (tmp_path / "pairs.tsv").write_text("na\tնա\t2\nx\tշատ երկար բառ\nan\tան\n", "utf-8")
    result = cli(*TRAIN, "--epochs", "1", "--pairs", "pairs.tsv", "--write-rules", "learned.json")
    assert result.stdout == ""
    assert "1 could not be aligned\n  pairs.tsv, line 2" in result.stderr
    assert "characters/s" in result.stderr
    assert "ա" in json.loads((tmp_path / "learned.json").read_text("utf-8"))["letters"]
    scores = json.loads(cli("eval", "-m", "model", "--rules", "hy", "corpus.txt", "--json").stdout)
    assert 0 < scores["cer"] < scores["wer"]
    assert json.loads(cli("info", "model", "--json", "--threads", "3").stdout)["threads"] == 3
    cli("export", "-m", "model", "-o", "model.onnx")
    assert {path.name for path in tmp_path.glob("model*")} == {
        "model",
        "model.loss.png",
        "model.onnx",
    }


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes(cli, corpus, tmp_path, how):
    with subprocess.Popen([*COMMAND, *TRAIN, "--epochs", "9999"], cwd=tmp_path, **PIPES) as process:
        while not (tmp_path / "model.checkpoint").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(how)
        assert (b"--resume" in process.stderr.read()) == (how == signal.SIGINT)
    assert not (tmp_path / "model").exists()
    cli(*TRAIN, "--epochs", "1", "--resume")
    assert glassrnn.load(tmp_path / "model").card["training"]["steps"] > 10
    assert not (tmp_path / "model.checkpoint").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translit", "missing.txt", "-o", "model"], "missing.txt"),
        (["translit", "latin1.txt", "-o", "model"], "latin1.txt, line 2: not valid UTF-8"),
        (["translit", "-m", "corpus.txt"], "corpus.txt: not a model file"),
        (["translit", "--top", "0"], "k must be between"),
        (["translit", "--threads", "0"], "threads must be between"),
        (["translit", "-o", "nowhere/out.txt"], "folder does not exist"),
        (["train", "--rules", "hy", "empty.txt", "-o", "model"], "empty.txt: is empty"),
        (["train", "--rules", "corpus.txt", "corpus.txt", "-o", "model"], "line 1: not valid JSON"),
        (["train", "--rules", "hy", "corpus.txt", "-o", "corpus.txt"], "also an input"),
        ([*TRAIN, "--learning-rate", "1e30"], "became"),
        (["eval", "--pairs", "corpus.txt", "--rules", "hy"], "either --pairs"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_overwrites_nothing(
    cli, corpus, tmp_path, arguments, message
):
    (tmp_path / "model").write_text("precious")
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "latin1.txt").write_bytes(b"barev\ncaf\xe9\n")
    error = cli(*arguments, status=2).stderr
    assert message in error
    assert error.count("\n") == 1
    assert (tmp_path / "model").read_text() == "precious"
