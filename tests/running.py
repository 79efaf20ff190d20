"""Runs in other processes, which a test can watch, hold at a gate and interrupt."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from raysim import Experiment, Parameter, Results, Sweep

ROOT = Path(__file__).parent.parent
GATE = 20
"""Realizations from this one on wait for as long as the file `closed` exists."""


def gated(folder):
    """Its rows are the same whether or not the gate was ever closed."""

    class Gated(Experiment):
        name = "gated"
        parameters = {"p": Parameter()}  # noqa: RUF012

        def run(self, streams, batch):
            time.sleep(0.02 * os.path.exists(f"{folder}/closed"))
            while streams.realization >= GATE and os.path.exists(f"{folder}/closed"):
                Path(folder, f"waiting-{os.getpid()}").touch()
                time.sleep(0.02)
            return {"x": [streams.rng().random() * point["p"] for point in batch]}

    return Sweep(Gated(), grid={"p": [1, 2]}, realizations=300, name="gated")


def gated_file(folder):
    """A sweep file that defines `gated(folder)`, with the gate closed."""
    (folder / "closed").touch()
    (folder / "gated.py").write_text(f"from tests.running import gated\nsweep = gated({str(folder)!r})\n")
    return folder / "gated.py"


def waiting(folder):
    """The ids of the processes that have come to the gate."""
    return [int(path.name.partition("-")[2]) for path in folder.glob("waiting-*")]


def rows_of_clean_run(folder):
    (folder / "closed").unlink(missing_ok=True)
    return gated(str(folder)).run(folder / "clean", workers=1, progress=False).rows()


def assert_resumes_to_clean_rows(folder, out):
    clean = rows_of_clean_run(folder)
    gated(str(folder)).run(out, workers=1, progress=False)
    assert Results(out).rows().equals(clean)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return found


@contextmanager
def python(*arguments, before=(), cwd=ROOT, **variables):
    """In a process group of its own, as from a terminal."""
    with subprocess.Popen(
        [*before, sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def raysim(*arguments, **options):
    return python("-m", "raysim", *arguments, **options)


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
