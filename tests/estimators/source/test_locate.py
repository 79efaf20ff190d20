"""What `locate` hands to a locator, and what it makes of the answer."""

import dataclasses
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from estimators import Contacts, Epidemic, InputError, Rumour, Snapshot, as_network, locate
from estimators.source.answer import Check, History, Interval
from estimators.source.methods import METHODS, default_method
from estimators.source.observations import Scores

PATH = nx.path_graph(7)
TIMES, STATES = {0: 4, 3: 2, 6: 6}, Snapshot(dict(enumerate("SIIISSS")))
CHAIN = Contacts.from_columns(range(6), range(6), range(1, 7), duration=1)
KARATE = as_network(nx.karate_club_graph(), weights=True)
BASELINES = [name for name, method in METHODS.items() if not method.posterior]


@pytest.fixture
def asked(monkeypatch):
    """Puts a locator with a fixed answer in the place of `posterior`, and lists what it is given."""
    calls = []

    def score(observed):
        calls.append(observed)
        return Scores(-np.arange(observed.network.nodes, dtype=float)[None])

    def answer(observed, _):
        first = np.arange(observed.network.nodes) == 0
        return SimpleNamespace(
            probabilities=first * 1.0,
            source_counts=np.array([0.3, 0.7]),
            is_calibrated=True,
            notices=[],
            checks=[Check("fit", True, "It fits."), Check("influence", False, "One report decides.")],
            suspects=np.array([1]),
            history=History(
                first * 1.0, np.where(first, -1.3, np.nan), first * 0.5, np.where(first, 0, np.nan)
            ),
            rates=lambda level: {"rate": Interval(1, 1 - level, 1 + level)},
            credible=lambda level: first,
            start=lambda share: share - 1.8,
        )

    monkeypatch.setitem(
        METHODS, "posterior", dataclasses.replace(METHODS["posterior"], score=score, posterior=answer)
    )
    return calls


def test_the_default_depends_on_the_observation_the_network_and_the_size():
    assert default_method(["arrivals"], 10**6).startswith("arrival")
    assert default_method(["snapshot"], 100) == default_method(["arrivals", "contacts"], 100) == "posterior"
    assert default_method(["snapshot"], 10**6) == "jordan"
    assert default_method(["arrivals", "contacts"], 10**6) == "pearson"
    assert default_method(["snapshot", "prior"], 10**6) == "posterior"


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({}, "None"),
        ({"beta": 0.3, "gamma": None}, "Recipe Rumour(beta=0.3)"),
        ({"gamma": 0.1}, "Recipe Rumour(gamma=0.1)"),
        ({"process": Epidemic}, "Recipe Epidemic"),
        ({"process": "epidemic", "recovery": 1}, "Recipe Epidemic(recovery=1)"),
        ({"process": Epidemic(2), "recovery": 1}, "Epidemic Epidemic(rate=2, recovery=1)"),
        ({"process": Rumour(0.5)}, "Rumour Rumour(beta=0.5)"),
    ],
)
def test_a_class_leaves_rates_unknown_and_a_process_does_not(asked, options, told):
    assert locate(PATH, STATES, **options).method == "posterior"
    (process,) = asked[0].processes
    assert (f"{type(process).__name__} {process}" if process else "None") == told


def test_a_locator_gets_the_components_with_reports_and_its_answer_is_put_back(asked, caplog):
    graph, day = nx.Graph(["ab", "cd", "de", "xy"]), pd.Timestamp("2020-01-10")
    times = {"a": None, "c": "<2020-01-10", "e": ("2020-01-12", "2020-01-14"), "y": "2020-01-16"}
    prior = dict(zip("abcdexy", [1, 1, 4, 2, 1, 1, 0], strict=True))
    found = locate(graph, times, method="posterior", prior=prior, sources=2, step="2d")
    (seen,) = asked
    assert (seen.network.labels.tolist(), seen.observers.tolist()) == (list("cdexy"), [0, 2, 4])
    assert (seen.times.tolist(), seen.earliest.tolist()) == ([[0, 2, 3]], [[-np.inf, 1, 3]])
    assert (seen.prior * 10).tolist() == pytest.approx([4, 2, 1, 1, 0])
    assert (seen.options[0].sources, found.suspects, found.ranks[-1]) == (2, ["d"], 7)
    assert (found.checks.passed, [check.passed for check in found.checks]) == (False, [True, False])
    assert str(found.checks).splitlines()[1] == "FAILED, influence: One report decides."
    assert not caplog.messages

    assert (found.credible_set(), found.source_count, found.rates(0.5)["rate"].high) == (["c"], 2, 1.5)
    assert [(day - start).total_seconds() / 86_400 for start in (found.start, *found.start_interval())] == [
        3,
        4,
        1,
    ]
    assert found.history().iloc[2].tolist() == ["c", 1, found.start, 0.5, day]
    assert found.table().columns[-4:].tolist() == found.history().columns[1:].tolist()
    assert caplog.messages == ["One report decides."]


def test_on_contacts_times_are_on_their_clock(asked, caplog):
    locate(CHAIN, TIMES), locate(CHAIN, Snapshot({1: "I", 2: "S"}, time=4)), locate(CHAIN, STATES)
    assert (asked[0].first_reports.tolist(), asked[1].tests[0].moment, asked[2].tests[0].moment) == (
        [2],
        4,
        6,
    )
    assert "from the end of the contacts, 6" in caplog.text


@pytest.mark.parametrize("method", BASELINES)
def test_candidates_keep_their_scores_and_rank_above_the_rest(method):
    seen = STATES if "snapshot" in METHODS[method].takes else TIMES
    free, held = (locate(PATH, seen, method=method, beta=0.5, candidates=nodes) for nodes in (None, [1, 5]))
    assert held.scores[[1, 5]].tolist() == free.scores[[1, 5]].tolist()
    assert held.ranks[[1, 5]].max() == 2


@pytest.mark.parametrize("method", BASELINES)
def test_weights_are_used_or_refused(method):
    states = Snapshot({node: node < 20 for node in range(34)})
    seen = states if "snapshot" in METHODS[method].takes else {0: 1, 9: 3, 20: 2, 33: 4, 25: 7}
    plain = locate(KARATE, seen, method=method, beta=0.3, weighted=False)
    if method in ("earliest", "rumour-centrality"):
        with pytest.raises(InputError, match=r"cannot use the weights.*weighted=False"):
            locate(KARATE, seen, method=method)
    else:
        assert not np.array_equal(
            plain.scores, locate(KARATE, seen, method=method, beta=0.3, weighted=True).scores
        )


def test_a_method_says_what_it_leaves_out(caplog):
    assert locate(KARATE, TIMES, method="pearson").method == "pearson-weighted"
    locate(KARATE, TIMES, method="lptv", beta=0.3)
    assert (
        locate(PATH, {0: "<4", 3: (0, 2), 6: 6}, method="pearson").best
        == locate(PATH, TIMES, method="pearson").best
    )
    locate(PATH, Snapshot({1: "I"}), method="jordan"), locate(PATH, Snapshot({1: "S"}), method="jordan")
    expected = [
        "leaves the weights out",
        "end of each interval",
        "6 other nodes count as not seen",
        "no node was found",
    ]
    assert all(words in message for words, message in zip(expected, caplog.messages, strict=True))


def test_if_nothing_was_reported_the_prior_is_the_answer():
    found = locate(PATH, {0: None}, prior=[0, 0, 1, 3, 0, 0, 0])
    assert (found.probabilities[2:4].tolist(), found.credible_set(), found.checks) == (
        [0.25, 0.75],
        [2, 3],
        (),
    )


def test_your_own_function_gets_each_nodes_latest_state():
    seen = {}

    def spy(network, states, *, heard, times, age):
        seen.update(states=states.tolist(), heard=heard.tolist(), times=times.tolist(), age=age)
        return heard

    tests = pd.DataFrame({"node": [0, 0, 2], "state": ["S", "R", "no"], "time": [1, 5, 3]})
    assert locate(nx.path_graph(3), Snapshot(tests, age=8), method=spy, step=2).best == [0]
    np.testing.assert_equal(
        seen, {"states": ["R", "", "S"], "heard": [True, False, False], "times": [0, np.nan, -1], "age": 4}
    )


@pytest.mark.parametrize(
    ("network", "seen", "options", "message"),
    [
        (PATH, STATES, {"method": "pearson"}, "needs arrival times.*use jordan"),
        (PATH, TIMES, {"method": "jordan"}, "needs a snapshot.*use lptv"),
        (CHAIN, STATES, {"method": "lpsi"}, "static network.*use posterior"),
        (CHAIN, TIMES, {"step": 2}, "leave the step out"),
        (nx.path_graph(7, nx.DiGraph), STATES, {"method": "netsleuth"}, "undirected.*directed=False"),
        (PATH, TIMES, {"method": "pearson", "prior": range(7)}, "cannot weigh a prior"),
        (PATH, STATES, {"method": "jordan", "sources": 2}, "several sources; use netsleuth or posterior"),
        (PATH, STATES, {"sources": 3, "candidates": [1, 2]}, "sources is 3"),
        (PATH, TIMES, {"prior": {0: 1}}, "no weight for node 1"),
        (PATH, TIMES, {"prior": [-1] * 7}, "prior of node 0 is -1"),
        (PATH, TIMES, {"prior": [0] * 7}, "0 for every candidate"),
        (PATH, TIMES, {"prior": [1, 2]}, "7 weights"),
        (PATH, TIMES, {"candidates": []}, "candidates is empty"),
        (PATH, TIMES, {"candidates": "12"}, "give a list"),
        (PATH, TIMES, {"candidates": [70]}, "candidate 70 is not in the network"),
        (PATH, TIMES, {"bta": 0.5}, "did you mean 'beta'"),
        (PATH, TIMES, {"rate": 1, "delay": 2}, "keep one"),
        (PATH, TIMES, {"process": "epidemic", "method": "lptv"}, "needs beta"),
        (
            PATH,
            STATES,
            {"method": lambda network, observers, times: 0},
            r"\(network, states\)|scores|returned",
        ),
    ],
)
def test_a_mistake_is_named(network, seen, options, message):
    with pytest.raises(InputError, match=message):
        locate(network, seen, **options)
