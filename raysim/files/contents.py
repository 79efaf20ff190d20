"""A user's file as bytes or text, unpacked if it is compressed."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import webencodings

from estimators.errors import InputError

MAX_BYTES = 4 * 10**9

_STREAMS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY&SY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"[(]\xb5\x2f\xfd": lambda packed: pa.input_stream(packed, compression="zstd"),
}
_PACKING_SUFFIX = re.compile(r"(\.(gz|bz2|xz|zst|zip|tar|tgz))+$", re.IGNORECASE)
# What macOS, KONECT and Network Repository put in an archive beside the data.
_BESIDE_THE_DATA = re.compile(r"\.|readme|licen[cs]e|meta\.|ent\.|rel\.", re.IGNORECASE)
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True)
class Contents:
    """`source` is the path as the user gave it, and `name` the file's name without `.gz` and the like."""

    source: str
    name: str
    data: bytes

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1\x15")

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")  # any other zip file has been unpacked

    def text(self) -> str:
        """The text, with `\\n` for every line end."""
        try:
            text = webencodings.decode(self.data, "utf-8", errors="strict")[0]
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.source}, line {line}: this is not UTF-8 text; save it as UTF-8 (in Excel, as "
                "'CSV UTF-8' or xlsx)"
            ) from None
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_contents(path: str | os.PathLike[str]) -> Contents:
    """Read a file that is plain, compressed, or the one data file of a zip or tar archive."""
    source, file = os.fspath(path), Path(path).expanduser()
    try:
        _check_length(source, file.stat().st_size)
        with file.open("rb") as stream:
            data = _read_within_limit(source, stream)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}; give the path of a file") from None
    try:
        name, data = _unpacked(source, file.name, data)
    except DAMAGE as error:
        raise InputError(f"cannot unpack {source}: {error}; download or compress it again") from None
    if not data or data.isspace():
        raise InputError(f"{source} is empty; give a file with data in it")
    return Contents(source, _PACKING_SUFFIX.sub("", name), data)


def _unpacked(source: str, name: str, data: bytes) -> tuple[str, bytes]:
    for signature, opened in _STREAMS.items():
        if re.match(signature, data):
            data = _read_within_limit(source, opened(io.BytesIO(data)))
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_length(source, sum(member.file_size for member in archive.infolist()))
            if "[Content_Types].xml" in archive.namelist():
                return name, data
            member = _data_member(source, [name for name in archive.namelist() if not name.endswith("/")])
            return PurePosixPath(member).name, archive.read(member)
    if data[257:263] in (b"ustar\x00", b"ustar "):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            member = _data_member(source, [member.name for member in tar if member.isfile()])
            return PurePosixPath(member).name, _read_within_limit(source, tar.extractfile(member))
    return name, data


def _data_member(source: str, members: list[str]) -> str:
    data = [member for member in members if not _BESIDE_THE_DATA.match(PurePosixPath(member).name)]
    edges = [member for member in data if re.search(r"\.(edges|mtx|gml|net)$|(^|/)edges\.csv$", member)]
    for found in (data, edges):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{source} holds {len(data)} files ({', '.join(data[:5])}); unpack it and give the one to read"
    )


def _read_within_limit(source: str, stream: Any) -> bytes:
    read = io.BytesIO()
    while block := stream.read(1 << 22):
        read.write(block)
        _check_length(source, read.tell())
    return read.getvalue()


def _check_length(source: str, length: int) -> None:
    if length > MAX_BYTES:
        raise InputError(f"{source} holds over {MAX_BYTES:,} bytes, the most allowed; give a part of it")
