"""Opens each model once for the whole process."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.models.assembly import TOKENIZER, WORDS, assembled
from stilltrue.infra.models.bases import BASES, WIDTH, Array
from stilltrue.infra.models.vocabulary import Vocabulary
from stilltrue.infra.paths import expanded

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

T = TypeVar("T")

RETRY_SECONDS = 60
REMEDY = "Run `stilltrue models fetch` where the Hugging Face hub can be reached"

_lock = threading.RLock()
_opened: dict[object, Any] = {}
_failed: dict[object, tuple[float, str]] = {}


class Encoder:
    """One of our adapted models. Safe to share between threads."""

    def __init__(self, graph: Path) -> None:
        self.vocabulary, self._words = once(graph.parent, "vocabulary", lambda: _vocabulary(graph.parent))
        self.file = str(graph)
        self._session = open_session(self.file)

    def run(self, equally_long: Sequence[list[int]]) -> Array:
        """The outputs for each token. Integer scales span the whole input, so a batch's members move each other."""
        words = self._words[list(equally_long)].astype("float32")
        return cast("Array", self._session.run(None, {"words": words})[0])


def encoder(role: str, folder: str | None) -> Encoder:
    """The `judge`, `tagger` or `embedder`. Raises UnavailableError when it cannot be had."""
    return once((role, folder), f"{role} ({BASES[role].name})", lambda: Encoder(assembled(role, home(folder))))


def home(folder: str | None) -> Path:
    """Where the assembled models are kept."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return expanded(folder) if folder else Path(HF_ASSETS_CACHE, "stilltrue")


def once(key: object, what: str, make: Callable[[], T], remedy: str = REMEDY) -> T:
    """What `make` opens, shared by the process. After a failure, it is raised again for a minute with no new try."""
    if key not in _opened:
        with _lock:
            if (failure := _failed.get(key)) and time.monotonic() - failure[0] < RETRY_SECONDS:
                raise UnavailableError(failure[1])
            try:
                _opened[key] = _opened.get(key) or make()
            except UnavailableError:
                raise
            except Exception as error:  # The hub client, tokenizers and onnxruntime share no narrower base.
                cause = str(error).strip().partition("\n")[0][:200]
                message = f"The {what} could not be loaded ({type(error).__name__}: {cause}). {remedy}."
                _failed[key] = (time.monotonic(), message)
                raise UnavailableError(message) from error
    return cast("T", _opened[key])


def open_session(graph: str) -> "InferenceSession":
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _vocabulary(folder: Path) -> tuple[Vocabulary, Any]:
    """The words' vectors are mapped and not read, since a process meets few of them."""
    import numpy as np

    return Vocabulary(str(folder / TOKENIZER)), np.memmap(folder / WORDS, "<f2", "r").reshape(-1, WIDTH)
