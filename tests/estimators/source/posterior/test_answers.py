"""What a user gets from `posterior`, on faulty and on odd data."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from estimators.errors import InputError
from estimators.graph.contacts import Contacts
from estimators.graph.convert import as_network
from estimators.process.epidemic.model import Epidemic
from estimators.process.own import OwnProcess
from estimators.process.recipes import Recipe
from estimators.process.rumour.model import Rumour
from estimators.process.simulate import simulate
from estimators.process.threshold import Threshold
from estimators.source.observations import Observations, Options
from estimators.source.posterior import chains
from estimators.source.posterior.locator import SampledPosterior, posterior
from tests.estimators.source.posterior.cases import located, snapshots
from tests.graphs import any_graphs, seeds

PATH = as_network(nx.relabel_nodes(nx.path_graph(30), lambda node: f"n{node:02}"))
KARATE = as_network(nx.karate_club_graph())
SI, SIR = Epidemic(1), Epidemic(1.3, 1)


def failed(answer):
    return {check.name: check.message for check in answer.checks if not check.passed}


def on_path(*reached):
    return ["I" if any(node in part for part in reached) else "S" for node in range(PATH.nodes)]


def by_hops(rng, network, sources):
    return np.min(network.to_igraph().distances(sources), axis=0) * rng.uniform(0.9, 1.1)


@settings(max_examples=80)
@given(
    any_graphs(10),
    st.sampled_from(
        [
            None,
            SIR,
            Epidemic(0),
            Epidemic(2, latent=0.5, infectious=1),
            Epidemic(delay=stats.uniform(0.5, 1)),
            Rumour(0),
            Rumour(0.5, alpha=1, gamma=1),
            Rumour(1),
            Recipe(Rumour, {"coupling": 1.0}),
            Recipe(Epidemic, {"delay": 1.0}),
            Recipe(Threshold, {}),
        ]
    ),
    st.sampled_from([np.nan, 0, 2.5]),
    st.sampled_from([None, 1, 2]),
    seeds,
)
def test_any_results_get_probabilities_and_sentences(graph, process, age, sources, seed):
    rng, network = np.random.default_rng(seed), as_network(graph)
    seen, prior = (
        rng.choice(list("SSEIRH?"), network.nodes),
        np.append([1, 2], rng.integers(3, size=network.nodes - 2)),
    )
    times = -rng.integers(2, size=network.nodes) * rng.integers(2)
    answer = located(network, seen, process, age, times=times, prior=prior, options=Options(None, 0, sources))
    counts, probabilities = answer.source_counts, answer.probabilities
    assert not probabilities[prior == 0].any()
    assert probabilities.max() <= 1 <= probabilities.sum() + 1e-9
    assert counts.sum() == pytest.approx(1)
    assert sources is None or counts[sources - 1] == 1
    assert (answer.credible(0.5) <= answer.credible(0.99)).all()
    assert answer.credible(0.5).any()
    assert answer.start(0.05) <= answer.start(0.95) <= 0.5
    assert all(check.message.endswith(".") and "nan" not in check.message for check in answer.checks)


def test_clean_outbreaks_converge_and_seldom_raise_an_alarm():
    outbreaks = [simulate(KARATE, SIR, seed=seed) for seed in range(60)]
    answers = [located(KARATE, outbreak.states(0.85).values(), SIR, 0.85) for outbreak in outbreaks]
    assert sum(bool(failed(answer)) for answer in answers) <= 3
    assert sum(answer.credible(0.9)[one.source] for answer, one in zip(answers, outbreaks, strict=True)) >= 52


def test_an_answer_depends_on_its_own_data_alone():
    one, other = (snapshots(PATH, on_path(range(3, last)), SI, 4) for last in (9, 12))
    both = replace(one, tests=[*other.tests, *one.tests], processes=[SI] * 2, options=[Options()] * 2)
    assert (posterior(both).values[1] == posterior(one).values[0]).all()
    assert SampledPosterior(both, 1).probabilities == pytest.approx(np.exp(posterior(one).values[0]))


def test_a_stray_positive_is_named_and_leaves_the_source_in_the_set():
    answer = located(PATH, on_path(range(3, 12), [25]), SI, 4)
    assert "n25" in failed(answer)["fit"]
    assert answer.suspects.tolist() == [25]
    assert answer.probabilities.argmax() == 7


def test_two_clusters_have_a_source_each():
    network = as_network(nx.disjoint_union(nx.path_graph(15), nx.path_graph(15)))
    answer = located(network, on_path(range(3, 12), range(18, 27)), SI, 4)
    assert "second source" in failed(answer)
    assert answer.source_counts.argmax() == 1
    assert min(answer.probabilities[3:12].sum(), answer.probabilities[18:27].sum()) > 0.6


def test_one_given_source_and_a_missing_edge_is_a_misfit():
    answer = located(PATH, on_path(range(2, 13), range(20, 25)), SI, 5, options=Options(sources=1))
    assert "an edge is missing" in failed(answer)["fit"]
    assert answer.probabilities[2:13].sum() > 0.8


def test_a_wrong_rate_is_a_misfit():
    answer = located(PATH, on_path(range(3, 25)), SI, 2, options=Options(sources=1))
    assert "22 nodes were found reached" in failed(answer)["fit"]


def test_a_state_that_the_process_lacks_counts_as_reached():
    answer = located(PATH, "SSIIRII" + 23 * "S", SI, 2)
    assert "no recovered state, so node n04" in failed(answer)["fit"]
    assert answer.probabilities.argmax() == 4


def test_a_test_that_decides_the_answer_is_named():
    times = np.where(np.arange(30) == 4, -5.9, 0)
    answer = located(
        PATH, on_path(range(3, 16)), SI, 6, times=times, options=Options(sources=1), false_positives=1e-9
    )
    assert answer.probabilities.argmax() == 4
    assert "node n04 decides the answer" in failed(answer)["influence"]


def test_a_wrong_date_counts_for_little():
    observers = np.arange(0, 30, 2)
    times = np.abs(observers - 10.0) + 12
    times[-2] = 0
    observed = Observations(network=PATH, observers=observers, times=times[None], processes=[Rumour(0.9)])
    answer = SampledPosterior(observed, 0)
    assert answer.suspects.tolist() == [26]
    assert answer.probabilities[9:12].sum() > 0.7
    assert answer.start(0.5) in (11, 12)
    assert "time given for node n26" in failed(answer)["fit"]


def test_chains_that_disagree_say_so_and_widen_the_answer(monkeypatch):
    monkeypatch.setattr(chains, "_MOST_SWEEPS", 64)
    network = as_network(nx.cycle_graph(300))
    answer = located(network, "I" * 300, Rumour(0.9), 170)
    assert "has not converged" in answer.convergence.message
    assert answer.credible(0.95).sum() > 100


def test_without_a_time_scale_rates_are_per_age():
    answer = located(PATH, on_path(range(5, 25)), None)
    assert "per age" in answer.notices[0]
    assert answer.start(0.5) == -1
    assert answer.rates(0.9)["rate"].low < 10 < answer.rates(0.9)["rate"].high


def test_an_unknown_age_stays_near_the_truth():
    states = simulate(KARATE, SIR, source=0, seed=1).states(0.85).values()
    answer = located(KARATE, states, SIR)
    assert -3 < answer.start(0.025) < -0.85 < answer.start(0.975)


@pytest.mark.parametrize("process", [Threshold(0.5), Epidemic(delay=1), OwnProcess(by_hops)])
@pytest.mark.parametrize("age", [4.5, np.nan])
def test_simulation_finds_the_middle_of_a_regular_spread(process, age):
    answer = located(PATH, on_path(range(3, 12)), process, age, options=Options(simulations=600))
    assert answer.probabilities.argmax() == 7
    assert answer.history.reached[[7, 20]].round().tolist() == [1, 0]


def test_only_the_order_of_contacts_tells_the_source():
    contacts = Contacts.from_columns(np.arange(6), np.arange(6), np.arange(1, 7), duration=1)
    answer = located(contacts, "I" * 7, Epidemic(3), 6, moment=6.0)
    assert answer.probabilities[:2].sum() > 0.95
    assert np.floor(answer.history.times[2:] + 6).tolist() == [1, 2, 3, 4, 5]


def test_more_sources_than_candidates_are_refused():
    with pytest.raises(InputError, match="only 1 nodes may be one"):
        located(PATH, on_path([1, 2]), SI, 1, prior=np.arange(30) == 1, options=Options(sources=2))
