"""Numbers beyond a database's, and a disk that is nearly full."""

import resource
import signal

import pytest

from benchmarks.workload import records
from stilltrue import Ledger
from stilltrue.domain.errors import UnavailableError


def test_a_limit_or_a_position_may_be_of_any_size(ledger):
    ledger.ingest(records(3))
    for listing in (ledger.show, ledger.history, ledger.subjects, ledger.reviews, ledger.settled):
        assert (listing(limit=2**64), listing(offset=2**64, limit=2**64)) == (listing(), [])
    for following in (ledger.events, ledger.rejects):
        assert list(following(2**64)) == []


def test_a_write_that_runs_out_of_space_gives_back_what_it_took(tmp_path):
    with Ledger(tmp_path / "a.db") as ledger:
        ledger.ingest(records(2000))
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    with Ledger(tmp_path / "a.db") as ledger, Ledger(tmp_path / "a.db") as reader:
        assert reader.show(limit=1)
        resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "a.db").stat().st_size + 8192, limits[1]))
        try:
            with pytest.raises(UnavailableError), ledger.parts.database.outside_transaction() as connection:
                connection.exec_driver_sql("CREATE TABLE copy AS SELECT * FROM events, (VALUES (1), (2), (3), (4))")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert sum(file.stat().st_size for file in tmp_path.glob("*-wal")) == 0
        assert ledger.erase(subject="client-1").complete and ledger.verify().ok
