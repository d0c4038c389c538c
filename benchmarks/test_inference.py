"""Text to text against the peers. They run the reference network alone, on ready-made ids with no
padding; we also scan the text, search the words and build the output strings."""

import compileall
import subprocess
import sys
from functools import partial

import glassrnn
import numpy as np
import peers
import pytest
import torch
from texts import latin_lines

SENTENCE = 60
BATCH_SIZES = (8, 16, 32, 64, 128, 256)
UNIT = "characters"


@pytest.fixture(scope="module")
def reference_runners(tmp_path_factory):
    """{(precision, batch size): {peer: runner}}"""
    path = tmp_path_factory.mktemp("onnx") / "reference.onnx"
    model = glassrnn.load("hy-ref")
    glassrnn.export(model, path)
    vocabulary = model.parts.vocabulary
    network = peers.TorchTagger(len(vocabulary.alphabet), len(vocabulary.labels))
    text = vocabulary.encode(glassrnn.arrays.code_points(" ".join(latin_lines("hy"))))

    def run_onnx(session, ids, lengths):
        session.run(None, {"ids": ids, "lengths": lengths})
        return ids.size

    def run_torch(precision, ids):
        with torch.inference_mode(), peers.autocast(precision):
            network(ids)
        return ids.numel()

    runners = {}
    for precision, in_torch in (("float32", "float32"), ("int8", "bfloat16")):
        session = peers.onnx_session(path, precision)
        for size in (1, *BATCH_SIZES):
            ids = text[: size * SENTENCE].reshape(size, SENTENCE).T.astype(np.int64, order="C")
            lengths = np.full(size, SENTENCE, np.int32)
            own = {
                f"ONNX Runtime {precision}, batch {size}": partial(run_onnx, session, ids, lengths)
            }
            if size in (1, 64) and (in_torch == "float32" or glassrnn._core.has_bfloat16()):
                own[f"PyTorch {in_torch}, batch {size}"] = partial(
                    run_torch, in_torch, torch.tensor(ids)
                )
            runners[precision, size] = own
    return runners


def restoring(model, lines):
    characters = sum(map(len, lines))
    return lambda: len(model(lines)) and characters


@pytest.mark.parametrize(
    ("name", "precision", "target"),
    [
        ("hy-ref", "float32", 1.4),
        ("hy-ref", "int8", 2),
        *[(name, "int8", 5) for name in ("hy", "ru", "el", "ar", "hi")],
    ],
)
def test_list(race, reference_runners, name, precision, target):
    model = glassrnn.load(name, precision=precision)
    race(
        restoring(model, latin_lines(name[:2], 50_000)),
        {k: v for size in BATCH_SIZES for k, v in reference_runners[precision, size].items()},
        title=f"{name} {precision}, a list",
        unit=UNIT,
        target=target,
        ceiling=peers.tagger_ceiling(model, precision),
        seconds=0.25,
        rounds=3,
    )


@pytest.mark.parametrize(("precision", "target"), [("float32", 1.4), ("int8", 2)])
def test_one_sentence(race, reference_runners, precision, target):
    model = glassrnn.load("hy-ref", precision=precision)
    sentences = [line[:SENTENCE] for line in latin_lines("hy") if len(line) >= SENTENCE][:100]
    race(
        lambda: sum(len(line) for line in sentences if model(line)),
        reference_runners[precision, 1],
        title=f"hy-ref {precision}, a sentence a call",
        unit=UNIT,
        target=target,
        ceiling=peers.tagger_ceiling(model, precision),
        seconds=0.5,
    )


@pytest.mark.parametrize("name", ["hy-ref", "hy"])
def test_two_threads(race, name):
    one, two = (restoring(glassrnn.load(name, threads=n), latin_lines("hy")) for n in (1, 2))
    race(two, {"glassrnn, one thread": one}, title=f"{name}, two threads", unit=UNIT, target=1.8)


def test_command_on_50_megabytes(race, tmp_path):
    lines = latin_lines("hy")
    text = "".join(line + "\n" for line in lines)
    repeats = 50_000_000 // len(text.encode()) + 1
    (tmp_path / "in.txt").write_text(text * repeats, "utf-8")
    # A fresh, small parent reports the peak: a child starts out with its parent's.
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    peak += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    command = [
        sys.executable,
        "-m",
        "glassrnn",
        "translit",
        "in.txt",
        "-o",
        "out.txt",
        "--threads",
        "1",
    ]
    megabytes = []

    def run_command():
        megabytes.append(
            int(subprocess.check_output([sys.executable, "-c", peak, *command], cwd=tmp_path))
        )
        return sum(map(len, lines)) * repeats

    result = race(
        run_command,
        {"glassrnn, model(list)": restoring(glassrnn.load("hy"), lines)},
        title="glassrnn translit on 50 MB",
        unit=UNIT,
        target=0.9,
        rounds=1,
        seconds=3,
        warm_up=False,
    )
    result.title += f" (peak {max(megabytes)} MB)"


def test_start(race):
    compileall.compile_dir(glassrnn.__path__[0], quiet=1)  # as installing a wheel does

    def process(*arguments):
        run = partial(subprocess.run, input=b"barev\n", capture_output=True, check=True)
        return lambda: run([sys.executable, *arguments]) and 1

    race(
        process("-m", "glassrnn", "translit"),
        {"python -c 'import numpy'": process("-c", "import numpy")},
        title="echo barev to glassrnn translit",
        unit="processes",
        target=0.5,
    )
