"""Refuse a job that this machine's memory cannot hold, before it starts to fill it."""

import functools
from pathlib import Path

import psutil

from estimators.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_USABLE = 0.9  # the system, Python and the job's input need the rest


def check_memory(needed: float, job: str, mend: str) -> None:
    """Raise if `needed` bytes would not fit. Call it on the machine that runs the job."""
    if needed > usable_memory():
        raise InputError(
            f"{job} would need about {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{machine_memory() / 1e9:,.1f} GB; {mend}"
        )


def usable_memory() -> float:
    """In bytes: the most that a job may need."""
    return _USABLE * machine_memory()


@functools.cache
def machine_memory() -> int:
    """In bytes: what is installed, or a container's share of it."""
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])
