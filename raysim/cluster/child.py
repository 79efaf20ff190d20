"""A pool of one child process, for work that has to see this process's state and yet may be ended."""

import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from raysim.cluster.beacon import Beacon, Mark, end_process
from raysim.cluster.pool import OneAtATime, Piece, Recovery, Result, WorkerError
from raysim.cluster.settings import ProcessSettings
from raysim.cluster.shipping import let_multiprocessing_send_by_value, pickled_by_value
from raysim.cluster.sources import Sources

CAN_FORK = hasattr(os, "fork")
_WAIT_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1


class Child(OneAtATime[Piece, Result]):
    """A fork of this process, made when the first piece comes and again after it has died.

    `threads` caps those of its linear algebra. With `variables` it is a new interpreter in that environment
    instead, which gets the work as a Ray worker would.
    """

    def __init__(
        self,
        function: Callable[[Any, Piece], Result],
        common: Any,
        recovery: Recovery[Piece],
        *,
        threads: int | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(function, common)
        self._recovery, self._threads, self._variables = recovery, threads, variables
        self._pid = 0

    def submit(self, piece: Piece) -> None:
        self._pieces.append(piece)
        if len(self._pieces) == 1:
            self._send_next()

    def collect(self) -> list[tuple[Piece, Result]]:
        if not self._connection.poll(_WAIT_SECONDS):
            return []
        piece = self._pieces.pop(0)
        try:
            finished = [(piece, self._connection.recv())]
        except (EOFError, OSError):
            self.close()
            finished = self._recover(piece)
        self._send_next()
        return finished

    def end(self, mark: Mark) -> Piece:
        self.close()
        piece = self._pieces.pop(0)
        self._send_next()
        return piece

    def close(self) -> None:
        if self._pid:
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)
            if self._pieces:
                end_process(self._pid)
            self._wait()
            self._connection.close()
            self._beacon.clear()
            self._pid = 0

    def _recover(self, piece: Piece) -> list[tuple[Piece, Result]]:
        pieces = self._recovery.split(piece, out_of_memory=False)
        if len(pieces) > 1:
            self._pieces[:0] = pieces
            return []
        error = WorkerError(
            f"the process died in {self._recovery.describe(piece)}, by a crash or for lack of memory"
        )
        return [(piece, self._recovery.give_up(piece, error))]

    def _send_next(self) -> None:
        if self._pieces:
            if not self._pid:
                self._start()
            with suppress(OSError):  # it has died, which `collect` will find
                self._connection.send(self._pieces[0])

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            (self._fork if self._variables is None else self._spawn)(theirs)

    def _fork(self, theirs: Connection) -> None:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # that there are threads
            self._pid = pid = os.fork()
        if pid == 0:
            try:
                self._connection.close()
                _part_from_parent(self._threads)
                _serve(theirs, self._function, self._common, self._beacon)
            finally:
                os._exit(1)
        with suppress(OSError):
            os.setpgid(pid, pid)
        self._wait: Callable[[], Any] = lambda: os.waitpid(pid, 0)

    def _spawn(self, theirs: Connection) -> None:
        work = pickled_by_value((self._function, self._common))
        process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve_anew; serve_anew({theirs.fileno()})"],
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), **(self._variables or {})},
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._pid, self._wait = process.pid, process.wait
        theirs.close()
        with suppress(OSError):
            self._connection.send((Sources(), ProcessSettings(), work))


def serve_anew(descriptor: int) -> None:
    """The whole of a new interpreter's life."""
    connection = Connection(descriptor)
    _die_with_parent()
    sources, settings, work = connection.recv()
    sources.install()
    let_multiprocessing_send_by_value()
    function, common = pickle.loads(work)
    with settings.applied():
        _serve(connection, function, common, Beacon())


def _serve(
    connection: Connection, function: Callable[[Any, Any], Any], common: Any, beacon: Beacon
) -> NoReturn:
    while True:
        piece = connection.recv()
        with beacon.lit():
            result = function(common, piece)
        connection.send(result)


def _part_from_parent(threads: int | None) -> None:
    import psutil
    from threadpoolctl import threadpool_limits

    gc.freeze()  # the parent's garbage, such as Ray's references, is the parent's to finalize
    os.setpgid(0, 0)
    _die_with_parent()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    # A fork has none of its parent's threads, and OpenMP would wait for them for ever.
    threadpool_limits({"openmp": 1, "blas": threads})
    # Parent and child would share their position in a file that is being read.
    for file in psutil.Process().open_files():
        if getattr(file, "mode", None) == "r":
            with suppress(OSError), open(file.path, "rb", buffering=0) as own:
                own.seek(file.position)
                os.dup2(own.fileno(), file.fd)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
