"""Keeping a cell's text from running as a formula."""

import re

# Spreadsheets also split at `;`, whatever the file meant, so a formula can hide after one.
_FORMULA = r"(?=[\s\"]*[=+\-@＝＋－＠])"


def guarded(text: str) -> str:
    return re.sub(f"(^|;){_FORMULA}", r"\1'", text)


def unguarded(text: str) -> str:
    return re.sub(f"(^|;)'{_FORMULA}", r"\1", text)
