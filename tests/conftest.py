import subprocess
import sys
from functools import cache
from importlib.resources import files

import glassrnn
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def bundled():
    """`bundled("hy")` loads each model once."""
    return cache(glassrnn.load)


@pytest.fixture(scope="session")
def hy(bundled):
    return bundled("hy")


@pytest.fixture(scope="session")
def sample():
    """`sample("hy")` gives the bundled model-written sentences."""
    folder = files("glassrnn") / "data/samples"
    return lambda language: (folder / f"{language}.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="session")
def typed(sample):
    return glassrnn.romanize(sample("hy"), "hy")


@pytest.fixture(scope="session")
def tiny(sample):
    return glassrnn.train(sample("hy"), rules="hy", hidden=16, epochs=6, learning_rate=0.02)


@pytest.fixture
def cli(tmp_path):
    """Run the command in an empty folder, require its exit status, and return the process.

    It behaves as if the modules in `without` were not installed.
    """

    def run(*arguments, stdin=b"", status=0, without=(), **options):
        hiding = f"import sys; sys.modules.update(dict.fromkeys({without}));"
        start = ["-c", hiding + "import glassrnn.__main__"] if without else ["-m", "glassrnn"]
        process = subprocess.run(
            [sys.executable, *start, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            **options,
        )
        process.stdout, process.stderr = process.stdout.decode(), process.stderr.decode()
        assert process.returncode == status, process.stderr
        return process

    return run
