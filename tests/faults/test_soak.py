"""The soak in short: each kind of fault once. And each of its checks, shown to notice what it looks for."""

import sqlite3
from contextlib import closing
from itertools import islice

import pytest

from benchmarks.soak.checks import problems_of
from benchmarks.soak.rig import Rig
from benchmarks.soak.run import soak
from benchmarks.soak.traffic import Account, person, story
from stilltrue import Ledger

UNNAMED = {"scope": "connection", "subject": "unnamed-0", "attribute": "state", "fact": "It is connected"}


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("kind", "faults"), [("sqlite", 7), ("postgresql", 8)])
def test_nothing_is_lost_doubled_or_back_after_faults(broker, request, tmp_path, kind, faults):
    postgres = request.getfixturevalue("postgres") if kind == "postgresql" else None
    outcome = soak(Rig([broker], postgres, tmp_path), seed=1, faults=faults)
    assert outcome.problems == []
    assert outcome.faults.total() == faults
    assert len(outcome.account.sent) > 100 and outcome.account.erased


def lose_a_record(ledger, account):
    account.unnamed["unnamed-1"] = True


def double_a_record(ledger, account):
    ledger.ingest([UNNAMED])


def bring_a_person_back(ledger, account):
    ledger.remember("Sits at desk 4", scope="collaborator", subject=person(0), attribute="desk")


def leave_bytes_behind(ledger, account):
    ledger.parts.database.path.with_suffix(".db-copy").write_text(person(0))


def close_the_wrong_memory(ledger, account):
    ledger.expire(ledger.show(scope="client")[0].id)


def break_three_promises(ledger, account):
    account.reverted, account.held, account.speakers = {ledger.show()[0].id}, {"party-0"}, {"speaker0"}


def change_a_projection(ledger, account):
    with closing(sqlite3.connect(ledger.parts.database.path, isolation_level=None)) as connection:
        connection.execute("UPDATE records SET agent = 'nobody' WHERE position = 1")


@pytest.mark.parametrize(
    ("harm", "noticed"),
    [
        (lambda ledger, account: None, []),
        (lose_a_record, ["acknowledged, and lost"]),
        (double_a_record, ["stored twice"]),
        (bring_a_person_back, ["erased, and still in the files", "erased, and in a table"]),
        (leave_bytes_behind, ["erased, and still in the files"]),
        (close_the_wrong_memory, ["not as without faults"]),
        (break_three_promises, ["reverted, and served", "under a hold, and removed", "not distilled just once"]),
        (change_a_projection, ["verify", "rebuild --check"]),
    ],
)
def test_each_check_can_fail(tmp_path, harm, noticed):
    db, account = str(tmp_path / "soak.db"), Account(unnamed={"unnamed-0": True})
    account.sent += islice(story(1, "direct", account), 100)
    with Ledger(db) as ledger:
        ledger.ingest([*account.sent, UNNAMED])
        assert ledger.erase(subject=person(0)).ids
        account.doomed = account.erased = {person(0)}
        harm(ledger, account)
    assert list(dict.fromkeys(problem.partition(":")[0] for problem in problems_of(db, account))) == noticed
