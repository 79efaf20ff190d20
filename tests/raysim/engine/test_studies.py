"""Designs, stopping on precision and paired comparisons."""

import numpy as np
import pytest
from scipy import stats

from estimators import InputError
from raysim import Quantile, Results, Sweep, Until, latin_hypercube, sobol
from raysim.engine.work import scheduler


def coin(rng, *, p):
    return {"heads": rng.random() < p}


def shifted(rng, *, shift, scale=1.0):
    return {"x": 10 * rng.normal() + shift * scale * rng.random()}


def test_a_larger_sobol_design_begins_with_the_smaller():
    ranges = {"beta": (0.1, 0.5), "k": [5, 15], "n": stats.randint(3, 9)}
    small, large = sobol(ranges, 6), sobol(ranges, 16)
    assert small == large[:6]
    assert sorted(int((point["beta"] - 0.1) / 0.4 * 16) for point in large) == list(range(16))
    assert [point["k"] for point in large].count(5) == 8
    assert {type(point["n"]) for point in large} == {int}


def test_a_latin_hypercube_has_a_point_in_every_slice():
    points = latin_hypercube({"a": (0, 10), "b": (-10, 0)}, 10, seed=3)
    assert (
        sorted(int(point["a"]) for point in points)
        == sorted(int(-point["b"]) for point in points)
        == [*range(10)]
    )


@pytest.mark.parametrize("span", [(1, 0), (0, "1"), 3, []])
def test_a_bad_range_is_refused(span):
    with pytest.raises(InputError, match="beta"):
        sobol({"beta": span}, 4)


def stopped(folder, **changes):
    sweep = Sweep(
        coin, grid={"p": [0, 0.05, 0.5]}, realizations=5000, until=Until("heads", width=0.08, at_least=5)
    )
    return sweep.with_settings(**changes).run(folder, workers=1, progress=False)


def test_each_point_stops_at_the_first_count_that_is_narrow_enough(tmp_path):
    results = stopped(tmp_path)
    rows = results.rows().to_pandas()
    for point in results.summary().itertuples():
        heads = rows[rows["p"] == point.p]["heads"]
        counts = [
            count for count in Until("heads", width=1, at_least=5).checkpoints(5000) if count <= len(heads)
        ]
        widths = [np.ptp(stats.binomtest(heads[:n].sum(), n).proportion_ci(method="wilson")) for n in counts]
        assert counts[-1] == point.realizations
        assert widths[-1] <= 0.08 < min(widths[:-1])


def test_where_a_point_stops_depends_on_neither_shards_nor_earlier_runs(tmp_path, monkeypatch):
    expected = stopped(tmp_path / "fresh").rows()
    monkeypatch.setattr(scheduler, "MAX_SHARD_ROWS", 37)
    stopped(tmp_path / "used", until=None, realizations=300)
    assert stopped(tmp_path / "used").rows().equals(expected)


def test_reaching_the_cap_is_pointed_out(tmp_path, caplog):
    assert stopped(tmp_path, realizations=300).summary()["realizations"].max() == 300
    assert "1 of the points reached the cap" in caplog.text


def test_an_unknown_stopping_measure_is_named(tmp_path):
    with pytest.raises(InputError, match="unknown measure 'tails'"):
        stopped(tmp_path, until=Until("tails", width=0.1))


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    grid = {"shift": [0, 1], "scale": [1, 2]}
    sweep = Sweep(shifted, grid=grid, realizations=200, measures=[Quantile("x", 0.5, name="median")])
    return Results(sweep.run(tmp_path_factory.mktemp("paired"), workers=1, progress=False).folder)


def test_a_paired_difference_of_means_is_the_paired_t_interval(paired):
    found, x = (
        paired.compare("x", {"shift": 1}, {"shift": 0}),
        paired.rows()["x"].to_numpy().reshape(2, 2, -1),
    )
    assert found["scale"].tolist() == [1, 2]
    for row, first, second in zip(found.itertuples(), x[1], x[0], strict=True):
        assert (row.difference_low, row.difference_high) == pytest.approx(
            stats.ttest_rel(first, second).confidence_interval()
        )


def test_a_paired_difference_of_quantiles_holds_the_truth_and_is_narrow(paired):
    (row,) = paired.compare("median", {"shift": 1, "scale": 2}, {"shift": 0, "scale": 1}).itertuples()
    assert 0 < row.difference_low < 1 < row.difference_high < 2


def test_two_coins_that_never_differ_do_not_get_an_interval_of_no_width(tmp_path):
    results = Sweep(coin, grid={"p": [0, 1e-9]}, realizations=98).run(tmp_path, workers=1, progress=False)
    (row,) = results.compare("heads", {"p": 0}, {"p": 1e-9}).itertuples()
    assert (row.difference, row.difference_high) == (0, pytest.approx(0.02, abs=0.001))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [({"shift": 3}, {"shift": 0}, "choose from 0, 1"), ({"shift": 1}, {"scale": 1}, "same parameters")],
)
def test_a_comparison_of_nothing_is_refused(paired, first, second, message):
    with pytest.raises(InputError, match=message):
        paired.compare("x", first, second)


def test_equal_values_so_far_do_not_stop_a_point_early(tmp_path):
    sweep = Sweep(lambda rng: {"x": 2.5}, realizations=5000, until=Until("x", width=0.01))
    assert 380 < len(sweep.run(tmp_path, workers=1, progress=False).rows()) < 420
