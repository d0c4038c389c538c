import json
import os
import subprocess
import sys
from pathlib import Path

from children import needs_linux


@needs_linux
def test_the_library_prints_nothing_and_changes_no_global_state(tmp_path):
    here = Path(__file__).parent
    path = os.pathsep.join([str(here.parent), *sys.path])
    ended = subprocess.run(
        [sys.executable, "-W", "default", here / "host.py"],
        capture_output=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        text=True,
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
    assert json.loads((tmp_path / "changes.json").read_text()) == {}
