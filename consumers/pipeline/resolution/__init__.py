"""Giving a slot to facts that came without an attribute."""
