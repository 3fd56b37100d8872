"""SQLite and PostgreSQL: connections, the schema and its migrations."""
