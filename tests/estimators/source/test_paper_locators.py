import math

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import Epidemic, InputError, Threshold, as_network, locate
from estimators.graph.distances import hops_from
from estimators.process.interface import Knowledge
from estimators.source import routes
from estimators.source.methods import METHODS
from estimators.source.observations import Observations, Options, Scores, since_first_report
from estimators.source.ranking import quality
from tests.graphs import FAMILIES, any_graphs, graphs, seeds
from tests.naive import locators as naive

each_method = pytest.mark.parametrize("method", naive.LOCATORS)
betas = st.sampled_from([0.05, 0.3, 0.5, 0.8, 1.0])


def draw_arrivals(graph, seed, count):
    """Small whole times, so that there are many ties, or else real ones; some observers are silent."""
    rng = np.random.default_rng(seed)
    observers = rng.permutation(len(graph))[:count].tolist()
    times = rng.integers(0, 6, len(observers)) + (seed % 3 == 0) * rng.random(len(observers))
    return dict(zip(observers, np.where(rng.random(len(times)) < 0.15, np.nan, times).tolist(), strict=True))


def assert_equals_twin(method, graph, arrivals, beta, nearest):
    found = locate(graph, arrivals, method=method, beta=beta, nearest_observers=nearest)
    expected = naive.score(method, graph, arrivals, beta, nearest)
    np.testing.assert_allclose(found.scores, [expected[node][0] for node in sorted(graph)], 1e-8, 1e-8)
    assert found.ranks.tolist() == [naive.rank(expected, node) for node in sorted(graph)]


@each_method
@settings(max_examples=200)
@given(any_graphs(), seeds, st.integers(0, 12), betas, st.integers(2, 14))
def test_scores_and_ranks_equal_the_dense_formulas(method, graph, seed, count, beta, nearest):
    assert_equals_twin(method, graph, draw_arrivals(graph, seed, count), beta, nearest)


@each_method
@pytest.mark.parametrize(("family", "count"), [("hubs", 64), ("lattice", 65), ("dense", 140)])
def test_more_observers_than_a_word_holds(method, family, count):
    graph = nx.convert_node_labels_to_integers(FAMILIES[family](count + 30, 2))
    arrivals = {node: float(node * 7 % 9) for node in range(10, count + 10)}
    assert_equals_twin(method, graph, arrivals, 0.4, count - 1)


@each_method
def test_so_on_a_directed_network_where_some_nodes_reach_them_all(method):
    graph = nx.gnm_random_graph(110, 330, 1, directed=True)
    graph.add_edges_from([(110, 0), (1, 111)])
    arrivals = {node: float(node * 7 % 9) for node in sorted(nx.descendants(graph, 0))[:70]}
    assert_equals_twin(method, graph, arrivals, 0.4, 69)
    assert locate(graph, arrivals, method=method, beta=0.4).scores[111] == -math.inf


@each_method
def test_all_nodes_tie_if_none_has_a_path_to_every_report(method, caplog):
    found = locate(nx.DiGraph([(0, 1), (2, 1)]), {0: 1, 2: 2}, method=method, beta=0.5)
    assert found.ranks.tolist() == [3] * 3
    assert "no node has a path to all the observers" in caplog.text


def test_of_several_sources_the_best_ranked_counts():
    scores = Scores(np.array([[5.0, 5, 5, 1, 0], [0, 9, 3, 4, 2]]))
    found = quality(scores, np.array([0, 2]), np.array([0, 1, 0, 1, 2]))
    assert (found.precision.tolist(), found.rank.tolist()) == ([2 / 3, 0], [3, 3])


@pytest.mark.parametrize("method", ["lptv", "lptv-linear", "gmla"])
def test_an_epidemic_with_the_mean_and_variance_of_a_rumour_gives_its_scores(method):
    graph, process = nx.karate_club_graph(), Epidemic(latent=1, delay=stats.gamma(0.5, scale=2))
    arrivals = draw_arrivals(graph, 3, 12)
    as_rumour = locate(graph, arrivals, method=method, beta=0.5).scores
    np.testing.assert_allclose(locate(graph, arrivals, method=method, process=process).scores, as_rumour)


def test_a_determinant_beyond_the_floats_stays_finite():
    star = igraph.Graph(edges=[(0, 1 + arm * 4) for arm in range(900)])
    star = igraph.Graph(edges=star.get_edgelist() + [(v, v + 1) for v in range(1, 3601) if v % 4])
    found = locate(star, dict.fromkeys(range(4, 3601, 4), 0), method="lptv", beta=0.5)
    assert found.scores[0] == pytest.approx(-0.5 * (899 * math.log(4) + math.log(900)))


def test_signposts_that_are_thrown_away_change_nothing(monkeypatch):
    graph = nx.barabasi_albert_graph(200, 3, 1)
    arrivals = draw_arrivals(graph, 1, 90)
    roomy = locate(graph, arrivals, method="lptv", beta=0.5)
    monkeypatch.setattr(routes, "MAX_SIGNPOST_WORDS", 50)
    assert np.array_equal(locate(graph, arrivals, method="lptv", beta=0.5).scores, roomy.scores)


@each_method
@settings(max_examples=25)
@given(any_graphs(connected=True), seeds, st.sampled_from([2, 3, 8, 11, 19]))
def test_outbreaks_scored_side_by_side_get_the_twins_measures(method, graph, seed, outbreaks):
    rng, network = np.random.default_rng(seed), as_network(graph)
    observers = np.sort(rng.permutation(len(graph))[:8])
    times = rng.integers(0, 5, (outbreaks, len(observers))).astype(float)
    times[:, 2:][rng.random(times[:, 2:].shape) < 0.3] = np.nan
    times = rng.permuted(times, axis=1)
    beta, nearest = rng.choice([0.2, 0.5, 1.0], outbreaks), rng.integers(2, 9, outbreaks)
    source = int(rng.integers(len(graph)))
    observations = Observations(
        network=network,
        observers=observers,
        times=since_first_report(times),
        knowledge=list(map(Knowledge.of_steps, beta)),
        options=list(map(Options, nearest)),
    )
    found = quality(
        METHODS[method].score(observations), np.array([source]), hops_from(network, np.array([source]))
    )
    for lane in range(outbreaks):
        arrivals = dict(zip(observers.tolist(), times[lane], strict=True))
        scores = naive.score(method, graph, arrivals, beta[lane], nearest[lane])
        measured = found.precision[lane], found.rank[lane], found.error_distance[lane]
        assert measured == pytest.approx(naive.quality(graph, scores, source))
        assert found.unscored[lane] == (scores[source] == naive.LAST)


@each_method
@settings(max_examples=25)
@given(graphs(), seeds)
def test_the_clock_and_the_order_of_rows_change_nothing(method, graph, seed):
    arrivals = {node: np.round(time) for node, time in draw_arrivals(graph, seed, 8).items()}
    plain = locate(graph, arrivals, method=method, beta=0.4)
    rng = np.random.default_rng(seed)
    shuffled = nx.Graph(rng.permuted(rng.permutation(graph.edges), axis=1).tolist())
    shuffled.add_nodes_from(graph)
    in_seconds = {node: 1.7e9 + 3600 * time for node, time in reversed(arrivals.items())}
    moved = locate(shuffled, in_seconds, method=method, beta=0.4, step=3600)
    assert np.array_equal(moved.scores, plain.scores)


@each_method
def test_a_path_of_70000_nodes(method):
    path = as_network(igraph.Graph.Ring(70_000, circular=False))
    arrivals = {node: abs(node - 41_234) for node in (0, 9_000, 41_000, 66_000, 69_999)}
    assert locate(path, arrivals, method=method, beta=1).best == [41_234]


@each_method
@pytest.mark.parametrize("arrivals", [{}, {1: 3}, {1: 3, 2: None}, {0: 1, 4: 2}], ids=str)
def test_all_nodes_tie_without_two_reports_in_one_component(method, arrivals, caplog):
    found = locate(nx.Graph([(0, 1), (1, 2), (3, 4)]), arrivals, method=method, beta=0.5)
    assert found.ranks.tolist() == [5] * 5
    assert "All nodes tie" in caplog.text


def test_equal_times_defeat_pearson_but_not_lptv():
    path, arrivals = nx.path_graph(5), {0: 7, 4: 7}
    assert len(locate(path, arrivals, method="pearson").best) == 5
    assert locate(path, arrivals, method="lptv", beta=0.5).best == [2]


@pytest.mark.parametrize("method", ["lptv", "lptv-linear", "gmla"])
def test_beta_0_scores_nobody(method):
    assert locate(nx.path_graph(4), {0: 1, 3: 2}, method=method, beta=0).ranks.tolist() == [4] * 4


@each_method
def test_text_labels_loops_and_a_series(method):
    graph = nx.path_graph(["e", "d", "c", "b", "a", "NA"])
    graph.add_edges_from([("c", "c"), ("x", "y")])
    found = locate(graph, pd.Series({"e": 2, "b": 1, "NA": 3, "x": None}), method=method, beta=0.9)
    table = found.table()
    assert table["node"].tolist()[0] == "c"
    assert table.set_index("node")["rank"][["x", "y"]].tolist() == [8, 8]


@pytest.mark.parametrize(
    ("arrivals", "options", "message"),
    [
        ({0: 1, 9: 2}, {}, "observer 9 is not in the network"),
        ({0: 1, 1: "noon"}, {}, "time"),
        ({0: 1, 1: -math.inf}, {}, "finite"),
        ([1, 2], {}, "dict or a Series"),
        (pd.Series([1, 2], [0, 0]), {}, "observer 0 is listed twice"),
        ({0: 1}, {"method": "lptw"}, "did you mean 'lptv'"),
        ({0: 1}, {"method": "gmla"}, "needs beta"),
        ({0: 1}, {"beta": 1.5}, "beta is 1.5; give a number from 0 to 1"),
        ({0: 1}, {"method": "lptv", "process": Threshold(0.2)}, r"Threshold\(threshold=0.2\) does not have"),
        (
            {0: 1},
            {"method": "gmla", "process": Epidemic(delay=stats.pareto(1.5))},
            "finite mean and variance",
        ),
        ({0: 1}, {"process": Epidemic(1), "beta": 0.5}, "Epidemic has no setting beta"),
        ({0: 1}, {"step": 0}, "step is 0"),
        ({0: 1}, {"step": None}, "step is None"),
        ({0: 1}, {"nearest_observers": 1}, "nearest_observers is 1"),
    ],
)
def test_a_mistake_is_named(arrivals, options, message):
    with pytest.raises(InputError, match=message):
        locate(nx.path_graph(3), arrivals, **options)


def test_weights_do_not_change_beta_unless_asked():
    graph, arrivals = nx.karate_club_graph(), {0: 1, 9: 3, 20: 2, 33: 4}
    plain, weighted = (
        locate(as_network(graph, weights=kept), arrivals, method="lptv", beta=0.3) for kept in (False, True)
    )
    assert np.array_equal(plain.scores, weighted.scores)
