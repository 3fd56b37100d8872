"""Naming a fault in a projection's code."""

import traceback
from pathlib import Path


def what_failed(error: BaseException) -> str:
    """An exception's type and place. Its message is left out, since that may quote a memory."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if frame.name == "apply"), frames[-1])
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
