"""`raysim infer`, as a user runs it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch

from raysim import load_fit
from raysim.cli.main import main
from raysim.cluster.session import Session
from raysim.plots import hidden as plots

TRUTH = "to,from,estimate\n0,0,1.2\n0,1,0.1\n1,0,0.5\n1,1,0.4\n"


def run(folder, *options, time="first,second", features="lat,lon"):
    table, out = str(folder / "people.csv"), str(folder / "out")
    main(
        ["infer", table, "--time", time, "--features", features, "--out", out, "--subsamples", "3", *options]
    )


@pytest.fixture(scope="module")
def out(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("infer")
    people.replace("u0", "=1+1").to_csv(folder / "people.csv", index=False)
    (folder / "truth.csv").write_text(TRUTH)
    run(folder, "--blocks", "1-3", "--id", "user", "--against", str(folder / "truth.csv"), "--forecast", "4")
    return folder / "out"


def test_the_tables_hold_the_links_the_members_and_the_choice(out, people):
    matrix, members = pd.read_csv(out / "matrix.csv"), pd.read_csv(out / "members.csv")
    assert list(matrix)[:6] == ["to", "from", "estimate", "low", "high", "determined"]
    assert matrix["estimate"].tolist() == pytest.approx([1.2, 0.1, 0.5, 0.4], abs=0.15)
    assert (members["block"] == people["east"]).mean() > 0.98
    assert members["user"].tolist() == ["'=1+1", *people["user"][1:]]
    assert pd.read_csv(out / "bic.csv")["chosen"].tolist() == [False, True, False]
    assert pd.read_csv(out / "features.csv")["lon"].tolist() == pytest.approx([0, 8], abs=0.2)
    assert pd.read_csv(out / "chi2.csv")["p_value"].min() > 0.01
    assert pd.read_csv(out / "forecast.csv")["time"].max() == 12
    curves = pd.read_csv(out / "curves.csv")
    assert (curves["observed"] - curves["fitted"]).abs().max() < 0.08
    assert "start 0, step 1 in the unit of the time column, end 8" in (out / "report.txt").read_text()
    assert {path.stem for path in out.glob("*.png")} == {
        "bic",
        "matrix",
        "map",
        "curves",
        "weights",
        "forecast",
    }


def test_the_figures_show_the_fit(out, people):
    fit = load_fit(out)
    fit.low[:], fit.high[:] = 0.9 * fit.rates, 1.1 * fit.rates
    assert not plots.draw_matrix(fit).axes[0].patches
    fit.high[0, 1] = 50
    (hatched,) = plots.draw_matrix(fit).axes[0].patches
    assert (hatched.get_xy(), hatched.get_hatch()) == ((0.5, -0.5), "///")
    axes = plots.draw_map(fit, people, ["lon", "lat"]).axes[0]
    assert [round(label.get_position()[0]) for label in axes.texts] == [0, 8]
    arrows = [patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)]
    assert [arrow.get_linestyle() for arrow in arrows] == ["-", ":"]
    assert np.argmax(plots.draw_bic(fit).axes[0].lines[0].get_ydata()) == 1


def test_blocks_in_one_place_get_labels_that_can_be_told_apart(out, people):
    axes = plots.draw_map(load_fit(out), people.assign(lon=people["lat"]), ["lon", "lat"]).axes[0]
    first, second = (axes.transLimits.transform(label.get_position()) for label in axes.texts)
    assert np.linalg.norm(first - second) > 0.15
    assert np.abs([tether.get_xydata()[0] for tether in axes.lines]).max() < 0.2  # where the people are


def test_a_mistake_found_while_ray_starts_gets_its_line(people, tmp_path, capsys, monkeypatch):
    started = []
    monkeypatch.setattr(Session, "start", lambda session: started.append(session.workers))
    people.to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "truth.csv").write_text(TRUTH)
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, "--workers", "2", "--blocks", "3", "--against", str(tmp_path / "truth.csv"))
    assert "has 2 blocks, which the fit will not have" in capsys.readouterr().err
    assert (started, (tmp_path / "out").exists()) == ([2], False)


def test_an_edge_function_is_tested_against_a_python_file(people, tmp_path, capsys):
    people.to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "flat.py").write_text("def edge(x, y):\n    return 0 * x[:, 0] + 9\n")
    run(
        tmp_path,
        "--model",
        "function",
        "--pairs",
        "9",
        "--against",
        str(tmp_path / "flat.py"),
        features="lon",
    )
    assert "rejects 10,000 of 10,000" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"lat": None}, [], "has no column 'lat'"),
        ({"lat": ["north", *range(599)]}, [], "line 2: lat is 'north'"),
        ({"first": ["soon", *range(599)]}, [], "line 2: first is 'soon'"),
        ({"first": np.nan}, [], "'first' has no events"),
        ({"lat": 1, "lon": [0, 1] * 300}, ["--blocks", "3"], "allow at most 2"),
        ({}, ["--blocks", "3.5"], "give whole numbers"),
        ({}, ["--step", "6h"], "plain numbers"),
        ({}, ["--map", "lon,height"], "unknown feature in --map 'height'"),
        ({}, ["--workers", "0"], "workers is 0"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(people, tmp_path, capsys, change, options, message):
    table = people.assign(**change).drop(columns=[name for name in change if change[name] is None])
    table.to_csv(tmp_path / "people.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, *options)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_files_of_the_users_own_are_not_replaced(people, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/members.csv").write_text("mine")
    with pytest.raises(SystemExit):
        run(tmp_path)
    assert "has a members.csv that `raysim infer` did not write" in capsys.readouterr().err


def test_the_stored_replicates_have_a_summary(out, capsys):
    main(["summary", str(out / "bootstrap")])
    assert "held_out" in capsys.readouterr().out


def test_a_file_that_an_edge_function_leaves_open_is_flushed(people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "truth.py").write_text(
        "log = open('log.txt', 'w')\nlog.write('seen')\ndef edge(x, y):\n    return 0.5\n"
    )
    options = "--time first --features lat --blocks 1 --subsamples 2 --against truth.py --out out"
    subprocess.run(
        [sys.executable, "-m", "raysim", "infer", "people.csv", *options.split()], cwd=tmp_path, check=True
    )
    assert (tmp_path / "log.txt").read_text() == "seen"
