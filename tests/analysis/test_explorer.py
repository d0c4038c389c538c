"""The explorer in headless Chromium, driven by a script added to the page."""

import base64
import hashlib
import json
import re
import shutil
import subprocess

import glassrnn
import numpy as np
import pytest
from glassrnn.analysis import layer_subject, page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x><!--"
VISIT = """
const seen = { errors: [], pairs: [] };
addEventListener("error", (event) => seen.errors.push(event.message));
const text = (id) => document.getElementById(id).textContent;
const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key }));
const click = (element) => element.dispatchEvent(new MouseEvent("click"));
seen.opened = [text("pair"), text("neuron")];
document.querySelector('.node[tabindex="0"]').focus();
press("ArrowRight");
seen.right = text("neuron");
press("ArrowDown");
seen.down = text("neuron");
document.querySelector('nav [tabindex="0"]').focus();
for (const _ of document.querySelectorAll("nav button")) {
  press("ArrowRight");
  click([...document.querySelectorAll(".node")].at(-1));
  const drawn = ["#histograms path", "#profile tr", ".excerpt"];
  seen.pairs.push([text("pair"), ...drawn.map((own) => document.querySelectorAll(own).length)]);
}
seen.text = text("text");
seen.images = document.images.length;
seen.brokenNumbers = /NaN|undefined/.test(document.querySelector("main").innerHTML);
document.body.textContent = "SEEN" + btoa(unescape(encodeURIComponent(JSON.stringify(seen))));
"""


def visit(result, folder):
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    path = folder / "page.html"
    result.save(path)
    digest = base64.b64encode(hashlib.sha256(VISIT.encode()).digest()).decode()
    source = path.read_text("utf-8").replace("script-src", f"script-src 'sha256-{digest}'", 1)
    path.write_text(source.replace("</body>", f"<script>{VISIT}</script></body>"), "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [CHROMIUM, *flags, f"--user-data-dir={folder}/profile", "--dump-dom", path.as_uri()]
    document = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(base64.b64decode(re.search(r">SEEN([\w+/=]+)", document)[1]))
    assert not seen["errors"] and not seen["brokenNumbers"]
    return seen


def test_every_pair_can_be_reached_by_keyboard(tiny, tmp_path):
    result = glassrnn.explain(tiny, "t", "ծ")
    result.search("tyun")
    seen = visit(result, tmp_path)
    first, second = (row["neuron"] for row in result.groups["hidden"][:2])
    assert seen["opened"][0].startswith("t → ծ")
    assert re.match(rf"hidden {first}\D", seen["opened"][1])
    assert re.match(rf"hidden {second}\D", seen["right"])
    assert seen["down"].startswith("forward.output")
    assert len({name for name, *_ in seen["pairs"]}) == len(result.report.pairs) + 1
    assert all(paths == 2 and rows and excerpts for _, paths, rows, excerpts in seen["pairs"])


def test_markup_in_the_text_stays_text(tmp_path):
    x, words = np.random.default_rng(0).normal(size=(30, 2, 3)), [[MARKUP, "b"]] * 30
    subject = layer_subject(glassrnn.nn.LSTM(3, 4, seed=0), x, words, tokens=words)
    seen = visit(glassrnn.explain(subject), tmp_path)
    assert MARKUP in seen["text"] and MARKUP in seen["opened"][0]
    assert seen["images"] == 0


def test_a_page_that_would_be_too_large_drops_pairs_and_says_so(tiny, monkeypatch):
    monkeypatch.setattr(page, "MOST_BYTES", 500_000)
    source = page.render(glassrnn.explain(tiny))
    assert len(source) < 550_000 and "rarest pairs" in source
