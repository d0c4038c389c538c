import os
import time

import glassrnn
import pytest
from children import needs_linux
from glassrnn.threads import MOST_THREADS, cpu_quota


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_results_do_not_depend_on_the_thread_count(hy, typed, threads):
    texts = [*typed, " ".join(typed * 3)]
    assert hy.with_options(threads=threads)(texts) == hy.with_options(threads=1)(texts)


def test_idle_workers_sleep(hy, typed):
    hy.with_options(threads=4)(typed)
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(0.4)
    assert time.process_time() - before < 0.1


@needs_linux
def test_the_default_follows_the_affinity():
    cores = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(cores)})
        assert glassrnn.get_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize(
    ("limits", "cores"),
    [
        ({"cpu.max": "max 100000"}, MOST_THREADS),
        ({"cpu.max": "50000 100000"}, 1),
        ({"pod/cpu.max": "350000 100000", "pod/app/cpu.max": "800000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, MOST_THREADS),
    ],
)
def test_container_quotas(tmp_path, limits, cores):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in {**contents, "proc/self/cgroup": "0::/pod/app"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == cores


def test_set_threads():
    try:
        glassrnn.set_threads(3)
        assert glassrnn.info()["threads"] == 3
        with pytest.raises(glassrnn.InputError, match="threads must be between 1"):
            glassrnn.set_threads(0)
    finally:
        glassrnn.set_threads(None)
