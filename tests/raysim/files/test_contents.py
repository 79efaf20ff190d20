import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from estimators import InputError
from raysim import read_network
from raysim.files import contents
from raysim.files.contents import read_contents

DATA = b"1 2\n2 3\n"


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)],
)
def test_compression_is_known_by_content(saved, pack):
    read = read_contents(saved(pack(DATA), "net.txt.GZ"))
    assert (read.name, read.data) == ("net.txt", DATA)


def test_the_data_file_of_a_downloaded_archive_is_read(saved, tmp_path):
    members = {"readme.html": b"x", "net.edges": DATA, "net.nodes": b"x", "__MACOSX/._net.edges": b"x"}
    assert read_contents(saved(zipped(**members))).data == DATA
    with tarfile.open(tmp_path / "konect.tar.bz2", "w:bz2") as tar:
        for name, data in {"README.net": b"x", "meta.net": b"x", "out.net": DATA}.items():
            tar.add(saved(data, name), f"net/{name}")
    read = read_contents(tmp_path / "konect.tar.bz2")
    assert (read.name, read.data) == ("out.net", DATA)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_honoured(saved, encoding):
    assert read_contents(saved("\ufeffZoë\r\na\rb".encode(encoding))).text.decode() == "Zoë\na\nb"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        ("a\nZoë".encode("latin-1"), "line 2: this is not UTF-8.*--encoding cp1252"),
        (gzip.compress(DATA, mtime=0)[:-6], "cannot unpack"),
        (zipped(a=DATA, b=DATA), r"holds 2 files \(a, b\)"),
        (b"1" * 1001, "over 1,000 bytes"),
        (gzip.compress(b"1" * 1001), "over 1,000 bytes"),
        (zipped(a=b"1" * 1001), "over 1,000 bytes"),
    ],
    ids=["empty", "latin-1", "cut short", "two files", "large", "large gzip", "large zip"],
)
def test_an_unreadable_file_is_refused_with_the_cause(saved, monkeypatch, data, message):
    monkeypatch.setattr(contents, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        read_network(saved(data))


def workbook(data):
    return zipped(**{"[Content_Types].xml": b"", "xl/worksheets/sheet1.xml": data})


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped(a=data), workbook])
def test_a_file_too_large_for_memory_is_refused_with_its_need(saved, monkeypatch, pack):
    path = saved(pack(DATA * 10**6))
    monkeypatch.setattr("estimators.memory.machine_memory", lambda: 3 * 10**7)
    with pytest.raises(InputError, match=r"reading .* would need about 0\.\d GB"):
        read_contents(path)


@pytest.mark.parametrize(
    "data",
    [
        b"*Vertices 90000000\n*Edges\n1 2\n",
        b'*Vertices 10000000\n1 "a"\n',
        b"%%MatrixMarket matrix coordinate pattern general\n90000000 90000000 1\n1 2\n",
    ],
)
def test_a_header_that_claims_more_nodes_than_memory_holds_is_refused(saved, monkeypatch, data):
    monkeypatch.setattr("estimators.memory.machine_memory", lambda: 10**9)
    with pytest.raises(InputError, match="would need about"):
        read_network(saved(data))


def test_parquet_is_judged_by_its_rows_and_not_by_its_size(saved, monkeypatch):
    path = saved(pd.DataFrame({"a": [1] * 10**5, "b": 2}).to_parquet())
    monkeypatch.setattr("estimators.memory.machine_memory", lambda: 10**6)
    with pytest.raises(InputError, match="would need about"):
        read_network(path)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(InputError, match=f"cannot read .*{path.name}"):
            read_contents(path)
