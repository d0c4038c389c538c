"""Running a job's pieces on a Dask cluster. Only `workers_of` imports this.

Everything travels as pickled bytes. So workers need none of the client's files, the scheduler
needs no glassrnn, and Dask cannot mistake a user's text for the key of a task.
"""

import operator
import pickle
import sysconfig
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

import cloudpickle
import distributed

import glassrnn
from glassrnn.errors import InputError
from glassrnn.threads import MOST_THREADS, using_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5  # for the scheduler to answer, and again for its first worker
REPLACEMENT_SECONDS = 60  # for a new worker, when a running job has lost them all
TASK_CHARACTERS = 1 << 18
TASKS_PER_WORKER = 3  # in flight: enough to hide the network, and the bound on memory
_PIECE_BYTES = 1 << 22  # Dask warns about messages of over 10 MB


class ClusterError(InputError):
    """A cluster that cannot be reached, or cannot do the work."""


class _Job:
    """A function with all that it holds, such as a model. Each worker unpacks it once."""

    def __init__(self, version: str, pickled: bytes) -> None:
        self._version, self._pickled = version, pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self._version, self._pickled)

    @cached_property
    def _function(self) -> Any:
        return pickle.loads(self._pickled)

    def __call__(self, items: bytes) -> bytes:
        worker = distributed.get_worker()
        # Again, since this worker may have joined after the job began.
        _check_version(worker.address, "glassrnn", glassrnn.__version__, self._version)
        with using_threads(min(worker.state.nthreads, MOST_THREADS)):
            return pickle.dumps([self._function(item) for item in pickle.loads(items)], protocol=5)


def _check_version(worker: str, name: str, found: str | None, wanted: str) -> None:
    if found != wanted:
        has = f"{name} {found}" if found else f"no {name}"
        raise ClusterError(f"the worker {worker} has {has}; it needs {name} {wanted}, as here")


def _check_workers(client: distributed.Client) -> None:
    # Python first: closures, such as the one below, travel as bytecode.
    for worker, versions in client.get_versions()["workers"].items():
        major, minor, *_ = versions["host"]["python"].split(".")
        _check_version(worker, "Python", f"{major}.{minor}", sysconfig.get_python_version())

    def version() -> str | None:
        try:
            return str(import_module("glassrnn").__version__)
        except ImportError:
            return None

    for worker, found in client.run(version, on_error="ignore").items():
        _check_version(worker, "glassrnn", found, glassrnn.__version__)


def _grouped(items: Iterable[Item], size: Callable[[Item], int] | None) -> Iterator[list[Item]]:
    group: list[Item] = []
    characters = 0
    try:
        for item in items:
            group.append(item)
            characters += size(item) + 1 if size else TASK_CHARACTERS
            if characters >= TASK_CHARACTERS:
                yield group
                group, characters = [], 0
    except (InputError, OSError):
        yield group
        raise
    if group:
        yield group


class Cluster:
    """Given an address, it connects anew for each job, so there is nothing to close."""

    def __init__(self, scheduler: str | distributed.Client) -> None:
        if not isinstance(scheduler, str | distributed.Client):
            kind = type(scheduler).__name__
            raise TypeError(f"a scheduler is an address or a distributed.Client, not {kind}")
        self._scheduler = scheduler
        self._name = f"the scheduler {scheduler}" if isinstance(scheduler, str) else "the scheduler"
        with self._connected() as client:
            self._wait_for_workers(client, CONNECT_SECONDS)
            _check_workers(client)

    def _connect(self, address: str) -> distributed.Client:
        try:
            distributed.comm.get_address_host_port(address, strict=False)
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise ClusterError(f"{self._name} did not answer in {CONNECT_SECONDS} s") from None
        except (ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise ClusterError(
                f"{address!r} is no usable address, such as tcp://HOST:8786 ({error})"
            ) from None

    @contextmanager
    def _connected(self) -> Iterator[distributed.Client]:
        given = self._scheduler
        with self._connect(given) if isinstance(given, str) else nullcontext(given) as client:
            try:
                yield client
            except distributed.KilledWorker:
                raise ClusterError(
                    "one task killed several workers in turn; they may need more memory"
                ) from None
            except Exception as error:
                # Without its scheduler, each call of a client fails in another way.
                cut_off = isinstance(error, CancelledError | distributed.comm.CommClosedError)
                if client.status == "running" and not cut_off:
                    raise
                raise ClusterError(f"{self._name} went away or cancelled the job") from None

    def _wait_for_workers(self, client: distributed.Client, seconds: float) -> list[str]:
        deadline = time.monotonic() + seconds
        while not (workers := sorted(client.nthreads())):
            if time.monotonic() > deadline:
                raise ClusterError(f"{self._name} has no workers; start some with `dask worker`")
            time.sleep(0.1)
        return workers

    def _results(self, client: distributed.Client, task: distributed.Future) -> Any:
        while True:
            try:
                task.exception(timeout=1)  # on `result`, a timeout would also cut a long transfer
            except TimeoutError:
                self._wait_for_workers(client, REPLACEMENT_SECONDS)
            else:
                return pickle.loads(task.result())

    def count(self) -> int:
        with self._connected() as client:
            return len(self._wait_for_workers(client, REPLACEMENT_SECONDS))

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        size: Callable[[Item], int] | None = None,
    ) -> Generator[Result, None, None]:
        with self._connected() as client:
            job = _send(client, _Job(glassrnn.__version__, cloudpickle.dumps(function)))
            pending: deque[distributed.Future] = deque()
            bad_input = None
            groups = enumerate(_grouped(items, size))
            while True:
                try:
                    number, group = next(groups)
                except StopIteration:
                    break
                except (InputError, OSError) as error:
                    bad_input = error  # as in one process, what came before it is still done
                    break
                workers = self._wait_for_workers(client, REPLACEMENT_SECONDS)
                pending.append(
                    client.submit(
                        operator.call,
                        job,
                        pickle.dumps(group),
                        pure=False,
                        # Left alone, Dask would heap the tasks on the worker that has the job.
                        workers=workers[number % len(workers)],
                        allow_other_workers=True,
                    )
                )
                while len(pending) >= TASKS_PER_WORKER * len(workers):
                    yield from self._results(client, pending.popleft())
            while pending:
                yield from self._results(client, pending.popleft())
            if bad_input:
                raise bad_input


def _send(client: distributed.Client, job: _Job) -> distributed.Future:
    """As tasks, which the scheduler can run again; scattered data would die with its workers."""
    whole = pickle.dumps(job)
    pieces = [
        client.submit(bytes, whole[start : start + _PIECE_BYTES], pure=False)
        for start in range(0, len(whole), _PIECE_BYTES)
    ]
    return client.submit(pickle.loads, client.submit(bytes.join, b"", pieces))
