"""Restoring files, into one stream or into a folder, here or on a cluster."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import glassrnn
from glassrnn.storage.atomic import PathLike
from glassrnn.storage.output_folder import OutputFolder
from glassrnn.storage.text import read_blocks, read_lines
from glassrnn.translit.model import Transliterator, as_model
from glassrnn.workers import Scheduler, Workers, workers_of

Piece = tuple[int, str | None]  # a file's number, and some of its text; None opens the file


@dataclass(frozen=True)
class Restoration:
    """A model and a form of output: all that decides what a file becomes."""

    model: Transliterator
    top: int | None = None
    as_json: bool = False

    def __post_init__(self) -> None:
        if self.top is not None:
            self.model.candidates("", self.top)  # refuses a bad K even without input

    @property
    def _is_plain(self) -> bool:
        return self.top is None and not self.as_json

    def recipe(self) -> str:
        model = self.model
        weights = model.parts.to_file().checksum()
        options = [model.precision, model.dictionary, model.convert_all, self.top, self.as_json]
        return json.dumps([glassrnn.__version__, weights, *options])

    def of_files(
        self, paths: Sequence[PathLike], workers: Workers
    ) -> Generator[Iterator[str], None, None]:
        """For each file in turn, the blocks of its output."""
        restored = workers.map(self._restore, self._pieces(paths), lambda own: len(own[1] or ""))
        with closing(restored):
            for _, pieces in groupby(restored, itemgetter(0)):
                yield (text for _, text in pieces if text)

    def _pieces(self, paths: Sequence[PathLike]) -> Iterator[Piece]:
        for number, path in enumerate(paths):
            yield number, None  # ends the file before, even if this one is empty or unreadable
            for text in read_blocks(path) if self._is_plain else read_lines(path):
                yield number, text

    def _restore(self, piece: Piece) -> Piece:
        number, text = piece
        if text is None:
            return piece
        return number, self.model(text) if self._is_plain else self._detailed(text) + "\n"

    def _detailed(self, line: str) -> str:
        candidates = self.model.candidates(line, self.top) if self.top else []
        if not self.as_json:
            return "\t".join(f"{text.expandtabs(1)}\t{p:.4g}" for text, p in candidates if line)
        facts: dict[str, object] = {
            "text": candidates[0][0] if self.top else self.model(line),
            "words": [word._asdict() for word in self.model.words(line)],
        }
        if self.top:
            facts["candidates"] = [{"text": text, "probability": p} for text, p in candidates]
        return json.dumps(facts, ensure_ascii=False)


class RestoredFiles(NamedTuple):
    written: list[Path]
    skipped: list[Path]  # finished by an earlier run


def restore_files(
    model: Transliterator | PathLike,
    files: PathLike | Iterable[PathLike],
    output_dir: PathLike,
    *,
    top: int | None = None,
    as_json: bool = False,
    scheduler: Scheduler = None,
) -> RestoredFiles:
    """Restore files, and the files under folders, each to a file of its name in `output_dir`.

    A file is skipped if an earlier run finished it from the same input, model and options.
    `top` and `as_json` are the command's --top and --json. `scheduler` is a Dask scheduler's
    address, or a `distributed.Client`.
    """
    restoration, workers = Restoration(as_model(model), top, as_json), workers_of(scheduler)
    folder = OutputFolder(output_dir, files, restoration.recipe())
    with closing(restoration.of_files([job.source for job in folder.due], workers)) as outputs:
        for job, blocks in zip(folder.due, outputs, strict=True):
            folder.write(job, blocks)
    return RestoredFiles([job.target for job in folder.due], folder.finished)
