"""One self-contained HTML page about a period: no script, and nothing fetched."""
