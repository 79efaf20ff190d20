"""How the benchmarks time things and show them."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple


def side_by_side(work: Mapping[str, Callable[[], Any]], seconds: float = 1.0) -> dict[str, float]:
    """CPU seconds a call. Calls take turns in short bursts and keep their best, so noise hits all alike."""
    repeats, best = {}, dict.fromkeys(work, math.inf)
    for name, call in work.items():
        if cpu_seconds(call) < 60:  # the first call may compile
            best[name] = cpu_seconds(call)
        repeats[name] = max(1, round(0.02 / max(best[name], 1e-6)))
    deadline = time.process_time() + seconds * len(work)
    while time.process_time() < deadline and min(best.values()) < seconds:
        for name, call in work.items():
            if best[name] < seconds:
                best[name] = min(best[name], cpu_seconds(call, repeats[name]))
    return best


def cpu_seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    began = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - began) / repeats


def wall_seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


class Process(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def python(*arguments: Any, environment: Mapping[str, str] | None = None) -> Process:
    """Run Python anew, for the wall time and the peak memory of that one process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notices:
        began = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(
            command, stdout=output, stderr=notices, env={**os.environ, **(environment or {})}
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - began, status
        output.seek(0)
        notices.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{notices.read()}")
        return Process(
            seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output.read()
        )


def duration(seconds: float) -> str:
    scale, unit = next(
        pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= pair[0] or pair[0] < 1e-5
    )
    return f"{seconds / scale:.3g} {unit}"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
