"""What all processes share: sources, an end time, states and curves."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators import Contacts, Epidemic, InputError, Rumour, Threshold, as_network, simulate
from tests.graphs import any_graphs, seeds


def by_hops(rng, network, sources, *, pace=1.0):
    return (
        pace * np.min(network.to_igraph().distances(sources), axis=0) * (1 + rng.random() + random.random())
    )


processes = st.sampled_from(
    [
        Rumour(0.5, 0.3, 0.2),
        Rumour(0.01),
        Epidemic(2, 1),
        Epidemic(1, latent=stats.gamma(2), infectious=2),
        Threshold(0.25),
        by_hops,
    ]
)
CONTACTS = Contacts.from_columns([0, 20], ["a", "b"], ["b", "c"], duration=20)


@settings(max_examples=100)
@given(any_graphs(), processes, seeds, st.sampled_from([0, 1, 2.5, 150]))
def test_an_end_time_cuts_the_same_outbreak_short(graph, process, seed, until):
    whole, cut = (simulate(graph, process, sources=2, until=end, seed=seed) for end in (None, until))
    for name in ("arrival_times", "infectious_times", "recovery_times"):
        times = getattr(whole, name)
        np.testing.assert_array_equal(getattr(cut, name), np.where(times <= until, times, np.nan))
    assert np.array_equal(cut.infectors, np.where(whole.arrival_times <= until, whole.infectors, -1))
    assert cut.states(until) == whole.states(until)


@settings(max_examples=60)
@given(any_graphs(), processes, seeds)
def test_curves_the_peak_and_the_tree_agree_with_the_table(graph, process, seed):
    outbreak = simulate(graph, process, sources=2, seed=seed)
    table, curves = outbreak.table(), outbreak.curves().set_index("time")
    for time, counts in curves.iterrows():
        passed = (table[["time", "infectious", "recovered"]] <= time).sum(axis=1)
        assert list(outbreak.states(time).values()) == ["SEIR"[count] for count in passed]
        assert counts.tolist() == np.bincount(passed, minlength=4).tolist()
    assert (outbreak.peak, outbreak.peak_time) == (curves["I"].max() / len(graph), curves["I"].idxmax())
    assert outbreak.duration == curves.index[-1]
    tree = nx.empty_graph(outbreak.sources, nx.DiGraph)
    tree.add_edges_from(table.dropna(subset="infected_by")[["infected_by", "node"]].to_numpy())
    depths = nx.multi_source_dijkstra_path_length(tree, set(outbreak.sources))
    assert outbreak.generations.tolist() == [depths.get(node, -1) for node in range(len(graph))]


def test_more_sources_are_added_to_the_fewer_and_all_are_equally_likely():
    path = as_network(nx.path_graph(6))
    drawn = [
        [simulate(path, beta=0, sources=count, seed=seed).sources for count in (1, 2, 4)]
        for seed in range(600)
    ]
    assert all(one == four[:1] and two == four[:2] and len(set(four)) == 4 for one, two, four in drawn)
    assert stats.chisquare(np.bincount([two[1] for _, two, _ in drawn])).pvalue > 1e-3


def test_a_tuple_is_one_source_if_it_is_a_label():
    grid = nx.grid_2d_graph(2, 2)
    assert simulate(grid, beta=1, source=(0, 1)).source == (0, 1)
    assert simulate(grid, beta=1, source=((1, 1), (0, 1), (1, 1))).sources == [(0, 1), (1, 1)]


def test_settings_by_name_choose_a_process_or_change_one():
    graph = nx.karate_club_graph()
    same = [
        simulate(graph, Epidemic(2, 1), seed=1),
        simulate(graph, rate=2, recovery=1, seed=1),
        simulate(graph, process=Epidemic(5, 1), rate=2, seed=1),
        simulate(graph, Epidemic, rate=2, recovery=1, seed=1),
    ]
    assert all(outbreak.table().equals(same[0].table()) for outbreak in same)


def test_a_users_process_is_seeded_gets_its_settings_and_leaves_the_global_generator():
    before = random.getstate()
    slow, fast = (simulate(nx.path_graph(4), by_hops, pace=pace, source=1, seed=3) for pace in (2, 1))
    assert np.array_equal(slow.arrival_times, 2 * fast.arrival_times)
    assert fast.arrival_times[3] > 2
    assert random.getstate() == before


def test_a_users_process_gets_contacts_and_their_start():
    def at_last_contact(rng, network, sources, start):
        return np.where(np.arange(3) == sources[0], start, network.last)

    assert simulate(CONTACTS, at_last_contact, source="b", start=7).arrival_times.tolist() == [40, 7, 40]


def test_on_contacts_with_dates_times_are_given_and_shown_as_dates():
    times = pd.to_datetime(["2024-03-01 09:00", "2024-03-02 09:00"]).tz_localize("Europe/Warsaw")
    contacts = Contacts.from_columns(times, ["a", "b"], ["b", "c"], duration="1h")
    outbreak = simulate(contacts, Epidemic(delay=1 / 48), source="a", start="2024-03-01", until=times[1])
    assert outbreak.table()["time"].tolist() == [
        times[0].normalize(),
        times[0] + pd.Timedelta("30min"),
        pd.NaT,
    ]
    assert outbreak.states("2024-03-01 09:29") == {"a": "I", "b": "S", "c": "S"}
    assert outbreak.curves()["time"].tolist() == outbreak.table()["time"][:2].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Rumour needs beta"),
        ({"beta": 0.5, "rate": 1}, r"beta \(Rumour\), rate \(Epidemic\)"),
        ({"rat": 1}, "did you mean 'rate'"),
        ({"process": Threshold(0.1), "rate": 1}, "Threshold has no setting rate"),
        ({"process": 3}, "the process is 3"),
        ({"rate": 1, "source": [0, 9]}, "source 9 is not in the network"),
        ({"rate": 1, "source": []}, "source is empty"),
        ({"rate": 1, "source": [[0]]}, r"source \[0\] is not in the network"),
        ({"rate": 1, "sources": 4}, "sources is 4; give a whole number from 1 to 3"),
        ({"rate": 1, "sources": [0, 1]}, "to name them, give source"),
        ({"rate": 1, "source": 0, "sources": 2}, "keep one"),
        ({"rate": 1, "until": -1}, "until is -1"),
        ({"rate": 1, "start": 2}, "is static"),
        ({"rate": 1, "weighted": True}, "has no weights"),
        ({"process": lambda rng, network: 0}, r"must take \(rng, network, sources\)"),
        ({"process": lambda rng, network, sources: [0, 1]}, "a time for each of the 3 nodes"),
        ({"process": lambda rng, network, sources: np.ones(3, bool)}, "an array of bool"),
        ({"process": lambda rng, network, sources: [0, -1, 1], "source": 0}, "no node an earlier one"),
        ({"network": CONTACTS, "beta": 0.5}, "has timed contacts; use Epidemic"),
        ({"network": CONTACTS, "rate": 1, "start": 41}, "after the last contact ends at 40"),
        ({"network": CONTACTS, "rate": 1, "start": 30, "until": 5}, "before the start at 30"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"network": nx.path_graph(3)} | options)


def test_an_outbreak_does_not_guess_what_it_cannot_know():
    outbreak = simulate(nx.path_graph(3), rate=1, source=[0, 1], until=2)
    with pytest.raises(InputError, match="ran until 2"):
        outbreak.states(3)
    with pytest.raises(InputError, match="has 2 sources"):
        _ = outbreak.source
