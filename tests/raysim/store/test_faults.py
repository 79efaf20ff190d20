"""A folder on a disk, through full disks, kills and second runs, as `raysim status` sees it."""

import errno
import json
import os
import signal

import pytest

from estimators.errors import InputError
from raysim import Results, Sweep, Until
from raysim.cli.main import main
from raysim.engine.running.status import status_of
from raysim.store.folder import Folder
from tests.running import assert_resumes_to_clean_rows, gated, gated_file, raysim, wait_for, waiting


def status(capsys, *arguments):
    capsys.readouterr()
    main(["status", *map(str, arguments)])
    return capsys.readouterr()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_keeps_others_out_reports_on_itself_and_can_be_ended(tmp_path, capsys, number):
    out = tmp_path / "out"
    with raysim("run", gated_file(tmp_path), "--out", out, "--workers", 1) as process:
        wait_for(lambda: waiting(tmp_path))
        with pytest.raises(InputError, match="another run is writing"):
            gated(str(tmp_path)).run(out, workers=1)
        stored = len(Results(out).rows())
        wait_for(
            lambda: status_of(Folder(out))[1:3] == ("running", stored) and status_of(Folder(out)).workers
        )
        line = status(capsys, out).out
        assert line.startswith(f"gated: running, {stored} of 600 rows")
        assert line.endswith("left on 1 worker\n")
        process.send_signal(number)
        assert process.wait(60) == -number
    shown = status(capsys, out)
    assert shown.out.startswith(f"gated: unfinished, {stored} of 600 rows")
    assert "Run the sweep again" in shown.err
    assert_resumes_to_clean_rows(tmp_path, out)
    assert status(capsys, out) == ("gated: finished, 600 of 600 rows (100%)\n", "")
    assert [path.name for path in out.glob(".*")] in ([], [".lock"])


@pytest.mark.parametrize("files_that_fit", [0, 1, 2])
def test_a_full_disk_is_one_line_and_leaves_no_half_of_a_file(tmp_path, capsys, monkeypatch, files_that_fit):
    def filling(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "full")

    room, file, out = iter(range(files_that_fit)), gated_file(tmp_path), tmp_path / "out"
    (tmp_path / "closed").unlink()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(os, "fsync", filling)
        main(["run", str(file), "--out", str(out), "--workers", "1"])
    assert capsys.readouterr().err.endswith(f" in {out}: No space left on device; make room, and run again\n")
    assert not list(out.glob(".unfinished*"))
    assert_resumes_to_clean_rows(tmp_path, out)
    assert not (out / "set-aside").exists()


def test_status_counts_the_sweeps_that_have_not_had_their_turn(tmp_path, capsys):
    (file := tmp_path / "two.py").write_text(
        "from raysim import Sweep\n"
        "first = Sweep(lambda rng: {'x': 1 / 0}, realizations=4)\n"
        "second = Sweep(lambda rng: {'x': 1}, realizations=5)\n"
    )
    with pytest.raises(SystemExit):
        main(["run", str(file), "--out", str(tmp_path / "out"), "--workers", "1"])
    listed = json.loads(status(capsys, tmp_path / "out", "--format", "json").out)
    assert [(one["name"], one["state"], one["rows"], one["total_rows"]) for one in listed] == [
        ("first", "unfinished", 0, 4),
        ("second", "unfinished", 0, 5),
    ]


def test_a_sweep_that_its_rule_stopped_early_is_finished(tmp_path):
    Sweep(lambda rng: {"x": rng.random()}, until=Until("x", width=0.5)).run(
        tmp_path, workers=1, progress=False
    )
    assert status_of(Folder(tmp_path))[1:4] == ("finished", 100, 100)


def test_a_folder_that_ray_deletes_with_the_job_is_refused(tmp_path, monkeypatch):
    (copy := tmp_path / "session/runtime_resources/working_dir_files/_ray_pkg_1").mkdir(parents=True)
    monkeypatch.chdir(copy)
    with pytest.raises(InputError, match="which Ray deletes when the job ends"):
        gated(str(tmp_path)).run("results", workers=1)
