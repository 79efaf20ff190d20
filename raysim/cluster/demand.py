"""How many cores to ask a cluster for."""

import math

SECONDS_WORTH_A_CORE = 120
"""A new machine needs some minutes to start, so less work than this for each of its cores would waste it."""
MAX_CORES = 4096
PERIOD = 15.0


class Demand:
    """Goes by the lowest estimate of each period, in seconds.

    A new worker's first piece also pays for imports and compiling. Taken at its word, it would order machines
    that have nothing to do, whose own first pieces would order more.
    """

    def __init__(self) -> None:
        self.cores = 0
        self._lowest, self._period_ends = MAX_CORES, math.inf

    def estimate(self, seconds_left: float, now: float) -> None:
        if not math.isfinite(seconds_left):
            return
        self._lowest = min(self._lowest, int(seconds_left / SECONDS_WORTH_A_CORE))
        self.cores = min(self.cores, self._lowest)
        self._period_ends = min(self._period_ends, now + PERIOD)
        if now >= self._period_ends:
            self.cores, self._lowest, self._period_ends = self._lowest, MAX_CORES, math.inf
