"""Lists, several rows, dates and missing values, among outputs and parameters."""

import io
from datetime import date, datetime

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from estimators import InputError
from raysim import Chart, Experiment, Parameter, Quantile, Results, Sweep, Until, sobol
from raysim.cli.main import main
from raysim.engine.definition.outputs import cell_of, column_of
from raysim.engine.work import scheduler, shards
from raysim.plots.sweep import figures_of
from raysim.store import parts


def walk(rng, *, drift):
    steps = 3 + rng.integers(4)
    return {"path": np.cumsum(rng.normal(drift, size=steps)), "t": 0.5 * np.arange(steps), "steps": steps}


DRIFTS = {"grid": {"drift": [0, 1]}}


def test_pandas_and_duckdb_read_lists(run, tmp_path):
    rows = run(walk, **DRIFTS).rows()
    total = sum(map(sum, rows["path"].to_pylist()))
    assert pd.read_parquet(tmp_path / "out/rows")["path"].explode().sum() == pytest.approx(total)
    query = f"SELECT sum(x) FROM (SELECT unnest(path) x FROM '{tmp_path}/out/rows/*.parquet')"
    assert duckdb.sql(query).fetchall()[0][0] == pytest.approx(total)


def test_each_position_has_the_mean_and_interval_of_the_rows_that_reach_it(run):
    results = run(walk, measures=[Quantile("path", 0.5, name="median")], realizations=41, **DRIFTS)
    rows, table = results.rows().to_pandas(), results.by_position()
    assert len(table) == 12
    assert table["t_high"].tolist() == table["t"].tolist()  # also where it is 0, or 1
    for row in table.itertuples():
        values = [
            path[row.position] for path in rows[rows.drift == row.drift].path if len(path) > row.position
        ]
        assert (row.path_low, row.path_high) == pytest.approx(
            stats.ttest_1samp(values, 0).confidence_interval()
        )
        assert (row.path_missing, row.median) == (
            41 - len(values),
            np.quantile(values, 0.5, method="inverted_cdf"),
        )
    assert np.concatenate(results.summary()["path"]).tolist() == table["path"].tolist()


def test_a_summary_of_lists_is_the_same_however_the_rows_are_split(run, monkeypatch):
    whole = run(walk, "whole", **DRIFTS).by_position()
    monkeypatch.setattr(scheduler, "MAX_SHARD_ROWS", 3)
    monkeypatch.setattr(parts, "_PIECE_BYTES", 1)
    assert run(walk, "pieces", **DRIFTS).by_position().equals(whole)


def test_long_lists_make_more_parts_and_not_larger_ones(run, monkeypatch):
    monkeypatch.setattr(shards, "MAX_SHARD_BYTES", 50_000)
    results = run(lambda rng: {"x": rng.random(1000)}, realizations=200)
    assert max(footer.size for footer in results.parts.footers.values()) < 60_000


@pytest.mark.parametrize("form", [list, iter, pd.DataFrame, lambda rows: pd.DataFrame(rows).set_index("day")])
def test_several_rows_become_a_list_for_each_column(run, form):
    rows = run(
        lambda rng: form([{"day": day, "state": "SI"[day]} for day in range(2)]), realizations=1
    ).rows()
    assert rows.to_pylist() == [{"realization": 0, "day": [0, 1], "state": ["S", "I"]}]


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (np.ma.masked, None),
        (pd.NA, None),
        (np.ma.masked_less([1.0, 2.0], 2), [None, 2.0]),
        (np.arange(4, dtype=np.uint8).reshape(2, 2).T, [[0, 2], [1, 3]]),
        (pd.Series([1, None], dtype="Int64"), [1, np.nan]),
        ((True, 2.5), [1.0, 2.5]),
        ([[], [1]], [[], [1]]),
        (np.str_("a"), "a"),
        (np.datetime64("2020-03-01T12", "ns"), datetime(2020, 3, 1, 12)),
        (np.array(["2020-03-01"], "datetime64[ns]"), [datetime(2020, 3, 1)]),
        (date(2020, 3, 1), datetime(2020, 3, 1)),
    ],
    ids=repr,
)
def test_an_output_is_stored_as_what_it_is_and_replays(tmp_path, value, stored):
    sweep = Sweep(lambda rng: {"x": value}, realizations=2)
    results = sweep.run(tmp_path, workers=1, progress=False)
    np.testing.assert_equal(results.rows()["x"].to_pylist(), [stored] * 2)
    np.testing.assert_equal(sweep.replay(tmp_path, realization=1).row["x"], stored)
    assert results.summary()["realizations"].tolist() == [2]


numbers = st.none() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False)


@given(
    st.lists(st.none() | st.lists(numbers), min_size=1) | st.lists(st.lists(st.none() | st.lists(numbers)))
)
def test_a_column_gives_back_the_lists_that_went_in(values):
    assert column_of("x", [cell_of("x", value) for value in values]).to_pylist() == values


def test_a_batch_may_return_a_matrix_and_use_it_again(run):
    class Curves(Experiment):
        name = "curves"
        parameters = {"p": Parameter()}  # noqa: RUF012

        def prepare(self, points):
            return np.zeros((len(points), 3))

        def run(self, streams, batch):
            batch[:] = streams.realization
            return {"curve": batch, "first": batch[:, 0]}

    rows = run(Curves(), grid={"p": [1, 2]}, realizations=4).rows()
    assert rows["curve"].to_pylist() == [[first] * 3 for first in rows["first"].to_pylist()]
    assert rows["first"].to_pylist() == [0, 1, 2, 3] * 2


@pytest.mark.parametrize(("along", "last"), [(None, 5), ("t", 2.5)])
def test_a_list_is_drawn_as_a_curve_with_a_band_for_each_point(run, along, last):
    ((_, figure),) = figures_of(run(walk, **DRIFTS), [Chart("path", along=along)])
    (ax,) = figure.axes
    assert [line.get_xdata()[-1] for line in ax.lines] == [last] * 2
    assert len(ax.collections) == 2


def test_a_dozen_values_are_still_curves(run):
    ((_, figure),) = figures_of(run(walk, grid={"drift": range(12)}), [Chart("path")])
    assert len(figure.axes[0].lines) == 12


def test_the_command_line_gives_every_position(run, tmp_path, capsys):
    results = run(walk, **DRIFTS)
    main(["summary", str(tmp_path / "out"), "--by-position"])
    table = pd.read_csv(io.StringIO(capsys.readouterr().out), converters={"path_high": float})
    assert table["path_high"].tolist() == results.by_position()["path_high"].tolist()
    for command in ("summary", "report", "plot"):
        main([command, str(tmp_path / "out")])
    assert "] at 5" in capsys.readouterr().out


def test_a_stopping_rule_holds_at_every_position(run):
    table = run(walk, realizations=9000, until=Until("path", width=0.8), **DRIFTS).by_position()
    assert 0.65 < (table["path_high"] - table["path_low"]).max() <= 0.8


def test_outputs_that_would_clash_in_the_summary_are_refused_with_the_first_rows(run, tmp_path):
    with pytest.raises(InputError, match="column ci_low, which is taken"):
        run(lambda rng: {"ci": 1, "ci_low": 0}, realizations=10**8)
    assert not list(tmp_path.glob("out/rows/*"))


def test_a_date_among_the_parameters_is_given_and_stored_as_one(run, tmp_path):
    days = np.array(["2020-03-02", "2020-03-01"], "datetime64[ns]")
    results = run(lambda rng, day: {"x": day.day}, grid={"day": days})
    assert results.summary()[["day", "x"]].values.tolist() == [
        [datetime(2020, 3, day), day] for day in (1, 2)
    ]
    assert pd.read_parquet(tmp_path / "out/rows")["day"].dtype.kind == "M"
    assert results.compare("x", {"day": days[0]}, {"day": "2020-03-01"})["difference"].tolist() == [1]
    assert results.plot()


@pytest.mark.parametrize(
    ("definition", "said"),
    [
        ({"grid": {"v": [False, 0, 1, 2]}}, "both False and 0"),
        ({"points": [{"v": 1}, {"v": "1"}]}, "both 1 and '1'"),
        ({"grid": {"v": pd.DataFrame({"a": [1], "b": [2]})}}, "a single DataFrame"),
        ({"fixed": {"v": 1}, "on_error": "ignore"}, "choose from raise, record"),
        ({"fixed": {"v": 1}, "timeout": 0}, "timeout is 0"),
        ({"fixed": {"v": 1}, "memory": 4}, "counted in bytes"),
        ({"fixed": {"v": 1}, "unrepeatable": "x"}, "wrong form"),
    ],
)
def test_what_would_be_run_wrongly_is_refused_at_once(definition, said):
    with pytest.raises(InputError, match=said):
        Sweep(lambda rng, v: {"x": 1}, **definition)


def test_false_is_not_given_the_stored_rows_of_zero(run):
    def trial(rng, v):
        return {"x": 1}

    run(trial, grid={"v": [0]})
    with pytest.raises(InputError, match="cannot tell apart"):
        run(trial, grid={"v": [False]})


def test_a_design_that_collapses_is_refused_or_pointed_out(caplog):
    with pytest.raises(InputError, match=r"loguniform\(0, 1\), which gives no numbers"):
        sobol({"v": stats.loguniform(0, 1)}, 8)
    sobol({"v": (0.1, 0.6), "k": [1, 2]}, 16)
    assert not caplog.text
    sobol({"v": [0.1, 0.6]}, 16)
    assert "only 2 different ones" in caplog.text
    assert "a range is a tuple" in caplog.text


def test_long_values_keep_their_whole_names_and_figures_show_what_differs(run):
    shared = {f"setting_{number}": number for number in range(12)}
    values = [shared | {"law": stats.norm(scale=scale)} for scale in (1, 2)]
    results = run(lambda rng, options: {"x": 1}, grid={"options": values})
    assert [name[-22:] for name in results.summary()["options"]] == [
        f" 'law': norm(scale={n})}}" for n in (1, 2)
    ]
    ((_, figure),) = figures_of(results)
    assert [tick.get_text() for tick in figure.axes[0].get_xticklabels()] == [
        f"'law': norm(scale={n})" for n in (1, 2)
    ]


def test_a_summary_is_in_the_order_given(run, tmp_path):
    def trial(rng, level, p=0):
        return {"x": 1}

    levels = ["low", "medium", "high"]
    run(trial, grid={"level": levels[::-1], "p": [2, 1]})
    expected = [[level, p] for level in levels for p in (1, 2)]
    assert (
        run(trial, grid={"level": levels, "p": [2, 1]}).summary()[["level", "p"]].values.tolist() == expected
    )
    run(trial, grid={"level": ["high"], "p": [1]})
    assert Results(tmp_path / "out").summary()[["level", "p"]].values.tolist() == expected
    points = [{"level": "b", "p": 3}, {"level": "a", "p": 9}, {"level": "b", "p": 1}]
    assert run(trial, "listed", points=points).summary()[["level", "p"]].to_dict("records") == points
