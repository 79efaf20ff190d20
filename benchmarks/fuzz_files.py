"""Damage files of every kind and read them under caps on memory and time. Only InputError may be raised.

python -m benchmarks.fuzz_files [--minutes 5] [--first 0]
"""

import argparse
import collections
import faulthandler
import itertools
import logging
import random
import re
import resource
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.random_files import WRITERS, graph_format, random_graph
from estimators import InputError, Network
from raysim import read_contacts, read_network
from raysim.files.layouts.choice import LAYOUTS
from raysim.files.observations import read_observation

MEMORY, SECONDS = 6 * 10**9, 20  # of address space, and for one file
PIECES = [
    *(bytes([byte]) for byte in b"\n\r\t ,;|\"'#%*:[]{}<>&-+.0\0\xff"),
    *b"NA nan inf 1e999 99999999999999999999 -1 24:00 ... *Arcs *Matrix graph null".split(),
    *(text.encode() for text in ("\ufeff", "²", "１", "\u00a0", "é")),
    b"9" * 5000,
]
NETWORKS = [
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 3\n2 1 0.5\n3 2 1D+0\n4 1 0\n",
    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n2\n",
    '*Vertices 4 2\n1 "a b"\n*Matrix\n1 1\n0 1\n*Arcslist\n1 2 3\n*Edges :1 "x"\n1: 1 2 0.5\n',
]
TABLES = [
    "node,time\na,2020-01-31T14:30:05.5+01:00\nb,<2020-02-03 10:00 Europe/Warsaw\nc,\n",
    'Title\nnode;time\na;31.01.2020 2:30 PM\nb;"3 Feb 20"\nc;20200204..20200207\n',
    'node\tstate\ttime\na\tS\t1,5\nb\tyes\t"1.200,5"\n',
    "place,date,cases\na,1/22/20,0\na,1/23/20,4\nb,1/23/20,1\n",
    "place,2020-01-22,2020-01-23\na,0,1\nb,2,2\n",
    "date,a,b\n2020-01-22,0,1\n2020-01-23,2,2\n",
]


def damaged(data: bytes, rng: random.Random) -> bytes:
    pieces = re.findall(rb"(?s)\w+|.", data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(pieces) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 4, 40, len(pieces)])
        pieces[start:stop] = rng.choice(
            [[], [rng.choice(PIECES)], [rng.choice(PIECES)], pieces[start:stop] * 2]
        )
    return b"".join(pieces)


def case(seed: int, path: Path) -> tuple[str, Callable[[], object]]:
    """Write a damaged file, and give its kind and how to read it."""
    rng = random.Random(seed)
    options = {"weights": rng.random() < 0.3}
    read: Callable[..., object] = read_network
    if seed % 4 == 0:
        kind, read = "tables", partial(read_observation, network=Network.from_edges([*"abc"], [], []))
        options = dict.fromkeys(["arrival_columns", "snapshot_columns"]) | {"of_snapshot": {}}
        options |= {
            "skip_unknown": rng.random() < 0.5,
            "date_order": rng.choice([None, None, "ymd", "excel"]),
        }
        path.write_text(rng.choice(TABLES))
    elif seed % 8 == 1:
        kind = "Matrix Market and Pajek"
        path.write_text(rng.choice(NETWORKS))
    else:
        writer = graph_format if seed % 4 == 2 else rng.choice(WRITERS[:-1])
        kind, written = writer.__name__, writer(random_graph(rng), path, rng)
        if written.timed:
            read, options = read_contacts, {"duration": 20}
        elif seed % 4 != 2 and rng.random() < 0.4:
            options |= {"layout": rng.choice(LAYOUTS), "header": rng.choice([None, True, False])}
    path.write_bytes(damaged(path.read_bytes(), rng))
    return kind, partial(read, path, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--first", type=int, default=0, help="the first random seed")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    end = time.monotonic() + 60 * arguments.minutes
    counts: collections.Counter[str] = collections.Counter()
    failures: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.first)):
            kind, read = case(seed, path := Path(folder, "file"))
            counts[kind] += 1
            faulthandler.dump_traceback_later(SECONDS, exit=True)
            try:
                read()
            except InputError:
                pass
            except Exception as error:
                place = [
                    frame for frame in traceback.extract_tb(error.__traceback__) if "raysim" in frame.filename
                ][-1]
                if (where := f"{Path(place.filename).name}:{place.lineno}") not in failures:
                    print(f"seed {seed}, {where}: {error!r:.200}\n    {path.read_bytes()!r:.200}", flush=True)
                failures.add(where)
    print(f"{counts.total():,} files, {len(failures)} places that fail: {dict(counts)}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
