"""Time the readers beside their peers, measure their memory, or check a folder against its expected.csv.

python -m benchmarks.reading [--lines 5000000] [--only lists formats tables]
python -m benchmarks.reading --memory [--lines 5000000]
python -m benchmarks.reading --data FOLDER
"""

import argparse
import csv
import logging
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import igraph
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from estimators import InputError
from raysim import read_network
from raysim.files.tables import read_table
from raysim.files.times import read_times

COUNTS = ("nodes", "edges", "lcc_nodes", "lcc_edges")


def check_folder(folder: Path) -> bool:
    """Read each file as an undirected network, with no other option."""
    with (folder / "expected.csv").open(newline="") as table:
        expected = list(csv.DictReader(table))
    right = 0
    for row in expected:
        try:
            network = read_network(folder / row["file"], directed=False)
        except InputError as error:
            print(f"{'asks':6}{error}")
            continue
        largest = network.largest_component()
        found = network.nodes, network.edges, largest.nodes, largest.edges
        agrees = found[: len(row.keys() & COUNTS)] == tuple(
            int(row[count]) for count in COUNTS if count in row
        )
        right += agrees
        print(f"{'ok' if agrees else 'WRONG':6}{row['file']:30}{found}")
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


class Case(NamedTuple):
    """How to write a file, and how raysim and its best peer read it."""

    name: str
    write: Callable[[str], object]
    peer: str
    theirs: Callable[[str], object]
    ours: Callable[[str], object] = read_network


def edge_lists(lines: int) -> Iterator[Case]:
    rng, many = np.random.default_rng(1), lines // 5

    def case(name: str, labels: Iterable, change: Callable = lambda edges: edges) -> Case:
        def write(path: str) -> None:
            known = np.array(labels)
            edges = change(pd.DataFrame(known[rng.integers(len(known), size=(lines, 2))]))
            edges.to_csv(path, sep=" ", header=False, index=False)

        return Case(name, write, "Read_Ncol", partial(igraph.Graph.Read_Ncol, directed=False))

    yield case("integers", range(many))
    yield case("integers, 1000 nodes", range(1000))
    yield case("integers, sorted", range(many), lambda edges: edges.sort_values([0, 1]))
    yield case("19-digit integers", rng.integers(10**18, 9 * 10**18, many))
    yield case("text", np.array([f"user_{n:x}" for n in rng.integers(2**40, size=many)], object))
    yield case("integers and a weight", range(many), lambda edges: edges.assign(w=rng.random(lines).round(4)))


def graph_formats(edges: int) -> Iterator[Case]:
    ends = np.random.default_rng(3).integers(edges // 5, size=(edges, 2))
    plain = igraph.Graph(edges // 5, ends)
    named = plain.copy()
    named.vs["name"] = [f"user_{node:x}" for node in range(named.vcount())]

    def write_matrix(path: str) -> None:
        with open(path, "wb") as file:
            scipy.io.mmwrite(file, scipy.sparse.coo_array((np.ones(edges), ends.T), (edges // 5,) * 2))

    for kind in ("GML", "GraphML", "Pajek"):
        read = f"Read_{kind}"
        for graph, name in ((plain, kind), (named, f"{kind}, named nodes")):
            yield Case(name, partial(graph.write, format=kind.lower()), read, getattr(igraph.Graph, read))
    yield Case("Matrix Market", write_matrix, "mmread, CSR", lambda path: scipy.io.mmread(path).tocsr())


def read_people(path: str) -> None:
    table = read_table(path, ["time", *"abcd"])
    read_times([table.column("time")])
    for name in "abcd":
        table.column(name).numbers()


def tables(rows: int) -> Iterator[Case]:
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.random((rows, 4)).round(5), columns=list("abcd"))
    table["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**7, size=rows), "s")
    for name, told in (
        ("commas, ISO dates", {"date_format": "%Y-%m-%d %H:%M:%S"}),
        ("decimal commas, day first", {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"}),
    ):
        theirs = partial(pd.read_csv, parse_dates=["time"], **told)
        yield Case(name, partial(table.to_csv, index=False, **told), "read_csv", theirs, read_people)


def time_case(case: Case, path: str, repeats: int) -> None:
    ours, theirs = (cpu_seconds(partial(read, path), repeats) for read in (case.ours, case.theirs))
    print(f"{case.name:28}{ours:6.2f} s{case.peer:>14}{theirs:6.2f} s{theirs / ours:6.1f}×", flush=True)


def memory_of(read: Callable[[str], object], path: str) -> tuple[float, float]:
    """The bytes that a reader foresees and those that it adds at its peak, in a new process on Linux."""

    def resident(field: str) -> int:
        return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    logging.disable(logging.WARNING)
    Path(f"{path}.small").write_text("0 1\n")
    read_network(f"{path}.small")  # loads the kernels
    before = resident("VmRSS")
    with mock.patch("raysim.files.contents.check_memory") as check:
        read(path)
    return max(call.args[0] for call in check.call_args_list), resident("VmHWM") - before


def measure_case(case: Case, path: str) -> None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        foreseen, peak = pool.apply(memory_of, (case.ours, path))
    sizes = (
        f"{size / 1e6:6.0f} MB {word}"
        for size, word in ((Path(path).stat().st_size, "file"), (foreseen, "foreseen"), (peak, "peak"))
    )
    print(f"{case.name:28}{''.join(sizes)}{foreseen / peak:6.1f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--data", type=Path, help=f"a folder whose expected.csv has file, {', '.join(COUNTS)}"
    )
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=["lists", "formats", "tables"])
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.data:
        sys.exit(not check_folder(arguments.data))
    groups = {
        "lists": (edge_lists, arguments.lines, "lines"),
        "formats": (graph_formats, arguments.lines // 5, "edges"),
        "tables": (tables, arguments.lines // 5, "rows of 5 columns"),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/data"
        for cases, size, unit in map(groups.__getitem__, arguments.only):
            print(f"{size:,} {unit}")
            for case in cases(size):
                case.write(path)
                if arguments.memory:
                    measure_case(case, path)
                else:
                    time_case(case, path, arguments.repeats)


if __name__ == "__main__":
    main()
