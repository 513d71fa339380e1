from hypothesis import HealthCheck, settings

# The first example may compile kernels, so no example has a deadline.
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
