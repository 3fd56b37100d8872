import pytest

from stilltrue import Ledger
from tests.replay.ledgers import STORY


@pytest.fixture
def ledger(database):
    """A ledger with a little of everything, on each kind of database."""
    with Ledger(database) as opened:
        opened.ingest(STORY)
        yield opened


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.db"


@pytest.fixture
def local(path):
    """The same, on SQLite alone."""
    with Ledger(path) as opened:
        opened.ingest(STORY)
        yield opened


@pytest.fixture
def small_pages(monkeypatch):
    """Replays take two events at a time, so that a test can step in between."""
    monkeypatch.setattr("stilltrue.replay.rebuild.catch_up.PAGE", 2)
