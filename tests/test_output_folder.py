"""`translit --output-dir`: what is written, and what a rerun may skip."""

import subprocess
import sys
import time
from dataclasses import replace

import glassrnn
import pytest
from glassrnn import InputError, restore_files


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"a.txt": "barev\r\ndzez", "empty.txt": "", "deep/a.txt": "vonc es\n", ".hidden": "ha"}
    for name, text in texts.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(text.encode())
    return tmp_path / "in"


def names(paths):
    return [path.as_posix() for path in paths]


def test_a_folder_is_mirrored_and_a_rerun_skips_it(cli, inputs, tmp_path):
    assert "3 written, 0 already" in cli("translit", "in", "--output-dir", "in/out").stderr
    assert (inputs / "out/a.txt").read_bytes().decode() == "բարև\r\nձեզ"
    assert (inputs / "out/deep/a.txt").read_text("utf-8") == "ոնց ես\n"
    assert (inputs / "out/empty.txt").read_bytes() == b""
    assert "0 written, 3 already" in cli("translit", "in", "--output-dir", "in/out").stderr


@pytest.mark.parametrize(
    ("path", "content"),
    [("in/a.txt", b"barev\r\ndzer"), ("out/a.txt", "բարև".encode()), ("out/a.txt", None)],
)
def test_a_changed_input_or_a_damaged_output_is_done_again(hy, inputs, tmp_path, path, content):
    restore_files(hy, "in", "out")
    (tmp_path / path).unlink()
    if content:
        (tmp_path / path).write_bytes(content)
    written, skipped = restore_files(hy, "in", "out")
    assert (names(written), len(skipped)) == (["out/a.txt"], 2)
    assert written[0].read_bytes().decode() == hy((inputs / "a.txt").read_bytes().decode())


def test_another_model_option_or_version_does_all_again(hy, inputs, monkeypatch):
    def redone(model, **options):
        restore_files(hy, "in", "out")
        return len(restore_files(model, "in", "out", **options).written)

    assert redone(hy.with_options(threads=3)) == 0
    assert redone(hy.with_options(precision="float32")) == 3
    assert redone(hy.with_options(convert_all=True)) == 3
    assert redone(hy.with_options(dictionary={"barev": "ողջույն"})) == 3
    assert redone(hy, top=2) == redone(hy, as_json=True) == 3
    words = hy.parts.words._replace(values=hy.parts.words.values[::-1].copy())
    assert redone(glassrnn.Transliterator(replace(hy.parts, words=words))) == 3
    restore_files(hy, "in", "out")
    monkeypatch.setattr(glassrnn, "__version__", "99")
    assert not restore_files(hy, "in", "out").skipped


def test_a_killed_run_leaves_no_file_that_passes_for_finished(hy, inputs, typed, tmp_path):
    (inputs / "b.txt").write_text("\n".join(typed * 300), "utf-8")
    command = [sys.executable, "-m", "glassrnn", "translit", "in", "--output-dir", "out", "--json"]
    with subprocess.Popen(command) as run:
        while not any(path.stat().st_size for path in tmp_path.glob("out/.b.txt.*.partial")):
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    assert not (tmp_path / "out/b.txt").exists()
    (inputs / "b.txt").write_text("ha")
    assert names(restore_files(hy, "in", "out", as_json=True).skipped) == ["out/a.txt"]
    assert not list(tmp_path.glob("out/*.partial"))


@pytest.mark.parametrize(
    ("files", "folder", "cause"),
    [
        (["in/a.txt", "in/deep/a.txt"], "out", "would both become"),
        ("in", "in", "is also an input"),
        ("in/a.txt", "in/deep/..", "is also an input"),
        ("in", "in/a.txt", "is a file"),
        ("nowhere", "out", "no such file"),
    ],
)
def test_refusals_write_nothing(hy, inputs, tmp_path, files, folder, cause):
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=cause):
        restore_files(hy, files, folder)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in"], "needs --output-dir"),
        (["--output-dir", "out"], "not standard input"),
        (["in", "--output-dir", "out", "-o", "x"], "either"),
    ],
)
def test_wrong_requests(cli, inputs, arguments, cause):
    assert cause in cli("translit", *arguments, status=2).stderr
