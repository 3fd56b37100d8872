"""The one ingest path: validate, screen, resolve, decide, commit."""
