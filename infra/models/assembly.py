"""Makes a model that can run from a base's weights and one of our adapters, once, into a folder."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from stilltrue.infra.models.bases import BASES, Array, Base, encoder_weights, word_vectors
from stilltrue.infra.models.hub import from_hub

SHIPPED = Path(__file__).parent / "adapters"
TOKENIZER, WORDS = "tokenizer.json", "words.float16"
# Seven bits, since processors without VNNI overflow on eight.
_LARGEST = 63


@cache
def version(role: str) -> str:
    """Changes whenever the adapter or its graph does."""
    files = (f"{role}.safetensors", f"{BASES[role].architecture}.onnx")
    return f"{zlib.crc32(b''.join((SHIPPED / name).read_bytes() for name in files)):08x}"


@cache
def calibration() -> dict[str, dict[str, float]]:
    """Each model's thresholds, which were set on data that it was not trained on."""
    return dict(json.loads((SHIPPED / "calibration.json").read_bytes()))


def assembled(role: str, home: Path) -> Path:
    """The model's graph, beside its base's `TOKENIZER` and `WORDS`. What `home` lacks is downloaded and made."""
    base = BASES[role]
    folder = home / f"{base.architecture}-{base.revision[:8]}"
    graph = folder / f"{role}-{version(role)}.onnx"
    if not graph.exists():
        tokenizer, weights = (from_hub(base.name, (name,), base.revision) for name in (TOKENIZER, "model.safetensors"))
        folder.mkdir(parents=True, exist_ok=True)
        # Each file appears whole or not at all, and the graph last, since several processes may be at this at once.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            if not (folder / WORDS).exists():
                shutil.copyfile(tokenizer, Path(scratch, TOKENIZER))
                with Path(scratch, WORDS).open("wb") as file:
                    file.writelines(rows.astype("<f2").tobytes() for rows in word_vectors(base, weights))
            _write_graph(role, base, weights, Path(scratch, graph.name))
            for name in (TOKENIZER, WORDS, graph.name):
                if Path(scratch, name).exists():
                    os.replace(Path(scratch, name), folder / name)
    return graph


def _write_graph(role: str, base: Base, file: str, to: Path) -> None:
    """The shipped graph takes its weights as inputs. Here they become constants."""
    import onnx

    model = onnx.load(SHIPPED / f"{base.architecture}.onnx")
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in _merged(role, base, file)
    )
    del model.graph.input[1:]
    onnx.save(model, to)


def _merged(role: str, base: Base, file: str) -> Iterator[tuple[str, Array]]:
    """Each matrix with its adapter added, as 8-bit integers with a scale for each column."""
    import numpy as np
    from safetensors.numpy import load_file

    adapter = {name: array.astype(np.float32) for name, array in load_file(SHIPPED / f"{role}.safetensors").items()}
    yield from ((name, array) for name, array in adapter.items() if name.startswith("head."))
    for name, array in encoder_weights(base, file):
        if (stem := name.removesuffix(".matrix")) == name:
            yield name, array
            continue
        matrix = array + adapter[f"{stem}.a"] @ adapter[f"{stem}.b"] if f"{stem}.a" in adapter else array
        scale = np.abs(matrix).max(axis=0) / np.float32(_LARGEST)
        yield name, np.rint(matrix / scale).astype(np.int8)
        yield f"{stem}.scale", scale
