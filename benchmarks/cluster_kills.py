"""Kill a sweep at random moments, resume it each time, and compare its rows with those of one clean run.

    python -m benchmarks.cluster_kills [--kills 50] [--seed 0] [--out s3://bucket/empty-folder]

Each kill is SIGKILL, SIGTERM or Ctrl-C. A quarter of them come while the run starts, the others after it has
stored a part, and before some of those one of its Ray workers is killed too.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from raysim import Results
from raysim.store.folder import Folder
from raysim.store.parts import ROWS

_STUDY = """
import os, time
from raysim import Sweep

def trial(rng, *, p):
    time.sleep(float(os.environ["PAUSE"]))
    return {"x": rng.random() * p, "heads": int(rng.binomial(100, p))}

study = Sweep(trial, grid={"p": [0.1, 0.5, 0.9]}, realizations=%d, seed=1)
"""
_SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)


def start(study: Path, out: object, workers: int, pause: float) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "raysim", "run", str(study), f"--out={out}", f"--workers={workers}"]
    return subprocess.Popen(
        command,
        env=os.environ | {"PAUSE": str(pause)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def kill_once(study: Path, out: Folder, rng: random.Random) -> str:
    """Returns what was done, after checking that no stored part and no process has been harmed or left."""
    before, number, early = set(out.names(ROWS)), rng.choice(_SIGNALS), rng.random() < 0.25
    run = start(study, out, workers=2, pause=0.002)
    while not early and set(out.names(ROWS)) == before:
        assert run.poll() is None, "a resumed run ended by itself"
        time.sleep(0.01)
    workers = [one for one in psutil.Process(run.pid).children(True) if "run_task" in _title(one)]
    if workers and rng.random() < 0.3:
        rng.choice(workers).kill()
    time.sleep(rng.uniform(0, 3))
    assert run.poll() is None, "the run ended before it was killed"
    family = psutil.Process(run.pid).children(True)
    (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
    assert run.wait(60) != 0
    left = [one for one in psutil.wait_procs(family, timeout=10)[1] if _title(one)]
    assert not left, f"processes are left: {left}"
    assert before <= set(out.names(ROWS)), "a stored part has gone"
    return f"{number.name} {'as it started' if early else 'as it ran'}"


def _title(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out")
    arguments = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs would ignore Ctrl-C
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        study, out = Path(scratch, "study.py"), Folder(arguments.out or f"{scratch}/killed")
        study.write_text(_STUDY % (1200 * arguments.kills))
        kinds = Counter(kill_once(study, out, rng) for _ in range(arguments.kills))
        kept = len(Results(out).rows())
        assert start(study, out, workers=2, pause=0).wait() == 0
        assert start(study, f"{scratch}/clean", workers=1, pause=0).wait() == 0
        killed, clean = Results(out), Results(f"{scratch}/clean")
        assert killed.rows().equals(clean.rows())
        assert out.read("summary.csv") == clean.folder.read("summary.csv")
        assert not out.names("set-aside"), "a part was damaged or doubled"
        print(*(f"{count:3} {kind}" for kind, count in sorted(kinds.items())), sep="\n")
        print(f"All {len(clean.rows()):,} rows equal the clean run's. The killed runs had stored {kept:,}.")


if __name__ == "__main__":
    main()
