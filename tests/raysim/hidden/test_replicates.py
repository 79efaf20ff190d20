"""The stored bootstrap, and the actors that fit it. These tests use real Ray."""

import os
import signal
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import ray

from estimators import InputError, infer_network
from estimators.hidden.fitting.bootstrap import Bootstrap
from raysim import Replicates, Results
from raysim.cluster.actors import Actors
from raysim.cluster.pool import WorkerError
from raysim.cluster.session import Session
from raysim.cluster.worker import Work
from raysim.engine.identity import stored_rows
from raysim.engine.identity.sampling import Effort
from raysim.hidden import replicates
from raysim.hidden.saving import encode_fit
from tests.running import wait_for


def infer(people, out=None, workers=1, **changes):
    settings = {"blocks": [1, 2], "subsamples": 4, "subsample_size": 250, "anchors": 8} | changes
    if out:
        settings["run_replicates"] = Replicates(out, workers=workers, progress=False)
    return infer_network(people[["lat", "lon"]], people[["first", "second"]], **settings)


def same(first, second):
    return all(
        np.array_equal(getattr(first, name), getattr(second, name))
        for name in ("rates", "low", "high", "members", "replicates")
    ) and first.selection.equals(second.selection)


def test_a_second_run_fits_only_what_is_missing_or_damaged(people, tmp_path, monkeypatch):
    expected, fitted, fit = infer(people), [], Bootstrap.fit
    monkeypatch.setattr(Bootstrap, "fit", lambda self, number: fitted.append(number) or fit(self, number))
    monkeypatch.setattr(stored_rows, "QUICK", Effort(1, realizations=1))
    infer(people, tmp_path, subsamples=2)
    assert same(infer(people, tmp_path), expected)
    assert fitted == [0, 1, fitted[2], 2, 3]  # one stored replicate is fitted again, as a test
    next((tmp_path / "rows").iterdir()).write_bytes(b"cut short")
    assert same(infer(people, tmp_path), expected)
    assert len(fitted) == 7
    assert len(pd.read_parquet(tmp_path / "rows")) == 4 * 4
    assert Results(tmp_path).summary()["realizations"].tolist() == [4] * 4
    assert len(infer(people, tmp_path, subsamples=3).replicates) == 3


def test_a_folder_from_other_data_or_settings_is_refused(people, tmp_path):
    infer(people, tmp_path, subsamples=2)
    with pytest.raises(InputError, match="made with seed 0, not 1"):
        infer(people, tmp_path, seed=1)
    with pytest.raises(InputError, match=r"made with blocks \(1, 2\), not \(2,\)"):
        infer(people, tmp_path, blocks=2)
    with pytest.raises(InputError, match="other people, features, times"):
        infer(people.assign(first=people["first"].clip(upper=7)), tmp_path)


def test_ray_does_not_start_for_a_finished_folder(people, tmp_path, monkeypatch):
    monkeypatch.setattr(Session, "start", lambda *_: pytest.fail("Ray was started"))
    assert same(infer(people, tmp_path), infer(people, tmp_path, workers=2))


def test_by_default_ray_starts_only_once_replicates_have_proved_slow(people, tmp_path, monkeypatch):
    def start(session):
        raise InterruptedError(session.workers)

    monkeypatch.setattr(Session, "start", start)
    monkeypatch.setattr(replicates, "local_workers", lambda _: 3)
    assert same(infer(people, tmp_path / "quick", None), infer(people))
    monkeypatch.setattr(replicates, "ray_pays", lambda seconds: True)
    with pytest.raises(InterruptedError, match="3"):
        infer(people, tmp_path / "slow", None)
    assert len(list((tmp_path / "slow/rows").iterdir())) == 1


def test_the_folder_may_be_a_bucket(people, aws_endpoint):
    import boto3

    boto3.client("s3").create_bucket(Bucket="hidden")
    assert same(infer(people, "s3://hidden/study", subsamples=2), infer(people, subsamples=2))


def all_cores_come_free():
    return wait_for(lambda: ray.available_resources().get("CPU") == 2, seconds=30)


def results(function, common, pieces, limit=None):
    with closing(Actors(Work(function, common, None), limit, "piece {}".format)) as actors:
        return dict(actors.results(pieces))


@pytest.mark.usefixtures("ray_session")
class TestOnRay:
    def test_two_actors_give_the_very_fit_of_one_process_and_free_their_cores(self, people, tmp_path):
        assert encode_fit(infer(people, tmp_path, workers=2)) == encode_fit(infer(people))
        assert all_cores_come_free()

    def test_a_killed_actors_piece_is_run_again_and_an_actor_keeps_its_input(self, tmp_path):
        def work(done, piece):
            if piece == 2 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            done.append(piece)
            return list(done)

        assert results(work, [], range(4), limit=1) == {0: [0], 1: [0, 1], 2: [2], 3: [2, 3]}

    def test_an_idle_actor_frees_its_core_while_another_still_works(self):
        def work(_, piece):
            time.sleep(600 * piece)

        with closing(Actors(Work(work, None, None), None, str)) as actors:
            assert next(actors.results([1, 0])) == (0, None)
            assert wait_for(lambda: ray.available_resources().get("CPU") == 1, seconds=30)
        assert all_cores_come_free()

    def test_an_error_is_raised_and_not_retried(self, tmp_path):
        def work(_, piece):
            (tmp_path / str(os.getpid())).touch()
            return 1 / piece

        with pytest.raises(ZeroDivisionError):
            results(work, None, [0])
        assert len(list(tmp_path.iterdir())) == 1

    def test_lack_of_memory_gets_a_whole_machine_and_then_an_end(self, caplog):
        def work(_, piece):
            raise MemoryError

        with pytest.raises(WorkerError, match="piece 0 ran out of memory"):
            results(work, None, [0])
        assert "the share of 2 cores" in caplog.text
        assert all_cores_come_free()
