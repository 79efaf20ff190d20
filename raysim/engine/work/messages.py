"""An experiment's prints and warnings: heard where it runs, and shown once each by the driver."""

import bdb
import builtins
import logging
import os
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

logger = logging.getLogger(__name__)

_REMEMBERED, _LISTED = 10_000, 10
"""How many different messages have their repeats counted, and how many of those counts are shown."""


class Message(NamedTuple):
    """`source` is "stdout" or "stderr", or else the names of a warning's class and of its built-in base."""

    source: str | tuple[str, str]
    text: str
    file: str = ""
    line: int = 0


Tell = Callable[[Message], None]


class Messages:
    """Shows a message when it first comes, and counts its repeats."""

    def __init__(self, before_each: Callable[[], None] = lambda: None) -> None:
        self._counts: Counter[Message] = Counter()
        self._streams, self._warn = {"stdout": sys.stdout, "stderr": sys.stderr}, warnings.showwarning
        self._before_each = before_each

    def tell(self, message: Message, count: int = 1) -> None:
        is_new = message not in self._counts
        if not is_new or len(self._counts) < _REMEMBERED:
            self._counts[message] += count
        if not is_new:
            return
        self._before_each()
        if isinstance(message.source, tuple):
            name, base = message.source[0], getattr(builtins, message.source[1])
            category = base if name == base.__name__ else type(name, (base,), {})
            with redirect_stderr(self._streams["stderr"]):
                self._warn(category(message.text), category, message.file, message.line)
        else:
            print(message.text, end="", file=self._streams[message.source], flush=True)

    def tell_all(self, counts: Mapping[Message, int]) -> None:
        for message, count in counts.items():
            self.tell(message, count)

    def close(self) -> None:
        repeated = [(message, count) for message, count in self._counts.most_common() if count > 1]
        for message, count in repeated[:_LISTED]:
            kind = "Printed" if isinstance(message.source, str) else message.source[0]
            logger.warning("%s %s times: %.200s", kind, f"{count:,}", " ".join(message.text.split()))
        if others := repeated[_LISTED:]:
            total = sum(count for _, count in others)
            logger.warning("%s other messages came %s times in all.", f"{len(others):,}", f"{total:,}")


@contextmanager
def hearing(tell: Tell, *, descriptors: bool) -> Iterator[None]:
    """With `descriptors`, also what compiled code and other programs write, which comes at the end."""

    def warn(text: Any, category: type, file: str, line: int, *_: Any) -> None:
        base = next(kind for kind in category.__mro__ if kind.__module__ == "builtins")
        tell(Message((category.__name__, base.__name__), str(text), file, line))

    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filters[:] = [  # type: ignore[index]
            (action if action in ("ignore", "error") else "always", *rest)
            for action, *rest in warnings.filters
        ]
        warnings.simplefilter("always", append=True)
        warnings.showwarning = warn  # type: ignore[assignment]
        for number, name, redirect in ((1, "stdout", redirect_stdout), (2, "stderr", redirect_stderr)):
            if descriptors:
                stack.enter_context(_descriptor_heard(number, name, tell))
            stream: Any = _Stream(name, getattr(sys, name), tell)
            stack.callback(stream.detach)
            stack.enter_context(redirect(stream))
        yield


class _Stream:
    """Stands in for standard output or error. A message ends where a write ends with a line."""

    def __init__(self, name: str, real: Any, tell: Tell) -> None:
        self._name, self._real, self._tell = name, real, tell
        self._pending: list[str] = []
        self._pid: int | None = os.getpid()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def write(self, text: str) -> int:
        is_debugged = isinstance(getattr(sys.gettrace(), "__self__", None), bdb.Bdb)
        if self._pid != os.getpid() or is_debugged:
            return int(self._real.write(text))
        self._pending.append(text)
        if text.endswith("\n"):
            self._pass_on()
        return len(text)

    def flush(self) -> None:
        self._pass_on()
        self._real.flush()

    def detach(self) -> None:
        """Whoever has kept this, as a logging handler may, writes to the real one from now on."""
        self._pass_on()
        self._pid = None

    def _pass_on(self) -> None:
        text, self._pending = "".join(self._pending), []
        if text:
            self._tell(Message(self._name, text))


@contextmanager
def _descriptor_heard(number: int, name: str, tell: Tell) -> Iterator[None]:
    with tempfile.TemporaryFile() as file:
        kept = os.dup(number)
        os.dup2(file.fileno(), number)
        try:
            yield
        finally:
            getattr(sys, name).flush()
            os.dup2(kept, number)
            os.close(kept)
            file.seek(0)
            for line in file:
                tell(Message(name, line.decode(errors="replace")))
