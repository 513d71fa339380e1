"""The terminal UI, a client of a daemon or of a stored database."""
