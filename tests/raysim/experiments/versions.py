"""The rows that each declared version stands for.

After raising a version, record its rows with `python -m tests.raysim.experiments.versions`.
"""

import json
import tempfile
from pathlib import Path

from scipy import stats

import raysim
from estimators.placement.methods import PLACEMENTS
from estimators.source.methods import METHODS
from raysim import BarabasiAlbert, Sweep

RECORD = Path(__file__).with_suffix(".json")
NETWORK = BarabasiAlbert(80, 4)
BURSTS = raysim.BurstyContacts(NETWORK, slots=50, contacts=10)
MODELS = [
    raysim.ErdosRenyi(80, 4),
    raysim.WattsStrogatz(80, 4, 0.2),
    raysim.RandomGeometric(80, 8),
    raysim.Configuration([2, 3, 3, 8] * 20),
    raysim.StochasticBlock([40, 40], [[0.15, 0.02], [0.02, 0.15]]),
]
RATES = [
    {"beta": 0.4},
    {"beta": 0.001},
    {"beta": 0.4, "gamma": 0.3},
    {"beta": 0.6, "alpha": 0.5, "gamma": 0.1, "coupling": 1},
    {"beta": 0.4, "gamma": 0.3, "beta_heterogeneity": 0.3, "gamma_heterogeneity": 0.2},
]
FAULTS = [{}, {"timing_noise": 0.5, "missed_reports": 0.2}, *({"placement": name} for name in PLACEMENTS)]
SEEN = {"network": NETWORK, "observer_density": 0.2}
OF_TIMES = [
    name for name, method in METHODS.items() if "arrivals" in method.takes and "snapshot" not in method.takes
]
DIRECTED = ["lptv", "lptv-linear", "gmla", "pearson", "arrival", "arrival-blind"]
LATER_FAULTS = [
    {"wrong_dates": 1},
    {"reporting_lag": 2},
    {"late_start": 4},
    {"missing_edges": 0.1},
    {"candidates": 9},
]
SNAPSHOT = {"network": NETWORK, "rate": 1, "recovery": 0.5, "age": 1}
SURVEYS = [{}, {"share_seen": 0.7, "false_positives": 0.02, "false_negatives": 0.1, "test_spread": 0.3}]

SWEEPS = {
    "rumour_size": Sweep(
        raysim.rumour_size, points=RATES, grid={"network": [NETWORK, *MODELS]}, realizations=3
    ),
    "localization": Sweep(
        raysim.localization, points=FAULTS, fixed=SEEN | {"beta": 0.4, "methods": ["pearson"]}, realizations=4
    ),
    **{
        name: Sweep(raysim.localization, points=RATES, fixed=SEEN | {"methods": [name]}, realizations=6)
        for name in OF_TIMES
    },
    **{
        f"{name} on snapshots": Sweep(
            raysim.localization, points=SURVEYS, fixed=SNAPSHOT | {"methods": [name]}, realizations=3
        )
        for name, method in METHODS.items()
        if "snapshot" in method.takes
    },
    "faults": Sweep(
        raysim.localization,
        points=LATER_FAULTS,
        fixed=SEEN | {"beta": 0.4, "methods": ["pearson"]},
        realizations=4,
    ),
    "outbreak_curves": Sweep(
        raysim.outbreak_curves,
        points=[
            {"network": NETWORK, "process": raysim.Epidemic(1, 1), "sources": 2},
            {"network": NETWORK, "process": raysim.Epidemic(delay=stats.gamma(2), latent=1, infectious=3)},
            {"network": BURSTS, "process": raysim.Epidemic(1, 0.1), "shuffled": True},
            {"network": NETWORK, "process": raysim.Threshold(stats.uniform(0, 0.5))},
            {"network": NETWORK, "process": raysim.Rumour(0.5, 0.2, 0.1)},
        ],
        fixed={"horizon": 6, "samples": 3},
        realizations=2,
    ),
    "directed": Sweep(
        raysim.localization,
        fixed=SEEN
        | {"network": raysim.Configuration([1, 2, 6] * 20, [3] * 60), "rate": 1, "methods": DIRECTED},
        realizations=3,
    ),
    "credible_sets": Sweep(raysim.credible_sets, fixed=SEEN | {"beta": 0.4}, realizations=2),
    "edge_recovery": Sweep(
        raysim.edge_recovery, fixed={"people": 40, "cascades": 20, "pairs": 16}, realizations=1
    ),
    "block_recovery": Sweep(
        raysim.block_recovery,
        fixed={"example": "thirds", "people": 300, "cascades": 5, "blocks": 3},
        realizations=1,
    ),
    "link_table": Sweep(raysim.link_table, fixed={"people": 300, "cascades": 5}, realizations=1),
}


def versions_of(sweep):
    return dict(sweep.protocol.declared) | {
        name: version for names in sweep.expanded.declared.values() for name, version in names.items()
    }


def outputs_of(sweep):
    with tempfile.TemporaryDirectory() as folder:
        rows = sweep.run(folder, workers=1, progress=False).rows()
    return rows.drop_columns([*sweep.expanded.columns, "realization"]).to_pydict()


if __name__ == "__main__":
    record = json.loads(RECORD.read_text())
    for name, sweep in SWEEPS.items():
        if name not in record or record[name]["versions"] != versions_of(sweep):
            record[name] = {"versions": versions_of(sweep), "outputs": outputs_of(sweep)}
    RECORD.write_text(
        "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(record[name])}" for name in SWEEPS) + "\n}\n"
    )
