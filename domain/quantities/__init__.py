"""Amounts, times and dates in a sentence, however they are written."""
