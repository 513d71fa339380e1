"""One module a command. Each has a Typer `app`, and imports heavy modules only when it runs."""
