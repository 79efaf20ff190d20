"""A realization that gave no row."""

import traceback
from pathlib import Path
from typing import NamedTuple

from estimators.errors import InputError
from raysim.cluster.ownership import is_users_file

_LONGEST = 1000


class ExperimentError(RuntimeError):
    """An experiment raised or ran past its timeout. The message has the point, the realization and why."""


class Failure(NamedTuple):
    """`message` is the one line that is stored. `details` is the traceback, where one was kept."""

    point: int
    realization: int
    message: str
    details: str = ""
    is_mistake: bool = False
    """Whether the message says all that the user needs, as that of an `InputError` does."""

    @classmethod
    def of(cls, point: int, realization: int, raised: BaseException, *, with_details: bool) -> "Failure":
        if isinstance(raised, InputError):
            return cls(point, realization, str(raised), is_mistake=True)
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(raised.__traceback__)]
        own = [f" ({Path(file).name}, line {line})" for file, line in frames if is_users_file(file)]
        text = " ".join("".join(traceback.format_exception_only(raised)).split())
        message = (text[:_LONGEST] + "".join(own[-1:])).encode(errors="backslashreplace").decode()
        details = "".join(traceback.format_exception(raised)) if with_details else ""
        return cls(point, realization, message, details)

    @classmethod
    def overrun(cls, point: int, realization: int, timeout: float) -> "Failure":
        return cls(point, realization, f"TimeoutError: it ran past the timeout of {timeout:g} s")

    def error(self, experiment: str, place: str) -> Exception:
        """What stops a run that does not record its failures."""
        if self.is_mistake:
            return InputError(f"{self.message} (in {place})")
        return ExperimentError(
            f'{experiment} failed in {place}: (with on_error="record", a sweep stores that and goes on)\n'
            f"{(self.details or self.message).rstrip()}\n"
        )
