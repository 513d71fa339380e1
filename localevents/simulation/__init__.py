"""Made-up posts: a town for the demo, and a city with coordinates for tests and training."""
