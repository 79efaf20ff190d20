import math
import pickle
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import Contacts, Epidemic, InputError, as_network, simulate
from estimators.process.epidemic.laws import check_law
from estimators.process.epidemic.quantiles import EXPONENTIAL, POLYNOMIALS, STEPS, draw_all, uniforms
from tests.graphs import FAMILIES, any_graphs, seeds
from tests.naive import epidemic as naive
from tests.naive.locators import preferred

LAWS = [
    stats.expon(scale=0.7),
    stats.gamma(2.5, scale=0.4),
    stats.triang(0.3, scale=2),
    stats.randint(1, 4),
    1.0,
    2.0,
]
laws = st.sampled_from(LAWS)


def quantile(law):
    return (lambda _: law) if isinstance(law, float) else lambda level: float(law.ppf(level))


def assert_as_twin(outbreak, graph, seed, delay, latent, infectious, moment):
    neighbours = {node: preferred(graph, node) for node in sorted(graph)}
    quantiles = map(quantile, (delay, latent, infectious))
    cases = naive.spread(
        neighbours, outbreak.sources, seed, *quantiles, moment, outbreak.start, outbreak.until
    )
    times, infectors, *course = np.array(
        [cases.get(node, (np.nan, -1, np.nan, np.nan)) for node in neighbours]
    ).T
    course = [np.where((each <= outbreak.until) & (each < np.inf), each, np.nan) for each in course]
    found = outbreak.arrival_times, outbreak.infectious_times, outbreak.recovery_times
    np.testing.assert_allclose(found, [times, *course], rtol=1e-12)
    assert outbreak.infectors.tolist() == infectors.tolist()


def check_static(graph, seed, delay, latent, infectious, until=None):
    rng = np.random.default_rng(seed)
    for edge in graph.edges:
        graph.edges[edge]["weight"] = rng.choice([0, 0.5, 1, 2]) if seed % 2 and 0 not in edge else 1
    graph.add_edge(0, 1, weight=1)
    weights = nx.get_edge_attributes(graph.to_directed(), "weight")
    process = Epidemic(delay=delay, latent=latent, infectious=infectious, weighted=seed % 2 == 1)
    outbreak = simulate(graph, process, sources=1 + seed % 3 // 2, until=until, seed=seed)
    assert_as_twin(outbreak, graph, seed, delay, latent, infectious, naive.on_static(weights))
    return outbreak


@settings(max_examples=120)
@given(
    any_graphs(30), seeds, laws, st.just(0.0) | laws, st.just(math.inf) | laws, st.sampled_from([None, 0, 3])
)
def test_an_outbreak_equals_the_literal_one_on_the_same_numbers(
    graph, seed, delay, latent, infectious, until
):
    check_static(graph, seed, delay, latent, infectious, until)


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize("delay", [*LAWS[:2], LAWS[3], 1.0])
def test_so_does_one_on_a_network_wide_enough_to_be_searched_in_rounds(seed, delay):
    graph = nx.gnm_random_graph(150, 3000, seed, directed=seed == 2)
    assert check_static(graph, seed, delay, seed % 2 / 2, LAWS[3]).size > 0.9


@pytest.mark.parametrize(
    "law", [stats.expon(scale=1e-9), stats.lognorm(7), stats.weibull_min(0.2), stats.uniform(1e6, 1)]
)
@pytest.mark.parametrize("family", ["hubs", "tree", "ring"])
def test_on_a_large_network_times_are_dijkstras_over_the_drawn_delays(law, family):
    from scipy.sparse.csgraph import dijkstra

    network, key = as_network(FAMILIES[family](6000, 1)), np.uint64(naive.splitmix(9, 1))
    delays = draw_all(check_law("delay", law).quantiles, key, np.empty(2 * network.edges))
    outbreak = simulate(network, Epidemic(delay=law), source=7, seed=9)
    assert np.array_equal(outbreak.arrival_times, dijkstra(network.to_scipy(delays), indices=7))


@settings(max_examples=150)
@given(
    any_graphs(10), seeds, laws, st.just(0.0) | laws, st.sampled_from([math.inf, 9.0, stats.expon(scale=20)])
)
def test_on_contacts_it_equals_the_literal_one_too(graph, seed, delay, latent, infectious):
    rng, slotted = np.random.default_rng(seed), seed % 2 == 0
    edges = np.array(graph.edges).repeat(rng.integers(1, 9, len(graph.edges)), axis=0)
    starts = rng.integers(0, 20, len(edges)) * 1.0
    length = {"duration": 1} if slotted else {"ends": starts + rng.integers(1, 9, len(edges)) / 2}
    contacts = Contacts.from_rows(
        range(len(graph)), *edges.T, starts=starts, directed=graph.is_directed(), **length
    )
    contacts = contacts.shuffled(seed) if seed % 3 == 0 else contacts
    intervals = {edge: [] for edge in graph.to_directed().edges}
    for start, end, *edge in contacts.table().itertuples(index=False):
        for way in [edge, edge[::-1]][: 2 - graph.is_directed()]:
            intervals[tuple(way)].append((start, end))
    process = Epidemic(delay=delay, latent=latent, infectious=infectious)
    start, until = [None, 0][seed % 5 > 0], [None, contacts.first + 9.5][seed % 7 == 0]
    outbreak = simulate(contacts, process, sources=2, start=start, until=until, seed=seed)
    assert_as_twin(outbreak, graph, seed, delay, latent, infectious, naive.on_contacts(intervals, slotted))


def test_with_a_fixed_duration_a_case_passes_it_on_from_the_next_slot():
    rows = [0, 0, 20, 0], ["a", "b", "b", "d"], ["b", "c", "d", "e"]
    slots = simulate(Contacts.from_columns(*rows, duration=20), Epidemic(1e9), source="a", start=0)
    spells = simulate(Contacts.from_columns(*rows, end=[20, 20, 40, 20]), Epidemic(1e9), source="a", start=0)
    np.testing.assert_allclose(slots.arrival_times, [0, 0, np.nan, 20, np.nan], atol=1e-6)
    np.testing.assert_allclose(spells.arrival_times, [0, 0, 0, 20, np.nan], atol=1e-6)


def test_on_contacts_the_start_is_uniform_over_the_record():
    contacts = Contacts.from_columns([100, 190], [1, 2], [2, 3], duration=10)
    starts = [simulate(contacts, Epidemic(1), seed=seed).start for seed in range(500)]
    assert stats.kstest(starts, stats.uniform(100, 100).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("kind", "sources"), [(nx.Graph, [0]), (nx.DiGraph, [0]), (nx.DiGraph, [0, 4])])
def test_who_is_infected_follows_the_markov_chain(kind, sources):
    graph, runs = kind([(0, 1), (0, 2), (1, 2), (2, 1), (1, 3), (2, 3), (3, 4), (4, 1)]), 20_000
    nx.set_edge_attributes(graph, {edge: 0.5 + sum(edge) / 3 for edge in graph.edges}, "weight")
    rates = {
        edge: 0.8 * weight for edge, weight in nx.get_edge_attributes(graph.to_directed(), "weight").items()
    }
    law, network = (
        naive.exact_law({node: list(graph[node]) for node in graph}, sources, rates, 1.3),
        as_network(graph, weights=True),
    )
    process = Epidemic(0.8, 1.3)
    reached = (
        np.array(
            [simulate(network, process, source=sources, seed=seed).arrival_times for seed in range(runs)]
        )
        >= 0
    )
    seen = Counter((reached @ 2 ** np.arange(5)).tolist())
    counts = [seen[sum(2**node for node in nodes)] for nodes in law]
    assert stats.chisquare(counts, runs * np.array(list(law.values()))).pvalue > 1e-3


def test_with_a_constant_infectious_period_sizes_are_those_of_bond_percolation():
    graph, rng, runs = igraph.Graph.Famous("Zachary"), np.random.default_rng(0), 3000
    network, process = as_network(graph), Epidemic(0.4, infectious=1, latent=stats.gamma(2))
    ours = [simulate(network, process, source=5, seed=seed).reached for seed in range(runs)]
    kept = rng.random((runs, graph.ecount())) < 1 - math.exp(-0.4)
    theirs = [
        len(graph.subgraph_edges(np.flatnonzero(row), delete_vertices=False).subcomponent(5)) for row in kept
    ]
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-3


@given(any_graphs(), seeds)
def test_with_one_seed_a_higher_rate_infects_everyone_no_later(graph, seed):
    slow, fast = (simulate(graph, Epidemic(rate, 1), seed=seed).arrival_times for rate in (0.9, 1.2))
    assert (fast <= slow)[slow >= 0].all()


@pytest.mark.parametrize(
    ("law", "form"),
    [
        (stats.expon(scale=3), EXPONENTIAL),
        (stats.expon(1, 3), POLYNOMIALS),
        (stats.gamma(0.3), POLYNOMIALS),
        (stats.gamma(50, scale=1e-6), POLYNOMIALS),
        (stats.lognorm(2), POLYNOMIALS),
        (stats.weibull_min(0.7), POLYNOMIALS),
        (stats.pareto(0.8), POLYNOMIALS),
        (stats.beta(2, 0.5), POLYNOMIALS),
        (stats.truncnorm(-1, 4, 1), POLYNOMIALS),
        (stats.Uniform(a=1, b=3), POLYNOMIALS),
        (stats.poisson(3), STEPS),
        (stats.geom(0.01, loc=0.5), STEPS),
        (stats.geom(1e-7), None),
        (stats.triang(0.3), None),
        (stats.rv_histogram(([1, 0, 2], [0, 1, 2, 3.0]), density=False), None),
        (stats.rv_discrete(values=([0.5, 2.25], [0.3, 0.7])), None),
    ],
)
def test_times_are_scipys_quantiles_to_the_last_digits(law, form):
    checked, key = check_law("delay", law), np.uint64(5)
    assert (checked.quantiles and checked.quantiles.form) == form
    found = draw_all(checked.quantiles or checked.quantiles_of_run(key, 20_000), key, np.empty(20_000))
    levels = uniforms(key, 20_000)
    lower, upper = (law.icdf, law.iccdf) if hasattr(law, "icdf") else (law.ppf, law.isf)
    expected = (
        np.where(levels < 0.5, lower(levels), upper(1 - levels)) if form == POLYNOMIALS else lower(levels)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-15 * np.median(expected))


def test_with_no_delay_the_infections_still_form_a_tree():
    outbreak = simulate(
        nx.gnm_random_graph(200, 3000, 1), Epidemic(delay=stats.poisson(0.5)), source=0, seed=1
    )
    assert nx.is_arborescence(nx.DiGraph(zip(outbreak.infectors[1:], range(1, 200), strict=True)))


def test_weights_count_if_the_network_was_given_them_or_the_process_asks():
    graph = nx.Graph([(0, 1, {"weight": 4})])
    cases = [
        (graph, None),
        (graph, True),
        (as_network(graph, weights=True), None),
        (as_network(graph, weights=True), False),
    ]
    assert [
        simulate(network, Epidemic(delay=1, weighted=asked), source=0).duration for network, asked in cases
    ] == [1, 0.25, 0.25, 1]


def test_a_process_and_its_outbreak_survive_pickling():
    process = Epidemic(delay=stats.gamma(2), infectious=4, latent=stats.Uniform(a=0, b=1))
    outbreak = simulate(nx.path_graph(9), process, seed=1)
    again = simulate(nx.path_graph(9), pickle.loads(pickle.dumps(process)), seed=1)
    assert pickle.loads(pickle.dumps(outbreak)).table().equals(again.table())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate": -1}, "rate is -1; give a number of 0 or more"),
        ({"rate": 1, "recovery": float("nan")}, "recovery is nan"),
        ({}, "needs a rate"),
        ({"rate": 1, "delay": 2}, "keep one"),
        ({"rate": 1, "recovery": 1, "infectious": 2}, "keep one"),
        ({"delay": -2}, "delay is -2"),
        ({"delay": stats.norm(5, 1)}, r"norm\(5, 1\), which can give negative times"),
        ({"delay": stats.Normal(mu=9, sigma=1)}, "negative times"),
        ({"rate": 1, "latent": stats.gamma(2, loc=-0.1)}, "down to -0.1"),
        ({"delay": stats.gamma}, "give one distribution"),
        ({"delay": stats.gamma(-1)}, "valid parameters"),
        ({"delay": stats.gamma([1, 2])}, "give one distribution"),
        ({"delay": "gamma"}, "or a SciPy distribution"),
    ],
)
def test_a_mistake_is_named_when_the_process_is_made(settings, message):
    with pytest.raises(InputError, match=message):
        Epidemic(**settings)
