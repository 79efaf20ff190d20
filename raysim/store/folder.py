"""A folder on any of PyArrow's file systems, in which files appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import pyarrow as pa
from pyarrow import fs

from estimators.errors import InputError

_UNFINISHED = ".unfinished-"


class Folder:
    """A local path, or an address such as `s3://bucket/study`. Names within it use `/`."""

    def __init__(self, location: "str | os.PathLike[str] | Folder") -> None:
        self.location: str = location.location if isinstance(location, Folder) else os.fspath(location)
        if "://" in self.location:
            try:
                self._files, root = fs.FileSystem.from_uri(self.location)
            except pa.ArrowException as error:
                raise InputError(f"cannot use {self.location}: {error}") from None
            self._root = root.rstrip("/")
        else:
            self._files, self._root = (
                fs.LocalFileSystem(),
                Path(self.location).expanduser().absolute().as_posix(),
            )
        self.is_local = isinstance(self._files, fs.LocalFileSystem)

    def __str__(self) -> str:
        return self.location

    def __truediv__(self, name: str) -> "Folder":
        base, mark, options = (
            self.location.partition("?") if "://" in self.location else (self.location, "", "")
        )
        return Folder(f"{base.rstrip('/')}/{name}{mark}{options}")

    def has(self, name: str) -> bool:
        return self._files.get_file_info(self._path(name)).type == fs.FileType.File

    def names(self, subfolder: str = "") -> list[str]:
        """The sorted names of what is directly inside; none if the folder does not exist."""
        if self._files.get_file_info(self._path(subfolder)).type != fs.FileType.Directory:
            return []
        return sorted(
            entry.base_name for entry in self._files.get_file_info(fs.FileSelector(self._path(subfolder)))
        )

    def read(self, name: str) -> bytes:
        with self._files.open_input_file(self._path(name)) as file:
            return file.read()

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file in one step."""
        if not self.is_local:  # an object appears only when its upload is complete
            with self._files.open_output_stream(self._path(name), compression=None) as stream:
                stream.write(content)
            return
        path, unfinished = Path(self._path(name)), Path(self._path(f"{_UNFINISHED}{uuid.uuid4().hex}"))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(content)
            unfinished.replace(path)
        except OSError as error:
            raise OSError(error.errno, f"cannot write {name} in {self}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                unfinished.unlink()

    def delete(self, name: str) -> None:
        self._files.delete_file(self._path(name))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only run that writes here. The system frees the lock when its holder dies."""
        if not self.is_local:
            yield
            return
        try:
            Path(self._root).mkdir(parents=True, exist_ok=True)
            held = filelock.FileLock(self._path(".lock")).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"another run is writing to {self}; wait for it, or choose another folder"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write to {self}: {error.strerror}; choose another folder") from None
        with held:
            for leftover in Path(self._root).glob(f"{_UNFINISHED}*"):
                leftover.unlink(missing_ok=True)
            yield

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}" if name else self._root
