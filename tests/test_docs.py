"""The examples in the README and in docs/ work as printed."""

import doctest
import re
from pathlib import Path

import glassrnn
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if "```pycon" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_walkthrough_adds_a_language(tmp_path):
    table = re.search(
        r"```json\n(.*?)```", (ROOT / "docs/languages.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "ka.json").write_text(table[1], "utf-8")
    lines = ["გამარჯობა მეგობარო", "როგორ ხარ", "დიდი მადლობა"]
    model = glassrnn.train(lines, rules=tmp_path / "ka.json", hidden=32, epochs=300)
    assert model("Gamarjoba megobaro") == "გამარჯობა მეგობარო"
