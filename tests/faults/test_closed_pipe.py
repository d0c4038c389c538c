"""`glassrnn ... | head`: every command ends quietly when nobody reads its output."""

import os
import subprocess
import sys

import click
import pytest
from children import needs_linux
from glassrnn import cli
from model_kinds import BY_NAME

LSTM, NGRAM, TRANSLIT = (["-m", BY_NAME[name].file] for name in ("lstm", "ngram", "translit"))
ENGLISH, NATIVE, TO_THE_PIPE = "the owl likes its mice\n" * 30, "ծառ տուն\n" * 30, "/dev/stdout"
TRANSLATOR = ["-m", BY_NAME["mt-grconv"].file]
PAIRS = "the owl\tle hibou\nthe cat\tle chat\n" * 15
# Each command's arguments, and its standard input.
USES = {
    "translit": (TRANSLIT, "barev\n"),
    "romanize": (["--rules", "hy"], NATIVE),
    "train": (["--rules", "hy", "--hidden", 4, "--epochs", 1, "-o", "model", "--quiet"], NATIVE),
    "eval": ([*TRANSLIT, "--pairs", "-"], "barev\tբարև\n"),
    "explain": ([*TRANSLIT, "t", "տ", "--json"], ""),
    "export": ([*LSTM, "-o", TO_THE_PIPE], ""),
    "info": ([], ""),
    "lm train": (["--type", "ngram", "-o", TO_THE_PIPE, "--quiet"], ENGLISH),
    "lm eval": (NGRAM, ENGLISH),
    "lm score": (NGRAM, ENGLISH),
    "lm next": (NGRAM, ""),
    "lm sample": (NGRAM, ""),
    "lm neighbors": ([*LSTM, "owl"], ""),
    "lm embeddings": ([*LSTM, "-o", TO_THE_PIPE], ""),
    "lm convert": ([*NGRAM, "-o", TO_THE_PIPE], ""),
    "lm cells": ([*LSTM, "--search", "owl"], ENGLISH),
    "lm gradients": ([*LSTM, "--distance", 2], ENGLISH),
    "mt train": (["--hidden", 4, "--embedding", 4, "--epochs", 1, "-o", "model", "--quiet"], PAIRS),
    "mt translate": (TRANSLATOR, "the owl\n"),
    "mt eval": ([*TRANSLATOR, "-"], PAIRS),
    "mt parse": ([*TRANSLATOR, "the owl"], ""),
    "--help": ([], ""),
    "": ([], ""),
}


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        own = group.get_command(context, name)
        yield from commands(own, f"{name} ") if isinstance(own, click.Group) else [prefix + name]


def test_no_command_is_left_out():
    assert set(commands(cli.command)) <= USES.keys()


@needs_linux
@pytest.mark.parametrize("command", USES)
def test_a_closed_pipe_ends_quietly(command, tmp_path):
    arguments, text = USES[command]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ended = subprocess.run(
            [sys.executable, "-m", "glassrnn", *command.split(), *map(str, arguments)],
            input=text.encode(),
            stdout=pipe,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
        )
    writes_there = "model" not in arguments
    assert (ended.stderr.decode(), ended.returncode) == ("", int(writes_there))
