"""Folders that were copied together by hand, and `raysim merge`."""

import os
import shutil
import time

import pandas as pd
import pytest

from estimators import InputError
from raysim import Results, Sweep, merge_folders
from raysim.cli.main import main


def trial(rng, *, p=1):
    return {"x": rng.random() * p * float(os.environ.get("SCALE", 1))}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize("other", ["code", "seed", "environment"])
def test_a_finished_folder_copied_over_a_trial_has_only_its_own_rows(
    run, tmp_path, monkeypatch, caplog, other
):
    def edited(rng, *, p=1):
        return {"x": "another kind"}

    with monkeypatch.context() as patch:
        patch.setenv("SCALE", "2" if other == "environment" else "1")
        run(edited if other == "code" else trial, "laptop", seed=int(other == "seed"), realizations=30)
    finished = run(trial, "cluster").rows()
    shutil.copytree(tmp_path / "cluster", tmp_path / "laptop", dirs_exist_ok=True)
    assert Results(tmp_path / "laptop").rows().equals(finished)
    assert "made for another folder" in caplog.text
    assert run(trial, "laptop", realizations=25).rows().equals(run(trial, "clean", realizations=25).rows())
    assert len(pd.read_parquet(tmp_path / "laptop/rows")) == 25


def test_a_run_whose_folder_was_made_anew_stops_and_writes_nothing_there(tmp_path):
    out = tmp_path / "out"

    def overtaken(rng):
        if not (tmp_path / "replaced").exists():
            (tmp_path / "replaced").touch()
            shutil.rmtree(out)
            Sweep(trial, seed=5, realizations=3).run(out, workers=1, progress=False)
        return {"x": -1.0}

    with pytest.raises(InputError, match="was deleted or moved"):
        Sweep(overtaken).run(out, workers=1, progress=False)
    assert (Results(out).manifest.seed, len(pd.read_parquet(out / "rows"))) == (5, 3)


@pytest.mark.parametrize("share_a_past", [False, True])
def test_folders_of_different_points_copied_together_point_to_merge(run, tmp_path, caplog, share_a_past):
    run(trial, "a", grid={"p": [1]})
    if share_a_past:
        shutil.copytree(tmp_path / "a", tmp_path / "b")
    run(trial, "b", grid={"p": [2]})
    shutil.copytree(tmp_path / "b/rows", tmp_path / "a/rows", dirs_exist_ok=True)
    assert Results(tmp_path / "a").summary()["p"].tolist() == [1]
    assert "raysim merge" in caplog.text
    assert merge_folders([tmp_path / "b"], tmp_path / "a") == 20
    assert Results(tmp_path / "a").summary()["realizations"].tolist() == [20, 20]


@pytest.mark.parametrize("out", ["a", "new"])
def test_merged_folders_have_each_row_once_and_can_be_extended(run, tmp_path, capsys, out):
    run(trial, "a", grid={"p": [1, 2]})
    run(trial, "b", grid={"p": [2, 0.5]}, realizations=30)
    untouched = contents(tmp_path / "b")
    for added in (40 if out == "a" else 80, 0):
        main(["merge", str(tmp_path / "a"), str(tmp_path / "b"), "--out", str(tmp_path / out)])
        assert f"{added} rows added" in capsys.readouterr().out
    assert contents(tmp_path / "b") == untouched
    assert pd.read_parquet(tmp_path / out / "rows").groupby("p").size().to_dict() == {0.5: 30, 1: 20, 2: 30}
    whole = {"grid": {"p": [0.5, 1, 2]}, "realizations": 35}
    assert run(trial, out, **whole).rows().equals(run(trial, "clean", **whole).rows())


def test_rows_that_were_made_again_replace_those_of_an_older_copy(run, tmp_path):
    run(trial, "old", grid={"p": [1, 2]})
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    redone = run(trial, "new", grid={"p": [1, 2]}, redo={"p": 2})
    merge_folders([tmp_path / "new"], tmp_path / "old")
    assert Results(tmp_path / "old").provenance().equals(redone.provenance())


def test_a_result_takes_the_place_of_a_failure(run, tmp_path, monkeypatch):
    rows = run(trial, "good", realizations=10).rows()
    monkeypatch.setenv("SCALE", "no number")
    run(trial, "bad", on_error="record")
    for order in (1, -1):
        merge_folders([tmp_path / "bad", tmp_path / "good"][::order], tmp_path / str(order))
        merged = Results(tmp_path / str(order))
        assert (merged.failed, merged.rows()["x"][:10]) == (10, rows["x"])


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("seed", "seed 0, and trial with seed 1"),
        ("code", "differ in the function trial"),
        ("rows", "not of one study"),
    ],
)
def test_folders_of_different_studies_are_not_merged(run, project, tmp_path, monkeypatch, other, said):
    run(trial, "a")
    monkeypatch.setenv("SCALE", "2" if other == "rows" else "1")
    edited = project("def trial(rng, *, p=1): return {'x': 1.5}").trial
    run(edited if other == "code" else trial, "b", seed=int(other == "seed"), realizations=30)
    before = contents(tmp_path)
    for out in ("a", "new"):
        with pytest.raises(InputError, match=said):
            merge_folders([tmp_path / "a", tmp_path / "b"], tmp_path / out)
    assert contents(tmp_path) == before


def test_folders_of_several_sweeps_are_joined_sweep_by_sweep(run, tmp_path):
    for out, p in (("a/one", 1), ("a/two", 1), ("b/one", 2)):
        run(trial, out, grid={"p": [p]})
    main(["merge", str(tmp_path / "a"), str(tmp_path / "b"), "--out", str(tmp_path / "new")])
    assert [len(Results(tmp_path / "new" / name).rows()) for name in ("one", "two")] == [40, 20]


def test_folders_whose_function_reads_the_scripts_start_time_merge(run, tmp_path):
    for p in (1, 2):
        began = time.time()

        def timed(rng, *, p):
            return {"x": rng.random() * p + 0 * began}  # noqa: B023

        run(timed, str(p), grid={"p": [p]})
    merge_folders([tmp_path / "1", tmp_path / "2"], tmp_path / "both")
    assert Results(tmp_path / "both").summary()["p"].tolist() == [1, 2]
