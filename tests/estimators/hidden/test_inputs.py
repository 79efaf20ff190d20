"""Times, snapshots and features on their way in."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans2

from estimators import Flows, InputError
from estimators.hidden.inputs.anchors import choose_anchors, kmeans, nearest_anchor
from estimators.hidden.inputs.features import learn_features, scale_features
from estimators.hidden.inputs.smoothing import smoother
from estimators.hidden.inputs.tally import tally
from tests.estimators.hidden.cases import SEEDS, TIMES, few
from tests.naive import hidden as naive

NEVER = np.nan


def only(times, **grid):
    (cascade,) = Flows.from_times(times, **grid).cascades
    return cascade


def scaled(categorical=(), **columns):
    table = pd.DataFrame(columns)
    features, notes = learn_features(table, categorical)
    return scale_features(features, table), " ".join(notes)


def test_the_earliest_are_seeds_intervals_close_on_the_right_and_late_events_are_censored():
    flows = Flows.from_times([3, 3, 3.5, 4, 4.01, 5.5, 9, NEVER], step=1, end=5.5)
    (cascade,) = flows.cascades
    assert cascade.times.tolist() == [3, 4, 5, 5.5]
    assert cascade.after.tolist() == [0, 0, 1, 1, 2, 3, 4, 4]
    assert "1 reactions after the end" in flows.notes[0]
    assert only([3, 4, 5], start=4).after.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (np.arange(11), 1),
        (np.arange(200), 4),
        ([0, 14, 35, 49, 70, 140], 21),
        (np.sqrt(np.linspace(0, 1, 999)), 0.02),
        ([0, *np.repeat(np.arange(50, 80), 9), 500], 2),
    ],
)
def test_the_default_step_suits_the_span_the_resolution_and_a_burst(times, step):
    assert np.diff(only(times).times)[0] == pytest.approx(step)


@given(
    st.integers(0, 2**32),
    st.sampled_from([0.1, 1 / 24, 86_400, 1 / 7]),
    st.sampled_from([0, 1e4]),
    st.booleans(),
)
def test_the_unit_and_origin_of_time_change_no_interval(seed, unit, origin, whole):
    times = np.random.default_rng(seed).gamma(3, 10, 60)
    times = times.round() if whole else times
    assert only((times + origin) * unit).after.tolist() == only(times).after.tolist()


def test_a_cascade_that_never_spread_counts_if_its_end_is_known_and_is_noted_if_not():
    times = {"went": [0, 1, 2], "stayed": [0, NEVER, NEVER]}
    assert Flows.from_times(times, end=3).cascades[1].after.tolist() == [0, 2, 2]
    flows = Flows.from_times(times)
    assert [cascade.name for cascade in flows.cascades] == ["went"]
    assert "such as 'stayed'" in flows.notes[0]


def test_dates_are_days_and_calendar_months_are_one_interval_each():
    dates = [datetime.date(2020, month, 1) for month in range(1, 8)] + [None]
    assert only(dates).after.tolist() == list(range(8))
    cascade = only(pd.to_datetime(dates), step=datetime.timedelta(weeks=4), end="2020-02-26")
    assert cascade.times.tolist() == [0, 28, 56]


def test_snapshots_with_gaps_and_relapses_become_intervals_and_say_so():
    flows = Flows.from_snapshots([[0, NEVER, 1], [NEVER, 1, 0], [0, 0, NEVER], [NEVER] * 3], [0, 1, 3])
    (cascade,) = flows.cascades
    assert (cascade.people.tolist(), cascade.before.tolist(), cascade.after.tolist()) == (
        [0, 1, 2],
        [0, -1, 1],
        [2, 1, 3],
    )
    assert "1 people have a 0 at or after their first 1" in flows.notes[0]
    assert "1 people were never seen" in flows.notes[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: only([NEVER, NEVER]), "has no events"),
        (lambda: only([2, 2, NEVER]), "no events after its start"),
        (lambda: only([1, 2], end=0), "its end is 0"),
        (lambda: only([1, "soon"]), "holds 'soon'"),
        (lambda: only([1, np.inf]), "holds 'inf'"),
        (lambda: only([0, 1], step=1e-9), "give a step of"),
        (lambda: only([0, 1], step=0), "step is 0"),
        (lambda: only(pd.to_datetime(["2020-01-01", "2020-01-02"]), end=5), "the times are dates"),
        (lambda: Flows.from_times({"a": pd.to_datetime(["2020-01-01"]), "b": [1]}), "different kinds"),
        (lambda: Flows.from_snapshots([[0, 2]], [0, 1]), "a status is 2"),
        (lambda: Flows.from_snapshots([[0, 1]], [0, 1, 2]), "one column a time"),
        (lambda: Flows.from_snapshots([[0]], [0]), "at 1 distinct times"),
        (lambda: Flows.from_observations(2, [0, -1], [0, 1], [0, 1]), "whole numbers from 0 to 1"),
        (lambda: Flows.from_observations(2, [0, 1], [0, 1], [0]), "differ in length"),
        (lambda: Flows.from_observations(2, [0, 1], [0, 1], ["no", "yes"]), "hold text"),
        (
            lambda: Flows.from_observations(1, [0] * 3, [0, 1, 2], [0, 0, 1], cascade=[1, 1, None]),
            "no cascade",
        ),
        (lambda: scaled(age=[31, 45, "old"]), "feature 'age' holds 'old'"),
        (lambda: scaled(name=[f"user{i}" for i in range(300)]), "300 categories"),
        (lambda: scaled(["vilage"], village=[1, 2]), "did you mean 'village'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_missing_constant_and_categorical_features_are_handled_and_noted():
    points, notes = scaled(
        ["code"], age=[1, NEVER, 3, 2], same=[7] * 4, town=["a", "b", None, "a"], code=[1, 2, 2, 1]
    )
    assert points[:, 0] == pytest.approx([-(1.5**0.5), 0, 1.5**0.5, 0], abs=1e-4)
    assert points[:, 1:].tolist() == [[0, 1, 0, 1, 0], [0, 0, 1, 0, 1], [1, 0, 0, 0, 1], [0, 1, 0, 1, 0]]
    for said in (
        "set to its median, 2",
        "'same' is constant",
        "'town' is taken as 3",
        "category of their own",
    ):
        assert said in notes


def test_categories_that_look_like_one_are_pointed_out():
    assert "'PARIS.' and 'Paris' are separate" in scaled(town=["Paris", "PARIS.", "Rome"])[1]


def test_a_heavy_tail_does_not_squeeze_everyone_else_into_one_point():
    points, notes = scaled(followers=np.random.default_rng(0).pareto(0.7, 2000))
    assert np.ptp(np.quantile(points, [0.25, 0.75])) > 0.5
    assert "heavy tail" in notes


@pytest.mark.parametrize(("method", "count"), [("kmeans", 8), ("sample", 8), ("all", 30)])
def test_anchors_are_distinct_and_each_is_nearest_to_somebody(method, count):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 2)).repeat(5, axis=0).astype(np.float32)
    assert set(nearest_anchor(points, choose_anchors(points, 8, method, rng))) == set(range(count))


@given(SEEDS)
def test_nearest_anchors_and_smoothing_weights_equal_their_twins(seed):
    rng = np.random.default_rng(seed)
    points, anchors = rng.normal(size=(20, 3)), rng.normal(size=(rng.integers(1, 12), 3))
    assert nearest_anchor(points, anchors).tolist() == naive.nearest(points, anchors)
    assert smoother(points, anchors, 0.7) == pytest.approx(naive.smooth_weights(points, anchors, 0.7))


@given(SEEDS)
def test_a_tally_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    labels, people = rng.integers(4, size=(2, 9))
    values, weights = rng.normal(size=(4, 3)), 1.0 * rng.integers(3, size=4)
    assert tally(labels, 5, values, people, weights) == pytest.approx(
        naive.tally(labels, 5, (values * weights[:, None])[people])
    )


@few
@given(SEEDS)
def test_kmeans_equals_scipys(seed):
    points = np.random.default_rng(seed).normal(size=(200, 3))
    assert kmeans(points, points[:4], 5)[0] == pytest.approx(
        kmeans2(points, points[:4], 5, minit="matrix")[0]
    )


def test_the_share_infected_is_right_when_the_infected_are_not_seen_again_and_others_drop_out():
    rng = np.random.default_rng(0)
    statuses = 1.0 * (rng.uniform(-0.2, 1.3, (4000, 1)) <= TIMES)
    dropped = (statuses.cumsum(axis=1) > 1) | (rng.integers(1, 7, (4000, 1)) <= np.arange(4))
    (cascade,) = Flows.from_snapshots(np.where(dropped, NEVER, statuses), TIMES).cascades
    assert cascade.infected_share()[:, 0] == pytest.approx(statuses.mean(axis=0), abs=0.02)


def test_snapshots_take_room_by_their_sightings_and_not_by_people_times_times():
    person = np.arange(10_000)
    (cascade,) = Flows.from_observations(10_000, person, person // 2, person % 2).cascades
    assert cascade.seen.nbytes == 8 * 10_000
