"""Settling review items."""
