from hypothesis import HealthCheck, settings

# The first example pays for compiling the kernels, so no example has a deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
