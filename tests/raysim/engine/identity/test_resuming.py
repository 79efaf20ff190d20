"""What a run checks before it adds to a folder, and the ways on."""

import dataclasses
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from estimators import InputError
from estimators.source.methods import METHODS
from raysim import BarabasiAlbert, Parameter, Results, localization, rumour_size
from raysim.cli.main import main
from raysim.engine.identity import stored_rows
from raysim.engine.identity.sampling import Effort

HEAD = "import importlib, os, ctypes\nimport numpy as np, pandas as pd\n"


def study(setting, value):
    return f"{HEAD}{setting}\ndef trial(rng):\n    return {{'x': rng.random() * ({value})}}"


SETTER = """
class Box:
    value = property(lambda self: self._value)
    @value.setter
    def value(self, value): self._value = value * NUMBER
def boxed():
    box = Box(); box.value = 1
    return box.value
"""


@pytest.mark.parametrize("realizations", [20, 30])
@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("open('data.txt', 'w').write('NUMBER')", "int(open('data' + '.txt').read())", "the file data.txt"),
        ("os.environ['SCALE'] = 'NUMBER'", "int(os.environ['SCALE'])", "the environment variable SCALE"),
        ("def late():\n    from helper import get\n    return get()", "late()", "the function get"),
        ("", "importlib.import_module('helper').get()", "helper"),
        (SETTER, "boxed()", "the function Box.value"),
        ("K = NUMBER", "len(pd.DataFrame({'a': range(9)}).query('a < @K'))", "the value K"),
        ("K = NUMBER", "eval('K')", "the value K"),
        ("K = NUMBER", "globals()['K']", "the value K"),
        ("F = np.frompyfunc(lambda x: x * NUMBER, 1, 1)", "F(1)", "perhaps the module script"),
    ],
)
def test_a_change_however_hidden_is_refused_and_named(
    run, project, tmp_path, monkeypatch, realizations, setting, value, named
):
    def trial(number):
        text = study(setting.replace("NUMBER", str(number)), value)
        return project(text, helper=f"def get(): return {number}").trial

    monkeypatch.setenv("SCALE", "")
    rows = run(trial(2)).rows()
    assert run(trial(2)).rows().equals(rows)
    for accept_changes in (False, True):
        with pytest.raises(InputError, match=named):
            run(trial(3), realizations=realizations, accept_changes=accept_changes)
    assert Results(tmp_path / "out").rows().equals(rows)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_a_changed_compiled_library_is_refused(tmp_path):
    text = study("LIBRARY = ctypes.CDLL('./scale.so')", "LIBRARY.scale()")
    (tmp_path / "study.py").write_text(f"{text}\nimport raysim\nraysim.Sweep(trial).run('out', workers=1)")
    ends = []
    for number in (2, 2, 3):
        source = f"int scale(void) {{ return {number}; }}"
        subprocess.run(
            ["cc", "-shared", "-xc", "-", "-o", "scale.so"], input=source, text=True, cwd=tmp_path, check=True
        )
        ends.append(
            subprocess.run([sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True)
        )
    assert [end.returncode for end in ends] == [0, 0, 1]
    assert "the value LIBRARY has changed" in ends[2].stderr


def test_an_output_of_0_or_1_that_would_match_by_chance_is_caught_by_the_fingerprint(run, project):
    text = "LIMIT = 0.5\ndef trial(rng): return {'heads': rng.random() < LIMIT}"
    run(project(text).trial)
    with pytest.raises(InputError, match=r"the value LIMIT has changed.*--accept-changes"):
        run(project(text.replace("0.5", "0.5000001")).trial, realizations=30)


def test_a_changed_file_needs_no_word_only_if_every_stored_row_is_the_same(run, project, monkeypatch):
    trial = project(study("", "int(open('data.txt').readline())")).trial
    for realizations, text in ((20, "2\n"), (30, "2\n# a comment\n")):
        Path("data.txt").write_text(text)
        run(trial, realizations=realizations)
    monkeypatch.setattr(stored_rows, "ALL_OR_NONE", Effort(10, realizations=29))
    Path("data.txt").write_text("2\n# another\n")
    with pytest.raises(InputError, match=r"other content in the file data\.txt.*--accept-changes"):
        run(trial, realizations=40)
    assert len(run(trial, realizations=40, accept_changes=True).rows()) == 40


def test_a_file_that_the_experiment_writes_itself_is_no_input(run, project):
    trial = project(
        study(
            "from pathlib import Path", "Path('t').write_text(str(rng.random())) / len(Path('t').read_text())"
        )
    ).trial
    assert run(trial).manifest.code[-1].files == {}


@pytest.mark.parametrize(("error", "is_refused"), [(3e-7, False), (3e-6, True)])
def test_floats_need_agree_to_six_digits(run, project, monkeypatch, error, is_refused):
    trial = project(study("", "1 + float(os.environ['ERROR'])")).trial
    monkeypatch.setenv("ERROR", "0")
    run(trial)
    monkeypatch.setenv("ERROR", str(error))
    if is_refused:
        with pytest.raises(InputError, match="now gives x"):
            run(trial, realizations=30)
    else:
        assert len(run(trial, realizations=30).rows()) == 30


def test_slow_rows_cost_one_more_and_none_if_there_is_nothing_to_add(run, tmp_path):
    def slow(rng):
        with open(tmp_path / "calls", "a") as file:
            file.write(".")
        return {"x": time.sleep(0.6) or rng.random()}

    calls = []
    for realizations in (2, 2, 3):
        run(slow, realizations=realizations)
        calls.append(len((tmp_path / "calls").read_text()))
    assert calls == [2 + 1, 3, 3 + 1 + 1]


@pytest.mark.parametrize(
    "output",
    [
        "time.time() - START",
        "DAY",
        "np.random.default_rng().random()",
        "np.random.default_rng().random() < 0.5",
    ],
)
def test_an_output_that_cannot_repeat_is_named_once_and_blocks_nothing(
    run, project, tmp_path, caplog, output
):
    row = f"{{'x': rng.random(), 'loose': {output}}}"
    text = f"{HEAD}import time, datetime\nSTART, DAY = time.time(), datetime.datetime.now()\n"
    text += f"def trial(rng): return {row}"
    for realizations in (20, 30, 40):
        assert len(run(project(text).trial, realizations=realizations).rows()) == realizations
    assert caplog.text.count("gives another loose") == 1
    assert json.loads((tmp_path / "out/manifest.json").read_text())["unrepeatable"] == ["loose"]


def test_an_edit_that_makes_an_output_random_is_not_accepted(run, project):
    run(project(study("", "1")).trial)
    with pytest.raises(InputError, match="now gives x"):
        run(project(study("", "np.random.default_rng().random()")).trial, accept_changes=True)


PLAIN = """
from pathlib import Path
from raysim import Parameter, Sweep
HERE = Path(__file__).parent
def trial(rng, *, p):
    value = rng.random() * p
    return {"x": value + (HERE / "absent").exists()}
sweep = Sweep(trial, grid={"p": [1, 2, 3]}, realizations=20)
"""
POINTS = {"grid": {"p": [1, 2, 3]}}


def test_renaming_a_local_or_moving_the_project_changes_nothing(run, project, tmp_path):
    run(project(PLAIN).trial, **POINTS)
    (moved := tmp_path / "moved").mkdir()
    results = run(project(PLAIN.replace("value", "draw"), folder=moved).trial, realizations=30, **POINTS)
    assert len(results.manifest.code) == 1


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("    return", "    print(p)\n    return"), "the function trial has changed"),
        (("trial", "better"), "the experiment trial, not better"),
        (("*, p):", "*, p, scale=1):"), "the function trial has changed"),
    ],
)
def test_a_harmless_edit_is_accepted_on_request_and_stays_on_record(
    run, project, tmp_path, caplog, edit, said
):
    run(project(PLAIN).trial, **POINTS)
    edited = project(PLAIN.replace(*edit)).sweep.experiment
    with pytest.raises(InputError, match=f"{said}.*--accept-changes"):
        run(edited, realizations=30, **POINTS)
    run(edited, realizations=30, accept_changes=True, **POINTS)
    assert "60 of the 60 stored rows, from 3 of 3 points" in caplog.text
    results, clean = (run(edited, out, realizations=30, **POINTS) for out in ("out", "clean"))
    assert results.rows().equals(clean.rows())
    assert pd.read_parquet(tmp_path / "out/rows").notna().all().all()
    old, new = (code.id for code in results.manifest.code)
    assert (
        results.provenance()[["start", "stop", "code"]].values.tolist() == [[0, 20, old], [20, 30, new]] * 3
    )


def test_accepting_tries_even_the_points_that_the_sweep_has_dropped(run, project):
    run(project(PLAIN).trial, grid={"p": range(300)}, realizations=3)
    edited = project(PLAIN.replace("* p", "* p + (p == 177)")).trial
    with pytest.raises(InputError, match=r"of p=177 now gives .* the function trial has changed"):
        run(edited, grid={"p": [1000]}, accept_changes=True)


def test_a_sweep_of_new_points_alone_is_tested_on_the_old_ones(run, project, monkeypatch):
    trial = project("import os\ndef trial(rng, p): return {'x': p * int(os.environ['SCALE'])}").trial
    monkeypatch.setenv("SCALE", "2")
    run(trial, grid={"p": [1]})
    monkeypatch.setenv("SCALE", "3")
    with pytest.raises(InputError, match="of p=1 now gives x = 3 and not 2"):
        run(trial, grid={"p": [5]})


LOCATORS = """
from raysim import Parameter, BarabasiAlbert, Sweep, localization
def mine(network, observers, times): return network.degrees
fixed = {"network": BarabasiAlbert(50, 4), "beta": 0.5, "methods": ["pearson", mine]}
sweep = Sweep(localization, fixed=fixed, realizations=20)
"""


def test_one_locators_rows_can_be_made_again_by_the_advice_given(project, capsys):
    def command(*options, out="out"):
        main(["run", "script.py", "--workers", "1", "--out", out, *options])

    project(LOCATORS)
    command()
    old = shutil.copytree("out/rows", "old")
    project(LOCATORS.replace("return ", "return -"))
    for options in ((), ("--accept-changes",)):
        with pytest.raises(SystemExit):
            command(*options)
        assert "pass --redo method=mine to" in capsys.readouterr().err
    command("--redo", "method=mine")
    assert "20/20 rows" in capsys.readouterr().err
    command(out="clean")
    assert len(pd.read_parquet("out/rows")) == 40
    assert sum(len(pd.read_parquet(path)) for path in Path("out/set-aside").iterdir()) == 40
    shutil.copytree(old, "out/rows", dirs_exist_ok=True)  # as a second rsync would
    assert Results("out").rows().equals(Results("clean").rows())


FIXED = {"network": BarabasiAlbert(50, 4), "beta": 0.5}


def test_a_new_version_of_one_locator_holds_up_only_its_own_rows(run, monkeypatch):
    before = run(localization, fixed=FIXED).rows().to_pandas()
    monkeypatch.setitem(METHODS, "gmla", dataclasses.replace(METHODS["pearson"], version=2))
    run(localization, fixed=FIXED | {"methods": ["lptv"]}, realizations=25)
    with pytest.raises(InputError, match=r"the locator gmla version 1, not version 2.*--redo method=gmla"):
        run(localization, fixed=FIXED)
    after = run(localization, fixed=FIXED, redo={"method": "gmla"}).rows().to_pandas()
    assert after[20:].equals(before[20:])
    assert np.array_equal(after["rank"][:20], before["rank"][40:])


def test_a_bundled_change_without_a_new_version_is_still_caught(run, monkeypatch):
    run(localization, fixed=FIXED)
    monkeypatch.setitem(METHODS, "gmla", METHODS["pearson"])
    with pytest.raises(InputError, match="--redo method=gmla"):
        run(localization, fixed=FIXED, realizations=30)


def test_an_upgrade_that_adds_a_parameter_and_changes_no_row_locks_nothing(run, monkeypatch, caplog):
    run(rumour_size, fixed=FIXED)
    extended = {**rumour_size.parameters, "new": Parameter(default=False)}
    monkeypatch.setattr(type(rumour_size), "parameters", extended)
    results, clean = (run(rumour_size, out, fixed=FIXED, realizations=30) for out in ("out", "clean"))
    assert results.rows().equals(clean.rows())
    assert "After an upgrade, 20 of the 20" in caplog.text


def test_a_run_with_nothing_to_do_starts_no_ray(project):
    Path("script.py").write_text(
        f"{PLAIN}\nimport sys\nsweep.run('out', workers=int(sys.argv[1]))\nassert 'ray' not in sys.modules"
    )
    for workers in "12":
        subprocess.run([sys.executable, "script.py", workers], check=True)


def test_a_script_whose_lines_were_quoted_in_a_traceback_is_not_taken_for_an_input(run, project):
    trial = project("def trial(rng): return {'x': 1 / (rng.random() < 0.5)}").trial
    assert run(trial, on_error="record").manifest.code[-1].files == {}


def test_two_sweeps_that_share_a_cache_both_resume(run, project):
    text = "CACHE = {}\ndef trial(rng): return {'x': CACHE.setdefault('a', 1.5)}"
    for counts in ((20, 20), (20, 30)):
        trial = project(text).trial
        assert [len(run(trial, out, realizations=n).rows()) for out, n in zip("ab", counts, strict=True)] == [
            *counts
        ]


def test_a_rare_effect_of_a_changed_variable_is_looked_for_in_more_rows(run, project, monkeypatch):
    trial = project(
        "import os\ndef trial(rng): return {'x': rng.random() < float(os.environ['LIMIT'])}"
    ).trial
    monkeypatch.setattr(stored_rows, "SUSPICIOUS", Effort(60))
    monkeypatch.setenv("LIMIT", "0.5")
    run(trial, realizations=3000)
    monkeypatch.setenv("LIMIT", "0.501")
    with pytest.raises(InputError, match="the environment variable LIMIT"):
        run(trial, realizations=3001)
