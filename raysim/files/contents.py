"""A user's file as bytes or text, unpacked if it is compressed, and refused if memory cannot hold it."""

import codecs
import io
import os
import re
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import webencodings
from xopen import xopen

from estimators.errors import InputError
from estimators.memory import check_memory

MAX_BYTES = 4 * 10**9
# The peak memory of reading, for each byte of text and each word or cell. benchmarks/reading.py checks it.
_PER_BYTE, _PER_WORD = 5, 50

_SAMPLE = 10_000  # bytes
_ZIP = b"PK\x03\x04"
_PACKING_SUFFIX = re.compile(r"(\.(gz|bz2|xz|zst|zip|tar|tgz))+$", re.IGNORECASE)
# What macOS, KONECT and Network Repository put in an archive beside the data.
_BESIDE_THE_DATA = re.compile(r"\.|readme|licen[cs]e|meta\.|ent\.|rel\.", re.IGNORECASE)


@dataclass(frozen=True)
class Contents:
    """`source` is the path as the user gave it, and `name` the file's name without `.gz` and the like."""

    source: str
    name: str
    data: bytes
    encoding: str | None = None

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1\x15")

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(_ZIP)  # any other zip file has been unpacked

    @cached_property
    def text(self) -> bytes:
        """The text in UTF-8, with `\\n` for every line end."""
        name, text = self.encoding or "utf-8", self.data
        try:
            "".encode(name)  # which refuses a codec that is not for text
            codec = webencodings.Encoding(name, codecs.lookup(name))
            if self.encoding or not text.isascii():  # which spares two copies
                text = webencodings.decode(text, codec, errors="strict")[0].encode()
        except LookupError:
            raise InputError(f"--encoding is {name!r}; give one such as cp1252 or shift_jis") from None
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{self.source}, line {line}: this is not {name.upper()} text; save it as UTF-8, or give its "
                "encoding, such as --encoding cp1252 for Excel's CSV in Western Europe and the Americas"
            ) from None
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def read_contents(path: str | os.PathLike[str], encoding: str | None = None) -> Contents:
    """Read a file that is plain, compressed, or the one data file of a zip or tar archive."""
    source, file = os.fspath(path), Path(path).expanduser()
    try:
        with file.open("rb", buffering=0) as stream:
            if size := file.stat().st_size:
                stream.seek(size // 2)
                _check_size(source, size, stream.read(_SAMPLE))
                stream.seek(0)
            packed = stream.read() if size else _read(source, stream, lambda _: 0)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}; give the path of a file") from None
    try:
        name, data = _unpacked(source, file.name, packed)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each codec has an error of its own
        raise InputError(f"cannot unpack {source}: {error}; download or compress it again") from None
    if not data or data.isspace():
        raise InputError(f"{source} is empty; give a file with data in it")
    return Contents(source, _PACKING_SUFFIX.sub("", name), data, encoding)


def check_room(source: str, needed: float) -> None:
    """Refuse a file whose reading would take more bytes of memory than there are."""
    check_memory(needed, f"reading {source}", "give a part of it, or use a larger machine")


def _unpacked(source: str, name: str, data: bytes) -> tuple[str, bytes]:
    packed, size = io.BytesIO(data), len(data)
    if (stream := xopen(packed, "rb", threads=0)) is not packed:
        data = _read(source, stream, lambda unpacked: unpacked * size // packed.tell())
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {
                member.filename: member.file_size for member in archive.infolist() if not member.is_dir()
            }
            if "[Content_Types].xml" in sizes:  # a workbook, which stays packed
                check_room(source, sum(sizes.values()) * _PER_BYTE)
                return name, data
            name = _data_member(source, list(sizes))
            data = _read(source, archive.open(name), lambda _: sizes[name])
    elif data[257:263] in (b"ustar\x00", b"ustar "):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            name = _data_member(source, [member.name for member in tar if member.isfile()])
            data = _read(source, tar.extractfile(name), lambda _: tar.getmember(name).size)
    return PurePosixPath(name).name, data


def _data_member(source: str, members: list[str]) -> str:
    data = [member for member in members if not _BESIDE_THE_DATA.match(PurePosixPath(member).name)]
    edges = [member for member in data if re.search(r"\.(edges|mtx|gml|net)$|(^|/)edges\.csv$", member)]
    for found in (data, edges):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{source} holds {len(data)} files ({', '.join(data[:5])}); unpack it and give the one to read"
    )


def _read(source: str, stream: Any, expected: Callable[[int], int]) -> bytes:
    """A whole stream, judged block by block. `expected` foretells its size from the bytes read so far."""
    read = io.BytesIO()
    while block := stream.read(1 << 24):
        read.write(block)
        _check_size(source, max(expected(read.tell()), read.tell()), block[-_SAMPLE:])
    return read.getvalue()


def _check_size(source: str, size: int, sample: bytes) -> None:
    words_a_byte = len(re.findall(rb"[^\s,;|]+", sample)) / max(len(sample), 1)
    check_room(source, size * (_PER_BYTE + _PER_WORD * words_a_byte))
    if size > MAX_BYTES:
        raise InputError(f"{source} holds over {MAX_BYTES:,} bytes, the most allowed; give a part of it")
