"""The web page: a guard, a JSON API over the same functions as the CLI, and static files."""
