"""Run with an installation's Python: its command works in an empty folder, offline, on its own."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# Runs first in each Python process, and ends it at any use of the network or of the checkout.
GUARD = f"""
import os, sys
from pathlib import Path

def guard(event, arguments):
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        path = Path(os.path.abspath(arguments[0]))
        places = [{str(CHECKOUT)!r}, {str(CHECKOUT.parent / "shared")!r}]
        forbidden = any(map(path.is_relative_to, places)) and not path.is_relative_to(sys.prefix)
    else:
        forbidden = event.startswith("socket.")
    if forbidden:
        print("forbidden:", event, arguments, file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(guard)
Path("guarded").touch()
"""
GREETINGS = {
    "hy": ("es sirum em Deep Learning", "ես սիրում եմ Deep Learning"),
    "hy-ref": ("barev dzez", "բարև ձեզ"),
    "ru": ("Privet, kak dela?", "Привет, как дела?"),
    "el": ("kalimera", "καλημέρα"),
    "ar": ("salam", "سلام"),
    "hi": ("namaste", "नमस्ते"),
}


def glassrnn(folder, *arguments, typed=""):
    return subprocess.run(
        [shutil.which("glassrnn", path=sysconfig.get_path("scripts")), *arguments],
        input=typed,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        check=True,
    ).stdout


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "sitecustomize.py").write_text(GUARD, "utf-8")
    for model, (typed, expected) in GREETINGS.items():
        restored = glassrnn(folder, "translit", "-m", model, typed=typed)
        assert restored == expected, restored
    assert (folder / "guarded").exists()
    explained = glassrnn(folder, "explain", "-m", "hy-ref", "t", "ծ", "--json", "-o", "report.html")
    assert json.loads(explained)["groups"]["hidden"][0]["score"] > 0.5
    assert (folder / "report.html").stat().st_size > 100_000
print("the installation works")
