"""Records for the tests of upkeep."""

from sqlalchemy import select

from stilltrue.projections.records import records

REFUND = "Larkspur's refund window is now 45 days."
NO_MODEL = {"folder": "/dev/null/models"}


def turn(id, text, thread="t1", **fields):
    said = {"speaker": "Dana", "role": "user", "about": {"client": "larkspur"}}
    return {"type": "message", "id": id, "thread": thread, "text": text, **said, **fields}


def boundary(type="thread_closed", thread="t1", **fields):
    return {"type": type, "thread": thread, **fields}


def claim(id, fact, **fields):
    return {"id": id, "scope": "client", "subject": "birch", "fact": fact, **fields}


def metric(id, fact, day, **fields):
    return claim(id, fact, **{"kind": "metric", "attribute": "cpa", "time": day, **fields})


def given(ledger, *sent):
    results = ledger.ingest(sent)
    assert [result for result in results if result.status == "rejected"] == []


def facts(ledger, **filters):
    return sorted(memory.fact for memory in ledger.show(**filters))


def kept(ledger):
    """The ids of the records that still have content."""
    with ledger.parts.database.reading() as connection:
        return set(connection.scalars(select(records.c.id).where(records.c.removed.is_(None))))


def head(ledger):
    return ledger.parts.log.head().position


def events(ledger, name):
    return [event for page in ledger.parts.log.pages() for event in page if event.name == name]


def compact(ledger):
    """Compact, checking that a dry run before it and a second run after it append nothing."""
    before = head(ledger)
    ledger.compact(dry_run=True)
    assert head(ledger) == before
    report, after = ledger.compact(), head(ledger)
    ledger.compact()
    assert head(ledger) == after
    return report
