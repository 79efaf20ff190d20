"""A sweep's progress on standard error."""

import math
import shutil
import sys
import threading
import time

from tqdm import tqdm

from raysim.terminal import printable


class Progress:
    """A bar in a terminal or a notebook, and a line now and then in a log."""

    def __init__(self, name: str, *, shown: bool) -> None:
        self._stream, self._lock = sys.stderr, threading.Lock()
        self._live = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._name, self._shown = name, shown
        self._began = self._last = time.monotonic()
        self._width = 0
        self.done = self._total = self.workers = self.failed = 0
        self.seconds_left = math.inf
        self.straggler: str | None = None

    def expect(self, rows: int) -> None:
        self._total += rows

    def advance(self, rows: int, seconds_left: float, workers: int, failed: int = 0) -> None:
        """The time left comes from the measured cost of each batch, not from the count of rows."""
        self.done += rows
        self.seconds_left, self.workers, self.failed = seconds_left, workers, failed
        self._show_if_due()

    def name_straggler(self, text: str | None) -> None:
        """It takes the place of the time left, which nobody can tell while it runs."""
        is_news, self.straggler = text and not self.straggler, text
        if is_news:
            self._last = -math.inf
        if text:
            self._show_if_due()

    def clear(self) -> None:
        """Make way for a line of other text."""
        if self._live and self._width:
            print(f"\r{'':{self._width}}\r", end="", file=self._stream, flush=True)

    def close(self) -> None:
        if self.done or self._width:
            self._show(0 if self.done == self._total else math.inf, end="\n")

    def _show_if_due(self) -> None:
        now = time.monotonic()
        if now - self._last >= (0.2 if self._live else max(5, (now - self._began) / 10)):
            self._last = now
            self._show(self.seconds_left, end="")

    def _show(self, seconds_left: float, end: str) -> None:
        if not self._shown:
            return
        left = f"{tqdm.format_interval(seconds_left) if math.isfinite(seconds_left) else '?'} left"
        line = tqdm.format_meter(
            self.done,
            self._total,
            time.monotonic() - self._began,
            prefix=self._name,
            postfix=f"{self.failed:,} failed, " * bool(self.failed) + printable(self.straggler or left),
            ascii=not self._live,
            bar_format="{desc} {percentage:3.0f}%|{bar:20}| {n:,}/{total:,} rows, {elapsed}{postfix}",
        )
        if (
            self._stream is not None
            and self._stream.isatty()
            and len(line) >= (columns := shutil.get_terminal_size().columns)
        ):
            line = (f"{self._name}: {printable(self.straggler)}" if self.straggler else line)[
                : columns - 1
            ]  # or it would wrap
        with self._lock:
            self._width = max(self._width, len(line))
            text = f"\r{line:{self._width}}{end}" if self._live else f"{line}\n"
            print(text, end="", file=self._stream, flush=True)
