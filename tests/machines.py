"""A real Dask scheduler and two worker processes on loopback, in a folder of their own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count, islice

import distributed

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Machines:
    def __init__(self, folder):
        self._folder, self.workers = folder, {}
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "address")
        self._names = map(str, count())

    def _start(self, program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self._folder, stderr=log)

    def connect(self):
        file = self._folder / "address"
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, (self._folder / "log").read_text()
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def with_two_workers(self):
        self.workers = {name: own for name, own in self.workers.items() if own.poll() is None}
        for name in islice(self._names, 2 - len(self.workers)):
            options = ["--name", name, "--no-nanny", "--nthreads", "1", "--local-directory", "."]
            self.workers[name] = self._start("worker", self.address, *options)
        self.client.wait_for_workers(2, timeout=120)
        return self

    @contextmanager
    def losing_a_worker(self, at_task):
        """One worker is killed as it starts its nth share of the work."""
        name, process = next(iter(self.workers.items()))

        class Killer(distributed.WorkerPlugin):
            started = 0

            def transition(self, key, start, finish, **_):
                self.started += finish == "executing" and key.startswith("call-")
                if self.started == at_task:
                    os.kill(os.getpid(), signal.SIGKILL)

        def install(dask_worker):
            if str(dask_worker.name) == name:
                dask_worker.plugins["killer"] = Killer()

        self.client.run(install)
        yield
        assert process.wait(10) == -signal.SIGKILL

    def stop(self):
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()


@contextmanager
def started(folder):
    machines = Machines(folder)
    try:
        machines.connect()
        with machines.client:
            yield machines
    finally:
        machines.stop()
