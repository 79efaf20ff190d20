"""A sweep's progress on standard error."""

import math
import sys
import time

from tqdm import tqdm


class Progress:
    """A bar in a terminal or a notebook, and a line now and then in a log."""

    def __init__(self, name: str, *, shown: bool) -> None:
        self._live = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._name, self._shown = name, shown
        self._began = self._last = time.monotonic()
        self._width = 0
        self.done = self._total = self.workers = 0
        self.seconds_left = math.inf

    def expect(self, rows: int) -> None:
        self._total += rows

    def advance(self, rows: int, seconds_left: float, workers: int) -> None:
        """The time left comes from the measured cost of each batch, not from the count of rows."""
        self.done += rows
        self.seconds_left, self.workers = seconds_left, workers
        now = time.monotonic()
        if now - self._last >= (0.2 if self._live else max(5, (now - self._began) / 10)):
            self._last = now
            self._show(seconds_left, end="")

    def close(self) -> None:
        if self.done or self._width:
            self._show(0 if self.done == self._total else math.inf, end="\n")

    def _show(self, seconds_left: float, end: str) -> None:
        if not self._shown:
            return
        line = tqdm.format_meter(
            self.done,
            self._total,
            time.monotonic() - self._began,
            prefix=self._name,
            postfix=f"{tqdm.format_interval(seconds_left) if math.isfinite(seconds_left) else '?'} left",
            ascii=not self._live,
            bar_format="{desc} {percentage:3.0f}%|{bar:20}| {n:,}/{total:,} rows, {elapsed}{postfix}",
        )
        self._width = max(self._width, len(line))
        print(
            f"\r{line:{self._width}}{end}" if self._live else f"{line}\n", end="", file=sys.stderr, flush=True
        )
