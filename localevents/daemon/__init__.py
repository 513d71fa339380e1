"""The long-running pipeline and its HTTP API."""
