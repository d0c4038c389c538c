"""What every `train` command shares: the budget, resuming, the seed and progress."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import click

from glassrnn.cli import options


class Saveable(Protocol):
    def save(self, path: str) -> None: ...


_OPTIONS = (
    click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write."),
    click.option("--minutes", type=float, metavar="N", help="Train this long.  [default: 5]"),
    click.option("--epochs", type=int, metavar="N", help="Or make this many passes."),
    click.option("--resume", is_flag=True, help="Go on from MODEL.checkpoint."),
    options.seed,
    click.option(
        "--precision",
        type=click.Choice(["auto", "float32", "bfloat16"]),
        default="auto",
        show_default=True,
        help="Of the products; auto takes bfloat16 where the CPU has it.",
    ),
    click.option("--curve", metavar="PICTURE", help="The losses.  [default: MODEL.loss.png]"),
    click.option("--quiet", is_flag=True, help="Show no progress."),
    options.threads,
)


def count(name: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=int, metavar="N", help=text)


def network_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, text in (
        ("--weight-decay", "[default: 0.1]"),
        ("--learning-rate", "Adam's highest rate."),
        ("--dropout", "The share of values to drop."),
    ):
        command = click.option(name, type=float, metavar="X", help=text)(command)
    return command


def training_command(train: Callable[..., Saveable]) -> Callable[..., None]:
    """Add the shared options. `train` gets `output`, its own, and RunOptions' as `run`."""

    @functools.wraps(train)
    def command(output: str, resume: bool, curve: str | None, quiet: bool, **own: Any) -> None:
        options.check_output(output)
        checkpoint = Path(f"{output}.checkpoint")
        run = {name: own.pop(name) for name in ("minutes", "epochs", "seed", "precision")}
        # A run that was stopped before its first checkpoint has nothing to lose.
        run["resume"] = resume and (checkpoint.exists() or Path(output).exists())
        run |= {
            "checkpoint": checkpoint,
            "curve": curve or f"{output}.loss.png",
            "progress": not quiet,
        }
        try:
            train(output=output, run=run, **own).save(output)
        except KeyboardInterrupt:
            if checkpoint.exists():
                click.echo("\nTo go on, repeat the command with --resume.", err=True)
            raise
        checkpoint.unlink(missing_ok=True)
        if not quiet:
            click.echo(f"saved {output}", err=True)

    for option in reversed(_OPTIONS):
        command = option(command)
    return command
