"""A folder with an output for each input file, which knows the outputs that are finished.

Each has a receipt: a hash of its recipe, its input's bytes and its own. Any change to one of the
three, and any write that was cut short, leaves a receipt that does not match.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from glassrnn.errors import InputError
from glassrnn.storage.atomic import PathLike, check_writable, remove_partial_files, replacing

RECEIPTS = ".glassrnn"


class Job(NamedTuple):
    source: Path
    target: Path
    source_hash: bytes  # from before the work, so that a change meanwhile is not missed


def _hash_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _refuse(error: OSError) -> None:
    raise error


def _files_under(folder: Path, output: Path) -> Iterator[Path]:
    """Hidden files and folders are left out, and so is the output."""
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != output
        )
        yield from (Path(parent, name) for name in sorted(files) if name[0] != ".")


def _sources_by_target(inputs: Iterable[PathLike], output: Path) -> dict[Path, Path]:
    sources: dict[Path, Path] = {}
    for given in map(Path, inputs):
        found = list(_files_under(given, output.resolve())) if given.is_dir() else [given]
        if not found:
            raise InputError(f"{given}: has no files")
        for source in found:
            if not source.is_file():
                cause = "is not a regular file" if source.exists() else "no such file"
                raise InputError(f"{source}: {cause}")
            target = output / (source.name if source == given else source.relative_to(given))
            if not (earlier := sources.setdefault(target, source)).samefile(source):
                raise InputError(
                    f"{earlier} and {source} would both become {target}; give a folder above both"
                )
    read = {source.resolve() for source in sources.values()}
    for target in sources:
        if target.resolve() in read:
            raise InputError(f"{target}: is also an input; write to another folder")
    return sources


class OutputFolder:
    """`recipe` names everything besides an input that decides its output."""

    def __init__(self, path: PathLike, inputs: PathLike | Iterable[PathLike], recipe: str) -> None:
        self._path, self._recipe = Path(path), recipe.encode()
        if self._path.exists() and not self._path.is_dir():
            raise InputError(f"{path}: is a file; give a folder")
        several = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        sources = _sources_by_target(several, self._path)
        (self._path / RECEIPTS).mkdir(parents=True, exist_ok=True)
        self.due: list[Job] = []
        self.finished: list[Path] = []
        for target, source in sources.items():
            job = Job(source, target, _hash_of(source))
            if self._is_finished(job):
                self.finished.append(target)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                check_writable(target)
                self.due.append(job)
        remove_partial_files(job.target for job in self.due)

    def _receipt_path(self, job: Job) -> Path:
        name = os.fsencode(job.target.relative_to(self._path).as_posix())
        return self._path / RECEIPTS / hashlib.sha256(name).hexdigest()

    def _receipt(self, job: Job, target_hash: bytes) -> bytes:
        return hashlib.sha256(job.source_hash + target_hash + self._recipe).hexdigest().encode()

    def _is_finished(self, job: Job) -> bool:
        kept = self._receipt_path(job)
        if not (kept.is_file() and job.target.is_file()):
            return False
        return kept.read_bytes() == self._receipt(job, _hash_of(job.target))

    def write(self, job: Job, blocks: Iterable[str]) -> None:
        written = hashlib.sha256()
        with replacing(job.target) as file:
            for block in map(str.encode, blocks):
                file.write(block)
                written.update(block)
        self._receipt_path(job).write_bytes(self._receipt(job, written.digest()))
