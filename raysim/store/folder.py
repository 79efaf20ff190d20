"""A folder on any of PyArrow's file systems, in which files appear whole or not at all."""

import copy
import errno
import os
import re
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from pyarrow import fs

from estimators.errors import InputError
from raysim.store.claims import Claim, claimed
from raysim.store.remote import explain, open_address

OUTAGE_SECONDS = 120.0
"""For how long a run that is under way keeps trying to write to a bucket."""
_AT_ONCE = 32
_UNFINISHED = ".unfinished-"
_JOBS_COPY = "/runtime_resources/working_dir_files/"


class Folder:
    """A local path, or an address such as `s3://bucket/study`. Names within it use `/`."""

    def __init__(self, location: "str | os.PathLike[str] | Folder") -> None:
        self.location: str = location.location if isinstance(location, Folder) else os.fspath(location)
        if "://" in self.location:
            self._files, self._root = open_address(self.location, str(self))
        else:
            self._files = fs.LocalFileSystem()
            self._root = Path(self.location).expanduser().absolute().as_posix()
        self.is_local = isinstance(self._files, fs.LocalFileSystem)
        self._claim: Claim | None = None

    def __str__(self) -> str:
        """Without the key and secret that an address may hold."""
        return re.sub(r"://[^?]*:[^?]*@", "://", self.location)

    def __truediv__(self, name: str) -> "Folder":
        base, mark, options = (
            self.location.partition("?") if "://" in self.location else (self.location, "", "")
        )
        inside = copy.copy(self)
        inside.location, inside._root = f"{base.rstrip('/')}/{name}{mark}{options}", self.path(name)
        inside._claim = None
        return inside

    def path(self, name: str = "") -> str:
        """As the folder's file system knows it."""
        return f"{self._root}/{name}" if name else self._root

    def has(self, name: str) -> bool:
        with self._explained("read"):
            return self._files.get_file_info(self.path(name)).type == fs.FileType.File

    def names(self, subfolder: str = "") -> list[str]:
        """The sorted names of what is directly inside; none if the folder does not exist."""
        if self.is_local and not Path(self.path(subfolder)).is_dir():
            return []
        with self._explained("list"):
            entries = self._files.get_file_info(fs.FileSelector(self.path(subfolder), allow_not_found=True))
        return sorted(entry.base_name for entry in entries)

    def read(self, name: str) -> bytes:
        with self._explained(f"read {name} in"), self._files.open_input_file(self.path(name)) as file:
            return file.read()

    def read_each(self, names: Iterable[str]) -> Iterator[bytes]:
        """In order. A bucket takes long to answer, so it is asked for some files ahead."""
        if self.is_local:
            yield from map(self.read, names)
            return
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            ahead: deque[Future[bytes]] = deque()
            for name in names:
                ahead.append(threads.submit(self.read, name))
                if len(ahead) == _AT_ONCE:
                    yield ahead.popleft().result()
            yield from (future.result() for future in ahead)

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file in one step. Under the lock, a bucket's outage is waited out."""
        deadline, pause = time.monotonic() + OUTAGE_SECONDS, 0.1
        while True:
            try:
                if self._claim:
                    self._claim.check()
                return self.put(name, content)
            except OSError:
                if self.is_local or self._claim is None or time.monotonic() > deadline:
                    raise
            time.sleep(pause := min(2 * pause, 5))

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Side by side, so that many files take about as long as one."""
        if len(files) == 1:
            self.write(*next(iter(files.items())))
        elif files:
            threads = ThreadPoolExecutor(_AT_ONCE)
            try:
                list(threads.map(self.write, files, files.values()))
            except KeyboardInterrupt:
                self._claim = None  # stop waiting out an outage
                raise
            finally:
                threads.shutdown(cancel_futures=True)

    def put(self, name: str, content: bytes) -> None:
        """One attempt at `write`."""
        with self._explained(f"write {name} in"):
            if self.is_local:
                _replace(Path(self.path(name)), content, Path(self.path(_UNFINISHED + uuid.uuid4().hex)))
                return
            # An object appears only when its upload is complete.
            with self._files.open_output_stream(self.path(name), compression=None) as stream:
                stream.write(content)

    def delete(self, name: str) -> None:
        with self._explained(f"delete {name} in"):
            self._files.delete_file(self.path(name))

    @contextmanager
    def locked(self) -> Iterator[Claim]:
        """Be the only run that writes here."""
        self.check_lasting()
        with claimed(self) as claim:
            for leftover in Path(self._root).glob(f"{_UNFINISHED}*") if self.is_local else ():
                leftover.unlink(missing_ok=True)
            self._claim = claim
            try:
                yield claim
            finally:
                self._claim = None

    def check_lasting(self) -> None:
        """Refuse a folder inside the copy that `ray job submit --working-dir` makes."""
        if self.is_local and _JOBS_COPY in os.path.realpath(self._root):
            raise InputError(
                f"{self} is inside the job's working folder, which Ray deletes when the job ends; "
                "write to a folder such as '~/results/study', or to s3://bucket/study"
            )

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else explain(error)
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                cause += "; make room, and run again"
            raise type(error)(f"cannot {action} {self}: {cause}") from None


def _replace(path: Path, content: bytes, unfinished: Path) -> None:
    """The content is on the disk before it has its name, so even a power cut leaves no half of a file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        with suppress(OSError):
            unfinished.unlink()
