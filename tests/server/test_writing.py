import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.serving import claim, ids, items, statuses

AWS_KEY = "AKIA" + "J7Q2X9ZL4M8N6P3R"


def test_the_key_says_who_the_agent_is_and_is_the_default_source(agent):
    result = agent.post("/v1/records", json=claim("a", agent="someone-else")).json()
    assert result == {"id": "a", "status": "applied", "reason": None, "review": None, "memory": "a", "code": None}
    assert statuses(agent, [claim("a"), claim("b", source="thread 81")]) == ["duplicate", "applied"]
    found = [(memory["agent"], memory["source"]) for memory in items(agent, "/v1/memories")]
    assert found == [("ads-agent", "ads-agent"), ("ads-agent", "thread 81")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"fact": "hush', "not valid JSON"),
        (b'{"fact": "hush", "n": NaN}', "NaN"),
        (b'{"fact": "hush", "n": 1e999}', "infinite"),
        (b'{"fact": "hush", "n": ' + b"[" * 5000 + b"]" * 5000 + b"}", "nested"),
        (b'{"fact": "' + b"hush " * 20_000 + b'"}', "larger than 64 KiB"),
        (b'{"fact": "hush \xff"}', "UTF-8"),
        (b'{"fact": "hush \\u0000"}', "NUL"),
        (b'{"fact": "hush \\ud800"}', "surrogates"),
        (b'"hush"', "expected a JSON object"),
        (json.dumps(claim("x", "hush", scope="hush")).encode(), "`scope`"),
        (json.dumps(claim("x", f"hush {AWS_KEY}")).encode(), "secret"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_by_name_and_its_neighbours_are_kept(agent, body, cause):
    alone = agent.post("/v1/records", content=body)
    assert (alone.status_code, alone.json()["result"]["status"]) == (422, "rejected")
    assert cause in alone.json()["detail"]
    first, last = (json.dumps(claim(name)).encode() for name in "ab")
    batch = agent.post("/v1/records/batch", content=b"\n".join([first, body, last]))
    assert [result["status"] for result in batch.json()["results"]] == ["applied", "rejected", "applied"]
    assert "hush" not in alone.text + batch.text + agent.get("/v1/log").text
    assert ids(agent) == ["a", "b"]


def test_a_fault_inside_an_array_spoils_only_its_record(agent):
    body = json.dumps([claim("a"), claim("b", metadata={"n": float("nan")}), 7, {"type": "page_viewed"}, claim("c")])
    results = agent.post("/v1/records/batch", content=body).json()["results"]
    assert [result["status"] for result in results] == ["applied", "rejected", "rejected", "skipped", "applied"]
    assert statuses(agent, []) == []


def test_a_batch_sent_to_the_wrong_route_is_told_where_to_go(agent):
    response = agent.post("/v1/records", json=[claim("a")])
    assert (response.status_code, "/v1/records/batch" in response.text, ids(agent)) == (400, True, [])


def test_the_ledger_s_own_keys_are_never_stored(agent):
    response = agent.post("/v1/records", json=claim("a", f"Use {agent.secret} for memory"))
    assert (response.status_code, agent.secret in response.text) == (422, False)


def test_a_cloudevent_in_either_mode(agent):
    envelope = {"specversion": "1.0", "id": "e1", "source": "crm", "type": "stilltrue.asserted"}
    agent.post("/v1/records", json={**envelope, "data": claim("a")})
    assert ids(agent) == ["a"]
    headers = {f"ce-{name}": value for name, value in (envelope | {"type": "stilltrue.corrected"}).items()}
    agent.post("/v1/records", json={"target": "a", "fact": "Rather so"}, headers=headers)
    assert [(m["id"], m["corrects"]) for m in items(agent, "/v1/memories")] == [("e1", "a")]
    quoted = {name: f'"{value}"' for name, value in (headers | {"ce-id": "e2"}).items()}
    assert agent.post("/v1/records", json={"target": "e1", "fact": "Not so"}, headers=quoted).json()["id"] == "e2"
    foreign = headers | {"ce-type": "com.example.photo", "content-type": "application/json"}
    assert agent.post("/v1/records", content=b"\x89PNG", headers=foreign).json()["status"] == "skipped"


def test_writers_at_once_lose_nothing(on_each, tenant):
    def write(client, name):
        return [client.post("/v1/records", json=claim(f"{name}{n}")).json()["status"] for n in range(8)]

    clients = [on_each.agent(tenant=tenant) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write, clients, "abcdefgh")) == [["applied"] * 8] * 8
    assert len(ids(clients[0])) == 64


def test_messages_are_distilled_and_recalled(agent):
    def said(speaker, text):
        body = {"messages": [{"role": "user", "content": text}], "speaker": speaker}
        return [one["change"] for one in agent.post("/v1/messages", json=body).json()["items"]]

    assert [said(name, "I live in Ghent.") for name in ("sam", "ann", "bob")] == [["asserted"]] * 3
    assert said("sam", "I live in Porto now.") == ["superseded"]
    found = agent.get("/v1/recall?question=who lives where&subject=sam&subject=ann&kind=fact").json()["items"]
    assert sorted((one["subject"], "Porto" in one["fact"]) for one in found) == [("ann", False), ("sam", True)]
    assert agent.post("/v1/messages", json={"messages": [{"content": "Hi"}]}).status_code == 400
