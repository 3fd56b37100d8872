"""Signed checkpoints, and proofs of inclusion and consistency."""
