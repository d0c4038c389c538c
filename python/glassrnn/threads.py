"""How many threads the native pool may use."""

import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from glassrnn.errors import check_count

MOST_THREADS = 1024

_default: int | None = None
_override: ContextVar[int | None] = ContextVar("glassrnn_threads", default=None)


def set_threads(threads: int | None) -> None:
    """Set the default for everything that takes `threads`; None means every available core."""
    global _default
    _default = None if threads is None else get_threads(threads)


def get_threads(threads: int | None = None) -> int:
    """Return `threads` if it is given, and otherwise the current default."""
    if threads is None:
        return _override.get() or _default or available_cores()
    check_count("threads", threads, 1, MOST_THREADS)
    return operator.index(threads)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Override the default within a block, for the calling thread alone."""
    token = _override.set(get_threads(threads))
    try:
        yield
    finally:
        _override.reset(token)


def available_cores() -> int:
    """The cores this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, cpu_quota())


@cache
def cpu_quota(root: Path = Path("/")) -> int:
    """The tightest quota, in whole cores, of this process's control group and its parents."""
    cores = MOST_THREADS
    for membership in _words(root / "proc/self/cgroup"):
        group = Path(membership.split(":", 2)[-1].lstrip("/"))
        for folder in (group, *group.parents):
            version_1 = root / "sys/fs/cgroup/cpu" / folder
            limit = _words(root / "sys/fs/cgroup" / folder / "cpu.max") or (
                _words(version_1 / "cpu.cfs_quota_us") + _words(version_1 / "cpu.cfs_period_us")
            )
            if len(limit) == 2 and limit[0].isdigit():
                cores = min(cores, max(1, int(limit[0]) // int(limit[1])))
    return cores


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
