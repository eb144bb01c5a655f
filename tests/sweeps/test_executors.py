import multiprocessing
import os
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest

import fgraph as fg
from fgraph.sweeps import execution

FAMILIES = {
    "dag": lambda rounds, seed: fg.random_dag(rounds, seed=seed),
    "delay": lambda rounds, seed: fg.delayed(rounds, seed),
}
GRID = {"rounds": [6, 18], "seed": [0, 1, 2]}


def swept(executor, **options):
    # The minimax program refuses 18 rounds, so errors have to travel too.
    table = fg.sweep(FAMILIES, GRID, ["upper_bound", "lower_bound", "minimax_regret"], executor=executor, **options)
    return table.drop(columns=table.filter(like="_seconds").columns)


def simulated(executor):
    graph = fg.batched(30, 4)
    return fg.monte_carlo(graph, fg.brownian_adversary(graph), [fg.OrderHedge(), fg.GuardedHedge()], 20, 0, executor)


def assert_same_as_local(executor):
    for work in (swept, simulated):
        pd.testing.assert_frame_equal(work(executor), work(None), check_exact=True)


def test_threads_with_few_tasks_in_flight(monkeypatch):
    monkeypatch.setattr(execution, "MAX_IN_FLIGHT", 3)
    with ThreadPoolExecutor(2) as executor:
        assert_same_as_local(executor)


def test_processes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_same_as_local(executor)


class Failing(Executor):
    """Runs five tasks, cancels one, and then breaks."""

    submitted = 0

    def submit(self, task):
        self.submitted += 1
        if self.submitted > 6:
            raise BrokenExecutor("the pool is gone")
        future = Future()
        if self.submitted == 6:
            future.cancel()
        else:
            future.set_result(task())
        return future


def test_a_broken_executor_marks_rows_that_a_second_call_completes(tmp_path):
    broken = swept(Failing(), checkpoint=tmp_path / "saved")
    assert broken.status.tolist() == ["ok"] + ["failed"] * 11
    assert "CancelledError" in broken.message[1]
    assert "the pool is gone" in broken.message[2]
    pd.testing.assert_frame_equal(swept(None, checkpoint=tmp_path / "saved"), swept(None), check_exact=True)


def test_an_interrupt_cancels_the_waiting_tasks():
    futures = []

    class Idle(Executor):
        def submit(self, task):
            if len(futures) == 3:
                raise KeyboardInterrupt
            futures.append(Future())
            return futures[-1]

    with pytest.raises(KeyboardInterrupt):
        swept(Idle())
    assert [future.cancelled() for future in futures] == [True] * 3


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "local_directory": str(tmp_path_factory.mktemp("dask")),
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_dask(client):
    assert_same_as_local(client.get_executor())
    with pytest.raises(TypeError, match="get_executor"):
        swept(client)


def test_dask_when_a_worker_dies_in_the_middle_of_a_sweep(client, tmp_path):
    victim = tmp_path / "victim"

    def die_once(task):
        if not victim.exists():
            victim.write_text(str(os.getpid()))
            os._exit(1)
        return task()

    class Mortal(Executor):
        submitted = 0

        def submit(self, task):
            self.submitted += 1
            return client.get_executor().submit(*((die_once, task) if self.submitted == 16 else (task,)))

    workers = set(client.run(os.getpid).values())
    pd.testing.assert_frame_equal(swept(Mortal()), swept(None), check_exact=True)
    assert len(workers) == 2
    assert int(victim.read_text()) in workers
    client.wait_for_workers(2)  # the cluster must not close while it is replacing the worker
