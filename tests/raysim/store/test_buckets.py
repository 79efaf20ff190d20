"""Results at s3:// addresses, against a moto server on loopback."""

import json
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest

from estimators.errors import InputError
from raysim import Results
from raysim.cli.main import main
from raysim.engine.running.status import status_of
from raysim.store import claims
from raysim.store.folder import Folder
from tests.running import (
    assert_resumes_to_clean_rows,
    gated,
    gated_file,
    raysim,
    rows_of_clean_run,
    wait_for,
    waiting,
)


@pytest.fixture
def out(aws_endpoint):
    bucket = uuid.uuid4().hex
    boto3.client("s3").create_bucket(Bucket=bucket)
    return f"s3://{bucket}/study"


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(claims, "RENEWAL", 0.05)
    monkeypatch.setattr(claims, "EXPIRY", 1.5)


def test_run_extension_summary_plot_and_status_are_as_on_a_disk(out, tmp_path, capsys):
    file = str(gated_file(tmp_path))
    (tmp_path / "closed").unlink()
    shown = []
    for folder in (out, str(tmp_path / "disk")):
        main(["run", file, "--out", folder, "--workers", "1", "--realizations", "50"])
        first = set(Folder(folder).names("rows"))
        gated(str(tmp_path)).run(folder, workers=1, progress=False)
        assert first < set(Folder(folder).names("rows"))
        capsys.readouterr()
        main(["summary", folder, "--format", "csv"])
        main(["status", folder])
        shown.append(capsys.readouterr().out)
    assert shown[0] == shown[1]
    main(["plot", out, "--name", "again"])
    assert Folder(out).read("again.png").startswith(b"\x89PNG")
    assert not [name for name in Folder(out).names() if name.startswith(".")]


def test_many_files_are_written_together_and_read_in_order(out):
    files = {f"rows/{number}": bytes([number]) for number in range(70)}
    Folder(out).write_all(files)
    assert list(Folder(out).read_each(files)) == list(files.values())


def test_a_second_run_is_refused_and_a_killed_one_leaves_nothing_to_clear(out, tmp_path):
    with raysim("run", gated_file(tmp_path), "--out", out, "--workers", 1) as process:
        wait_for(lambda: waiting(tmp_path))
        assert status_of(Folder(out)).state == "running"
        with pytest.raises(InputError, match="another run is writing"):
            gated(str(tmp_path)).run(out, workers=1)
        process.kill()
    assert status_of(Folder(out)).state == "unfinished"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(claims, "EXPIRY", 10**6)  # on the same machine there is no need to wait for it
        assert_resumes_to_clean_rows(tmp_path, out)


def test_the_lease_of_a_lost_machine_expires_whatever_its_clock_said(out, short_leases):
    Folder(out).write(".run-elsewhere", json.dumps({"time": time.time() + 10**6, "note": {}}).encode())
    with Folder(out).locked() as claim:
        assert Folder(out).names() == [claim.name]


def test_of_runs_that_start_together_exactly_one_writes(out, short_leases):
    def run(_):
        try:
            with Folder(out).locked():
                wait_for(lambda: len(refused) == 3, 20)
                return 1
        except InputError as error:
            refused.append(error)
            return 0

    refused = []
    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(run, range(4))) == 1


def test_a_run_that_slept_through_a_takeover_writes_nothing_more(out, short_leases, monkeypatch):
    monkeypatch.setattr(claims.Claim, "renew_until", lambda *_: None)
    with (
        (sleeper := Folder(out)).locked(),
        Folder(out).locked(),
        pytest.raises(InputError, match="took over"),
    ):
        sleeper.write("late", b"")
    assert not Folder(out).has("late")


def test_a_run_outlasts_a_buckets_outage(out, tmp_path, monkeypatch):
    put, failures = Folder.put, iter(range(2))

    def failing(folder, name, content):
        if name.startswith("rows/") and next(failures, None) is not None:
            raise OSError("SLOW_DOWN")
        put(folder, name, content)

    monkeypatch.setattr(Folder, "put", failing)
    gated(str(tmp_path)).run(out, workers=1, progress=False)
    assert not list(failures)
    assert Results(out).rows().equals(rows_of_clean_run(tmp_path))


def test_a_damaged_part_is_set_aside_and_made_again(out, tmp_path):
    folder = gated(str(tmp_path)).run(out, workers=1, progress=False).folder
    name = folder.names("rows")[0]
    folder.write(f"rows/{name}", folder.read(f"rows/{name}")[:-9])
    assert_resumes_to_clean_rows(tmp_path, out)
    assert folder.names("set-aside") == [f"{name}.bad"]


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("s3://no-such-bucket/study", "there is no such bucket; create it"),
        ("s3://", "names no bucket"),
        ("s4://bucket/study", "such as s3://bucket/study"),
        ("s3://bucket/study?colour=red", "colour"),
        ("s3://key:hunter2@bucket/study?colour=red", "s3://bucket/study"),
        ("s3://key:hunter2@bucket/study?scheme=http&endpoint_override={closed}", "does not answer"),
    ],
)
def test_a_bad_address_gets_one_line_without_its_secret(aws_endpoint, tmp_path, capsys, address, said):
    with socket.socket() as closed, pytest.raises(SystemExit):  # noqa: PT012
        closed.bind(("127.0.0.1", 0))
        address = address.format(closed="{}:{}".format(*closed.getsockname()))
        main(["run", str(gated_file(tmp_path)), "--out", address, "--workers", "1"])
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
    assert "hunter2" not in line
