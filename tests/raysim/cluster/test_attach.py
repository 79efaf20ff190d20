"""Addresses that lead nowhere."""

import socket
import threading

import pytest

from estimators.errors import InputError
from raysim import Sweep
from raysim.cluster import attach

SWEEP = Sweep(lambda rng: {"x": rng.random()}, realizations=3)


@pytest.fixture
def port():
    """Ours, with nothing listening yet."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def address_of(bound):
    return "{}:{}".format(*bound.getsockname())


@pytest.mark.parametrize(
    "address", ["atuo", "head", "head:", ":6379", "head:port", "head:70000", "a b:1", "a:1/x"]
)
def test_a_mistyped_address_is_refused_before_anything_is_written(tmp_path, address):
    with pytest.raises(InputError, match="give auto, or the HOST:PORT"):
        SWEEP.run(tmp_path / "out", address=address)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("scheme", ["ray", "http"])
def test_the_dashboards_and_the_clients_addresses_point_to_job_submission(tmp_path, port, scheme):
    with pytest.raises(InputError, match="ray job submit"):
        SWEEP.run(tmp_path, address=f"{scheme}://{address_of(port)}")


def test_a_closed_port_is_refused(tmp_path, port):
    with pytest.raises(InputError, match=f"no Ray answers at {address_of(port)} .Connection refused"):
        SWEEP.run(tmp_path, address=address_of(port))


def test_a_silent_port_is_given_up(tmp_path, port, monkeypatch):
    monkeypatch.setattr(attach, "PATIENCE", 0.2)
    port.listen()
    with pytest.raises(InputError, match="timed out"):
        SWEEP.run(tmp_path, address=address_of(port))


def test_a_web_servers_port_is_told_from_rays(tmp_path, port):
    def answer():
        with port.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    port.listen()
    threading.Thread(target=answer).start()
    with pytest.raises(InputError, match="another kind of server"):
        SWEEP.run(tmp_path, address=address_of(port))


def test_auto_gives_up_a_cluster_that_has_crashed(tmp_path, port, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    (tmp_path / "ray").mkdir()
    (tmp_path / "ray/ray_current_cluster").write_text(address_of(port))
    with pytest.raises(InputError, match=f"no Ray answers at {address_of(port)}"):
        SWEEP.run(tmp_path / "out", address="auto")


def test_a_run_with_nothing_left_to_do_asks_no_cluster(tmp_path, port):
    rows = SWEEP.run(tmp_path, workers=1, progress=False).rows()
    assert SWEEP.run(tmp_path, address=address_of(port)).rows().equals(rows)
