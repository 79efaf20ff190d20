import random

import numpy as np
import pytest

from estimators import InputError, locate
from raysim import BarabasiAlbert, ExperimentError, Sweep, localization, rumour_size

NETWORK = BarabasiAlbert(50, 4)


def trial(rng, *, p, note=None):
    return {"x": rng.random() * p, "odd": random.random() < 0.5, "kind": "text", "none": np.nan}


def run(sweep, folder):
    return sweep.run(folder, workers=1, progress=False)


def test_every_localization_row_replays_and_its_parts_explain_it(tmp_path):
    sweep = Sweep(
        localization,
        grid={"gamma": [0, 1], "timing_noise": [0, 0.5]},
        fixed={"network": NETWORK, "beta": 0.25, "observer_density": 0.2, "methods": ["gmla", "pearson"]},
        realizations=4,
    )
    results = run(sweep, tmp_path)
    rows = results.rows().to_pylist()
    assert {row["reports"] < 2 for row in rows} == {True, False}
    for row in rows:
        replay = sweep.replay(results, row)
        assert replay.row == row
        assert replay.outbreak.size == row["size"]
        found = locate(replay.network, replay.reports, method=row["method"], beta=0.25)
        assert np.array_equal(found.scores, replay.scores)
        assert found.ranks[replay.source] == replay.location.ranks[replay.source] == row["rank"]


def test_a_size_row_replays_with_its_rates(tmp_path):
    fixed = {"network": NETWORK, "beta": 0.4, "gamma": 0.5, "beta_heterogeneity": 0.3}
    sweep = Sweep(rumour_size, fixed=fixed, realizations=3)
    size = run(sweep, tmp_path).rows()["size"][2].as_py()
    tables = sweep.replay(tmp_path, realization=2).tables()
    assert tables["nodes"]["time"].notna().mean() == size
    assert tables["edges"]["beta"].nunique() > 50


def test_a_functions_row_is_named_by_values_or_by_any_form_of_itself(tmp_path):
    sweep = Sweep(trial, grid={"p": [1, 2.5], "note": [None, "a"]}, realizations=3, seed=4)
    table, state = run(sweep, tmp_path).rows(), random.getstate()
    row, frame = table.to_pylist()[10], table.to_pandas()
    for named in (row, table.slice(10, 1), frame.iloc[10], frame.iloc[[10]]):
        assert sweep.replay(tmp_path, named).row["x"] == row["x"]
    assert sweep.with_settings(seed=9).replay(tmp_path, p=2.5, note=None, realization=1).row["x"] == row["x"]
    assert random.getstate() == state


def test_functions_of_one_name_are_told_apart(tmp_path):
    methods = [lambda n, o, t: n.degrees, lambda n, o, t: -n.degrees]
    sweep = Sweep(localization, fixed={"network": NETWORK, "beta": 1, "methods": methods}, realizations=1)
    run(sweep, tmp_path)
    assert sweep.replay(tmp_path, method=methods[1], realization=0).scores.max() < 0


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"p": 1}, "no realization is named"),
        ({"realization": 0}, r"2 points fit; also name p \(1, 2\)"),
        ({"realization": 0, "p": 3}, "no point has p = 3"),
        ({"realization": 0, "q": 1}, "unknown parameter 'q'"),
        ({"realization": 3, "p": 1}, "has 3 realizations .* not number 3"),
    ],
)
def test_a_row_that_is_not_named_clearly_is_refused(tmp_path, values, message):
    sweep = Sweep(trial, grid={"p": [1, 2]}, realizations=3)
    run(sweep, tmp_path)
    with pytest.raises(InputError, match=message):
        sweep.replay(tmp_path, **values)


def test_changed_code_is_refused_only_if_the_row_changes(tmp_path, caplog):
    run(Sweep(lambda rng: {"x": 1}, realizations=1), tmp_path)
    assert Sweep(lambda rng: {"x": len("a")}).replay(tmp_path, realization=0).row["x"] == 1
    assert "has changed" in caplog.text
    edited = Sweep(lambda rng: {"x": 2})
    with pytest.raises(InputError, match="x = 2 where the folder has 1, so the code of <lambda> has changed"):
        edited.replay(tmp_path, realization=0)
    assert edited.replay(tmp_path, realization=0, check=False).row["x"] == 2


def test_a_row_that_hangs_on_outside_state_is_caught(tmp_path):
    sweep = Sweep(lambda rng: {"x": np.random.default_rng().random()}, realizations=1)
    run(sweep, tmp_path)
    with pytest.raises(InputError, match="depends on more than its rng"):
        sweep.replay(tmp_path, realization=0)


def test_a_failed_row_fails_again_with_its_own_exception(tmp_path):
    sweep = Sweep(lambda rng, p: {"x": 1 / p}, fixed={"p": 0}, realizations=1)
    with pytest.raises(ExperimentError):
        run(sweep, tmp_path)
    with pytest.raises(ZeroDivisionError):
        sweep.replay(tmp_path, realization=0, check=False)
