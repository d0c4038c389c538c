"""Every shell command and Python script in the manual runs, on small files and short budgets.

`make test-docs` runs these; the `pycon` examples are part of `make test`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from machines import started
from sample_files import furnish

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These build, test or time the project itself, or start the cluster that the test provides.
ELSEWHERE = re.compile(r"(\w+=\S+ )*(make|pip|pytest|\.venv/\S+|dask) |.*benchmarks/")
SCHEDULER = "tcp://head:8786"

pytestmark = pytest.mark.manual


def examples(page):
    found = []
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S):
        lines = [line for line in code.splitlines() if line and not ELSEWHERE.match(line)]
        found += [("sh", line) for line in lines] if language == "sh" else [(language, code)]
    return found


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as machines:
        yield machines.with_two_workers().address


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, request):
    furnish(tmp_path, page, ROOT)
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(Path(__file__).parent / "hurry"),
        # A translator that has learned nothing has nothing to explain.
        "EPOCHS": "8" if page.name == "translation.md" else "0.2",
    }
    for language, code in examples(page):
        assert "transliteration.py" not in code or "--folder" in code, "it would replace our models"
        if SCHEDULER in code:
            code = code.replace(SCHEDULER, request.getfixturevalue("scheduler"))
        program = ["bash", "-o", "pipefail", "-c"] if language == "sh" else [sys.executable, "-c"]
        run = subprocess.run(
            [*program, code], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert run.returncode == 0, f"{code}\n{run.stderr}"
        if printed := re.fullmatch(r"echo .* # (.*)", code):
            assert run.stdout.strip() == printed[1]
