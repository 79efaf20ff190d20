"""Time the readers beside igraph and pandas, or check a folder of networks against its expected.csv.

python -m benchmarks.reading [--lines 5000000]
python -m benchmarks.reading --data FOLDER
"""

import argparse
import csv
import logging
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import igraph
import numpy as np
import pandas as pd

from estimators import InputError
from raysim import read_network
from raysim.files.tables import read_table
from raysim.files.times import read_times

COUNTS = ("nodes", "edges", "lcc_nodes", "lcc_edges")


def check_folder(folder: Path) -> bool:
    """Read each file with no options, or with the columns that its refusal names."""
    with (folder / "expected.csv").open(newline="") as table:
        expected = list(csv.DictReader(table))
    right = 0
    for row in expected:
        columns = None
        try:
            network = read_network(folder / row["file"])
        except InputError as error:
            if not (named := re.search(r"--columns (\d+,\d+)", str(error))):
                raise
            columns = named[1]
            network = read_network(folder / row["file"], columns=columns)
        largest = network.largest_component()
        found = network.nodes, network.edges, largest.nodes, largest.edges
        agrees = found == tuple(int(row[count]) for count in COUNTS)
        right += agrees
        print(
            f"{'ok' if agrees else 'WRONG':6}{row['file']:30}{found}",
            f"--columns {columns}" if columns else "",
        )
    print(f"{right} of {len(expected)} files give the expected counts")
    return right == len(expected)


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    """The least CPU time of all threads, over some runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_edge_lists(folder: Path, lines: int, repeats: int) -> bool:
    rng = np.random.default_rng(1)
    path = folder / "edges.txt"
    path.write_text("0 1\n")
    read_network(path)  # loads the kernels

    def pairs(labels: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(labels[rng.integers(len(labels), size=(lines, 2))])

    many = lines // 5
    cases: dict[str, Callable[[], pd.DataFrame]] = {
        "integers": lambda: pairs(np.arange(many)),
        "integers, 1000 nodes": lambda: pairs(np.arange(1000)),
        "integers, sorted": lambda: pairs(np.arange(many)).sort_values([0, 1]),
        "19-digit integers": lambda: pairs(rng.integers(10**18, 9 * 10**18, many)),
        "text": lambda: pairs(np.array([f"user_{n:x}" for n in rng.integers(2**40, size=many)], object)),
        "integers and a weight": lambda: pairs(np.arange(many)).assign(weight=rng.random(lines).round(4)),
    }
    print(f"{f'{lines:,} lines':28}{'raysim':>9}{'Read_Ncol':>11}{'speed-up':>10}")
    ratios = []
    for name, edges in cases.items():
        edges().to_csv(path, sep=" ", header=False, index=False)
        ours = cpu_seconds(partial(read_network, path), repeats)
        theirs = cpu_seconds(partial(igraph.Graph.Read_Ncol, str(path), directed=False), repeats)
        ratios.append(theirs / ours)
        print(f"{name:28}{ours:8.2f}s{theirs:10.2f}s{theirs / ours:9.1f}×", flush=True)
    return min(ratios) >= 1


def time_tables(folder: Path, rows: int, repeats: int) -> None:
    rng = np.random.default_rng(2)
    path = folder / "people.csv"
    table = pd.DataFrame(rng.random((rows, 4)).round(5), columns=list("abcd"))
    table["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**7, size=rows), "s")

    def ours() -> None:
        read = read_table(path, list(table))
        read_times([read.column("time")])
        for name in "abcd":
            read.column(name).numbers()

    def theirs(sep: str, decimal: str, date_format: str) -> None:
        pd.read_csv(path, sep=sep, decimal=decimal, parse_dates=["time"], date_format=date_format)

    print(f"\n{f'{rows:,} rows, 5 columns':28}{'raysim':>9}{'read_csv':>11}")
    for name, sep, decimal, date_format in (
        ("commas, ISO dates", ",", ".", "%Y-%m-%d %H:%M:%S"),
        ("decimal commas, day first", ";", ",", "%d.%m.%Y %H:%M:%S"),
    ):
        table.to_csv(path, sep=sep, decimal=decimal, date_format=date_format, index=False)
        told = partial(theirs, sep, decimal, date_format)
        print(f"{name:28}{cpu_seconds(ours, repeats):8.2f}s{cpu_seconds(told, repeats):10.2f}s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--data", type=Path, help=f"a folder whose expected.csv has file, {', '.join(COUNTS)}"
    )
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.data:
        sys.exit(not check_folder(arguments.data))
    with tempfile.TemporaryDirectory() as folder:
        met = time_edge_lists(Path(folder), arguments.lines, arguments.repeats)
        time_tables(Path(folder), arguments.lines // 5, arguments.repeats)
    sys.exit(not met)


if __name__ == "__main__":
    main()
