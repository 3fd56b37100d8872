"""The ingest pipeline, and the readers of Kafka and of files that feed it."""
