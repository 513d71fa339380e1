from hypothesis import HealthCheck, settings

# The first example may compile kernels, so no example has a deadline.
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on each test's name, and compressed bytes hold the time they were made."""
    return argname if isinstance(val, bytes) else None
