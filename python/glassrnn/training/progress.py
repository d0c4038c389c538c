"""Showing a run on standard error: a live bar on a terminal, a line a validation anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from glassrnn.training.checkpoint import History
from glassrnn.training.task import Tally

if TYPE_CHECKING:
    from rich.progress import Progress


class Display:
    def __init__(self, bar: "Progress | None", unit: str) -> None:
        self._bar, self._unit = bar, unit

    def _summary(self, history: History, tally: Tally) -> str:
        rate = history.items / max(history.seconds, 1e-9)
        return (
            f"loss {tally.mean_loss:.4f}  errors {tally.error_rate:.2%}  {rate:,.0f} {self._unit}/s"
        )

    def advance(self, share: float, history: History, recent: Tally) -> None:
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0], completed=share, description=self._summary(history, recent)
            )

    def validated(self, share: float, history: History, held_out: Tally) -> None:
        if self._bar:
            line = f"{min(share, 1):4.0%} {history.seconds:5.0f} s  validation "
            self._bar.console.print(line + self._summary(history, held_out), soft_wrap=True)


@contextmanager
def display(unit: str, shown: bool) -> Iterator[Display]:
    if not shown:
        yield Display(None, unit)
        return
    # Only now, since importing rich draws from the application's `random`.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
    live = console.is_terminal
    bar = Progress(*columns, console=console, disable=not live, refresh_per_second=2)
    bar.add_task("", total=1)
    if live:
        bar.start()
    try:
        yield Display(bar, unit)
    finally:
        if live:
            bar.stop()
