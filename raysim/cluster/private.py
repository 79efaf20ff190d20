"""A Ray of our own: on loopback only, silent, asking nothing of the outside, and gone when the run ends."""

import logging
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from raysim.cluster.janitor import MARK, end_processes, janitor
from raysim.cluster.overrides import attributes, do_nothing, variables
from raysim.cluster.signals import uninterrupted

_OFFLINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off:",
    # Under `uv run`, Ray would upload the working folder and run the workers in the copy.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Despite its name, this binds every port to loopback and skips the look-up of our address by 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_LONGEST_ROOT = 22
"""A socket's path may have 103 characters. Our folder and Ray's own names take up to 81 of them."""


@contextmanager
def offline() -> Iterator[None]:
    """Any Ray started inside this stays on loopback and contacts nothing, even if Ray was imported before."""
    import ray._private.node
    from ray._private import ray_constants

    with (
        variables(_OFFLINE),
        attributes(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        # Even with statistics and the dashboard off, the API server probes the clouds' metadata addresses.
        # The other two serve the autoscaler and the logs, and would double the time to start and stop.
        attributes(
            ray._private.node.Node,
            start_api_server=do_nothing,
            start_monitor=do_nothing,
            start_log_monitor=do_nothing,
        ),
        # With ray[default] installed, each node would also serve metrics and accept jobs.
        attributes(ray._private.utils, get_dashboard_dependency_error=ImportError),
    ):
        yield


@contextmanager
def private_ray(workers: int) -> Iterator[None]:
    """Start Ray with this many cores, and wait for all of its processes to end afterwards."""
    import ray

    with (
        offline(),
        own_token(),
        scratch_folder() as folder,
        connected(
            {MARK: folder},
            address="local",
            num_cpus=workers,
            num_gpus=0,
            include_dashboard=False,
            job_config=ray.job_config.JobConfig(_py_driver_sys_path=list(map(os.path.abspath, sys.path))),
            _temp_dir=folder,
        ),
    ):
        yield


@contextmanager
def connected(inherited: Mapping[str, str] | None = None, /, **options: Any) -> Iterator[None]:
    """From `ray.init` to `ray.shutdown`, quietly, with the process's hooks left as they were.

    `inherited` are environment variables for the processes that Ray starts.
    """
    import ray

    on_exception = sys.excepthook
    try:
        with (
            uninterrupted(),
            variables(inherited or {}),
            variables({"PYTHONBREAKPOINT": os.environ.get("PYTHONBREAKPOINT", "")}),  # Ray would keep its own
            attributes(ray._private.utils, set_sigterm_handler=do_nothing),
            # It would print pages about each lost worker, among the results on standard output.
            attributes(ray._private.worker, listen_error_messages=do_nothing),
        ):
            ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
        sys.excepthook = on_exception
        yield
    finally:
        with uninterrupted():
            ray.shutdown(wait_for_processes=True)


@contextmanager
def own_token() -> Iterator[None]:
    """With a token of its own, Ray neither writes one into the home folder nor prints that it did."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    with variables({"RAY_AUTH_TOKEN": secrets.token_hex(32)}), ExitStack() as stack:
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)
        yield


@contextmanager
def scratch_folder() -> Iterator[str]:
    """For Ray's sockets and logs. The janitor clears it if this one is killed."""
    root = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    fits = len(os.fsencode(root)) <= _LONGEST_ROOT or os.name != "posix"
    os.makedirs(root, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="raysim-", dir=root if fits else "/tmp")
    with janitor(folder):
        try:
            yield folder
        except BaseException:
            end_processes(folder, folder)
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)
