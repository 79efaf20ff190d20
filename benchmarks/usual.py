"""The speed targets in the usual case: n = 1000, mean degree 8, β = 0.5, 100 observers, one thread.

python -m benchmarks.usual
"""

import tempfile
from collections.abc import Iterator

from benchmarks import peers
from benchmarks.cases import Case
from benchmarks.timing import duration, show, side_by_side, verdict
from raysim import BarabasiAlbert, ErdosRenyi
from sweeps.figure3 import figure3

MODELS = {"BA": BarabasiAlbert(1000, mean_degree=8), "ER": ErdosRenyi(1000, mean_degree=8)}
RUNS = {"SI": (0.0, 8), "SIR, γ = 0.5": (0.5, 8), "Independent cascade": (1.0, 2)}
UNITS = {"pearson": 0.15, "gmla": 0.1, "lptv": 0.5}


def spreading(cases: dict[str, Case]) -> Iterator[list[str]]:
    for kind, (gamma, target) in RUNS.items():
        for name, case in cases.items():
            ours, others = case.spreading(gamma, seconds=1)
            others |= peers.graph_tool_seconds(case.network, case.beta, gamma)
            ratio = min(others.values()) / ours
            listed = ", ".join(f"{peer} {duration(others[peer])}" for peer in sorted(others, key=others.get))
            yield [
                f"{kind}, {name}",
                duration(ours),
                listed,
                f"{ratio:.1f}×",
                f"{target}×",
                verdict(ratio >= target),
            ]


def locating(cases: dict[str, Case]) -> Iterator[list[str]]:
    for name, case in cases.items():
        timed = case.locators(list(UNITS), seconds=1)
        for method, target in UNITS.items():
            yield _in_units(f"`{method}`, {name}", timed[method], timed["unit"], target)

    sweep = figure3.with_settings(realizations=50)

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            sweep.run(folder, workers=1, progress=False)

    timed = side_by_side({"sweep": run} | {name: case.unit for name, case in cases.items()}, seconds=2)
    realizations = sweep.realizations * len(sweep.points) * len(sweep.grid["alpha"])
    unit = sum(timed[name] for name in cases) / len(cases)
    yield _in_units(
        "Figures 3–4, one realization of one point, stored", timed["sweep"] / realizations, unit, 0.2
    )


def _in_units(work: str, seconds: float, unit: float, target: float) -> list[str]:
    return [
        work,
        duration(seconds),
        duration(unit),
        f"{seconds / unit:.3f}",
        f"{target}",
        verdict(seconds <= target * unit),
    ]


def main() -> None:
    cases = {name: Case(model.draw(1), observers=100) for name, model in MODELS.items()}
    show("One run", ["Work", "raysim", "Peers", "Faster by", "Target", ""], spreading(cases))
    show("Locating", ["Work", "raysim", "One unit", "Units", "Target", ""], locating(cases))


if __name__ == "__main__":
    main()
