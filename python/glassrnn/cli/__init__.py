"""The `glassrnn` command: argument parsing and printing, nothing else."""

import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

import glassrnn

# Each command's module is imported only when it runs, to keep the start quick.
COMMANDS = {
    "translit": "translit",
    "romanize": "romanize",
    "train": "train",
    "eval": "evaluate",
    "explain": "explain",
    "lm": "lm",
    "mt": "mt",
    "export": "export",
    "info": "info",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"glassrnn.cli.{COMMANDS[cmd_name]}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(glassrnn.__version__, prog_name="glassrnn")
def command() -> None:
    """Restore romanized text to its own script, and see how the network does it."""


def _fail(message: str, status: int = 2) -> NoReturn:
    click.echo(f"glassrnn: {message}", err=True)
    sys.exit(status)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            glassrnn._core.isa()
        except ValueError as error:
            _fail(str(error))
        try:
            status = command.main(prog_name="glassrnn", standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            status = 2
        sys.stdout.flush()
    except click.ClickException as error:
        _fail(error.format_message())
    except click.Abort:
        _fail("interrupted", 130)
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except glassrnn.InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    sys.exit(status)
