"""A folder of each released format must open for ever. Never write these folders again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from estimators import InputError
from raysim import ErdosRenyi, Results, Sweep, localization, merge_folders
from tests.raysim.store.format1_studies import fit, function_sweep


def test_format_1_opens_whole(tmp_path):
    results = Results(shutil.copytree(Path(__file__).parent / "format1", tmp_path / "copy"))
    assert results.rows()["rank"].to_pylist() == [7, 10, 2, 1, 3, 1]
    assert results.summary()[["beta", "css95"]].values.tolist() == [[0.4, 10.0], [0.9, 3.0]]
    assert [Path(path).name for path in results.plot()] == [
        "precision.png",
        "precision.pdf",
        "css95.png",
        "css95.pdf",
    ]


def copy_of(name, tmp_path):
    return shutil.copytree(Path(__file__).parent / name, tmp_path / name)


def test_a_bundled_experiments_folder_of_format_1_is_extended_and_then_keeps_strangers_out(tmp_path):
    fixed = {"network": ErdosRenyi(60, 4), "observer_density": 0.3, "methods": ["pearson"]}
    sweep = Sweep(localization, grid={"beta": [0.4, 0.9]}, fixed=fixed, realizations=5, seed=1)
    with pytest.raises(InputError, match="now gives precision"):  # a draft of the simulator made these
        sweep.run(copy_of("format1", tmp_path), workers=1)
    folder = copy_of("format1_localization", tmp_path)
    before = set(folder.glob("rows/*"))
    rows = sweep.run(folder, workers=1).rows()
    assert rows.equals(sweep.run(tmp_path / "clean", workers=1).rows())
    assert before < set(folder.glob("rows/*"))
    shutil.copytree(copy_of("format1_function", tmp_path) / "rows", folder / "rows", dirs_exist_ok=True)
    assert Results(folder).rows().equals(rows)
    assert Results(folder).provenance()["stop"].tolist() == [3, 5] * 2


def test_a_functions_folder_of_format_1_is_extended_under_its_old_names(tmp_path):
    folder = copy_of("format1_function", tmp_path)
    assert function_sweep(3).replay(
        folder, law="rv_continuous_frozen (2)", options=Results(folder).summary()["options"][0], realization=2
    )
    for count in (5, 6):
        function_sweep(count).run(folder, workers=1)
    summary, clean = Results(folder).summary(), function_sweep(6).run(tmp_path / "clean", workers=1).summary()
    assert summary.drop(columns=["law", "options"]).equals(clean.drop(columns=["law", "options"]))


def test_a_folder_of_format_1_is_not_extended_by_other_code(tmp_path):
    def trial(rng, *, law, options):
        return {"x": law.rvs(random_state=rng)}

    folder = copy_of("format1_function", tmp_path)
    with pytest.raises(InputError, match="now gives x"):
        function_sweep(5, trial).run(folder, workers=1)
    assert '"format": 1' in (folder / "manifest.json").read_text()


def test_a_bootstrap_of_format_1_is_extended_by_its_own_study_alone(tmp_path):
    folder = copy_of("format1_bootstrap", tmp_path)
    with pytest.raises(
        InputError, match=r"made with anchors 6, not 7; change that back, or choose another folder$"
    ):
        fit(folder, 3, anchors=7)
    assert fit(folder, 3).replicates == pytest.approx(fit(tmp_path / "clean", 3).replicates)
    assert Results(folder).summary()["realizations"].tolist() == [3] * 4
    assert len(pd.read_parquet(folder / "rows")) == 12


def test_folders_of_format_1_are_merged(tmp_path):
    folder = copy_of("format1_function", tmp_path)
    other = shutil.copytree(folder, tmp_path / "other")
    moved = sorted(folder.glob("rows/*"))[0]
    moved.unlink()
    merge_folders([folder, other], tmp_path / "both")
    assert Results(tmp_path / "both").rows().equals(Results(other).rows())
