"""The DuckDB database, which is also the engine's log."""
