"""An embedding model of the user's choice: any that is in ONNX and mean-pooled."""

from collections.abc import Sequence
from typing import cast

from stilltrue.infra.models.assembly import TOKENIZER
from stilltrue.infra.models.bases import Array
from stilltrue.infra.models.hub import from_hub
from stilltrue.infra.models.loader import once, open_session
from stilltrue.infra.models.vocabulary import Vocabulary
from stilltrue.infra.paths import expanded

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_REMEDY = f"Allow one download from the Hugging Face hub, or name a folder that holds {TOKENIZER} and {WEIGHTS[0]}"


class CustomEncoder:
    def __init__(self, tokenizer: str, weights: str) -> None:
        self.vocabulary, self._session = Vocabulary(tokenizer), open_session(weights)

    def run(self, equally_long: Sequence[list[int]]) -> Array:
        import numpy as np

        ids = np.array(equally_long, dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return cast(
            "Array", self._session.run(None, {one.name: feed[one.name] for one in self._session.get_inputs()})[0]
        )


def custom_encoder(model: str) -> CustomEncoder:
    """By its hub name or its folder."""
    return once(model, f"model {model!r}", lambda: CustomEncoder(*_files(model)), _REMEDY)


def _files(model: str) -> tuple[str, str]:
    folder = expanded(model)
    if folder.is_dir():
        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise FileNotFoundError("the folder lacks the tokenizer or the weights")
        return str(folder / TOKENIZER), str(weights)
    if folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    return from_hub(model, (TOKENIZER,)), from_hub(model, (WEIGHTS[0], WEIGHTS[2]))
