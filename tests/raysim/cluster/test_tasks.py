"""Sweeps inside a Ray that the user began."""

import os
import signal
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import ray

from estimators.errors import InputError
from raysim import BarabasiAlbert, Experiment, ExperimentError, Parameter, Results, Sweep, localization
from raysim.cluster.losses import Loss
from raysim.cluster.pool import WorkerError
from raysim.cluster.session import Session
from tests.running import gated, rows_of_clean_run, wait_for, waiting

pytestmark = pytest.mark.usefixtures("ray_session")


def test_rows_equal_those_of_one_process_and_the_users_ray_goes_on(tmp_path):
    grid = {"network": [BarabasiAlbert(100, mean_degree=4)], "beta": [0.3, 0.8], "alpha": [0, 0.5]}
    sweep = Sweep(localization, grid=grid, realizations=40)
    here = sweep.run(tmp_path / "here", workers=1, progress=False)
    there = sweep.run(tmp_path / "there", progress=False)
    assert there.rows().to_pandas().equals(here.rows().to_pandas())
    assert there.summary().equals(here.summary())
    assert ray.get(ray.remote(num_cpus=2)(lambda: "all cores are free").remote(), timeout=60)


def test_an_address_that_cannot_be_used_is_not_ignored_silently(caplog):
    with Session(address="local") as session:
        session.start()
    assert "already joined the Ray at 127.0.0.1:" in caplog.text


def test_a_killed_worker_changes_no_row(tmp_path, caplog):
    (tmp_path / "closed").touch()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(gated(str(tmp_path)).run, tmp_path / "out", progress=False)
        try:
            os.kill(wait_for(lambda: waiting(tmp_path))[0], signal.SIGKILL)
        finally:
            (tmp_path / "closed").unlink()
    assert run.result().rows().equals(rows_of_clean_run(tmp_path))
    assert "A worker was lost" in caplog.text


class Fragile(Experiment):
    """Killed, as by the kernel when memory runs out, in a batch of more than `widest` points."""

    name = "fragile"
    parameters = {"p": Parameter()}  # noqa: RUF012

    def __init__(self, widest):
        self.widest = widest

    def run(self, streams, batch):
        if streams.realization == 2 and len(batch) > self.widest:
            os.kill(os.getpid(), signal.SIGKILL)
        return {"x": [streams.rng().random() * point["p"] for point in batch]}


def test_a_shard_that_kills_its_worker_is_split_until_it_runs(tmp_path):
    split, whole = (Sweep(Fragile(widest), grid={"p": [1, 2, 3, 4]}, realizations=12) for widest in (2, 4))
    rows = split.run(tmp_path / "split", progress=False).rows()
    assert rows.equals(whole.run(tmp_path / "whole", workers=1, progress=False).rows())


def test_a_row_that_always_kills_its_worker_is_named_and_not_tried_for_ever(tmp_path):
    with pytest.raises(WorkerError, match=f"died {Loss.WORKER.value} times in realization 2 of p=7,"):
        Sweep(Fragile(0), grid={"p": [7]}, realizations=3).run(tmp_path, progress=False)
    assert Results(tmp_path).rows()["realization"].to_pylist() == [0, 1]


def test_an_experiment_that_raises_stops_the_run_with_its_place_and_traceback(tmp_path):
    def trial(rng, *, p):
        return {"x": 1 / (p - 2)}

    with pytest.raises(
        ExperimentError, match=r"(?s)realization \d+ of p=2:.*1 / \(p - 2\).*ZeroDivisionError"
    ):
        Sweep(trial, grid={"p": [1, 2, 3]}, realizations=5).run(tmp_path, progress=False)


def test_what_cannot_be_sent_is_one_line(tmp_path):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent to workers \(.*lock.*workers=1"):
        Sweep(lambda rng: {"x": lock.locked()}).run(tmp_path, progress=False)


def test_a_library_that_workers_lack_is_named(tmp_path, monkeypatch):
    library = types.ModuleType("only_here")
    monkeypatch.setitem(sys.modules, "only_here", library)
    with pytest.raises(WorkerError, match=r"^[^\n]*No module named 'only_here'[^\n]*every node$"):
        Sweep(lambda rng: {"x": library.__name__}).run(tmp_path, progress=False)


def test_workers_caps_what_runs_at_once(monkeypatch):
    monkeypatch.setattr("raysim.cluster.demand.PERIOD", 0)
    with Session(workers=3) as session, session.pool(pow, 2) as pool:
        while pool.has_room():
            pool.submit(pool.running)
        pool.expect(1e9)
        assert (pool.running, pool.has_room()) == (3, False)
        finished = []
        while pool.running:
            finished += pool.collect()
    assert sorted(finished) == [(0, 1), (1, 2), (2, 4)]
