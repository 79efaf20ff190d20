import pandas as pd
import pytest

from raysim.cli.definitions import load_sweeps
from raysim.cli.main import main

STUDY = """
from raysim import BarabasiAlbert, Sweep, localization
fixed = {"network": BarabasiAlbert(60, 4)}
sweep = Sweep(localization, grid={"beta": [0.3, 0.6]}, fixed=fixed, realizations=3)
"""


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.py").write_text(STUDY)
    return load_sweeps("study.py")[0].run("out", workers=1, progress=False).rows().to_pandas()


def test_a_replay_shows_the_row_draws_it_and_writes_files_that_locate_reads(rows, tmp_path, capsys):
    row = rows.query("beta == 0.6 and method == 'lptv' and realization == 2").iloc[0]
    main(
        [
            "replay",
            "out",
            "beta=0.6",
            "method=lptv",
            "--realization",
            "2",
            "--sweep",
            "study.py",
            "--plot",
            "one.png",
            "--out",
            "one",
        ]
    )
    assert f"lptv gave the source rank {row['rank']}." in capsys.readouterr().out
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")
    main(
        [
            "locate",
            "one/edges.csv",
            "one/arrivals.csv",
            "--method",
            "lptv",
            "--beta",
            "0.6",
            "--format",
            "csv",
        ]
    )
    assert capsys.readouterr().out == (tmp_path / "one/scores.csv").read_text()
    assert pd.read_csv("one/nodes.csv")["time"].notna().mean() == row["size"]


def test_a_users_own_file_is_not_overwritten(rows, tmp_path):
    (tmp_path / "arrivals.csv").write_text("mine")
    with pytest.raises(SystemExit):
        main(
            ["replay", "out", "beta=0.6", "method=lptv", "realization=2", "--sweep", "study.py", "--out", "."]
        )
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == ["mine"]


def test_an_own_sweep_needs_its_file(rows, capsys):
    with pytest.raises(SystemExit):
        main(["replay", "out", "realization=0"])
    assert "--sweep" in capsys.readouterr().err


def test_a_bundled_sweep_is_found_by_the_folder_and_keeps_its_seed(tmp_path, capsys):
    load_sweeps("figure1")[0].with_settings(realizations=1, seed=8).run(tmp_path, workers=1, progress=False)
    main(["replay", str(tmp_path), "network=ER(n=1000, k=6)", "beta=0.5", "alpha=0", "realization=0"])
    assert "The rumour began at node" in capsys.readouterr().out
