"""Projections made again from the log."""
