"""Realizations that raise, crash or hang, in this process and on Ray."""

import os
import signal
import subprocess
import time
from pathlib import Path

import duckdb
import numba
import pandas as pd
import psutil
import pytest

from estimators import InputError
from raysim import Experiment, ExperimentError, Parameter, Results, Until
from raysim.engine.running.status import status_of
from raysim.plots.sweep import figures_of
from raysim.report.page import report_page
from raysim.report.tables import show_summary
from tests.running import alive, wait_for

pytestmark = pytest.mark.usefixtures("ray_session")
anywhere = pytest.mark.parametrize("workers", [1, None])


class Faulty(Experiment):
    """Calls `fault` in realization 3 of the point p=2."""

    name = "faulty"
    parameters = {"p": Parameter()}  # noqa: RUF012

    def __init__(self, fault):
        self.fault = fault

    def run(self, streams, batch):
        is_hit = [streams.realization == 3 and point["p"] == 2 for point in batch]
        return {"x": [self.fault() if hit else streams.rng().random() for hit in is_hit]}


GRID = {"grid": {"p": [1, 2, 3]}, "realizations": 6}


def assert_only_that_row_failed(results, run, message):
    (failure,) = results.failures().itertuples()
    assert (failure.p, failure.realization) == (2, 3)
    assert message in failure.error_message
    rows, clean = results.rows().to_pandas(), run(Faulty(lambda: None), "clean", **GRID).rows().to_pandas()
    assert rows.drop(columns="error_message").equals(clean)
    assert results.summary()[["realizations", "failures"]].values.tolist() == [[6, 0], [5, 1], [6, 0]]


@anywhere
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError: division by zero (test_failures.py, line "),
        (lambda: "failed", "x is text, where other rows have a number"),
        (lambda: [1.5], "x is a list"),
        (dict, "an output is a float"),
    ],
)
def test_a_bad_row_is_recorded_or_else_named_and_the_rest_are_kept(run, tmp_path, workers, fault, message):
    assert_only_that_row_failed(run(Faulty(fault), workers=workers, on_error="record", **GRID), run, message)
    with pytest.raises((ExperimentError, InputError), match="realization 3 of p=2"):
        run(Faulty(fault), "stopped", workers=workers, **GRID)
    kept = Results(tmp_path / "stopped").rows()
    assert str(kept["x"].type) == "double"
    assert len(kept) >= (9 if workers else 1)


def test_stored_numbers_stay_numbers_when_a_later_run_gives_text(run):
    def trial(rng, p):
        return {"x": "failed" if p else rng.random()}

    before = run(trial, grid={"p": [0]}).rows()["x"]
    results = run(trial, grid={"p": [0, 1]}, on_error="record")
    assert results.rows()["x"][:20].equals(before)
    assert results.summary()["failures"].tolist() == [0, 20]


def test_numbers_are_not_thrown_away_because_the_first_row_was_text(run):
    def trial(rng, p):
        return {"x": "failed" if p else rng.random()}

    run(trial, grid={"p": [1]}, realizations=1, on_error="record")
    with pytest.raises(InputError, match="x is a number, where other rows have text"):
        run(trial, grid={"p": [0]}, on_error="record")


def test_every_table_and_figure_counts_the_failures(run, tmp_path, caplog):
    results = run(Faulty(lambda: 1 / 0), on_error="record", **GRID)
    note = "1 of 18 realizations failed"
    ((_, figure),) = figures_of(results)
    assert note in figure.get_supxlabel()
    assert note in show_summary(results)
    assert note in report_page([results])
    assert status_of(results.folder).failed == 1
    assert "1 realization failed" in caplog.text
    assert pd.read_parquet(tmp_path / "out/rows")["error_message"].count() == 1
    assert duckdb.sql(
        f"SELECT count(error_message), count(x) FROM '{tmp_path}/out/rows/*.parquet'"
    ).fetchall() == [(1, 17)]


@pytest.mark.parametrize("way", [{"on_error": "record", "retry_failed": True}, {"on_error": "raise"}])
def test_a_later_run_can_try_the_failures_again(run, tmp_path, way):
    experiment = Faulty(lambda: (tmp_path / "mended").stat().st_size + 0.5)
    run(experiment, on_error="record", **GRID)
    (tmp_path / "mended").touch()
    assert run(experiment, on_error="record", **GRID).failed == 1
    results = run(experiment, **GRID, **way)
    assert (results.failed, results.rows()["x"][9].as_py()) == (0, 0.5)
    assert len(pd.read_parquet(tmp_path / "out/rows")) == 18


@pytest.mark.parametrize("on_error", ["raise", "record"])
def test_mending_the_code_keeps_the_rows_and_makes_the_failed_ones(run, tmp_path, on_error):
    with pytest.raises(ExperimentError):
        run(Faulty(lambda: 1 / 0), **GRID)
    if on_error == "record":
        run(Faulty(lambda: 1 / 0), on_error=on_error, **GRID)
    mended = Faulty(lambda: 0.25)
    results = run(mended, on_error=on_error, accept_changes=True, **GRID)
    assert results.rows()["x"].equals(run(mended, "clean", **GRID).rows()["x"])


def test_a_sweep_in_which_everything_fails_says_so(run):
    results = run(lambda rng: {"x": 1 / 0}, on_error="record")
    assert results.summary().to_dict("list") == {"realizations": [0], "failures": [20]}
    with pytest.raises(InputError, match="all failed"):
        results.plot()


def test_a_stopping_rule_goes_by_the_rows_that_did_not_fail(run):
    def trial(rng):
        return {"x": rng.normal() / (rng.random() < 0.5)}

    (point,) = (
        run(trial, on_error="record", realizations=5000, until=Until("x", width=0.3)).summary().itertuples()
    )
    assert 0.25 < point.x_high - point.x_low <= 0.3
    assert point.failures > 100


@numba.njit
def spin(x):
    while x > 0:
        x = (x * 1.5) % 7 + 1
    return x


@anywhere
def test_a_timeout_ends_a_compiled_loop(run, workers):
    class Spinning(Faulty):
        def prepare(self, points):
            return points

        def warm_up(self, points):
            spin(0.0)

    results = run(Spinning(lambda: spin(1.0)), workers=workers, on_error="record", timeout=1.5, **GRID)
    assert_only_that_row_failed(results, run, "past the timeout of 1.5 s")


@anywhere
def test_a_timeout_stops_the_run_by_default_and_ends_what_the_realization_started(run, tmp_path, workers):
    def hang():
        process = subprocess.Popen(["sleep", "600"])
        Path(tmp_path, f"pid-{process.pid}").touch()
        process.wait()

    with pytest.raises(ExperimentError, match=r"(?s)realization 3 of p=2.*timeout of 1 s"):
        run(Faulty(hang), workers=workers, timeout=1, grid={"p": [2]})
    pids = [int(path.name[4:]) for path in tmp_path.glob("pid-*")]
    assert pids
    wait_for(lambda: not alive(psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)), 10)


@pytest.mark.parametrize("options", [{"workers": None}, {"workers": 1, "timeout": 600}])
def test_a_crash_is_recorded_too(run, monkeypatch, options):
    monkeypatch.setattr("raysim.cluster.losses.Loss.WORKER._value_", 1)
    crash = Faulty(lambda: os.kill(os.getpid(), signal.SIGKILL))
    results = run(crash, on_error="record", grid={"p": [2]}, realizations=4, **options)
    assert results.failures()[["realization"]].values.tolist() == [[3]]
    assert "died" in results.failures()["error_message"][0]


def test_a_realization_that_ends_late_has_failed_however_soon_it_is_seen(run):
    results = run(Faulty(lambda: time.sleep(0.33)), on_error="record", timeout=0.3, grid={"p": [2]})
    assert results.failures()["realization"].tolist() == [3]
