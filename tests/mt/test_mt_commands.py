import json
import subprocess
import sys

import glassrnn
from mt_texts import PAIRS, SOURCES, TARGETS, table


def test_train_then_translate(cli, tmp_path):
    (tmp_path / "t.tsv").write_text(table([*PAIRS, ("cat " * 300, "chat")]), "utf-8")
    sizes = ("--hidden", 32, "--embedding", 24, "--learning-rate", 0.01, "--dropout", 0)
    assert "left out 1 pairs" in cli("mt", "train", "t.tsv", "-o", "m", *sizes).stderr
    typed = f"\ufeff{SOURCES[0]}\r\n\r\n{SOURCES[1]}"
    assert cli("mt", "translate", "-m", "m", stdin=typed).stdout == "{}\n\n{}\n".format(*TARGETS)


def test_a_missing_side_is_reported_with_its_line(cli, tmp_path):
    (tmp_path / "t.tsv").write_text(table(PAIRS[:2]) + "\nTom sleeps.\t\n", "utf-8")
    assert "t.tsv, line 4: one side" in cli("mt", "train", "t.tsv", "-o", "m", status=2).stderr


def test_a_translation_never_replaces_its_source(cli, saved, tmp_path):
    (tmp_path / "en.txt").write_text(SOURCES[0])
    cli("mt", "translate", "-m", saved(), "en.txt", "-o", "en.txt", status=2)
    assert (tmp_path / "en.txt").read_text() == SOURCES[0]


def test_n_best_lists(cli, saved):
    command, typed = ("mt", "translate", "-m", saved(), "--top", 3), f"{SOURCES[0]}\n\n"
    first, empty = cli(*command, stdin=typed).stdout.splitlines()
    assert (first.split("\t")[0], first.count("\t"), empty) == (TARGETS[0], 5, "")
    found = json.loads(cli(*command, "--json", stdin=typed).stdout.splitlines()[0])
    assert [one["text"] for one in found["candidates"]] == first.split("\t")[::2]


def test_a_line_is_answered_before_the_next_is_typed(saved, tmp_path):
    command = [sys.executable, "-m", "glassrnn", "mt", "translate", "-m", tmp_path / saved()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", bufsize=1, **pipes) as process:
        for source, target in PAIRS[:2]:
            print(source, file=process.stdin)
            assert process.stdout.readline() == target + "\n"
        assert "standard input, line 3: a sentence" in process.communicate("cat " * 2000)[1]
    assert process.returncode == 2


def test_eval_compares_models(cli, saved, tmp_path):
    (tmp_path / "t.tsv").write_text(table(), "utf-8")
    alone = json.loads(cli("mt", "eval", "-m", saved(), "t.tsv", "--json").stdout)
    assert alone == glassrnn.mt.evaluate(glassrnn.load(tmp_path / saved()), PAIRS)
    both = cli("mt", "eval", "-m", saved(), "-m", saved("gru"), "t.tsv", "-o", "bleu.svg").stdout
    assert "gru: BLEU 100.00 on 96 sentences" in both
    assert both.count("(96)") == 2
    assert "gru: 100.0" in (tmp_path / "bleu.svg").read_text("utf-8")


def test_parse(cli, saved, tmp_path):
    shown = cli("mt", "parse", "-m", saved("grconv"), SOURCES[0], "-o", "p.png").stdout
    assert shown.startswith("(") and shown.endswith(f")\n{TARGETS[0]}\n")
    assert (tmp_path / "p.png").stat().st_size > 1000
    found = json.loads(cli("mt", "parse", "-m", saved(), "--json", stdin=SOURCES[0]).stdout)
    assert len(found["weights"]) == len(found["output"])


def test_without_the_extra_it_says_what_to_install(cli, saved):
    for command in (("translate", "-m", saved()), ("train", "-o", "new")):
        error = cli("mt", *command, status=2, without=["sentencepiece"]).stderr
        assert "pip install 'glassrnn[mt]'" in error
