"""The Ray that a run starts for itself."""

import ipaddress
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from estimators import InputError
from raysim import Sweep
from raysim.cluster.pool import WorkerError
from raysim.engine.running.status import status_of
from raysim.store.folder import Folder
from tests.running import (
    alive,
    assert_resumes_to_clean_rows,
    descendants,
    gated_file,
    python,
    raysim,
    wait_for,
    waiting,
)

SCRIPT = """
import functools, os, signal, sys
import psutil
from raysim import Sweep

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def trial(rng, *, n):
    print("a worker's chatter")
    return {"x": rng.random() * fibonacci(n), "process": os.getpid()}

def state():
    return sys.excepthook, list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))), dict(os.environ)

import ray
os.environ.pop("PYTHONBREAKPOINT", None)  # an earlier test's Ray may have set it
before = state()
sweep = Sweep(trial, grid={"n": [5, 30]}, realizations=20, unrepeatable=["process"])
rows = sweep.run("out", workers=2, progress=False).rows()
assert len(rows) == 40 and os.getpid() not in rows["process"].to_pylist()
assert state() == before and not ray.is_initialized()
assert not psutil.Process().children(recursive=True)
"""


@pytest.fixture
def short_tmp():
    """pytest's own folders are too long for Ray's sockets."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_a_script_hears_only_itself_contacts_nothing_and_leaves_nothing(tmp_path, short_tmp):
    (tmp_path / "script.py").write_text(SCRIPT)
    (home := tmp_path / "home").mkdir()
    calls = tmp_path / "calls"
    traced = ["strace", "--seccomp-bpf", "-fqqo", calls, "-e", "trace=connect,bind,sendto,sendmmsg"]
    before = traced if shutil.which("strace") else ()
    with python("script.py", before=before, cwd=tmp_path, HOME=home, TMPDIR=short_tmp) as process:
        assert process.communicate(timeout=120) == (
            "a worker's chatter\n",
            "Printed 40 times: a worker's chatter\n",
        )
    assert process.returncode == 0
    assert not [*home.iterdir(), *short_tmp.iterdir()]
    if not before:
        pytest.skip("the addresses that it contacts are checked with strace")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls.read_text()))
    assert "127.0.0.1" in addresses
    assert all(map(is_loopback, addresses)), addresses


@pytest.mark.parametrize(
    ("number", "status", "said"),
    [
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, -15, "Stopped by SIGTERM"),
        (signal.SIGKILL, -9, ""),
    ],
)
def test_it_listens_on_loopback_and_a_signal_leaves_only_sound_rows(
    tmp_path, short_tmp, number, status, said
):
    out = tmp_path / "out"
    with raysim("run", gated_file(tmp_path), "--out", out, "--workers", 2, TMPDIR=short_tmp) as process:
        wait_for(lambda: waiting(tmp_path) and list(out.glob("rows/*")))
        family, listening = descendants(process.pid), []
        for member in (psutil.Process(process.pid), *family):
            with suppress(psutil.NoSuchProcess):
                listening += [one.laddr.ip for one in member.net_connections() if one.status == "LISTEN"]
        assert listening
        assert all(map(is_loopback, listening)), listening
        stored = set(out.glob("rows/*"))
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == status
    assert said in errors
    assert "Traceback" not in errors
    psutil.wait_procs(family, timeout=10)
    assert not alive(family)
    assert not list(short_tmp.iterdir())
    assert_resumes_to_clean_rows(tmp_path, out)
    assert stored < set(out.glob("rows/*"))


CELL = """
from raysim import Sweep

def trial(rng, *, p):
    return {"x": rng.random() * p}

sweep = Sweep(trial, grid={"p": [1, 2]})
assert sweep.run("out", workers=2).rows().equals(sweep.run("here", workers=1).rows())
"""


def test_a_notebook_can_interrupt_it_as_it_starts_and_then_run_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    manager, client = start_new_kernel(cwd=tmp_path, kernel_name="python3")
    kernel, shown = manager.provisioner.pid, []
    try:
        client.execute(CELL, stop_on_error=False)
        wait_for(lambda: len(descendants(kernel)) > 1)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=90)["content"]["ename"] == "KeyboardInterrupt"
        assert not alive(descendants(kernel))
        reply = client.execute_interactive(CELL, timeout=120, output_hook=shown.append)
        assert reply["content"]["status"] == "ok", reply["content"]
        assert not alive(descendants(kernel))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    text = "".join(message["content"].get("text", "") for message in shown)
    assert "100%" in text
    assert all("rows" in line for line in text.splitlines() if line.strip()), text


def hungry(rng):
    time.sleep(60)


def test_a_shard_that_never_fits_in_memory_is_given_a_machine_and_then_refused(
    tmp_path, monkeypatch, caplog, capfd
):
    monkeypatch.setenv("RAY_memory_usage_threshold", "0.001")  # Ray's real monitor now kills every task
    monkeypatch.setenv("RAY_min_memory_free_bytes", "-1")
    with pytest.raises(
        WorkerError, match=r"realization \d .*ran out of memory, even with a machine to itself"
    ):
        Sweep(hungry, realizations=2).run(tmp_path, workers=2, progress=False)
    assert "the share of 2 cores" in caplog.text
    assert not capfd.readouterr().out


def test_a_worker_that_is_told_to_end_is_not_blamed_on_the_experiment(tmp_path):
    def ended_once(rng, *, flag):
        if not os.path.exists(flag):
            Path(flag).touch()
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(30)
        return {"x": 1.5}

    sweep = Sweep(ended_once, fixed={"flag": str(tmp_path / "flag")}, realizations=3)
    assert len(sweep.run(tmp_path / "out", workers=2, progress=False).rows()) == 3


BY_DEFAULT = """
import sys
from raysim import BarabasiAlbert, Sweep, localization
from raysim.cluster import session

started, start = [], session.Session.start
session.Session.start = lambda self: (started.append(self), start(self))
session.local_workers, session._START_SECONDS = lambda workers: workers or 2, float(sys.argv[1])

sweep = Sweep(localization, fixed={"network": BarabasiAlbert(200, 4), "beta": 0.5}, realizations=400)
assert sweep.run("out", progress=False).rows() == sweep.run("here", workers=1, progress=False).rows()
print(len(started))
"""


@pytest.mark.parametrize(("start_seconds", "starts"), [(1000, 0), (0.001, 1)])
def test_by_default_ray_starts_only_if_that_saves_time(tmp_path, start_seconds, starts):
    (tmp_path / "study.py").write_text(BY_DEFAULT)
    command = [sys.executable, "study.py", str(start_seconds)]
    assert int(subprocess.check_output(command, cwd=tmp_path)) == starts


HANGING = """
import os, subprocess
from raysim import Sweep
from raysim.engine.running import stragglers

stragglers.SHORTEST = 1.0

def trial(rng, *, p):
    if (p, rng.bit_generator.seed_seq.spawn_key[0]) == (2, 150):
        subprocess.run(["sleep", "600"])
    return {"x": rng.random()}

sweep = Sweep(trial, grid={"p": [1, 2]}, realizations=200)
"""


@contextmanager
def hanging_run(folder, workers):
    """The run, once one of its realizations waits for a program, and all of its processes."""
    (folder / "study.py").write_text(HANGING)
    with raysim("run", folder / "study.py", "--out", folder / "out", "--workers", workers) as process:
        wait_for(lambda: named(process, "sleep"))
        family = descendants(process.pid)
        yield process
    wait_for(lambda: not alive(family), 15)


def named(process, name):
    with suppress(psutil.NoSuchProcess):
        return [member for member in descendants(process.pid) if member.name() == name]


@pytest.mark.parametrize("workers", [1, 2])
def test_an_endless_realization_is_named_by_the_status_the_bar_and_ctrl_c(tmp_path, workers):
    place = "realization 150 of p=2 has run for"
    with hanging_run(tmp_path, workers) as process:
        status = wait_for(lambda: (found := status_of(Folder(tmp_path / "out"))).straggler and found)
        assert (status.straggler.startswith(place), status.seconds_left) == (True, None)
        os.kill(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert re.search(rf"rows, \S+, {place}", errors)
    assert f"Stopped while {place}" in errors


@pytest.mark.parametrize("workers", [1, 2])
def test_a_killed_driver_takes_the_experiments_programs_with_it(tmp_path, workers):
    with hanging_run(tmp_path, workers) as process:
        (program,) = named(process, "sleep")
        process.kill()
    assert not alive([program])


def test_a_killed_raylet_is_one_line(tmp_path):
    with hanging_run(tmp_path, 2) as process:
        named(process, "raylet")[0].kill()
        errors = process.communicate(timeout=60)[1]
    assert errors.splitlines()[-1].startswith("raysim: Ray's raylet has died")


@pytest.mark.parametrize(("needs", "said"), [({"cpus": 3}, "cpus is 3"), ({"memory": 1e15}, "memory is 1e")])
def test_a_realization_that_needs_more_than_the_machine_has_is_refused(tmp_path, needs, said):
    with pytest.raises(InputError, match=said):
        Sweep(hungry, **needs).run(tmp_path, workers=2)
