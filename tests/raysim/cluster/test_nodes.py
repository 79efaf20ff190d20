"""A real Ray of several nodes on loopback, whose head runs no shards."""

import dataclasses
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray
from ray._private.worker import global_worker
from ray.cluster_utils import Cluster

from estimators import InputError, infer_network
from raysim import Results, Sweep
from raysim.cli.definitions import load_sweeps
from raysim.cluster.attach import attached_ray
from raysim.cluster.pool import WorkerError
from raysim.cluster.private import offline, own_token, scratch_folder
from raysim.cluster.session import Session
from raysim.hidden.replicates import Replicates
from raysim.spreading.hidden_examples import thirds_example
from raysim.store.folder import Folder
from tests.running import (
    alive,
    descendants,
    gated,
    gated_file,
    raysim,
    rows_of_clean_run,
    wait_for,
    waiting,
)


class Nodes:
    def __init__(self, folder):
        self.folder = folder
        self.cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "temp_dir": folder})
        self.address = self.cluster.address

    def add(self, cores=1, **options):
        return self.cluster.add_node(num_cpus=cores, **options)

    def silence(self, node):
        """Its connections stay open, and nothing answers."""
        raylet = node.all_processes["raylet"][0].process.pid
        family = [psutil.Process(raylet), *descendants(raylet)]
        for process in alive(family):
            process.suspend()
        return family

    def lose(self, node):
        """All of its processes end at once, as when a spot machine is taken back."""
        family = self.silence(node)
        self.cluster.remove_node(node, allow_graceful=False)
        for process in alive(family):
            process.kill()

    def node_of(self, pid):
        for node in self.cluster.worker_nodes:
            if pid in [process.pid for process in descendants(node.all_processes["raylet"][0].process.pid)]:
                return node

    def demand(self):
        """The waiting tasks that the autoscaler is told of."""
        usage = global_worker.gcs_client.get_all_resource_usage(timeout=10)
        shapes = usage.resource_usage_data.resource_load_by_shape.resource_demands
        return sum(
            one.num_ready_requests_queued + one.num_infeasible_requests_queued + one.backlog_size
            for one in shapes
            if dict(one.shape) == {"CPU": 1}
        )


@pytest.fixture(scope="module")
def head():
    with offline(), own_token(), scratch_folder() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_health_check_period_ms", "300")
        patch.setenv("RAY_health_check_timeout_ms", "1000")
        patch.setenv("RAY_health_check_initial_delay_ms", "0")
        # Ray's own pings never notice a silent host here, so a run ends only if the pool notices it.
        patch.setenv("RAY_grpc_client_keepalive_time_ms", "3600000")
        patch.setenv("RAY_TMPDIR", folder)  # Cluster writes its address into Ray's default folder
        Path(folder, "ray").mkdir()
        nodes = Nodes(folder)
        try:
            yield nodes
        finally:
            nodes.cluster.shutdown()


@pytest.fixture
def nodes(head):
    with attached_ray(head.address):
        yield head
    for node in list(head.cluster.worker_nodes):
        head.lose(node)


@pytest.mark.parametrize("fault", [Nodes.lose, Nodes.silence])
def test_a_sweep_waits_for_nodes_uses_late_ones_and_outlives_the_loss_of_one(nodes, tmp_path, caplog, fault):
    (tmp_path / "closed").touch()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(gated(str(tmp_path)).run, tmp_path / "out", progress=False)
        try:
            wait_for(nodes.demand)
            first = nodes.add()
            wait_for(lambda: waiting(tmp_path))
            second = nodes.add()
            wait_for(lambda: set(map(nodes.node_of, waiting(tmp_path))) == {first, second})
            fault(nodes, first)
        finally:
            (tmp_path / "closed").unlink()
        wait_for(run.done)
    assert run.result().rows().equals(rows_of_clean_run(tmp_path))
    assert "was lost" in caplog.text
    wait_for(lambda: not nodes.demand())


def test_a_bootstrap_outlives_the_loss_of_a_node(nodes, tmp_path, caplog):
    driver, gate = os.getpid(), tmp_path / "closed"

    class Gated:
        """A model whose replicates wait on an actor for as long as the gate is closed."""

        def __init__(self, model):
            self.model, self.study, self.variants = model, model.study, model.variants

        def fit_sample(self, weights, rng):
            while os.getpid() != driver and gate.exists():
                (tmp_path / f"waiting-{os.getpid()}").touch()
                time.sleep(0.02)
            return self.model.fit_sample(weights, rng)

    def infer(out, workers):
        def run_gated(bootstrap):
            gated = dataclasses.replace(bootstrap, model=Gated(bootstrap.model))
            return Replicates(out, workers=workers, progress=False)(gated)

        options = {"blocks": 3, "subsamples": 8, "subsample_size": 1000}
        return infer_network(data.features, data.times, run_replicates=run_gated, **options)

    data = thirds_example(np.random.default_rng(0), people=2000)
    clean, first = infer(tmp_path / "clean", 1), nodes.add()
    gate.touch()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(infer, tmp_path / "out", None)
        try:
            wait_for(lambda: waiting(tmp_path))
            nodes.lose(first)
        finally:
            gate.unlink()
            nodes.add()
    assert np.array_equal(run.result().rates, clean.rates)
    assert "An actor was lost in replicate" in caplog.text
    assert Folder(tmp_path / "out").names("rows") == Folder(tmp_path / "clean").names("rows")  # their hashes
    wait_for(lambda: not nodes.demand() and ray.available_resources().get("CPU") == 1)


def test_demand_follows_the_work_left_and_is_withdrawn(nodes, monkeypatch):
    monkeypatch.setattr("raysim.cluster.demand.PERIOD", 0)
    with Session() as session, session.pool(pow, 2) as pool:
        pool.expect(500 * 120)
        while pool.has_room():
            pool.submit(1)
        wait_for(lambda: 499 <= nodes.demand() <= 501)
    wait_for(lambda: not nodes.demand())


def test_auto_finds_the_cluster_and_a_killed_driver_leaves_no_demand(nodes, tmp_path):
    (tmp_path / "ray").mkdir()
    (tmp_path / "ray/ray_current_cluster").write_text(nodes.address)  # as `ray start` does
    arguments = ("run", gated_file(tmp_path), "--out", tmp_path / "out", "--address", "auto")
    with raysim(*arguments, RAY_TMPDIR=tmp_path) as process:
        wait_for(nodes.demand)
        process.send_signal(signal.SIGKILL)
    wait_for(lambda: not nodes.demand())


STUDY = """
from pathlib import Path
from raysim import Experiment, Parameter, Sweep, read_network
import neighbour

class Study(Experiment):
    name = "study"
    parameters = {"network": Parameter()}

    def warm_up(self, points):
        with open(LOG, "a") as log:
            print("compiled", file=log)

    def run(self, streams, batch):
        from tools.late import twice

        sizes = [len(point["network"].labels) for point in batch]
        return {"x": [twice(neighbour.draw(streams.rng())) + size for size in sizes]}

LOG = str(Path(__file__).parent.with_name("log"))
network = read_network(Path(__file__).with_name("edges.txt"))
sweep = Sweep(Study(), fixed={"network": network}, realizations=50)
"""


def test_code_and_networks_need_no_shared_disk_and_a_node_compiles_once(nodes, tmp_path, monkeypatch):
    (study := tmp_path / "study").joinpath("tools").mkdir(parents=True)
    (study / "study.py").write_text(STUDY)
    (study / "neighbour.py").write_text("def draw(rng):\n    return rng.random()\n")
    (study / "tools/late.py").write_text("def twice(x):\n    return 2 * x\n")
    (study / "edges.txt").write_text("a b\nb c\n")
    monkeypatch.setattr(sys, "path", list(sys.path))  # which the workers, started before, do not have
    (sweep,) = load_sweeps(str(study / "study.py"))
    nodes.add(cores=2)
    rows = sweep.run(tmp_path / "out", progress=False).rows()
    assert (tmp_path / "log").read_text() == "compiled\n"
    assert rows.equals(sweep.run(tmp_path / "here", workers=1, progress=False).rows())


def test_a_node_with_another_numpy_is_refused(nodes, tmp_path, monkeypatch):
    (tmp_path / "numpy-1.0.dist-info").mkdir()
    (tmp_path / "numpy-1.0.dist-info/METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        nodes.add()
    with pytest.raises(WorkerError, match=r"has numpy 1\.0, not .*install the same on every node"):
        gated(str(tmp_path)).run(tmp_path / "out", progress=False)
    assert not Results(tmp_path / "out").rows()


def test_a_wrong_token_is_one_line(head, tmp_path):
    arguments = ("run", gated_file(tmp_path), "--out", tmp_path / "out", "--address", head.address)
    with raysim(*arguments, RAY_AUTH_TOKEN="0" * 64) as process:
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 2
    assert errors.count("\n") == 1, errors
    assert "it wants its token" in errors


def test_a_timeout_is_kept_on_another_node_which_has_what_a_realization_needs(nodes, tmp_path):
    def trial(rng):
        return {"x": time.sleep(600 * (rng.bit_generator.seed_seq.spawn_key[0] == 2)) or 1}

    nodes.add(cores=1)
    nodes.add(cores=2)
    sweep = Sweep(trial, realizations=4, on_error="record", timeout=1, cpus=2)
    assert sweep.run(tmp_path, progress=False).failures()["realization"].tolist() == [2]


def test_a_node_that_joins_late_and_computes_something_else_is_refused(nodes, tmp_path):
    def trial(rng):
        return {"x": time.sleep(0.01) or int(os.environ.get("SCALE", 1))}

    nodes.add()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(Sweep(trial, realizations=9000).run, tmp_path, progress=False)
        wait_for(lambda: list(tmp_path.glob("rows/*")))
        nodes.add(env_vars={"SCALE": "2"})
        with pytest.raises(InputError, match="workers compute something else"):
            run.result()
    assert set(Results(tmp_path).rows()["x"].to_pylist()) == {1}
