"""What a platform does over HTTP: follow changes, hand out keys, and let a person's key post their turns."""

import json
from datetime import timedelta

from stilltrue.domain.grants import ACTIONS
from tests.server.serving import claim, statuses


def events(response):
    mark = None
    for line in response.iter_lines():
        mark = int(line[4:]) if line.startswith("id: ") else mark
        if line.startswith("data: "):
            yield json.loads(line[6:])["id"], mark


def test_a_stream_resumes_stays_within_its_grant_and_ends_with_its_key(served):
    writer, reader = served.agent(tenant="sse"), served.agent(tenant="sse", allow="read", subjects="larkspur")
    statuses(writer, [claim("a"), claim("hidden", subject="birch")])
    headers = {"Accept": "text/event-stream"}
    with reader.stream("GET", "/v1/changes", headers=headers) as response:
        name, mark = next(events(response))
    statuses(writer, [claim("b")])
    with reader.stream("GET", "/v1/changes", headers=headers | {"Last-Event-ID": str(mark)}) as response:
        stream = events(response)
        statuses(writer, [claim("c")])
        assert [name, next(stream)[0], next(stream)[0]] == ["a", "b", "c"]
        served.ledger.revoke_key(reader.key.id)
        statuses(writer, [claim("d")])
        assert list(stream) == []
    first = writer.get("/v1/changes", params={"limit": 4}).json()
    rest = writer.get("/v1/changes", params={"after": first["position"]}).json()
    assert [one["id"] for one in first["items"] + rest["items"]] == ["a", "hidden", "b", "c", "d"]


def test_an_admin_s_keys_are_no_greater_than_its_own(served):
    end = served.ledger.clock() + timedelta(days=1)
    admin, other = served.agent(tenant="k", allow=["read", "admin"], expires_at=end), served.agent(allow=ACTIONS)
    made = admin.post("/v1/keys", json={"agent": "bot", "subjects": ["sam"], "expires_at": "2999-01-01"}).json()
    assert (made["key"]["tenant"], served.ledger.key(made["secret"]).expires_at) == ("k", end)
    assert admin.post("/v1/keys", json={"agent": "bot", "allow": ["erase"]}).status_code == 403
    assert other.post("/v1/keys", json={"agent": "bot"}).status_code == 403
    assert admin.delete(f"/v1/keys/{other.key.id}").status_code == 404
    assert admin.delete(f"/v1/keys/{made['key']['id']}").json()["state"] == "revoked"
    assert served.client(made["secret"]).get("/v1/memories").status_code == 401


def test_a_person_s_key_posts_their_turns_in_threads_of_their_own(served):
    sam, all_ = served.agent(tenant="p", scopes="collaborator", subjects="sam"), served.agent(tenant="p")
    turn = {"type": "message", "thread": "t1", "role": "user"}
    statuses(all_, [turn | {"speaker": "noor", "text": "I live in Oslo."}])
    sent = [turn | {"text": "I live in Ghent."}, turn | {"text": "Hi", "about": {"collaborator": "noor"}}]
    assert statuses(sam, [*sent, {"type": "thread_closed", "thread": "t1"}]) == ["applied", "rejected", "applied"]
    assert sam.post("/v1/consolidations", json={}).status_code == 403
    assert all_.post("/v1/consolidations", json={}).json()["threads"] == 1
    said = {"messages": [{"role": "user", "content": "I live in Porto now."}], "thread": "t2"}
    [change] = sam.post("/v1/messages", json=said).json()["items"]
    assert (change["change"], change["after"]["subject"], "Ghent" in change["before"]["fact"]) == (
        "superseded",
        "sam",
        True,
    )
    assert {one.subject for one in served.ledger.subjects(tenant="p")} == {"sam", "sam/t1", "sam/t2", "t1"}
