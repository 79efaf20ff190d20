"""What the engine costs, in this process and on Ray. Run it on an otherwise idle machine.

python -m benchmarks.engine
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.timing import duration, show, verdict, wall_seconds
from raysim import Sweep
from raysim.cluster.private import private_ray
from sweeps.figure3 import figure3


def trivial(rng: np.random.Generator, *, p: float) -> dict[str, Any]:
    return {"x": rng.random() * p}


def seconds_of(sweep: Sweep, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return wall_seconds(lambda: sweep.run(folder, workers=workers, progress=False))


def rows() -> Iterator[list[str]]:
    one_point = Sweep(trivial, fixed={"p": 1}, realizations=200_000)
    rate = one_point.realizations / seconds_of(one_point, 1)
    yield ["A trivial function, stored, one core", f"{rate:,.0f} a second", "20,000", verdict(rate >= 20_000)]
    with tempfile.TemporaryDirectory() as folder:
        one_point.run(folder, workers=1, progress=False)
        longer = one_point.with_settings(realizations=one_point.realizations + 1)
        tested = wall_seconds(lambda: longer.run(folder, workers=1, progress=False))
    yield ["Testing stored rows, and adding one", duration(tested), "1 s", verdict(tested <= 1)]
    many_points = Sweep(trivial, grid={"p": range(10_000)}, realizations=10)
    yield ["10,000 points × 10, in process", duration(seconds_of(many_points, 1)), "", ""]

    short = figure3.with_settings(realizations=20)
    seconds_of(short, 1)
    long = figure3.with_settings(realizations=round(1.5 * 20 * 60 / seconds_of(short, 1)))
    alone = seconds_of(long, 1)
    with private_ray(2):
        seconds_of(figure3.with_settings(realizations=200), 2)  # the workers' imports are start-up
        both = seconds_of(long, 2)
        measured = f"{duration(alone)} against {duration(both)}: {alone / both:.2f}×"
        yield ["Figure 3 on one worker and on two", measured, "1.8×", verdict(alone >= 1.8 * both)]
        yield ["10,000 points × 10, on Ray", duration(seconds_of(many_points, 2)), "", ""]
        ours = min(seconds_of(Sweep(trivial, grid={"p": range(200)}, realizations=1), 2) for _ in range(3))
        if (tune := peers.ray_tune_seconds(200)) is None:
            yield ["200 trivial points on Ray", duration(ours), "20× Ray Tune", "Tune is not installed"]
        else:
            measured = f"{duration(ours)} against Ray Tune's {duration(tune)}: {tune / ours:.0f}×"
            yield ["200 trivial points on Ray", measured, "20×", verdict(tune >= 20 * ours)]


def main() -> None:
    show("The engine", ["Work", "Measured", "Target", ""], rows())


if __name__ == "__main__":
    main()
