import io
import subprocess
import sys

import pandas as pd
import pytest

from raysim import Results
from raysim.cli.definitions import bundled, load_sweeps
from raysim.cli.main import main

STUDY = """
from raysim import Sweep

def trial(rng, *, p, label="=1+1"):
    return {"x": rng.random() * p}

sweep = Sweep(trial, grid={"p": [1, 2]}, realizations=30)
"""


@pytest.fixture
def raysim(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds study.py. Returns its exit status, output and notices."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "study.py").write_text(STUDY)

    def run(command):
        try:
            main(command.split())
        except SystemExit as stopped:
            return stopped.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_a_run_ends_with_a_table_and_figures(raysim, tmp_path):
    status, table, notices = raysim("run study.py --workers 1")
    assert (status, table.splitlines()[0]) == (0, "sweep (seed 0): realizations 30")
    assert "60/60 rows" in notices
    out = tmp_path / "results" / "study"
    assert (out / "x.png").read_bytes()[1:4] + (out / "x.pdf").read_bytes()[1:4] == b"PNGPDF"
    assert raysim("summary results/study")[1].strip() == table.strip()


def test_the_csv_has_every_digit_and_no_formula(raysim):
    raysim("run study.py --workers 1 --out out --realizations 7 --seed 4")
    exact = dict.fromkeys(["x", "x_low", "x_high"], float)
    table = pd.read_csv(io.StringIO(raysim("summary out --format csv")[1]), converters=exact)
    assert table.drop(columns="label").equals(Results("out").summary().drop(columns="label"))
    assert (table["realizations"].tolist(), table["label"][0], Results("out").manifest.seed) == (
        [7, 7],
        "'=1+1",
        4,
    )


def test_a_folder_is_read_and_drawn_without_its_code(raysim, tmp_path):
    raysim("run study.py --workers 1 --out out")
    (tmp_path / "study.py").unlink()
    assert raysim("plot out --x p --log-y --name mine")[1].split() == ["out/mine.png", "out/mine.pdf"]
    assert "difference" in raysim("compare out x --first p=2 --second p=1.0")[1]


def test_a_dry_run_writes_nothing(raysim, tmp_path):
    assert "2 points, 60 rows, 60 of them still to run" in raysim("run study.py --dry-run --workers 2")[1]
    assert not (tmp_path / "results").exists()


def test_the_papers_figures_run_together_into_a_subfolder_each(raysim, tmp_path):
    assert raysim("run figures --realizations 2 --workers 1 --out out")[0] == 0
    drawn = sorted(path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("*.pdf"))
    assert drawn == [
        "figure1/figure1.pdf",
        "figure2/figure2.pdf",
        "figure3_4/figure3.pdf",
        "figure3_4/figure4.pdf",
    ]
    table = pd.read_csv(io.StringIO(raysim("summary out --format csv")[1]))
    assert table["sweep"].value_counts().to_dict() == {"figure1": 100, "figure2": 60, "figure3_4": 264}


@pytest.mark.parametrize("order", [1, -1])
def test_one_sweep_and_several_do_not_share_a_folder(raysim, tmp_path, order):
    statuses = []
    for text in (STUDY, f"{STUDY}other = sweep.with_settings(seed=2)")[::order]:
        (tmp_path / "study.py").write_text(text)
        statuses.append(raysim("run study.py --workers 1")[0])
    assert statuses == [0, 2]


@pytest.mark.parametrize("option", ["--workers 1", "--dry-run --workers 1"])
def test_a_trial_that_raises_is_shown_with_its_point(raysim, tmp_path, option):
    (tmp_path / "study.py").write_text(STUDY.replace("* p", "/ (p - 2)"))
    status, _, notices = raysim(f"run study.py {option}")
    assert status == 1
    assert "realization 0 of p=2" in notices
    assert notices.splitlines()[-1].startswith("ZeroDivisionError")


def test_every_bundled_name_loads():
    counts = {name: [sweep.realizations for sweep in load_sweeps(name)] for name in bundled()}
    assert [counts[f"figure{number}"] for number in (1, 2, 3, 4)] == [[5000], [5000], [1000], [1000]]


@pytest.mark.parametrize(
    ("command", "edit", "message"),
    [
        ("run figure9", ("", ""), "unknown sweep 'figure9'"),
        ("run absent.py", ("", ""), "no file absent.py"),
        ("run study.py --workers 0", ("", ""), "workers is 0"),
        ("run study.py --realizations many", ("", ""), "'many'"),
        ("run study.py --out study.py --workers 1", ("", ""), "cannot write to study.py"),
        ("run study.py", ('"p"', '"q"'), "unknown parameter 'q'"),
        ("run study.py", ("[1, 2]", "[1, two]"), "study.py, line 7: NameError"),
        ("run study.py", ("[1, 2]", "[1, 2"), "SyntaxError"),
        ("run study.py", ("sweep =", "_hidden ="), "defines no sweep"),
        ("run study.py --dry-run", ("30)", "30).run('out')"), "runs a sweep as it loads"),
        ("summary nowhere", ("", ""), "nowhere holds no results"),
        ("plot .", ("", ""), "holds no results"),
    ],
)
def test_a_mistake_gets_one_line_and_no_work_is_done(raysim, tmp_path, command, edit, message):
    (tmp_path / "study.py").write_text(STUDY.replace(*edit))
    status, output, notices = raysim(command)
    assert (status, output, notices.count("\n")) == (2, "", 1)
    assert message in notices
    assert [path.name for path in tmp_path.iterdir()] == ["study.py"]


def test_help_loads_nothing_heavy():
    code = "import sys, raysim.cli.main as cli; cli.main(['run', '--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert not {"ray", "numba", "numpy", "pandas", "pyarrow", "matplotlib"} & set(loaded)


def test_an_interval_around_zero_keeps_its_digits(raysim, tmp_path):
    (tmp_path / "study.py").write_text(STUDY.replace("rng.random() * p", "False"))
    assert "0.000 [0.000, 0.114]" in raysim("run study.py --workers 1")[1]


def test_a_file_that_a_study_leaves_open_is_flushed(tmp_path):
    (tmp_path / "study.py").write_text(
        "from raysim import Sweep\n"
        "log = open('log.txt', 'w')\n"
        "def trial(rng):\n"
        "    return {'x': log.write('seen')}\n"
        "sweep = Sweep(trial, realizations=1)\n"
    )
    subprocess.run(
        [sys.executable, "-m", "raysim", "run", "study.py", "--workers", "1"], cwd=tmp_path, check=True
    )
    assert (tmp_path / "log.txt").read_text() == "seen"
