import multiprocessing
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import glassrnn
import pytest
from glassrnn.threads import MOST_THREADS, cpu_quota

linux_only = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_results_do_not_depend_on_the_thread_count(hy, typed, threads):
    texts = [*typed, " ".join(typed * 3)]
    assert hy.with_options(threads=threads)(texts) == hy.with_options(threads=1)(texts)


def test_python_threads_share_one_model(hy, typed):
    model, parts = hy.with_options(threads=2), [typed[start::8] for start in range(8)] * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model, parts)) == [model(part) for part in parts]


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_works_after_the_parent_used_the_pool(hy, typed, method):
    model = hy.with_options(threads=2)
    expected = model(typed)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(model, [typed]).get(timeout=60) == expected


def test_a_pickled_model_keeps_its_options(hy):
    model = pickle.loads(pickle.dumps(hy.with_options(dictionary={"barev": "ողջույն"})))
    assert model("barev dzez") == "ողջույն ձեզ"


def test_idle_workers_sleep(hy, typed):
    hy.with_options(threads=4)(typed)
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(0.4)
    assert time.process_time() - before < 0.1


@linux_only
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
