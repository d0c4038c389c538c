"""Races between us and our peers, in one run, and the table that sums them up."""

import time
from collections.abc import Callable, Mapping

import glassrnn
import pytest
import scoreboard


def pytest_addoption(parser):
    parser.addoption("--seconds", type=float, default=1.0, help="Time for each runner of a race.")
    parser.addoption("--chart", help="Draw the README's chart to this file.")


@pytest.fixture(autouse=True)
def one_thread():
    glassrnn.set_threads(1)


@pytest.fixture
def race(benchmark, request):
    """`race(ours, {peer: run}, ...)` times callables that each return the units of work they did.

    The runners take turns, so that a noisy moment hits them alike. `target` is the wanted ratio to
    the fastest peer, and `ceiling` a callable that returns the hardware's best rate.
    """

    def run(
        ours: Callable[[], float],
        peers: Mapping[str, Callable[[], float]],
        *,
        title: str,
        unit: str,
        target: float | None = None,
        ceiling: Callable[[], float] | None = None,
        rounds: int = 5,
        seconds: float = 1.0,
        warm_up: bool = True,
    ) -> scoreboard.Result:
        turn = seconds * request.config.getoption("seconds") / rounds
        rates = {name: [] for name in [scoreboard.OURS, *peers]}

        def take_turn(name, runner):
            work, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < turn or not work:
                work += runner()
            rates[name].append(work / elapsed)

        def peers_turns():
            for name, runner in peers.items():
                take_turn(name, runner)

        for runner in (ours, *peers.values()) if warm_up else ():
            runner()
        benchmark.pedantic(
            lambda: take_turn(scoreboard.OURS, ours), setup=peers_turns, rounds=rounds
        )
        result = scoreboard.Result(title, unit, rates, target, ceiling and ceiling())
        benchmark.extra_info.update(result.summary())
        scoreboard.RESULTS.append(result)
        return result

    return run


def pytest_terminal_summary(terminalreporter, config):
    if scoreboard.RESULTS:
        terminalreporter.write("\n" + scoreboard.table())
        if path := config.getoption("chart"):
            scoreboard.draw_chart(path)
