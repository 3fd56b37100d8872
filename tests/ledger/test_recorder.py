"""Our recorder, held to the tests that `eventsourcing` ships for its own."""

from dataclasses import astuple
from uuid import uuid4

import pytest
from eventsourcing.persistence import StoredEvent
from eventsourcing.tests import persistence

from stilltrue.api.database import open_database
from stilltrue.infra.eventstore.recorder import Recorder


class Plain(Recorder):
    """The tests of streams alone expect no positions from an insert, and events of exactly the base class."""

    def insert_events(self, stored_events, **kwargs):
        super().insert_events(stored_events, **kwargs)

    def select_events(self, *args, **kwargs):
        return [StoredEvent(*astuple(event)[:4]) for event in super().select_events(*args, **kwargs)]


@pytest.mark.parametrize(
    ("suite", "test", "recorder"),
    [
        ("AggregateRecorderTestCase", "test_insert_and_select", Plain),
        ("ApplicationRecorderTestCase", "test_insert_select", Recorder),
        ("ApplicationRecorderTestCase", "test_concurrent_no_conflicts", Recorder),
        ("ApplicationRecorderTestCase", "optional_test_insert_subscribe", Recorder),
        ("NonInterleavingNotificationIDsBaseCase", "test", Recorder),
    ],
)
def test_the_librarys_own(database, suite, test, recorder):
    opened = open_database(database, create=True)

    class Ours(getattr(persistence, suite)):
        def create_recorder(self):
            return recorder(opened)

        def new_originator_id(self):
            return str(uuid4())

    try:
        Ours(test).debug()
    finally:
        opened.close()
