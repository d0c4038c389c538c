"""Where a job's pieces run: in this process, or on the workers of a Dask scheduler."""

from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeVar

from glassrnn.errors import require_extra

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | None"
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    def count(self) -> int: ...

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        size: Callable[[Item], int] | None = None,
    ) -> Generator[Result, None, None]:
        """The results in order, lazily. `function` may run twice on an item, so it must be pure.

        With `size`, which counts an item's characters, small items may travel together.
        """


class ThisProcess:
    def count(self) -> int:
        return 1

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        size: Callable[[Item], int] | None = None,
    ) -> Generator[Result, None, None]:
        yield from map(function, items)


HERE = ThisProcess()


def workers_of(scheduler: Scheduler) -> Workers:
    """Refuses at once a scheduler whose workers cannot do our work."""
    if scheduler is None:
        return HERE
    require_extra("dask", "a scheduler", "distributed")
    from glassrnn.cluster import Cluster

    return Cluster(scheduler)
