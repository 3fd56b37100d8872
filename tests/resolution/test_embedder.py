import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.models import custom, loader
from stilltrue.infra.models.embedder import Embedder

ANOTHER = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["The budget is $40", "A much longer sentence about parcels, pallets and the depot", "", "成都", "\ud800"]


def test_vectors_have_unit_length(embed):
    vectors = embed([*TEXTS, "word " * 100_000])
    assert (vectors.shape, vectors.dtype) == ((6, 384), np.float32)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert embed([]).shape == (0, 384)


def test_meaning_is_nearer_than_chance(embed):
    question, answer, other = embed(["How much can we spend?", "The budget is $40", "The dog is brown"])
    assert question @ answer > question @ other + 0.2


def test_a_vector_does_not_depend_on_its_batch_or_thread():
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: Embedder().embed([text])[0], TEXTS))
    assert np.array_equal(Embedder().embed(TEXTS), alone)


def test_a_text_is_embedded_once_until_it_is_forgotten(monkeypatch):
    runs, real, model = [], loader.Encoder.run, Embedder()
    monkeypatch.setattr(loader.Encoder, "run", lambda *given: runs.append(given) or real(*given))
    model.embed(["a", "a"])[:] = 0
    assert model.embed(["a"]).any()
    model.forget()
    model.embed(["a"])
    assert len(runs) == 2


def test_a_cached_model_loads_quietly_with_no_network(embed, monkeypatch, capfd):
    expected = embed(["tea"])
    capfd.readouterr()
    monkeypatch.setattr(loader, "_opened", {})
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    assert np.array_equal(Embedder().embed(["tea"]), expected)
    assert capfd.readouterr() == ("", "")


def test_a_failed_load_is_tried_again_only_after_a_while(tmp_path, monkeypatch):
    model = Embedder(str(tmp_path))
    with pytest.raises(UnavailableError, match="lacks the tokenizer"):
        model.embed(["tea"])
    for file in custom._files(ANOTHER):
        shutil.copy(file, tmp_path)
    with pytest.raises(UnavailableError):
        model.embed(["tea"])
    monkeypatch.setattr(loader, "RETRY_SECONDS", 0)
    assert np.array_equal(model.embed(["tea"]), Embedder(ANOTHER).embed(["tea"]))


def test_vectors_made_in_bulk_are_close_to_those_made_alone():
    texts = [f"Shop {n} opens at {'half past ' * (n % 3)}nine" for n in range(40)]
    bulk = Embedder().embed_in_bulk(texts)
    assert min(float(bulk[text] @ alone) for text, alone in zip(texts, Embedder().embed(texts), strict=True)) > 0.97
