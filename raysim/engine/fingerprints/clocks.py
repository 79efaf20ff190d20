"""Recognize a reading of a clock, such as a script's `START = time.time()`. It differs in every run."""

import functools
import time
from datetime import datetime
from typing import Any

import psutil

_SLACK_SECONDS = 2
_SHORTEST_UPTIME = 1.0


@functools.cache
def _process_began() -> float:
    return psutil.Process().create_time()


def is_clock_reading(value: Any) -> bool:
    """Whether it is the time of day or the machine's uptime, at some moment in this process's life."""
    if type(value) is datetime and 1971 < value.year < 9999:
        value = value.timestamp()
    if type(value) not in (int, float) or not _SHORTEST_UPTIME < value < 1e20:
        return False
    age = time.time() - _process_began() + _SLACK_SECONDS
    return any(
        0 <= time.time() - seconds <= age
        # An uptime may be small enough to be anyone's constant, but a constant has fewer digits.
        or (0 <= time.perf_counter() - seconds <= age and seconds != round(seconds, 5))
        for seconds in ([value, value / 1e9] if type(value) is int else [value])
    )
