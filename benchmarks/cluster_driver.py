"""What a shard and a row cost the driver, and from that how many cores one driver can feed.

    python -m benchmarks.cluster_driver [--out s3://bucket/empty-folder]

The engine's own loop runs on a real Ray, with as many shards in flight as 1,000 cores would have. The workers
return rows shaped like Figure 3's and compute nothing. The cost is the CPU time of all the driver's threads,
plus the time that it waits for storage.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from typing import Any
from unittest import mock

from estimators.seeds.streams import Streams
from raysim import Experiment, Parameter, Sweep
from raysim.cluster.private import private_ray
from raysim.cluster.tasks import Tasks
from raysim.engine.definition.experiment import Columns, Point
from raysim.engine.work import scheduler
from raysim.store.folder import Folder
from raysim.store.parts import ROWS
from sweeps.figure3 import figure3

CORES, POINTS = 1000, 132


class Instant(Experiment):
    name = "instant"
    parameters = {"point": Parameter()}  # noqa: RUF012

    def run(self, streams: Streams, batch: Sequence[Point]) -> Columns:
        rank = streams.rng().geometric(0.05, len(batch))
        return {"precision": 1.0 * (rank == 1), "rank": rank, "distance": rank % 5, "size": rank * 0.0137}


def cost_of_a_shard(out: Folder, shards: int, realizations: int) -> tuple[float, float]:
    """Seconds of CPU, and seconds of waiting for storage, for a shard of this many realizations."""
    waited, write_all = [0.0], Folder.write_all

    def timed(folder: Folder, files: Any) -> None:
        began = time.perf_counter()
        write_all(folder, files)
        waited[0] += time.perf_counter() - began

    sweep = Sweep(Instant(), grid={"point": range(POINTS)}, realizations=shards * realizations)
    with (
        mock.patch.object(scheduler, "MAX_SHARD_ROWS", POINTS * realizations),
        mock.patch.object(scheduler.Scheduler, "_cost", return_value=1e-9),
        mock.patch.object(Tasks, "slots", CORES),
        mock.patch.object(Folder, "write_all", timed),
    ):
        began = time.process_time()
        sweep.run(str(out), progress=False)
        spent = time.process_time() - began
    stored = len(out.names(ROWS))
    return spent / stored, waited[0] / stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out")
    with tempfile.TemporaryDirectory() as scratch, private_ray(2):
        out = Folder(parser.parse_args().out or scratch)
        cost_of_a_shard(out / "warm", 20, 1)
        small, large = cost_of_a_shard(out / "small", 6000, 1), cost_of_a_shard(out / "large", 200, 1500)
    shard = sum(small)
    row = sum(large) / (POINTS * 1500)  # an upper bound, which charges the rows for their shard too
    plan = figure3.plan(workers=1)
    rate = plan.rows / plan.seconds
    seconds = CORES / scheduler.SHARDS_A_SECOND
    print(f"A shard: {1e3 * small[0]:.2f} ms of CPU and {1e3 * small[1]:.2f} ms of waiting for storage.")
    print(f"A row: at most {1e9 * row:.0f} ns. One core makes {rate:,.0f} rows of Figure 3 a second.")
    cores = 1 / (shard / seconds + row * rate)
    print(f"With shards of {seconds:.0f} s, as on {CORES:,} cores, one driver can feed {cores:,.0f} cores.")
    assert cores >= CORES


if __name__ == "__main__":
    main()
