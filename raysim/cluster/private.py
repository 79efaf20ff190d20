"""A Ray of our own: on loopback only, silent, asking nothing of the outside, and gone when the run ends."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off:",
    # Under `uv run`, Ray would upload the working folder and run the workers in the copy.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Despite its name, this switch binds every port to loopback and skips the look-up of our address by 8.8.8.8.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def offline() -> Iterator[None]:
    """Any Ray started inside this stays on loopback and contacts nothing, even if Ray was imported before."""
    import ray._private.node
    from ray._private import ray_constants

    with (
        mock.patch.dict(os.environ, QUIET | _LOOPBACK_ONLY),
        mock.patch.multiple(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        # Even with statistics and the dashboard off, this process probes the clouds' metadata addresses.
        mock.patch.object(ray._private.node.Node, "start_api_server"),
    ):
        yield


@contextmanager
def private_ray(workers: int) -> Iterator[None]:
    """Start Ray with this many cores, and wait for all of its processes to end afterwards."""
    import ray
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    # With a token of its own, Ray neither writes one into the home folder nor prints that it did.
    with offline(), mock.patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32)):
        AuthenticationTokenLoader.instance().reset_cache()
        try:
            ray.init(
                address="local",
                num_cpus=workers,
                num_gpus=0,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                job_config=ray.job_config.JobConfig(
                    _py_driver_sys_path=[os.path.abspath(path) for path in sys.path]
                ),
            )
            yield
        finally:
            ray.shutdown(wait_for_processes=True)
            AuthenticationTokenLoader.instance().reset_cache()
