"""What has to be true of a ledger once the faults are over and the topic is drained."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import orjson
from kafka import KafkaConsumer, TopicPartition
from sqlalchemy import MetaData, select

from benchmarks.soak.traffic import Account
from stilltrue import Ledger
from stilltrue.projections.records import records

_PERSON = re.compile(rb"quillon\d{4}x")


def problems_of(db: str, account: Account) -> list[str]:
    """Close every `Ledger` on it first: reading a SQLite file drops the locks that this process holds."""
    problems = [] if "://" in db else list(_named("erased, and still in the files", _in_files(db) & account.erased))
    with Ledger(db, create=False) as ledger:
        problems += _miscounted(ledger, account)
        problems += _named("erased, and in a table", _in_tables(ledger) & account.erased)
        problems += _misplaced(ledger, account)
        problems += _ungoverned(ledger, account)
        problems += (f"verify: {problem.message}" for problem in ledger.verify().problems)
        problems += (f"rebuild --check: {problem.message}" for problem in ledger.rebuild(check=True).problems)
    return problems


def feed_problems(ledger: Ledger, bootstrap: str, topic: str, account: Account) -> Iterator[str]:
    """The last message of each key is what a compacted topic comes to hold."""
    latest: dict[bytes, bytes | None] = {}
    with closing(KafkaConsumer(bootstrap_servers=bootstrap, auto_offset_reset="earliest")) as consumer:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        ends = consumer.end_offsets(partitions)
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            latest |= {message.key: message.value for its in consumer.poll(200).values() for message in its}
    values = list(filter(None, latest.values()))
    yield from _named("erased, and in the feed", people_in(b"".join(values)) & account.erased)
    memories = filter(None, (orjson.loads(value)["data"]["memory"] for value in values))
    fed = {(one["id"], one["fact"]) for one in memories if one["state"] == "current"}
    yield from _named("not as the feed has it", {name for name, _ in fed ^ {(m.id, m.fact) for m in ledger.scan()}})


def _ungoverned(ledger: Ledger, account: Account) -> Iterator[str]:
    yield from _named("reverted, and served", ledger.get_many(account.reverted).keys())
    yield from _named("under a hold, and removed", account.held - ledger.get_many(account.held).keys())
    distilled = Counter(one.subject for one in ledger.history(scope="collaborator") for _ in one.claims)
    yield from _named("not distilled just once", [name for name in account.speakers if distilled[name] != 1])


def people_in(text: bytes) -> set[str]:
    return {name.decode() for name in _PERSON.findall(text)}


def _miscounted(ledger: Ledger, account: Account) -> Iterator[str]:
    with ledger.parts.database.reading() as connection:
        rows = connection.execute(select(records.c.id, records.c.subject).where(~records.c.replaced)).all()
    stored = Counter(row.subject if row.subject in account.unnamed else row.id for row in rows)
    owed = {record["id"] for record in account.sent if record.get("subject") not in account.doomed}
    owed |= {subject for subject, acknowledged in account.unnamed.items() if acknowledged}
    yield from _named("acknowledged, and lost", owed - stored.keys())
    yield from _named("stored twice", [name for name, times in stored.items() if times > 1])


def _misplaced(ledger: Ledger, account: Account) -> Iterator[str]:
    """Order does not matter, so the clients' histories must be those of a ledger that was left in peace."""

    def history(of: Ledger) -> set[tuple[object, ...]]:
        memories = (memory for memory in of.history(scope="client") if memory.kind != "draft")
        return {(memory.id, memory.fact, memory.valid_from, memory.valid_until, memory.state) for memory in memories}

    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "calm.db")) as calm:
        calm.ingest(account.sent)
        yield from _named("not as without faults", {str(memory[0]) for memory in history(calm) ^ history(ledger)})


def _in_tables(ledger: Ledger) -> set[str]:
    with ledger.parts.database.reading() as connection:
        metadata = MetaData()
        metadata.reflect(connection)
        rows = (row for table in metadata.tables.values() for row in connection.execute(select(table)))
        return {name for row in rows for name in people_in(repr(tuple(row)).encode())}


def _in_files(db: str) -> set[str]:
    return {name for file in Path(db).parent.iterdir() for name in people_in(file.read_bytes())}


def _named(what: str, names: Collection[str]) -> Iterator[str]:
    if names:
        yield f"{what}: {len(names)}, such as {min(names)}"
