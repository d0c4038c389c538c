"""Writing a file so that it is whole and new, or else left as it was."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glassrnn.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse now what would fail only after the work is done."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if not target.parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write there")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block has ended without error."""
    if Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir():
        with Path(path).open("wb") as device:  # such as /dev/null, which must not be replaced
            yield device
        return
    check_writable(path)
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(paths: Iterable[Path]) -> None:
    """Remove what `replacing` left behind for these paths when its process was killed."""
    stems = {(target.parent, target.name[:100]) for target in map(Path.resolve, paths)}
    for folder in {folder for folder, _ in stems}:
        for partial in folder.glob(".*.partial"):
            match = re.fullmatch(r"\.(.+)\.[0-9a-f]{8}\.partial", partial.name)
            if match and (folder, match[1]) in stems:
                partial.unlink(missing_ok=True)


def write_file(path: PathLike, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
