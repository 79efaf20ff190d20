"""What a user waits for, from the shell: every command, small and large, with and without compiled kernels.

python -m benchmarks.waits
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import duration, python, show
from raysim import BarabasiAlbert, simulate

SWEEPS = {
    "one_point": (
        'Sweep(localization, fixed={"network": BarabasiAlbert(1000, 8), "beta": 0.5}, realizations=100)'
    ),
    "many_points": (
        'Sweep(rumour_size, grid={"beta": np.linspace(0, 1, 100), "alpha": np.linspace(0, 1, 100)}, '
        'fixed={"network": BarabasiAlbert(1000, 8)}, realizations=20)'
    ),
}
COMMANDS = {
    "`--help`": "--help",
    "`network`, n = 1000": "network {0}/small.txt",
    "`network`, n = 100,000": "network {0}/large.txt",
    "`locate`, `pearson`, n = 1000": "locate {0}/small.txt {0}/small.csv --method pearson",
    "`locate`, `lptv`, n = 1000": "locate {0}/small.txt {0}/small.csv --method lptv --beta 0.5",
    "`locate`, `arrival`, n = 1000": "locate {0}/small.txt {0}/small.csv",
    "`locate`, `pearson`, n = 100,000": "locate {0}/large.txt {0}/large.csv --method pearson",
    "`locate`, `lptv`, n = 100,000": "locate {0}/large.txt {0}/large.csv --method lptv --beta 0.5",
    "`locate`, `arrival`, n = 100,000": "locate {0}/large.txt {0}/large.csv",
    "`place`, 20 of n = 1000": "place {0}/small.txt --budget 20",
    "`run`, one point × 100": "run {0}/one_point.py --out {1}/a",
    "`run`, one point × 100, on Ray": "run {0}/one_point.py --workers 2 --out {1}/b",
    "`run`, 10,000 points × 20, `--workers 1`": "run {0}/many_points.py --workers 1 --out {1}/c",
    "`run`, 10,000 points × 20, on Ray": "run {0}/many_points.py --out {1}/d",
    "`run` again, with nothing to do": "run {0}/many_points.py --out {1}/d",
    "`summary` of those": "summary {1}/d",
    "`plot` of those": "plot {1}/d",
    "`report` of those": "report {1}/d",
    "`replay` of one row": "replay {1}/a --sweep {0}/one_point.py --realization 7 method=lptv",
}
FIRST_USE = (
    "`locate`, `pearson`, n = 1000",
    "`locate`, `arrival`, n = 1000",
    "`run`, one point × 100",
)


def write_inputs(folder: Path) -> None:
    for name, nodes, observers in (("small", 1000, 100), ("large", 100_000, 200)):
        network = BarabasiAlbert(nodes, mean_degree=8).draw(3)
        np.savetxt(folder / f"{name}.txt", np.column_stack(network.edge_list()[:2]), fmt="%d")
        arrivals = simulate(network, beta=0.5, seed=3).arrivals(range(0, nodes, nodes // observers))
        pd.Series(arrivals, name="time").rename_axis("node").to_csv(folder / f"{name}.csv")
    for name, definition in SWEEPS.items():
        (folder / f"{name}.py").write_text(
            "import numpy as np\nfrom raysim import BarabasiAlbert, Sweep, localization, rumour_size\n"
            f"sweep = {definition}\n"
        )


def rows(folder: Path) -> Iterator[list[str]]:
    def timed(command: str, out: str, **environment: str) -> float:
        words = [word.format(folder, folder / out) for word in command.split()]
        return python("-m", "raysim", *words, environment=environment).seconds

    for number, (name, command) in enumerate(COMMANDS.items()):
        cold = ""
        if name in FIRST_USE:
            cold = duration(timed(command, "cold", NUMBA_CACHE_DIR=str(folder / f"cache{number}")))
        if "n = 1000" in name or name in FIRST_USE:
            timed(command, "warming")
        yield [name, duration(timed(command, "warm")), cold]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        show("Commands", ["Command", "Wall time", "On first use"], rows(Path(folder)))


if __name__ == "__main__":
    main()
