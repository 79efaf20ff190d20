import datetime
import logging

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from estimators import InputError, Threshold, as_network, locate
from estimators.process.interface import Knowledge
from estimators.process.recipes import process_of
from estimators.source.arrival import readings
from estimators.source.arrival.calibration import Calibrator
from estimators.source.arrival.clocks import lattice_unit
from estimators.source.arrival.kinds import Kind
from estimators.source.arrival.lookalikes import Lookalikes
from estimators.source.arrival.regression import hop_correlations
from estimators.source.arrival.score import fit_all
from estimators.source.arrival.setting import Setting
from estimators.source.observations import since_first_report
from raysim import BarabasiAlbert, simulate

NETWORK = BarabasiAlbert(300, mean_degree=6).draw(5)
SETTING = Setting(NETWORK, np.arange(1, 300, 4), None)  # 75 observers, so two blocks of lanes
ARRIVALS = simulate(NETWORK, beta=0.6, alpha=0.5, source=100, seed=1).arrivals(SETTING.observers.tolist())
PATH = nx.path_graph(9)


def outbreaks(count, beta, alpha, setting=SETTING):
    """Sources, and times since the start."""
    sources = np.random.default_rng(1).integers(setting.network.nodes, size=count)
    times = np.array(
        [setting.simulate(node, 1000 + seed, beta, alpha) for seed, node in enumerate(sources.tolist())]
    )
    usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
    return sources[usable], times[usable]


def fitted(times, beta, setting=SETTING):
    return fit_all(setting, since_first_report(times), np.full(len(times), beta))


def precision(sources, times, beta, setting=SETTING):
    return np.mean(np.argmax([fit.scores for fit in fitted(times, beta, setting)], axis=1) == sources)


def pearsons_precision(sources, times):
    return np.mean(hop_correlations(SETTING, since_first_report(times)).argmax(axis=1) == sources)


def test_under_stifling_it_far_outdoes_pearson_with_or_without_beta():
    sources, times = outbreaks(200, 0.4, 0.7)
    told = precision(sources, times, 0.4)
    assert told > 1.7 * pearsons_precision(sources, times)
    assert precision(sources, times, np.nan) > 0.9 * told


@pytest.mark.parametrize("recorded", [lambda times: times, np.rint])
def test_under_timing_noise_it_is_no_worse_than_pearson(recorded):
    sources, times = outbreaks(200, 0.5, 0)
    times = recorded(times + np.random.default_rng(2).standard_normal(times.shape))
    assert precision(sources, times, 0.5) >= pearsons_precision(sources, times)


def test_known_edge_rates_raise_the_precision():
    tails, heads, _ = NETWORK.edge_list()
    weights = np.random.default_rng(3).choice([0.05, 1, 10], len(tails))
    network = type(NETWORK).from_edges(range(300), tails, heads, weights=weights)
    weighted = Setting(network, SETTING.observers, network.weights)
    sources, times = outbreaks(400, 0.3, 0, weighted)
    assert precision(sources, times, 0.3, weighted) > precision(sources, times, 0.3) + 0.04


def test_observers_that_share_lanes_cost_little_precision(monkeypatch):
    sources, times = outbreaks(60, 0.5, 0.5)
    apart = precision(sources, times, 0.5)
    monkeypatch.setattr(readings, "CROWD", 0)
    assert precision(sources, times, 0.5) > 0.9 * apart


def test_an_outbreaks_scores_do_not_depend_on_those_beside_it():
    times = np.concatenate([outbreaks(3, beta, alpha)[1] for beta, alpha in [(0.2, 1), (0.5, 0), (0.9, 0)]])
    times[1] *= np.linspace(1, 1.1, times.shape[1])
    beta = np.resize([0.5, np.nan], len(times))
    for index, together in enumerate(fit_all(SETTING, since_first_report(times), beta)):
        (alone,) = fitted(times[index : index + 1], beta[index])
        np.testing.assert_allclose(alone.scores, together.scores, rtol=1e-12)
        assert alone.start == pytest.approx(together.start, rel=1e-12)


@pytest.mark.parametrize(("beta", "steps"), [(0.35, 4), (np.nan, 7)])
def test_sets_probabilities_and_starts_are_right_as_often_as_they_claim(beta, steps):
    sources, times = outbreaks(600, 0.35, 0.6)
    calibrate, fits = Calibrator(SETTING), fitted(times, beta)
    found = [(calibrate(Knowledge(beta=beta), fit), fit) for fit in fits]
    for level, margin in [(0.95, 0.04), (0.75, 0.1)]:
        held = [one.credible(fit, level)[source] for (one, fit), source in zip(found, sources, strict=True)]
        assert np.mean(held) == pytest.approx(level, abs=margin)
    probabilities = np.array([one.probabilities(fit.scores) for one, fit in found])
    right = probabilities.argmax(axis=1) == sources
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.08)
    low, high = np.array(
        [[one.start(fit, 0.025), one.start(fit, 0.975)] for one, fit in found]
    ).T + np.nanmin(times, axis=1)
    assert np.mean((low <= 0) & (high >= 0)) > 0.92
    assert np.mean(high - low) < steps


def test_one_data_set_gets_probabilities_a_set_a_start_and_beta():
    found = locate(NETWORK, {node: time + 40 for node, time in ARRIVALS.items()}, simulations=100)
    table = found.table(level=0.99)
    assert (found.method, found.best, found.start) == ("arrival-refined", [100], 40)
    assert table["probability"].is_monotonic_decreasing
    assert table["probability"].sum() == pytest.approx(1)
    assert table["node"][table["in_set"]].tolist() == found.credible_set(0.99)
    assert set(found.credible_set(0.5)) <= set(found.credible_set(0.99))
    assert found.estimated_beta == pytest.approx(0.6, abs=0.2)


@pytest.mark.parametrize("beta", [0.001, 0.2])
def test_beta_is_estimated(beta):
    arrivals = simulate(NETWORK, beta=beta, seed=2).arrivals(range(0, 300, 2))
    assert locate(NETWORK, arrivals).estimated_beta == pytest.approx(beta, rel=0.3)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_without_beta_the_unit_and_origin_of_time_do_not_matter(noise):
    times = pd.Series(ARRIVALS) + np.random.default_rng(0).normal(0, noise, len(ARRIVALS))
    plain, moved = (locate(NETWORK, own, simulations=100) for own in (times, 1.7e9 + 3600.5 * times))
    np.testing.assert_allclose(moved.scores, plain.scores, atol=1e-3)
    assert moved.start == pytest.approx(1.7e9 + 3600.5 * plain.start, abs=1)


@pytest.mark.parametrize("unit", [86_400, 1e-4, 0.37])
def test_a_beta_with_the_wrong_step_is_set_aside(unit):
    times = pd.Series(ARRIVALS) * unit
    assert np.array_equal(locate(NETWORK, times, beta=0.6).ranks, locate(NETWORK, times).ranks)


@pytest.mark.parametrize(
    ("times", "unit"),
    [([0, 0], 1), ([0, 14, 35], 7), ([0, 0.1, 0.30000001], 0.1), ([0, 1, 2.718], 0)],
)
def test_the_unit_of_whole_steps_is_found(times, unit):
    assert lattice_unit(np.array(times, float)) == pytest.approx(unit)


def test_dates_give_the_same_scores_and_a_date_for_the_start():
    origin, step = pd.Timestamp("2021-03-01", tz="Europe/Warsaw"), datetime.timedelta(hours=6)
    dated = origin + pd.Series(ARRIVALS) * pd.Timedelta(step)
    for arrivals in (dated, dated.to_dict()):
        found = locate(NETWORK, arrivals, beta=0.6, step=step, simulations=100)
        np.testing.assert_allclose(found.scores, locate(NETWORK, ARRIVALS, beta=0.6).scores)
        assert found.start == origin


def test_silent_observers_count_against_their_side():
    ring = nx.cycle_graph(12)
    assert locate(ring, {0: 5, 6: 5}, beta=0.9).best == [3, 9]
    assert locate(ring, {0: 5, 6: 5, 10: None}, beta=0.9).best == [3]


def test_an_observer_that_was_never_reached_is_not_the_source_however_well_the_times_fit():
    times = {0: 4.1, 2: 1.9, 6: 2.0, 8: 3.93}
    assert locate(PATH, times).best == [4]
    assert locate(PATH, times | {4: None}).best != [4]


def test_weights_move_the_source_along_the_slow_edges():
    path = nx.path_graph(9)
    nx.set_edge_attributes(
        path, {(tail, head): 0.2 if tail < 2 else 0.9 for tail, head in path.edges}, "weight"
    )
    arrivals = {0: 7, 8: 7}
    assert locate(path, arrivals, beta=0.5).best == [4]
    assert locate(path, arrivals, beta="weights").best[0] < 4
    assert locate(as_network(path, weights=True), arrivals, beta=0.5).best[0] < 4
    assert locate(as_network(path, weights=True), arrivals, beta=0.5, weighted=False).best == [4]


def test_edges_of_weight_zero_carry_nothing():
    path = nx.path_graph(9)
    nx.set_edge_attributes(path, {edge: float(edge != (5, 6)) for edge in path.edges}, "weight")
    found = locate(path, {0: 2, 4: 2, 8: None}, weighted=True, simulations=100)
    assert found.credible_set(0.5) == [2]


@pytest.mark.parametrize("beta", [None, 0, 1])
@pytest.mark.parametrize("arrivals", [{0: 3, 8: 3}, {0: 4, 3: 1, 8: 4}, {0: 1e99, 8: 1e99, 4: -1e99}])
def test_any_beta_and_any_times_give_an_answer(arrivals, beta):
    found = locate(PATH, arrivals, beta=beta, simulations=100)
    assert found.best == [4]
    assert found.probabilities.sum() == pytest.approx(1)
    assert found.start <= min(arrivals.values())


@pytest.mark.parametrize("arrivals", [{}, {2: 1, 5: None}])
def test_with_under_two_reports_every_node_is_in_the_set(arrivals):
    found = locate(PATH, arrivals)
    assert (found.credible_set(), found.start, found.start_interval()) == (list(PATH), None, None)
    assert found.probabilities.tolist() == [1 / 9] * 9


def test_another_component_has_no_probability():
    found = locate(nx.Graph([(0, 1), (1, 2), (3, 4)]), {0: 1, 2: 1, 3: None}, simulations=100)
    assert found.probabilities[3:].tolist() == [0, 0]
    assert set(found.credible_set(1)) <= {0, 1, 2}


def test_a_path_of_70_000_nodes_is_scored_by_distance_and_says_that_it_is_not_calibrated(caplog):
    path = as_network(igraph.Graph.Ring(70_000, circular=False))
    found = locate(path, {node: 9 + abs(node - 41_234) for node in range(0, 70_000, 999)}, beta=1)
    with caplog.at_level(logging.WARNING):
        assert (found.credible_set(), found.start_interval()) == ([41_234], None)
    assert found.start == pytest.approx(9)
    assert "not calibrated" in caplog.text


def test_a_long_path_uses_its_weights():
    path = nx.path_graph(900)
    nx.set_edge_attributes(path, {edge: 1 if edge[0] < 300 else 4 for edge in path.edges}, "weight")
    times = nx.shortest_path_length(path, 333, weight=lambda _tail, _head, edge: 1 / edge["weight"])
    assert locate(path, {node: times[node] for node in range(0, 900, 50)}, weighted=True).best == [333]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: locate(PATH, {0: 1, 8: 2}, method="pearson").probabilities, 'method="arrival"'),
        (lambda: locate(PATH, {0: 1, 8: 2}).credible_set(95), "level is 95"),
        (lambda: locate(PATH, {0: 1, 8: 2}, simulations=-1), "simulations is -1"),
        (lambda: locate(PATH, {0: 1, 8: 2}, step=datetime.timedelta(1)), "plain numbers"),
        (lambda: locate(PATH, {0: 1, 8: 2}, step=1e-200), "give a longer one"),
        (lambda: locate(PATH, {0: datetime.date(2020, 1, 1), 8: 2}), "others are dates"),
        (lambda: locate(PATH, {0: pd.Timestamp(0, tz="UTC"), 8: pd.Timestamp(0)}), "time zone"),
        (lambda: locate(as_network(PATH), {0: 1, 8: 2}, beta="weights"), "has no weights"),
        (
            lambda: locate(np.array([[0, 2], [2, 0]]), {0: 1, 1: 2}, beta="weights"),
            "weight 2; give weights from 0",
        ),
        (lambda: locate(np.array([[0, -2], [-2, 0]]), {0: 1, 1: 2}, weighted=True), "of 0 or more"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def first_reports(times, count):
    return np.where(times <= np.sort(times, axis=1)[:, [count - 1]], times, np.nan)


@pytest.mark.parametrize(
    ("reported", "beta"),
    [(lambda times: first_reports(times, 4), np.nan), (lambda times: times // 4 * 4, 0.3)],
    ids=["still running", "rounded to four steps"],
)
def test_sets_hold_the_source_when_reports_are_cut_short_or_coarse(reported, beta):
    sources, times = outbreaks(300, 0.3, 0.0)
    times, calibrate = since_first_report(reported(times)), Calibrator(SETTING)
    sets = [calibrate(Knowledge(beta=beta), fit, 200).credible(fit, 0.95) for fit in fitted(times, beta)]
    assert np.mean([inside[source] for inside, source in zip(sets, sources, strict=True)]) > 0.91


def test_on_a_long_path_beta_settles_what_two_reports_leave_open():
    found = locate(nx.path_graph(201), {0: 50, 200: 150}, beta=1, simulations=100)
    assert found.best == [50]
    assert found.start == pytest.approx(0, abs=10)


@pytest.mark.parametrize("beta", [0.5, None])
def test_two_reports_leave_the_start_in_doubt(beta):
    low, high = locate(nx.path_graph(101), {0: 50, 100: 150}, beta=beta, simulations=100).start_interval()
    assert low < 0 < high


def test_with_weights_the_estimate_of_beta_is_that_of_one_contact():
    graph = nx.barabasi_albert_graph(300, 3, seed=1)
    nx.set_edge_attributes(graph, 50, "weight")
    arrivals = simulate(graph, beta=0.01, weighted=True, seed=1).arrivals(range(0, 300, 3))
    assert locate(graph, arrivals, weighted=True).estimated_beta == pytest.approx(0.01, rel=0.3)


@pytest.mark.parametrize(("beta", "step", "noticed"), [(0.6, 1, False), (0.001, 1, True), (0.6, 0.01, True)])
def test_a_beta_that_the_times_contradict_gets_a_notice(caplog, beta, step, noticed):
    assert locate(NETWORK, ARRIVALS, beta=beta, step=step, simulations=0).credible_set()
    assert ("far from the one that was given" in caplog.text) == noticed
    assert "not calibrated" in caplog.text


def test_too_few_simulations_for_a_95_percent_claim_are_refused():
    with pytest.raises(InputError, match="simulations is 1; give a whole number from 100"):
        locate(NETWORK, ARRIVALS, simulations=1)


def test_told_that_nodes_forget_its_sets_grow_to_hold_the_source():
    sources = np.arange(300)
    times = np.array([SETTING.simulate(node, 1000 + node, 0.6, gamma=1.0) for node in sources.tolist()])
    usable = np.count_nonzero(~np.isnan(times), axis=1) >= 2
    times, calibrate = since_first_report(times[usable]), Calibrator(SETTING)
    cases = list(zip(fitted(times, 0.6), sources[usable], strict=True))
    told, untold = (
        np.mean(
            [
                calibrate(Knowledge.of_steps(0.6, gamma), fit).credible(fit, 0.95)[source]
                for fit, source in cases
            ]
        )
        for gamma in (1.0, 0.0)
    )
    assert untold < 0.92 < told
    assert (
        locate(NETWORK, ARRIVALS, gamma=1).probabilities.max()
        != locate(NETWORK, ARRIVALS).probabilities.max()
    )


@pytest.mark.filterwarnings("error")
def test_a_process_whose_reports_often_coincide_can_be_drawn_with_rounded_times():
    def at_once_or_late(rng, network, sources):
        return (np.arange(network.nodes) != sources[0]) * (1.0 + (rng.random(network.nodes) < 0.05))

    kind = Kind(None, False, False, 1.0, 0, None, process_of(at_once_or_late, {}))
    assert np.isfinite(Lookalikes(SETTING, kind, 60).starts).all()


def test_a_process_that_cannot_have_made_the_reports_is_pointed_out(caplog):
    assert locate(NETWORK, ARRIVALS, process=Threshold(1)).start_interval() is None
    assert "no simulated outbreak reached two observers" in caplog.text
