import io

import pytest

from stilltrue import ForbiddenError, Grant, Ledger, NotFoundError, StilltrueError
from tests.server.serving import claim


@pytest.fixture
def ledger(database):
    with Ledger(database) as opened:
        yield opened


@pytest.fixture
def local(tmp_path):
    with Ledger(tmp_path / "local.db") as opened:
        yield opened


def exported(ledger):
    file = io.BytesIO()
    ledger.export(file)
    return file.getvalue().decode()


def test_a_key_stands_for_its_grant_until_it_is_revoked(ledger):
    secret, key = ledger.create_key(" ads ", tenant="acme", allow="Write, read", scopes="Client", subjects="A, Inc.")
    grant = Grant("acme", "ads", frozenset({"read", "write"}), ("client",), ("A, Inc.",))
    assert ledger.authenticate(secret).grant == grant
    assert ledger.revoke_key(secret) == ledger.revoke_key(key.id) == ledger.keys()[0]
    with pytest.raises(ForbiddenError, match="revoked"):
        ledger.authenticate(secret)
    assert [event.name for event in ledger.events()] == ["granted", "covered", "revoked"]
    with pytest.raises(NotFoundError):
        ledger.revoke_key("absent")


def test_the_log_holds_no_secret_and_its_events_no_name(local):
    secret, _ = local.create_key("dana", subjects="larkspur")
    assert secret[-64:] not in exported(local)
    states = b"".join(stored.state for stored in local.parts.log.notification_log.select(1, 10))
    digest = next(local.events()).content["digest"]
    assert [word for word in ("dana", "larkspur", digest) if word.encode() in states] == []


def test_an_erased_subject_leaves_its_keys_and_never_widens_them(ledger):
    ledger.ingest([claim(name, subject=name) for name in ("a-corp", "b-corp", "c-corp")])
    both, _ = ledger.create_key("ads", subjects=["a-corp", "b-corp"])
    one, _ = ledger.create_key("ads", allow="read,write", subjects="a-corp")
    ledger.erase(subject="a-corp", scope="client")
    assert [memory.id for memory in ledger.granted(ledger.authenticate(both).grant).show()] == ["b-corp"]
    emptied = ledger.granted(ledger.authenticate(one).grant)
    assert (emptied.show(), emptied.ingest([claim("new")])[0].status) == ([], "rejected")
    assert [key.subjects for key in ledger.keys(tenant="default")] == [["b-corp"], []]
    assert ledger.verify().ok


def test_erasing_a_person_ends_their_key(ledger):
    secret, _ = ledger.create_key("dana")
    ledger.erase(subject="dana", scope="collaborator")
    with pytest.raises(ForbiddenError):
        ledger.authenticate(secret)
    assert [(key.agent, key.state) for key in ledger.keys(tenant="default")] == [(None, "erased")]
    assert "dana" not in exported(ledger)
    assert ledger.verify().ok


def test_keys_and_revocations_survive_a_rebuild_and_an_import(ledger, local):
    good, _ = ledger.create_key("ads", subjects="larkspur")
    ledger.revoke_key(ledger.create_key("old")[0])
    before = ledger.keys()
    ledger.rebuild()
    local.import_file(io.BytesIO(exported(ledger).encode()))
    assert ledger.keys() == local.keys() == before
    assert local.authenticate(good).subjects == ["larkspur"]


@pytest.mark.parametrize(
    "terms",
    [
        {"agent": " "},
        {"tenant": ""},
        {"allow": "everything"},
        {"allow": []},
        {"allow": None},
        {"scopes": ""},
        {"scopes": []},
        {"subjects": ""},
        {"subjects": []},
        {"subjects": [None]},
        {"expires_at": "2020-01-01"},
    ],
    ids=str,
)
def test_unclear_terms_make_no_key(local, terms):
    with pytest.raises(StilltrueError):
        local.create_key(**{"agent": "ads", **terms})
    assert local.keys() == []


def test_no_key_can_make_or_revoke_another(local):
    _, key = local.create_key("ads", allow="read,write,review,audit,erase")
    view = local.granted(key.grant)
    for attempt in (lambda: view.create_key("me"), view.console_key, lambda: view.revoke_key(key.id)):
        with pytest.raises(ForbiddenError):
            attempt()
