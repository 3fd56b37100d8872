"""Checking a ledger against its own log and an auditor's checkpoints."""
