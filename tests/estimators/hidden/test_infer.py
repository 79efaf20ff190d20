"""`infer_network` on generated data. benchmarks/hidden_statistics.py has the long checks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from estimators import Flows, InputError, infer_network
from estimators.hidden.dynamics.process import simulate_blocks
from estimators.hidden.fitting.bootstrap import run_here
from estimators.hidden.fitting.edge_model import EdgeModel
from estimators.hidden.settings import Settings
from estimators.hidden.study import Study
from estimators.hidden.tracked import em
from raysim.experiments.hidden_network import adjusted_rand_index, matched_test
from raysim.spreading import hidden_examples as examples

QUICK = {"subsamples": 3, "starts": 2}
PAIR = np.array([[1.2, 0.1], [0.5, 0.4]])


def two_blocks(seed, people=1500, cascades=2, matrix=PAIR, outside=0.0, apart=6):
    """Block 0 is the larger, and cascade c starts in block c mod 2."""
    rng = np.random.default_rng(seed)
    members = (rng.random(people) < 0.35).astype(int)
    features = rng.normal(size=(people, 2)) + apart * members[:, None] * [1, 0]
    seeds = [(members == cascade % 2) & (rng.random(people) < 0.15) for cascade in range(cascades)]
    times = [simulate_blocks(matrix, members, seeded, 8, rng, outside=outside) for seeded in seeds]
    return examples.BlockData(features, np.column_stack(times), members)


def rmse(test):
    return np.sqrt(np.mean(test["bias"] ** 2))


def covers(fit, matrix):
    return (fit.low[:, :-1] <= matrix) & (matrix <= fit.high[:, :-1])


@pytest.fixture(scope="module")
def data():
    return two_blocks(1)


@pytest.fixture(scope="module")
def fit(data):
    return infer_network(data.features, data.times, blocks=[1, 2, 3], end=8, **QUICK)


def test_the_twitter_scale_study_finds_its_four_blocks_and_their_links():
    data = examples.twitter_example(np.random.default_rng(5))
    fit = infer_network(data.features, np.ceil(data.times), blocks=[3, 4, 5], outside=False)
    assert (fit.blocks, fit.converged, fit.determined.all()) == (4, True, True)
    assert adjusted_rand_index(data.members, fit.members) >= 0.97
    assert rmse(matched_test(fit, data.members, examples.TWITTER_MATRIX)) <= 0.03
    assert fit.support.mean() > 0.99
    assert fit.identifiability().independence > 0.02
    assert fit.shares == pytest.approx([0.45, 0.25, 0.2, 0.1], abs=0.01)
    # The subsamples' spread, once scaled, and the likelihood agree on the error.
    links = fit.links().query("estimate > 0.2")
    assert np.median(links["subsample_sd"] / 3 / ((links["high"] - links["low"]) / 3.92)) == pytest.approx(
        0.9, abs=0.25
    )


def test_one_cascade_gets_wide_intervals_that_hold_the_truth_and_says_so():
    data = examples.twitter_example(np.random.default_rng(0), cascades=1)
    fit = infer_network(data.features, np.ceil(data.times), blocks=4, outside=False, **QUICK)
    test = matched_test(fit, data.members, examples.TWITTER_MATRIX)
    assert test["given"].between(test["low"], test["high"]).sum() >= 15
    assert fit.determined.sum() <= 4
    assert fit.identifiability().independence < 0.01
    assert "The data do not determine" in " ".join(fit.notes)


def test_intervals_cover_at_their_level_when_blocks_overlap():
    sets = [two_blocks(seed, apart=1.5) for seed in range(25)]
    fits = [
        infer_network(
            data.features, data.times, blocks=2, outside=False, step=0.5, end=8, anchors=12, **QUICK
        )
        for data in sets
    ]
    assert 0.9 <= np.mean([covers(fit, PAIR) for fit in fits]) < 1
    assert np.mean([fit.matrix for fit in fits], axis=0) == pytest.approx(PAIR, abs=0.03)


def test_many_small_cascades_do_not_credit_blocks_with_their_own_infections():
    rng, members = np.random.default_rng(0), np.arange(60) % 2
    matrix = np.array([[0.5, 1.5], [0.4, 0.2]])
    times = np.column_stack(
        [simulate_blocks(matrix, members, rng.random(60) < 0.2, 4, rng) for cascade in range(100)]
    )
    fit = infer_network(members, times, blocks=2, outside=False, step=1, end=4, **QUICK)
    # With exposures as observed, every link is off by five standard errors or more.
    assert matched_test(fit, members, matrix)["chi2"].max() < 9


def test_data_with_no_blocks_give_one():
    data = two_blocks(2, matrix=np.full((2, 2), 0.6), cascades=1)
    features = np.random.default_rng(0).normal(size=(1500, 2))
    fit = infer_network(features, data.times, blocks=[1, 2, 3], **QUICK)
    assert fit.blocks == 1
    assert covers(fit, 0.6).all()
    assert "do not support these blocks" in " ".join(
        infer_network(features, data.times, blocks=2, **QUICK).notes
    )


def test_outside_rates_are_kept_only_where_there_are_some(fit):
    assert (fit.blocks, fit.outside.any()) == (2, False)
    data = two_blocks(3, people=4000, outside=[0.0, 0.2])
    found = infer_network(data.features, data.times, blocks=[1, 2], end=8, **QUICK)
    assert found.outside == pytest.approx([0, 0.2], abs=0.04)
    assert "top of the range" in " ".join(found.notes)


def test_an_event_with_no_infected_contact_and_a_table_of_reactors_alone_stay_finite():
    fit = infer_network(np.arange(30) % 3, np.arange(1, 31), start=0, outside=False, blocks=[1, 2], **QUICK)
    assert np.isfinite([*fit.high.ravel(), *fit.selection["log_likelihood"]]).all()
    assert "taken as the whole population" in " ".join(fit.notes)


@pytest.mark.parametrize(
    "settings",
    [
        {"blocks": [1, 2]},
        {"blocks": 2, "likelihood": "snapshots", "anchors": 6, "outside": False},
        {"model": "function", "pairs": 9},
    ],
)
def test_units_of_time_and_features_change_nothing_but_the_scale_of_the_rates(settings):
    data = two_blocks(4, people=300)
    times, features = np.ceil(data.times), np.exp(data.features)
    days = infer_network(features, times, subsamples=2, **settings)
    hours = infer_network(features * [1609.344, 1e-6] + [0, 3e-6], 24 * times + 1e6, subsamples=2, **settings)
    assert np.array_equal(days.members, hours.members)
    for name in ("rates", "low", "high"):
        assert getattr(days, name) == pytest.approx(24 * getattr(hours, name), rel=1e-9)


def test_replicates_labels_do_not_matter(data, fit):
    def reversed_labels(bootstrap):
        replicates = run_here(bootstrap)
        replicates[1] = [estimate.relabelled(np.arange(estimate.blocks)[::-1]) for estimate in replicates[1]]
        return replicates

    other = infer_network(
        data.features, data.times, blocks=[1, 2, 3], end=8, run_replicates=reversed_labels, **QUICK
    )
    assert other.replicates == pytest.approx(fit.replicates)
    assert other.matrix == pytest.approx(fit.matrix, abs=1e-3)


def test_without_refining_the_estimate_is_the_subsamples_mean(data):
    fit = infer_network(data.features, data.times, blocks=2, refine=False, subsample_size=500)
    assert fit.rates == pytest.approx(fit.replicates.mean(axis=0))
    assert covers(fit, PAIR).all()
    assert adjusted_rand_index(fit.members, data.members) > 0.97


def test_a_fit_that_is_stopped_early_says_so(data, monkeypatch, caplog):
    climb = em.Ascent.climb
    monkeypatch.setattr(em.Ascent, "climb", lambda self, start, *_, **__: climb(self, start, 0, 3))
    fit = infer_network(data.features, data.times, blocks=2, **QUICK)
    assert not fit.converged
    assert not fit.selection["converged"].any()
    assert "did NOT converge" in " ".join(fit.notes)
    assert "did not converge" in caplog.text


@pytest.mark.parametrize("seen", ["once", "half"])
@pytest.mark.parametrize(("likelihood", "tolerance"), [("tracked", 0.12), ("snapshots", 0.7)])
def test_snapshots_with_people_missing_give_the_links(seen, likelihood, tolerance):
    data, rng, times = (
        two_blocks(6, people=10_000 if seen == "once" else 2000),
        np.random.default_rng(0),
        np.arange(9),
    )
    statuses = 1.0 * (data.times.T[:, :, None] <= times)
    unseen = (
        rng.integers(9, size=(*statuses.shape[:2], 1)) != times
        if seen == "once"
        else rng.random(statuses.shape) < 0.5
    )
    flows = Flows.from_snapshots(np.where(unseen, np.nan, statuses), times)
    fit = infer_network(
        data.features[:, 0],
        flows,
        blocks=2,
        anchors=8,
        outside=False,
        likelihood=likelihood,
        subsamples=2,
        starts=1,
    )
    assert fit.matrix == pytest.approx(PAIR, abs=tolerance)
    assert adjusted_rand_index(fit.members, data.members) > 0.95


@pytest.mark.parametrize("solver", ["exact", "fast"])
def test_the_papers_steps_find_the_rate_where_there_is_nothing_to_smooth_away(solver):
    data = two_blocks(7, people=4000, matrix=np.full((2, 2), 0.6))
    paper = {"likelihood": "snapshots", "solver": solver, "dt": 0.02, "anchors": 10, "outside": False}
    fit = infer_network(data.features[:, 1], data.times, blocks=1, step=1, end=8, **paper, **QUICK)
    assert fit.matrix[0, 0] == pytest.approx(0.6, rel=0.03)


def test_the_bound_and_the_papers_penalty_shrink_the_links(data, fit):
    bounded = infer_network(data.features, data.times, blocks=2, max_rate=1, **QUICK)
    assert bounded.matrix.max() == bounded.high.max() == pytest.approx(1)
    shrunk = infer_network(data.features, data.times, blocks=2, penalty="l2", strength=300, **QUICK)
    assert np.linalg.norm(shrunk.matrix) < 0.8 * np.linalg.norm(fit.matrix)


def test_example_1_is_recovered_with_default_settings():
    fit = infer_network(*examples.distance_example(np.random.default_rng(0)), model="function")
    test = fit.test(examples.distance_decay, examples.LATTICE)
    assert rmse(test) <= 0.10
    assert (test["p_value"] < 0.1).mean() < 0.1
    assert fit.edge(examples.LATTICE[:3], examples.LATTICE[[7, 7, 7]]) == pytest.approx(
        test["estimate"][[7, 107, 207]]
    )


def test_an_edge_function_tells_to_from_from(data):
    fit = infer_network(data.features[:, 0], data.times, model="function", pairs=16, subsamples=3)
    assert fit.on_pairs([0, 6])[0] == pytest.approx(PAIR, abs=0.2)


def test_newtons_method_and_lbfgsb_reach_the_same_maximum_of_an_edge_function(data):
    settings = Settings(model="function", pairs=16, strength=1)
    flows = Flows.from_times(data.times)
    model = EdgeModel(Study.of(pd.DataFrame({"x": data.features[:, 0]}), (), flows, settings))
    assert model.likelihood.infections.shape[1] > 20**2
    by_newton, by_lbfgsb = (
        model.fit_weights(likelihood, model.constraints, False)
        for likelihood in (model.likelihood, model.likelihood.__call__)
    )
    assert by_newton.converged
    heights = [
        fit.log_likelihood - model.constraints.penalize(fit.rates)[0] for fit in (by_newton, by_lbfgsb)
    ]
    assert 0 <= heights[0] - heights[1] < 0.1


def test_an_edge_functions_intervals_and_draws_keep_to_the_bound(data):
    fit = infer_network(data.features[:, 0], data.times, model="function", pairs=9, max_rate=1, subsamples=2)
    assert fit.high[:, :-1].max() == fit.on_pairs([0, 6])[2].max() == fit.draws[:, :, :-1].max() == 1


@pytest.mark.parametrize(
    "settings", [{"blocks": 2, "anchors": 8}, {"model": "function", "pairs": 4, "strength": 1}]
)
def test_it_changes_nothing_if_people_are_not_seen_again_once_infected(data, settings):
    statuses = 1.0 * (data.times.T[:, :, None] <= np.arange(6))
    whole, cut = (
        Flows.from_snapshots(each, np.arange(6))
        for each in (statuses, np.where(statuses.cumsum(2) > 1, np.nan, statuses))
    )
    expected, found = (
        infer_network(data.features, flows, **settings, subsamples=2) for flows in (whole, cut)
    )
    assert found.rates == pytest.approx(expected.rates, abs=1e-3)
    assert found.reached == pytest.approx(expected.reached, rel=1e-3)
    with pytest.raises(InputError, match="nobody is seen again after their first 1"):
        infer_network(data.features, cut, likelihood="snapshots", **settings)


def test_new_peoples_times_are_taken_by_name_and_never_by_guess(data):
    times = pd.DataFrame(data.times, columns=["a", "b"]).assign(unspread=[0] + [np.nan] * 1499)
    fit = infer_network(data.features, times, blocks=2, anchors=8, refine=False, **QUICK)
    assert "though refining is off" in " ".join(fit.notes)
    by_name = fit.log_likelihood(data.features, times[["b", "unspread", "a"]])
    assert np.array_equal(by_name, fit.log_likelihood(data.features, data.times))
    with pytest.raises(InputError, match="times lacks the cascade 'a'"):
        fit.assign(data.features, times[["b", "a"]].rename(columns={"a": "A"}))
    with pytest.raises(InputError, match="x has 2 rows and y 3"):
        fit.edge(data.features[:2], data.features[:3])


def test_blocks_that_the_features_do_not_explain_are_pointed_out(data, fit):
    noise = np.random.default_rng(0).normal(size=1500)
    assert "early and late waves" in " ".join(
        infer_network(noise, data.times, blocks=2, anchors=6, **QUICK).notes
    )
    assert "early and late waves" not in " ".join(fit.notes)


def test_the_chi_square_test_rejects_a_wrong_matrix_or_function_and_not_the_true_one(fit):
    assert (fit.test(PAIR)["p_value"] > 0.01).all()
    assert (fit.test(PAIR.T)["p_value"] < 0.001).tolist() == [False, True, True, False]
    by_function = fit.test(lambda x, y: PAIR[1 * (x[:, 0] > 3), 1 * (y[:, 0] > 3)], [[0, 0], [6, 0]])
    assert by_function.equals(fit.test(PAIR))


def test_an_estimate_next_to_zero_is_no_evidence_against_zero(fit):
    near = replace(fit, rates=np.full((2, 3), 1e-6), low=np.zeros((2, 3)), high=np.full((2, 3), 0.1))
    assert near.test(np.zeros((2, 2)))["p_value"].min() > 0.99


def test_new_people_get_blocks_and_a_likelihood(data, fit):
    assert (fit.assign(two_blocks(9).features)["block"] == two_blocks(9).members).mean() > 0.98
    assert (fit.assign(data.features, data.times)["block"] == fit.members).mean() > 0.999
    chosen = fit.selection.query("chosen").iloc[0]
    assert fit.log_likelihood(data.features, data.times).sum() == pytest.approx(
        chosen["log_likelihood"], rel=3e-3
    )
    assert chosen["held_out"] > chosen["held_out_one_block"]


def test_forecast_bands_hold_what_happens_next():
    held = []
    for seed in range(12):
        data = two_blocks(seed, people=1000)
        fit = infer_network(data.features, data.times, blocks=2, outside=False, end=4, anchors=10, **QUICK)
        last = fit.forecast(3, cascade="cascade1").query("block == 'all'").iloc[-1]
        assert last["time"] == pytest.approx(7)
        assert last["high"] - last["low"] < 0.25
        held.append(last["low"] <= (data.times[:, 1] <= 7).mean() <= last["high"])
    assert sum(held) >= 10


def test_a_forecast_needs_a_horizon(fit):
    with pytest.raises(InputError, match="horizon is None"):
        fit.forecast(None, seeded=[0, 0.2])


def test_a_new_cascade_starts_from_the_given_seeds(fit):
    means = fit.forecast(40, seeded=[0, 0.2]).set_index(["block", "time"])["mean"]
    assert means[[("0", 0), ("1", 0), ("all", 40)]].tolist() == pytest.approx([0, 0.2, 1], abs=0.01)


def test_profiles_hold_the_blocks_means_and_category_shares(data):
    table = pd.DataFrame({"x": data.features[:, 0], "town": np.where(data.members, "b", "a")})
    profiles = infer_network(table, data.times, blocks=2, **QUICK).profiles
    assert profiles["x"].tolist() == pytest.approx([0, 6], abs=0.15)
    assert profiles["town=b"].tolist() == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"blocks": 7, "anchors": 5}, "blocks includes 7, but .* allow at most 5"),
        ({"blocks": []}, "blocks is"),
        ({"blocs": 2}, "did you mean 'blocks'"),
        ({"solver": "fast"}, "no effect on the tracked likelihood"),
        ({"pairs": 400}, "no effect on a block network"),
        ({"model": "function", "pairs": 300}, "such as 289 or 324"),
        ({"strength": 2}, "choose 'l2' or 'mean'"),
        ({"likelihood": "snapshots", "dt": 1e-7}, "the snapshot likelihood allows 2e.10"),
        ({"subsamples": 1}, "subsamples is 1"),
    ],
)
def test_mistaken_settings_are_named(data, settings, message):
    with pytest.raises(InputError, match=message):
        infer_network(data.features, data.times, **settings)
