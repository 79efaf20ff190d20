"""Faulty reports, on outbreaks that the benchmarks' own simulator makes."""

import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import arrival_outbreaks as made
from benchmarks.arrival_faults import judged
from estimators import as_network, locate
from estimators.source.arrival import calibration, tables
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.search import Search
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report
from tests.graphs import any_graphs, seeds

GRAPH = nx.barabasi_albert_graph(120, 3, 3)
SI = made.rumour(0.45)
LATTICE = nx.convert_node_labels_to_integers(nx.grid_2d_graph(11, 11))


def drawn(case, count=150, graph=GRAPH):
    return made.drawn(case, graph, 30, count, np.random.default_rng(4))


def precision(case, method):
    found = judged(drawn(case, 80), np.nan, method, 0)
    return np.mean([one[0] for one in found])


def hops(*sources):
    """Of every third node of the lattice, from the nearest source."""
    return {
        node: float(min(nx.shortest_path_length(LATTICE, source, node) for source in sources))
        for node in range(0, 121, 3)
    }


def failed(location):
    return {check.name: check.message for check in location.checks if not check.passed}


@pytest.mark.parametrize(
    "case",
    [
        made.Case(SI, made.wrong_dates(-10)),
        made.Case(SI, made.until_report(6, equal=True)),
        made.Case(SI, made.late_start(0.3)),
        made.Case(SI, made.lags(1.5)),
        made.Case(SI, missing_edges=0.25),
        made.Case(SI, sources=2),
    ],
    ids=["early date", "snapshot", "late start", "lags", "missing edges", "two sources"],
)
def test_sets_hold_the_source_under_each_fault_and_leave_out_many_nodes(case):
    _, held, sizes, *_ = np.array(list(judged(drawn(case, 100), np.nan, "arrival", 200))).T
    assert held.mean() >= 0.88
    assert np.mean(sizes) < 0.7 * len(GRAPH)


def test_refining_removes_errors_and_keeps_its_precision_under_two_wrong_dates():
    refined = precision(made.Case(SI), "arrival-refined")
    assert refined > precision(made.Case(SI), "arrival")
    wrong = made.Case(SI, made.wrong_dates(-4, -6))
    assert precision(wrong, "arrival-refined") > max(0.6 * refined, precision(wrong, "arrival") + 0.2)


def test_on_clean_outbreaks_checks_seldom_fail_and_the_interval_holds_beta():
    _, _, _, alarms, _, low, high = np.array(
        list(judged(drawn(made.Case(SI)), np.nan, "arrival", None, rated=True))
    ).T
    assert alarms.mean() < 0.07
    assert np.mean((low <= 0.45) & (high >= 0.45)) > 0.88
    assert np.median(high / low) < 3


@pytest.mark.parametrize("method", ["arrival", "arrival-refined"])
@pytest.mark.parametrize("error", [-30, -1e6])
def test_an_early_date_is_named_and_changes_neither_the_source_nor_the_start(method, error):
    clean = locate(LATTICE, hops(50), method=method, simulations=100)
    found = locate(LATTICE, hops(50) | {117: error}, method=method, simulations=100)
    assert (found.best, found.start, found.suspects) == ([50], clean.start, [117])
    assert "report of 117 is" in failed(found)["dates"]
    assert (clean.suspects, failed(clean)) == ([], {})


def test_a_date_that_is_years_late_does_not_move_the_source():
    times = {node: time + np.sin(node) / 4 for node, time in hops(50).items()}
    assert locate(LATTICE, times | {0: 1e5}).best == locate(LATTICE, times).best == [50]


def test_a_pile_on_the_first_day_reads_as_if_it_said_by_then(caplog):
    late = {node: max(time, 4.0) for node, time in hops(50).items()}
    told = {node: "<=4" if time == 4 else time for node, time in late.items()}
    found, expected = (locate(LATTICE, times, method="arrival", simulations=100) for times in (late, told))
    assert found.best == expected.best == [50]
    assert found.start == pytest.approx(0, abs=1.5)
    assert 'read as "by then"' in caplog.text


def test_intervals_find_the_source_where_their_ends_would_mislead():
    """The reports of one side are bounded far more loosely."""
    vague = {node: (time - 1, time + (8 if node % 11 > 5 else 0)) for node, time in hops(50).items()}
    assert locate(LATTICE, vague, simulations=100).best == [50]
    assert locate(LATTICE, {node: end for node, (_, end) in vague.items()}, simulations=100).best != [50]


def test_a_report_in_another_component_is_named_and_the_rest_are_traced():
    found = locate(nx.union(LATTICE, nx.Graph([(200, 201)])), hops(50) | {200: 5}, simulations=100)
    assert found.best == [50]
    assert "no path joins the best node to 200" in failed(found)["fit"]


def test_two_fronts_are_called_two_sources_unless_the_user_knows_better():
    found = locate(LATTICE, hops(12, 108))
    assert {"12", "108"} <= set(failed(found)["second source"].split())
    assert (found.source_count, found.suspects) == (2, [])
    assert locate(LATTICE, hops(12, 108), sources=1).source_counts == {1: 1}


def test_times_that_have_nothing_to_do_with_the_network_fail_the_fit_and_widen_the_set():
    shuffled = dict(zip(hops(50), np.random.default_rng(0).permutation(list(hops(50).values())), strict=True))
    found = locate(LATTICE, shuffled)
    assert "does not fit" in failed(found)["fit"]
    assert len(found.credible_set()) > 30


def test_a_report_that_decides_the_answer_is_named_with_the_answer_without_it():
    outbreaks = drawn(made.Case(SI, made.wrong_dates(-3)), 12)
    network, alarms = as_network(outbreaks.matrix).unweighted, 0
    for times in outbreaks.times:
        arrivals = dict(zip(outbreaks.observers.tolist(), times, strict=True))
        found = locate(network, arrivals, method="arrival", simulations=100)
        if message := failed(found).get("influence"):
            named, without, best = map(int, re.findall(r"\d+", message)[:3])
            del arrivals[named]
            assert (locate(network, arrivals, method="arrival").best, found.best) == ([without], [best])
            alarms += 1
    assert alarms


def test_a_prior_moves_the_answer_and_rules_nodes_out():
    ring, times = nx.cycle_graph(12), {0: 5, 6: 5}
    found = locate(ring, times, beta=0.9, prior=dict.fromkeys(ring, 1) | {3: 5, 10: 0}, simulations=100)
    assert (found.best, found.probabilities[10]) == ([3], 0)
    assert found.probabilities.sum() == pytest.approx(1)


def test_tables_that_come_in_blocks_give_the_same_scores(monkeypatch):
    outbreaks = made.drawn(
        made.Case(SI, made.wrong_dates(-5)),
        nx.barabasi_albert_graph(1100, 2, 0),
        70,
        3,
        np.random.default_rng(0),
    )

    def scores():
        setting = Setting(as_network(outbreaks.matrix).unweighted, outbreaks.observers)
        return [fit.scores for fit in fit_all(setting, since_first_report(outbreaks.times), np.nan)]

    whole = scores()
    monkeypatch.setattr(tables, "KEPT_BYTES", 0)
    np.testing.assert_allclose(scores(), whole, atol=5e-3)


def test_calibrating_on_half_of_the_observers_still_covers(monkeypatch):
    monkeypatch.setattr(calibration, "_NODE_OBSERVERS", 0)
    monkeypatch.setattr(calibration, "_FEWEST_OBSERVERS", 15)
    _, held, sizes, *_ = np.array(list(judged(drawn(made.Case(SI), 100), np.nan, "arrival", 200))).T
    assert held.mean() >= 0.92
    assert np.median(sizes) < 30


TIMES = st.sampled_from([0, 0, 1, 1, 2, 3, 5, 2.5, -40, 1e9, None, "<=1", "<=4", (1, 3), (0.5, 30)])


@settings(max_examples=40, deadline=None)
@pytest.mark.filterwarnings("error")
@given(any_graphs(), st.lists(TIMES, min_size=2, max_size=12), st.sampled_from([None, 0.05, 0.5, 1]), seeds)
def test_any_reports_on_any_network_give_a_whole_answer(graph, times, beta, seed):
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.choice([0.01, 1, 50]) for edge in graph.edges}, "weight")
    network = as_network(graph, weights=bool(graph.edges) and seed % 3 == 0)
    arrivals = dict(zip(rng.permutation(len(graph)).tolist(), times, strict=False))
    candidates = rng.permutation(len(graph))[: rng.integers(1, 3)].tolist() if seed % 4 == 0 else None
    found = locate(network, arrivals, beta=beta, candidates=candidates, simulations=100)
    assert found.probabilities.sum() == pytest.approx(1)
    assert set(found.credible_set(0.5)) <= set(found.credible_set(0.99)) <= set(candidates or graph)
    assert sum(found.source_counts.values()) in (0, pytest.approx(1))
    assert all(check.message.endswith(".") for check in found.checks)
    assert all(not low > estimate and not estimate > high for estimate, low, high in found.rates().values())
    if interval := found.start_interval():
        assert interval[0] <= found.start <= interval[1]


@pytest.mark.parametrize("jitter", [0.01, 0.2])
def test_a_true_times_chances_of_all_reports_add_up_to_one(jitter):
    """Or else the model with more jitter would win on exact times."""
    times = np.array([*range(4), *[3] * 24, 4, 4, 6], float)
    search = Search(Setting(as_network(GRAPH), np.arange(len(times))), times, times, lead=3)
    right, _ = search._evidence(np.arange(search.last + 2), jitter)
    np.testing.assert_allclose(right[-1], right[-2])
    np.testing.assert_allclose(right[[0, 1, 2, 3, -1]].sum(axis=0)[1:], 1)
