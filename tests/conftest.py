import pytest
from hypothesis import HealthCheck, settings

# The first example pays for compiling the kernels, so no example has a deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def ray_session():
    """A private Ray with two cores. Runs in this process use it, unless they ask for `workers=1`."""
    from raysim.cluster.private import private_ray

    with private_ray(2):
        yield
