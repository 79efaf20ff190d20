"""Join a Ray that is already running, or say within seconds why that cannot be done."""

import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from threading import Thread
from urllib.parse import urlsplit

from estimators.errors import InputError
from raysim.cluster.overrides import attributes, variables
from raysim.cluster.private import connected

PATIENCE = 4.0
"""Seconds that an address has to answer. Left to itself, Ray goes on trying for minutes."""
_NOTICE_SILENT_HOSTS = {
    # By default a task on a silent host is given up after six minutes. Ray's servers refuse faster pings
    # than these unless the cluster is set up for them, as cluster.yaml is.
    "RAY_grpc_client_keepalive_time_ms": "60000",
    "RAY_grpc_client_keepalive_timeout_ms": "10000",
}
_FORM = "give auto, or the HOST:PORT that `ray start --head` printed, such as 10.0.0.5:6379"
_ON_THE_CLUSTER = "run raysim on one of its machines, or send it there with `ray job submit`"
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def check_address(address: str) -> str:
    """Return `address` if it has the form of one."""
    if "://" in address:
        raise InputError(f"address {address!r} is for Ray Client or the dashboard; {_ON_THE_CLUSTER}")
    if address != "auto":
        _host_and_port(address)
    return address


@contextmanager
def attached_ray(address: str) -> Iterator[None]:
    """Be a driver of the cluster at `address`, which goes on running afterwards."""
    from ray._private import ray_constants, services

    found = _find_running() if address == "auto" else address
    is_loopback = _reach(found)
    if not services.find_node_ids():
        raise InputError(f"this machine is not a node of the Ray at {found}; {_ON_THE_CLUSTER}")
    with ExitStack() as stack:
        if is_loopback:  # or Ray would swap the address for the one that faces 8.8.8.8
            stack.enter_context(attributes(ray_constants, ENABLE_RAY_CLUSTER=False))
        stack.enter_context(variables({k: v for k, v in _NOTICE_SILENT_HOSTS.items() if k not in os.environ}))
        try:
            # One attempt, not twenty.
            with variables({"RAY_gcs_server_port_wait_time_s": "1"}), _rays_own_warnings_hidden():
                stack.enter_context(connected(address=found))
        except (ConnectionError, RuntimeError) as error:
            raise InputError(f"cannot join the Ray at {found}: {_refusal(error)}") from None
        yield


@contextmanager
def _rays_own_warnings_hidden() -> Iterator[None]:
    """Until it has joined, Ray's C++ code logs straight to standard error."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _refusal(error: Exception) -> str:
    from ray.exceptions import AuthenticationError

    if isinstance(error, AuthenticationError):
        return "it wants its token; copy ~/.ray/auth_token from its head, or set RAY_AUTH_TOKEN"
    cause = " ".join(str(error.__cause__ or error).split())
    if "No node info found" in cause:
        return f"this machine is not one of its nodes; {_ON_THE_CLUSTER}"
    if "Version mismatch" in cause:
        return f"{cause}; install the same versions on all machines"
    return f"that is not the port of a head; {_FORM}"


def _find_running() -> str:
    from ray._private import services

    named = os.environ.get("RAY_ADDRESS") or "auto"
    if named != "auto":
        return check_address(named)
    services.find_gcs_addresses.cache_clear()  # type: ignore[attr-defined]
    found = services.find_bootstrap_address(None) or min(services.find_gcs_addresses(), default=None)
    if found is None:
        raise InputError(
            "address is auto, but no Ray is running on this machine; start one, or give no address"
        )
    return str(found)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and address.split() == [address]:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"address is {address!r}; {_FORM}")


def _reach(address: str) -> bool:
    """Raise unless a gRPC server answers there. Returns whether it is on loopback."""
    host, port = _host_and_port(address)
    answer: Future[bool] = Future()
    # In a thread, since looking up a name has no time limit of its own.
    Thread(target=_greet, args=(host, port, answer), daemon=True).start()
    try:
        return answer.result(PATIENCE)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "timed out"
        raise InputError(f"no Ray answers at {address} ({cause}); start it, or {_FORM}") from None


def _greet(host: str, port: int, answer: Future[bool]) -> None:
    try:
        with socket.create_connection((host, port), PATIENCE) as connection:
            connection.sendall(_HTTP2_GREETING)
            if connection.recv(9)[3:4] != b"\x04":  # a server's first frame is its settings
                raise ConnectionError("another kind of server is there")
            answer.set_result(ip_address(connection.getpeername()[0]).is_loopback)
    except (OSError, UnicodeError) as error:
        answer.set_exception(error)
