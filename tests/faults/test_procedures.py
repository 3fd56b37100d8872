"""The procedures of the operations page, carried out."""

import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import orjson
import pytest
from kafka.errors import TopicAuthorizationFailedError, UnknownBrokerIdError

from stilltrue import Ledger, Publisher
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.deploy.postgres import find_programs
from stilltrue.infra.kafka import explain
from tests.kafka.running import consuming, drain, stored
from tests.kafka.topic import eventually, record

PAGE = Path(__file__).parents[2] / "docs" / "operations.md"


def back_up_and_restore(db, request, folder):
    if "://" not in db:
        with closing(sqlite3.connect(db)) as connection:
            connection.execute("VACUUM INTO ?", [str(folder / "backup.db")])
        return shutil.copy(folder / "backup.db", folder / "restored.db")
    restored = request.getfixturevalue("postgres").create_database()
    old, new = (url.replace("+psycopg", "") for url in (db, restored))
    for program, *arguments in (
        ("pg_dump", "--format", "custom", "--file", "backup.dump", old),
        ("pg_restore", "--no-owner", "--dbname", new, "backup.dump"),
        ("vacuumdb", "--analyze-only", new),
    ):
        subprocess.run([find_programs() / program, *arguments], cwd=folder, check=True)
    return restored


def test_a_restored_backup_catches_up_and_is_erased_again(database, request, tmp_path, settings, topic):
    with Ledger(database) as ledger:
        topic.send([record(1), record(2)])
        drain(ledger, settings, topic)
        early, restored = ledger.checkpoint(), back_up_and_restore(database, request, tmp_path)
        topic.send([record(2, fact="Has no seats"), record(3)])
        drain(ledger, settings, topic)
        receipt, late = ledger.erase(subject="s2"), ledger.checkpoint()
    with Ledger(restored) as ledger:
        assert ledger.verify(early).ok and not ledger.verify(late).ok
        drain(ledger, settings, topic)
        assert stored(ledger) == ["s1", "s2", "s2", "s3"]
        assert ledger.erase_again(receipt).complete
        assert sorted(memory.subject for memory in ledger.history()) == ["s1", "s3"]
        assert ledger.verify(early).ok


def test_a_reader_of_a_restored_sqlite_file_does_not_hold_up_its_writers(ledger, request, tmp_path):
    restored = back_up_and_restore(str(ledger.parts.database.path), request, tmp_path)
    with Ledger(restored) as again, again.parts.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_an_upgrade_rebuilds_what_changed_and_an_older_release_keeps_out(database):
    def with_version(version):
        with Ledger(database) as ledger, ledger.parts.database.writing() as connection:
            connection.exec_driver_sql(f"UPDATE projections SET version = {version} WHERE name = 'timeline'")
            connection.exec_driver_sql("DELETE FROM placements")

    with Ledger(database) as ledger:
        ledger.ingest([record(1)])
        checkpoint = ledger.checkpoint()
    with_version(0)
    with Ledger(database, create=False) as ledger:
        assert len(ledger.show()) == 1 and ledger.verify(checkpoint).ok
    with_version(1000)
    with pytest.raises(StilltrueError, match="upgrade it"):
        Ledger(database)


def test_partitions_are_added_under_a_running_consumer(ledger, settings, topic):
    with consuming(ledger, settings, topic):
        topic.send([record(0)])
        eventually(lambda: stored(ledger))
        with topic.admin() as admin:
            admin.create_partitions({topic.name: 3})
        eventually(lambda: len(ledger.offsets()) == 3)
        topic.partitions = 3
        topic.send([record(number) for number in range(1, 7)])
        eventually(lambda: len(stored(ledger)) >= 7)
    assert stored(ledger) == [f"s{number}" for number in range(7)]


def test_a_tenant_moves_to_a_copy_of_the_ledger(ledger, postgres_url, tmp_path, settings, new_topic):
    acme, birch = new_topic(), new_topic()
    for topic in (acme, birch):
        topic.send([record(1)])
    drain(ledger, settings, Subscription(tenants={acme.name: "acme", birch.name: "birch"}))
    ledger.export(tmp_path / "all.jsonl")
    birch.send([record(2)])
    with Ledger(postgres_url) as copy:
        copy.import_file(tmp_path / "all.jsonl")
        assert len(drain(copy, settings, Subscription(tenants={birch.name: "birch"}), group=birch.name)) == 1
        ledger.erase_again(copy.erase(subject="s1", tenant="birch"))
        assert [memory.subject for memory in copy.history(tenant="birch")] == ["s2"]
    assert (ledger.history(tenant="birch"), len(ledger.history(tenant="acme"))) == ([], 1)


def test_a_reject_is_fetched_mended_and_takes_its_old_place(ledger, settings, topic, tmp_path, monkeypatch):
    rejected = [record(2, id="gone", scope="customer"), record(1, id="old", scope="customer", time=None), b"not JSON"]
    topic.send(rejected, timestamp_ms=1_700_000_000_000)
    topic.send([record(1, id="new", fact="Has 9 seats")])
    drain(ledger, settings, Subscription(tenants={topic.name: "acme"}))
    topic.delete_before(1)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STILLTRUE_DB", str(ledger.parts.database.path))
    [script] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    exec(script.replace("127.0.0.1:9092", settings.bootstrap), {})
    mended = Path("retry.jsonl").read_text().replace("customer", "client").splitlines()
    with Publisher(settings.bootstrap, topic.name) as publisher:
        publisher.publish(map(orjson.loads, mended))
    drain(ledger, settings, topic)
    history = ledger.history(tenant="acme")
    assert [(memory.id, memory.state) for memory in history] == [("old", "superseded"), ("new", "current")]


def test_a_partition_that_is_left_without_a_leader_is_waited_for(settings):

    assert isinstance(explain(UnknownBrokerIdError(-1), settings), UnavailableError)
    assert not isinstance(explain(TopicAuthorizationFailedError(), settings), UnavailableError)
