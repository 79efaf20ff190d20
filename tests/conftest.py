import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# The first example pays for compiling the kernels, so no example has a deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MOTO = """
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()  # so that it ends with the tests, however they end
"""


@pytest.fixture(scope="module")
def ray_session():
    """A private Ray with two cores. Runs in this process use it, unless they ask for `workers=1`."""
    from raysim.cluster.private import private_ray

    with private_ray(2):
        yield


@pytest.fixture(scope="module")
def aws_endpoint():
    """A moto server on loopback, and an environment in which AWS clients can reach nothing else."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
            "MOTO_IAM_LOAD_MANAGED_POLICIES": "true",
        }.items():
            patch.setenv(name, value)
        # In a process of its own: PyArrow holds the GIL in some requests, which a server here would wait for.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", MOTO], text=True, **pipes) as server:
            endpoint = f"http://127.0.0.1:{int(server.stdout.readline())}"
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            yield endpoint
            server.kill()
