"""On tiny networks the sampler gives the posterior that rejection sampling does."""

import numpy as np
import pytest
from scipy import stats

from estimators.graph.contacts import Contacts
from estimators.process.epidemic.model import Epidemic
from estimators.process.recipes import Recipe
from estimators.process.rumour.model import Rumour
from estimators.source.observations import Observations, Options
from estimators.source.posterior import layout
from estimators.source.posterior.locator import SampledPosterior
from estimators.source.posterior.problem import Problem
from estimators.source.posterior.sampler.priors import SEVERAL_SOURCES
from tests.estimators.source.posterior.cases import located, network_of, snapshots
from tests.naive import posterior as naive

NODES, RUNS = 5, 250_000
LONG = Options(simulations=16_384, sources=1)
KITE = np.zeros((NODES, NODES))
KITE[[0, 0, 1, 2, 3], [1, 2, 2, 3, 4]] = 1
KITE += KITE.T
ONE_WAY = KITE * np.random.default_rng(1).uniform(0.4, 2, KITE.shape)
ONE_WAY[1, 0] = ONE_WAY[4, 3] = 0
ROWS = [(0, 0, 1), (1, 1, 2), (1, 0, 1), (2, 0, 2), (2, 2, 3), (4, 2, 3), (4, 1, 2), (5, 3, 4), (6, 0, 1)]


@pytest.fixture(autouse=True)
def _no_faults(monkeypatch):
    monkeypatch.setattr(layout, "STRAY_RESULTS", 1e-9)
    monkeypatch.setattr(layout, "TYPICAL_IMPORTS", 1e-9)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def any_sources(rng, counts=1):
    return rng.random((RUNS, NODES)).argsort(axis=1) < np.reshape(counts, (-1, 1))


def log_logistic(rng, median):
    return median * np.exp(rng.logistic(size=(RUNS, 1)))


def periods(rng, law):
    return law.rvs((RUNS, NODES), rng) if hasattr(law, "rvs") else np.full((RUNS, NODES), float(law))


def markov(rng, weights, sources, rate, recovery):
    delays = rng.exponential(size=(RUNS, NODES, NODES)) / np.reshape(rate, (-1, 1, 1))
    return naive.epidemics(weights, sources, delays, periods(rng, 0), periods(rng, stats.expon()) / recovery)


def assert_agrees(answer, chances, sources, history, horizons):
    """In the sources, and in who was reached and had recovered, within the noise of both."""
    noise = 0.012 + 2 * np.sqrt((chances**2).sum()) / chances.sum()
    assert noise < 0.06
    assert answer.probabilities == pytest.approx(chances @ sources / chances.sum(), abs=noise)
    for ours, times in ((answer.history.reached, history[0]), (answer.history.recovered, history[2])):
        assert ours == pytest.approx(chances @ (times <= horizons) / chances.sum(), abs=0.08)


def assert_is_median(value, values, chances):
    values = values.ravel()
    assert chances @ (values < value) / chances.sum() < 0.58
    assert chances @ (values <= value) / chances.sum() > 0.42


@pytest.mark.parametrize(
    ("weights", "seen", "delay", "latent", "infectious"),
    [
        (KITE, "IRIIS", None, 0, stats.expon(scale=1.5)),
        (ONE_WAY, "HH?H?", None, 0, np.inf),
        (KITE, "I??E?", None, stats.gamma(2, scale=0.15), stats.uniform(0.3, 1)),
        (KITE, "?IRI?", None, 0.1, 0.9),
        (ONE_WAY, "IRIIS", stats.gamma(2, scale=0.3), 0, stats.lognorm(0.7, scale=1.2)),
    ],
)
def test_an_epidemic_with_any_laws(rng, weights, seen, delay, latent, infectious):
    speed = {"delay": delay} if delay else {"rate": 1.5}
    process, sources = Epidemic(**speed, latent=latent, infectious=infectious), any_sources(rng)
    delays = (delay or stats.expon(scale=1 / 1.5)).rvs((RUNS, NODES, NODES), rng)
    history = naive.epidemics(weights, sources, delays, periods(rng, latent), periods(rng, infectious))
    chances = naive.chance_of(naive.states(history, 1.2), seen)
    answer = located(network_of(weights), seen, process, 1.2, options=LONG)
    assert_agrees(answer, chances, sources, history, 1.2)
    assert_is_median(answer.history.times[3] + 1.2, history[0][:, 3], chances)


def test_false_results_at_different_times_under_a_prior(rng):
    sources, times, prior = any_sources(rng), np.array([-0.7, 0, -0.3, 0, -0.5]), np.array([1, 3, 0, 1, 2.0])
    history, errors = markov(rng, KITE, sources, 1.5, 0.5), {"false_positives": 0.1, "false_negatives": 0.2}
    chances = naive.chance_of(naive.states(history, 1 + times), "HSHHS", **errors) * (sources @ prior)
    answer = located(
        network_of(KITE), "HSHHS", Epidemic(1.5, 0.5), 1, times=times, prior=prior, options=LONG, **errors
    )
    assert_agrees(answer, chances, sources, history, 1)
    assert answer.probabilities[2] == 0


@pytest.mark.parametrize("count", [None, 2])
def test_several_sources(rng, count):
    counts = rng.integers(1, NODES + 1, RUNS) if count is None else np.full(RUNS, count)
    prior = np.where(counts == 1, 1 - SEVERAL_SOURCES, SEVERAL_SOURCES / (counts * (counts - 1)).clip(1))
    sources = any_sources(rng, counts)
    history = markov(rng, KITE, sources, 0.5, 0.3)
    chances = naive.chance_of(naive.states(history, 1), "II?II") * prior
    answer = located(network_of(KITE), "II?II", Epidemic(0.5, 0.3), 1, options=LONG._replace(sources=count))
    assert answer.probabilities == pytest.approx(chances @ sources / chances.sum(), abs=0.06)
    assert answer.source_counts[1] == pytest.approx(chances @ (counts == 2) / chances.sum(), abs=0.08)


@pytest.mark.parametrize(("known", "age"), [({}, 1.0), ({"recovery": 0.6}, np.nan), ({"rate": 2.0}, np.nan)])
def test_unknown_rates_and_age_are_integrated_out(rng, known, age):
    observed = snapshots(network_of(KITE), "R?I?S", Recipe(Epidemic, known), age, options=LONG)
    scales, sources = Problem.of(observed, 0).scales, any_sources(rng)
    rates = {
        "rate": log_logistic(rng, scales.centres[0]),
        "recovery": log_logistic(rng, scales.centres[1]),
    } | known
    ages = log_logistic(rng, scales.typical_age) if np.isnan(age) else np.full((RUNS, 1), age)
    history = markov(rng, KITE, sources, **rates)
    chances, answer = naive.chance_of(naive.states(history, ages), "R?I?S"), SampledPosterior(observed, 0)
    assert_agrees(answer, chances, sources, history, ages)
    assert_is_median(-answer.start(0.5), ages, chances)
    assert answer.rates(0.9).keys() == rates.keys() - known.keys()
    for name, interval in answer.rates(0.9).items():
        assert_is_median(interval.estimate, rates[name], chances)


@pytest.mark.parametrize(
    ("weights", "seen", "rates"),
    [
        (KITE, "HHHHS", {"beta": 0.4}),
        (KITE, "RIRI?", {"beta": 0.5, "gamma": 0.2, "alpha": 0.3}),
        (ONE_WAY, "H?RIS", {"beta": 0.4, "alpha": 0.4, "coupling": 1.2}),
        (KITE, "RRHH?", {"beta": 0.6, "gamma": 1.0}),
        (KITE, "IRII?", {"beta": 0.5, "gamma": np.array([0.1, 0.5, 0, 0.3, 0.2])}),
    ],
)
def test_a_rumour(rng, weights, seen, rates):
    sources, process = any_sources(rng), Rumour(**rates, weighted=weights is ONE_WAY)
    history = naive.rumours(rng, weights, sources, 3, **rates)
    chances = naive.chance_of(naive.states(history, 3), seen)
    answer = located(network_of(weights), seen, process, 3, options=LONG)
    assert_agrees(answer, chances, sources, history, 3)
    assert_is_median(answer.history.times[3] + 3, history[0][:, 3], chances)


def test_a_rumour_of_unknown_age(rng):
    observed, sources = (
        snapshots(network_of(KITE), "IRIIS", Rumour(0.5, gamma=0.2), options=LONG),
        any_sources(rng),
    )
    ages = rng.integers(0, 12, (RUNS, 1))
    history = naive.rumours(rng, KITE, sources, 12, 0.5, gamma=0.2)
    prior = (Problem.of(observed, 0).scales.typical_age + ages[:, 0]) ** -2.0
    chances, answer = (
        naive.chance_of(naive.states(history, ages), "IRIIS") * prior,
        SampledPosterior(observed, 0),
    )
    assert_agrees(answer, chances, sources, history, ages)
    assert_is_median(-answer.start(0.5), ages, chances)


def test_a_rumour_of_unknown_rates(rng):
    observed, sources = (
        snapshots(network_of(KITE), "?R?IS", Recipe(Rumour, {}), 3, options=LONG),
        any_sources(rng),
    )
    centres = dict(zip(("beta", "gamma", "alpha"), Problem.of(observed, 0).scales.centres, strict=False))
    rates = {name: -np.expm1(-log_logistic(rng, centre)) for name, centre in centres.items()}
    history = naive.rumours(rng, KITE, sources, 3, **rates)
    chances, answer = naive.chance_of(naive.states(history, 3), "?R?IS"), SampledPosterior(observed, 0)
    assert_agrees(answer, chances, sources, history, 3)
    for name, interval in answer.rates(0.9).items():
        assert_is_median(interval.estimate, rates[name], chances)


@pytest.mark.parametrize("age", [6.0, np.nan])
def test_slotted_contacts(rng, age):
    contacts, sources = Contacts.from_columns(*np.transpose(ROWS), duration=1), any_sources(rng)
    starts = rng.uniform(0, 6.5, RUNS) if np.isnan(age) else np.full(RUNS, 6.5 - age)
    history = naive.on_slots(rng, ROWS, sources, starts, 1.2, periods(rng, stats.expon(scale=8)))
    chances = naive.chance_of(naive.states(history, 6.5), "?RIIS")
    answer = located(contacts, "?RIIS", Epidemic(1.2, 1 / 8), age, moment=6.5, options=LONG)
    assert_agrees(answer, chances, sources, history, 6.5)
    assert_is_median(answer.start(0.5) + 6.5, starts, chances)


def test_arrival_times_with_an_interval_and_a_silent_observer(rng):
    observed = Observations(
        network=network_of(KITE),
        observers=np.array([0, 1, 3, 4]),
        times=np.array([[1, 2, 0, np.nan]]),
        earliest=np.array([[1, -np.inf, 0, np.nan]]),
        processes=[Epidemic(1.0)],
        options=[LONG],
    )
    problem, sources = Problem.of(observed, 0), any_sources(rng)
    evidence, typical = problem.evidence, problem.scales.typical_age
    ages, history = log_logistic(rng, typical), markov(rng, KITE, sources, 1.0, 1e-12)
    times = np.where(history[0] <= ages, history[0] - ages + evidence.horizon, np.inf)
    noise = evidence.reports.least_noise + log_logistic(rng, evidence.reports.least_noise)[:, 0]
    chances, widest = np.where(np.isinf(times[:, 4]), 1, 0.1), 2 * typical
    for node, low, high in ((0, 0.5, 1.5), (1, -1e9, 2.5), (3, -0.5, 0.5)):
        mass = stats.laplace.cdf((high - times[:, node]) / noise) - stats.laplace.cdf(
            (low - times[:, node]) / noise
        )
        chances *= 0.98 * mass / min(high - low, widest) + 0.02 / widest
    answer = SampledPosterior(observed, 0)
    assert_agrees(answer, chances, sources, history, ages)
    assert_is_median(answer.start(0.5), evidence.horizon - ages, chances)


@pytest.mark.parametrize("age", [1.2, np.nan])
def test_simulation_serves_a_process_without_a_likelihood(rng, age):
    process, sources = Epidemic(delay=stats.randint(1, 3), recovery=0.3), any_sources(rng)
    observed = snapshots(
        network_of(KITE), "IIRIS", process, 2 * age, options=LONG._replace(simulations=12_000)
    )
    delays = rng.integers(1, 3, (RUNS, NODES, NODES))
    history = naive.epidemics(
        KITE, sources, delays, periods(rng, 0), periods(rng, stats.expon(scale=1 / 0.3))
    )
    ages = log_logistic(rng, Problem.of(observed, 0).scales.typical_age) if np.isnan(age) else 2 * age
    chances, answer = naive.chance_of(naive.states(history, ages), "IIRIS"), SampledPosterior(observed, 0)
    assert answer.probabilities == pytest.approx(chances @ sources / chances.sum(), abs=0.1)
    assert "no likelihood" in answer.notices[0]
