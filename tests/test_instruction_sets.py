"""The tests in kernels/ run on the chosen kernels; here they run again on each of the others."""

import os
import subprocess
import sys
from pathlib import Path

import glassrnn
import pytest

ALL = ["generic", "avx2", "avxvnni", "avx512", "avx512vnni", "avx512bf16", "neon", "neondot"]


@pytest.mark.parametrize("isa", [isa for isa in ALL if isa != glassrnn.info()["isa"]])
def test_kernels_on(isa):
    if isa not in glassrnn.info()["supported_isas"]:
        pytest.skip(f"this CPU cannot run {isa}")
    script = "import glassrnn, pytest, sys; assert glassrnn.info()['isa'] == sys.argv[1];"
    script += "sys.exit(pytest.main(['-q', '-x', '-p', 'no:cacheprovider', sys.argv[2]]))"
    command = [sys.executable, "-c", script, isa, Path(__file__).parent / "kernels"]
    run = subprocess.run(
        command, env=os.environ | {"GLASSRNN_ISA": isa}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr


def test_an_unknown_instruction_set_is_refused(cli):
    error = cli("translit", status=2, env=os.environ | {"GLASSRNN_ISA": "mmx"}).stderr
    assert "GLASSRNN_ISA is 'mmx'" in error
    assert "generic" in error
