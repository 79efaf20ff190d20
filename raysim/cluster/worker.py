"""What a worker does before its first piece: check its installation, unpack the work, compile the kernels."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import ray

import raysim
from estimators.errors import InputError
from raysim.cluster.ownership import OWN_PACKAGES
from raysim.cluster.pool import WorkerError
from raysim.cluster.settings import ProcessSettings
from raysim.cluster.shipping import let_multiprocessing_send_by_value, users_code_by_value
from raysim.cluster.signals import let_forks_be_ended
from raysim.cluster.sources import Sources

_DECIDE_ROWS = ("numpy", "scipy", "igraph", "numba")


class Work(NamedTuple):
    """What all pieces share."""

    function: Callable[[Any, Any], Any]
    common: Any
    warm_up: Callable[[], None] | None


class Parcel(NamedTuple):
    """`Work` as it travels. It refers to the work, so that a worker can get ready before unpacking that."""

    work: ray.ObjectRef
    sources: Sources
    settings: ProcessSettings
    node: str
    files: list[str]
    installation: dict[str, str]


def put_with_users_code(value: Any) -> ray.ObjectRef:
    """Place a value in the object store, once for all workers."""
    try:
        with users_code_by_value():
            return ray.put(value)
    except (TypeError, ray.cloudpickle.pickle.PicklingError) as error:
        cause = error.__cause__ or error
        raise InputError(
            f"the experiment cannot be sent to workers ({str(cause).splitlines()[0]}); "
            "create that object inside the function, or use workers=1"
        ) from None


def send(work: Work) -> ray.ObjectRef:
    """Returns the reference that `run_piece` needs."""
    own = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in OWN_PACKAGES]
    files = [os.path.relpath(module.__file__, _root()) for module in own if module.__file__]
    parcel = Parcel(
        put_with_users_code(work), Sources(), ProcessSettings(), this_node(), files, _installation(files)
    )
    return ray.put(parcel)


_unpacked: dict[str, tuple[Work, ProcessSettings]] = {}


def run_piece(handle: list[ray.ObjectRef], piece: Any) -> Any:
    """The reference comes inside a list, so Ray leaves it alone and a worker unpacks it only once."""
    (reference,) = handle
    key = reference.hex()
    if key not in _unpacked:
        _unpacked.clear()
        parcel = ray.get(reference)
        if parcel.node != this_node():
            _check_installation(parcel)
        parcel.sources.install()
        let_multiprocessing_send_by_value()
        let_forks_be_ended()
        work = ray.get(parcel.work)
        if work.warm_up:
            once_a_node(key, work.warm_up)
        _unpacked[key] = work, parcel.settings
    work, settings = _unpacked[key]
    with settings.applied():
        return work.function(work.common, piece)


def once_a_node(key: str, warm_up: Callable[[], None]) -> None:
    """The first worker compiles while the others wait, and then they load what it has cached."""
    done = session_folder() / f"warm-{key}-{this_node()}"
    with filelock.FileLock(done.with_suffix(".lock")):
        if not done.exists():
            warm_up()
            done.touch()


def _check_installation(parcel: Parcel) -> None:
    """Rows must not depend on the machine, and Ray compares only its own version and Python's."""
    here = _installation(parcel.files)
    for name, wanted in parcel.installation.items():
        if here[name] != wanted:
            raise WorkerError(
                f"the node {ray.util.get_node_ip_address()} has {name} {here[name]}, not {wanted}; "
                "install the same on every node (`ray up` does), and run again"
            )


def _installation(files: Iterable[str]) -> dict[str, str]:
    digest = hashlib.sha256()
    for path in (_root() / file for file in files):
        digest.update(path.read_bytes() if path.is_file() else b"")
    return {"raysim": f"code {digest.hexdigest()[:8]}"} | {name: version(name) for name in _DECIDE_ROWS}


def _root() -> Path:
    return Path(raysim.__file__).parent.parent


def session_folder() -> Path:
    """Ray's own, on this machine."""
    return Path(ray._private.worker.global_worker.node.get_session_dir_path())


def this_node() -> str:
    return str(ray.get_runtime_context().get_node_id())
