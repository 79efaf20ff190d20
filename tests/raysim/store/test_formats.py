"""A folder of each released format must open for ever. Never write these folders again."""

import shutil
from pathlib import Path

from raysim import Results


def test_format_1_opens_whole(tmp_path):
    results = Results(shutil.copytree(Path(__file__).parent / "format1", tmp_path / "copy"))
    assert results.rows()["rank"].to_pylist() == [7, 10, 2, 1, 3, 1]
    assert results.summary()[["beta", "css95"]].values.tolist() == [[0.4, 10.0], [0.9, 3.0]]
    assert [Path(path).name for path in results.plot()] == [
        "precision.png",
        "precision.pdf",
        "css95.png",
        "css95.pdf",
    ]
