"""What is done to a ledger beside ingest: review, erasure, consolidation and compaction."""
