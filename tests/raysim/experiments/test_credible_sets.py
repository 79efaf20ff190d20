import networkx as nx
import pytest

from estimators import locate
from raysim import BarabasiAlbert, Sweep, credible_sets, localization

FIXED = {"network": BarabasiAlbert(40, mean_degree=4), "observer_density": 0.3}
METHODS = {"methods": ["arrival", "arrival-blind"]}


def run(folder, experiment, realizations, **settings):
    return Sweep(experiment, realizations=realizations, seed=3, **settings).run(
        folder, workers=1, progress=False
    )


def test_a_row_is_what_locate_gives_on_that_outbreak(tmp_path):
    grid = {"alpha": [0, 1], "level": [0.6, 0.95]}
    rows = (
        run(tmp_path / "sets", credible_sets, 1, grid=grid, fixed=FIXED | METHODS | {"beta": 0.4})
        .rows()
        .to_pylist()
    )
    sweep = Sweep(
        localization,
        grid={"alpha": [0, 1]},
        fixed=FIXED | {"beta": 0.4, "methods": ["pearson"]},
        seed=3,
        realizations=1,
    )
    sweep.run(tmp_path / "plain", workers=1, progress=False)
    assert len({row["set_size"] for row in rows}) > 1
    for row in rows[::3]:
        replay = sweep.replay(tmp_path / "plain", realization=0, alpha=row["alpha"])
        found = locate(replay.network, replay.reports, method=row["method"], beta=0.4)
        members = found.credible_set(row["level"])
        assert (row["set_size"], row["coverage"]) == (len(members), replay.outbreak.source in members)
        assert row["start_error"] == pytest.approx(abs(found.start))


def test_an_outbreak_that_nobody_reports_is_covered_by_every_node(tmp_path):
    summary = run(tmp_path, credible_sets, 2, fixed=FIXED | {"beta": 0}).summary()
    assert summary[["coverage", "set_size"]].values.tolist() == [[1, 40]]


def test_in_a_sweep_arrival_is_told_the_weights_just_where_the_rumour_used_them(tmp_path):
    graph = nx.barabasi_albert_graph(40, 2, 0)
    nx.set_edge_attributes(graph, {edge: [0.1, 0.9][sum(edge) % 2] for edge in graph.edges}, "weight")
    points = [
        {"beta": 0.5, "weighted": False},
        {"beta": 0.5, "weighted": True},
        {"beta": "weights", "weighted": False},
    ]
    settings = {
        "points": points,
        "fixed": {"network": graph, "observer_density": 0.3, "methods": ["arrival"]},
    }
    rows = run(tmp_path, localization, 5, **settings).rows().to_pylist()
    sweep = Sweep(localization, realizations=5, seed=3, **settings)
    for row in rows:
        beta = "weights" if row["beta"] == "weights" else 0.5
        replay = sweep.replay(tmp_path, row)
        found = locate(replay.network, replay.reports, method="arrival", beta=beta, weighted=row["weighted"])
        assert found.ranks[replay.outbreak.source] == row["rank"]
