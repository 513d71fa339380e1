"""One parser for each format, shared by files and live sources."""
