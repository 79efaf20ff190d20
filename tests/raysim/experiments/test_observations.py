"""Sweeps of snapshots, of faulty reports, and of what locators are told."""

import networkx as nx
import numpy as np
import pytest

from raysim import (
    BarabasiAlbert,
    BurstyContacts,
    Epidemic,
    InputError,
    Sweep,
    credible_sets,
    localization,
    locate,
)

NETWORK = BarabasiAlbert(60, mean_degree=4)
ARRIVALS = {"network": NETWORK, "beta": 0.4, "observer_density": 0.5, "methods": ["pearson"]}
SNAPSHOT = {"network": NETWORK, "process": Epidemic(1, 0.5, latent=0.2), "age": 2.0}


def replays(folder, fixed, experiment=localization, realizations=3, **settings):
    """Each row and its replay, which is checked against it."""
    sweep = Sweep(experiment, fixed=fixed, realizations=realizations, seed=2, **settings)
    rows = sweep.run(folder, workers=1, progress=False).rows().to_pylist()
    return [(row, sweep.replay(folder, row)) for row in rows]


def seen_by(folder, fixed, **change):
    """The replays of one realization without a setting and with it."""
    return [replays(folder / str(len(more)), fixed | more, realizations=1)[0][1] for more in ({}, change)]


def test_a_row_is_what_locate_gives_on_the_replays_snapshot(tmp_path):
    faults = {
        "share_seen": 0.7,
        "false_positives": 0.05,
        "test_spread": 1,
        "missing_edges": 0.2,
        "candidates": 20,
    }
    for row, replay in replays(
        tmp_path, SNAPSHOT | faults, grid={"heard_only": [False, True]}, realizations=2
    ):
        known, _, _, prior, _ = replay.location.case
        found = locate(known, replay.reports, method=row["method"], candidates=np.flatnonzero(prior))
        assert found.ranks[replay.source] == row["rank"] <= 20
        assert (known.edges < replay.network.edges, replay.reports.reached) == (True, row["reports"])
    assert "nodes seen were found reached" in replay.describe()
    assert {"snapshot", "known_edges"} < replay.tables().keys()
    replay.draw()


def test_a_row_is_what_locate_gives_where_missing_edges_split_the_network(tmp_path):
    methods = ["lptv", "pearson", "earliest", "effective-distance"]
    fixed = ARRIVALS | {"missing_edges": 0.35, "observer_density": 0.1, "methods": methods}
    found = replays(tmp_path, fixed, realizations=6)
    assert {row["unscored"] for row, _ in found if row["method"] == "lptv"} == {False, True}
    for row, replay in found:
        again = locate(replay.location.case.network, replay.reports, method=row["method"], beta=0.4)
        assert again.ranks[replay.source] == row["rank"]


def test_a_snapshot_shows_the_outbreaks_states_but_for_the_faults_asked_for(tmp_path):
    fixed = SNAPSHOT | {"network": BarabasiAlbert(600, mean_degree=4), "age": 3.0, "methods": ["lpsi"]}
    clean, faulty = seen_by(tmp_path, fixed, share_seen=0.5, false_positives=0.1, false_negatives=0.3)
    truth, seen = (replay.reports.table().set_index("node")["state"] for replay in (clean, faulty))
    assert truth.to_dict() == clean.outbreak.states(3)
    truth = truth[seen.index]
    assert len(seen) == pytest.approx(300, abs=40)
    assert (seen[truth == "S"] != "S").mean() == pytest.approx(0.1, abs=0.08)
    assert (seen[truth != "S"] == "S").mean() == pytest.approx(0.3, abs=0.12)


def test_tests_at_different_times_show_the_state_then(tmp_path):
    for _, replay in replays(tmp_path, SNAPSHOT | {"test_spread": 5, "methods": ["jordan"]}):
        tests = replay.reports.table()
        assert 0 <= tests["time"].min() < 0.5
        assert all(replay.outbreak.states(time)[node] == state for node, state, time in tests.values)


@pytest.mark.parametrize(
    ("fault", "holds"),
    [
        ({"wrong_dates": 2}, lambda clean, seen: sorted(seen - clean)[:3] == [-10, -10, 0]),
        ({"wrong_dates": 1, "date_error": 7}, lambda clean, seen: (seen - clean).sum() == 7),
        ({"late_start": 7}, lambda clean, seen: (seen == np.maximum(clean, 7)).all() and clean.min() < 7),
        ({"reporting_lag": 2}, lambda clean, seen: 1 < (seen - clean).mean() < 3 and not (seen % 1).any()),
    ],
)
def test_a_fault_changes_the_reports_of_the_same_outbreak(tmp_path, fault, holds):
    assert holds(*(np.array([*replay.reports.values()]) for replay in seen_by(tmp_path, ARRIVALS, **fault)))


def test_a_setting_is_a_column_only_if_it_is_set_and_its_default_changes_no_row(tmp_path):
    unset = {"wrong_dates": 0, "late_start": 0.0, "missing_edges": 0.0, "candidates": None}
    plain, named = (replays(tmp_path / str(len(more)), ARRIVALS | more)[2][0] for more in ({}, unset))
    assert named | {"point": 0} == plain | unset | {"point": 0}
    assert unset.keys().isdisjoint(plain)


@pytest.mark.parametrize(
    "fixed",
    [
        {"network": nx.karate_club_graph(), "age": 0.8, "prior": dict.fromkeys(range(34), 1) | {0: 5}},
        {"network": BurstyContacts(NETWORK, slots=50, contacts=10), "age": 20.0, "missing_edges": 0.05},
    ],
)
def test_a_set_in_a_sweep_is_the_one_that_locate_gives(tmp_path, fixed):
    process = Epidemic(1.3, 0.1)
    for row, replay in replays(tmp_path, fixed | {"process": process}, credible_sets, realizations=2):
        found = locate(
            replay.location.case.network, replay.reports, process=process, prior=fixed.get("prior")
        )
        assert row["set_size"] == pytest.approx(len(found.credible_set()), abs=3)
        assert row["start_error"] == pytest.approx(0, abs=1e-9)


def test_your_own_function_is_a_snapshot_locator(tmp_path):
    def recovered_first(network, states, rng):
        return (states == "R") + rng.random(network.nodes)

    assert len(replays(tmp_path, SNAPSHOT | {"methods": [recovered_first]})) == 3


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        (
            SNAPSHOT | {"timing_noise": 1},
            "timing_noise is a setting of arrival times, and age one of a snapshot",
        ),
        (SNAPSHOT | {"methods": ["pearson"]}, "needs arrival times"),
        (ARRIVALS | {"methods": ["jordan"]}, "needs a snapshot"),
        ({"network": NETWORK, "beta": 0.5, "share_seen": 0.5}, "needs age"),
        (SNAPSHOT | {"false_positives": 0.5, "false_negatives": 0.5}, "tells nothing"),
        (ARRIVALS | {"prior": {0: 1}}, "cannot weigh a prior"),
        (ARRIVALS | {"methods": ["lptv"], "rates_known": False}, "needs beta"),
        (ARRIVALS | {"network": nx.path_graph(5), "candidates": [9]}, "candidate 9"),
        (ARRIVALS | {"wrong_date": 1}, "did you mean 'wrong_dates'"),
    ],
)
def test_a_mistake_is_caught_as_the_sweep_is_defined(fixed, message):
    with pytest.raises(InputError, match=message):
        Sweep(localization, fixed=fixed, realizations=1)


def test_with_unknown_rates_arrival_is_blind(tmp_path):
    told, untold = (
        [
            row["rank"]
            for row, _ in replays(tmp_path / method, ARRIVALS | {"methods": [method], "rates_known": known})
        ]
        for method, known in (("arrival-blind", True), ("arrival", False))
    )
    assert told == untold
