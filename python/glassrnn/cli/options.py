"""Options and output that several commands share."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import click

import glassrnn
from glassrnn.storage.atomic import check_writable, replacing
from glassrnn.storage.text import STANDARD_INPUT, corpus_lines

READABLE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def _quieting_dask(_context: Any, _option: Any, address: str | None) -> str | None:
    """Dask logs tracebacks for the failures that we name in one line."""
    if address is not None:
        import logging

        logging.disable(logging.ERROR)
    return address


files = click.argument(
    "files", nargs=-1, type=READABLE, callback=lambda *given: given[2] or (STANDARD_INPUT,)
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
threads = click.option(
    "--threads",
    type=int,
    metavar="N",
    expose_value=False,
    callback=lambda _context, _option, count: glassrnn.set_threads(count),
    help="Threads to use.  [default: every available core]",
)
model = click.option(
    "-m",
    "--model",
    default="hy",
    show_default=True,
    metavar="MODEL",
    help="A bundled name or a file.",
)
model_paths = click.option(
    "-m",
    "--model",
    "paths",
    required=True,
    multiple=True,
    metavar="MODEL",
    help="Repeat it to compare.",
)
picture = click.option("-o", "--output", metavar="PICTURE", help="A .png, .svg or .pdf to draw.")
convert_all = click.option("--convert-all", is_flag=True, help="Keep no word in Latin letters.")
precision = click.option(
    "--precision", type=click.Choice(["int8", "float32"]), default="int8", show_default=True
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_quieting_dask,
    help="Compute on this Dask scheduler's workers.",
)
seed = click.option("--seed", default=0, show_default=True, metavar="N", help="For random draws.")


def model_path(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For the kinds that have no bundled model to default to."""
    return click.option("-m", "--model", "path", required=True, metavar="MODEL", help=text)


def neuron(_context: Any, _option: Any, value: str | None) -> tuple[str, int] | None:
    if value is None:
        return None
    group, _, number = value.rpartition(":")
    if not group or not number.isdecimal():
        raise click.BadParameter("write it as GROUP:NUMBER, such as hidden:12")
    return group, int(number)


def named(paths: Sequence[str]) -> dict[str, str]:
    """The paths by short names for a legend, which are their stems where those differ."""
    stems = [Path(path).stem for path in paths]
    return {s if stems.count(s) == 1 else path: path for s, path in zip(stems, paths, strict=True)}


def lines_of(paths: Sequence[str]) -> list[str]:
    """The files' lines; a file without any is refused."""
    lines = []
    for path in paths:
        if not (own := corpus_lines(path)):
            raise glassrnn.InputError(f"{path}: is empty")
        lines += own
    return lines


def check_output(output: str | None, *inputs: str | None) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy an input."""
    if output in (None, STANDARD_INPUT):
        return
    target = Path(str(output))
    check_writable(target)
    for source in map(Path, filter(None, inputs)):
        if target.is_file() and source.exists() and target.samefile(source):
            raise glassrnn.InputError(f"{output}: is also an input; write to another file")


def one_after_another(texts: Iterable[Iterable[str]]) -> Iterator[str]:
    """Chain files' blocks, so that a last line without an end does not run into the next file."""
    is_open = False
    for blocks in map(iter, texts):
        for first in blocks:
            for block in chain(["\n"] * is_open, [first], blocks):
                yield block
            is_open = not block.endswith(("\n", "\r"))


def write_text(blocks: Iterable[str], output: str | None = None) -> None:
    """Write each block at once, as UTF-8. A file changes only when all has been written."""
    to_file = output is not None and output != STANDARD_INPUT
    with replacing(str(output)) if to_file else nullcontext(sys.stdout.buffer) as sink:
        for block in blocks:
            sink.write(block.encode())
            sink.flush()


def report(facts: Mapping[str, Any], as_json: bool) -> None:
    """Print JSON, or the same facts as indented `name: value` lines."""
    click.echo(json.dumps(facts, ensure_ascii=False) if as_json else "\n".join(_outline(facts)))


def _outline(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, Mapping):
            yield f"{indent}{name}:"
            yield from _outline(value, indent + "  ")
        elif isinstance(value, list) and any(" " in str(item) for item in value):
            yield f"{indent}{name}:"
            yield from (f"{indent}  - {item}" for item in value)
        else:
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            yield f"{indent}{name}: {shown}"
