"""Events and posts in the formats that other tools read. Nothing here imports numba, so that it starts quickly."""
