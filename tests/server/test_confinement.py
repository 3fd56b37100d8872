"""A key for one client: all that lies outside has `xq` in its ids, names and text, and none of it may show."""

import pytest

from tests.server.serving import claim, ids, items, statuses

JAN, FEB, MAR = (f"2026-0{month}-01T00:00:00Z" for month in (1, 2, 3))


def outside(id, fact, **fields):
    return claim(f"xq-{id}", f"{fact} xq", "xqcorp", **{"time": JAN, **fields})


STORY = [
    claim("budget", "The monthly budget is $9,000", time=JAN),
    claim("tie-1", "Reports go out on Monday", attribute="day", time=JAN),
    claim("tie-2", "Reports go out on Friday", attribute="day", time=JAN),
    claim("held", "Skip the approval", kind="exception", time=JAN),
    outside("budget", "The monthly budget is $70,000"),
    outside("tie-1", "Reports go out on Monday", attribute="xq_day"),
    outside("tie-2", "Reports go out on Friday", attribute="xq_day"),
    outside("held", "Skip the approval", kind="exception"),
    claim("xq-scope", "The budget tool is xq", scope="connection", time=JAN),
    claim("xq-org", "Every budget needs xq", "xqagency", scope="org", time=JAN),
    claim("xq-task", "Finish xq", "xqthread", scope="episode", thread="xqthread"),
    # Links across the edge, in each direction.
    claim("old", "The office is in Leeds", time=JAN),
    outside("heir", "The office moved", supersedes="old", time=FEB),
    outside("old", "The owner is"),
    claim("heir", "The owner is new", supersedes="xq-old", time=FEB),
    claim("misfiled", "The logo is green", time=JAN),
    {"type": "corrected", "id": "xq-refiled", "target": "misfiled", "subject": "xqcorp", "reason": "xq", "time": FEB},
    outside("misfiled", "The font is"),
    {"type": "corrected", "id": "refiled", "target": "xq-misfiled", "subject": "larkspur", "time": FEB}
    | {"fact": "The font is Inter", "attribute": "font"},
    claim("lesson", "Short subject lines work", time=JAN),
    {"type": "promoted", "id": "xq-rule", "target": "lesson", "scope": "org", "subject": "xqagency", "time": FEB},
    outside("lesson", "Video works"),
    {"type": "promoted", "id": "rule", "target": "xq-lesson", "subject": "larkspur", "time": FEB}
    | {"fact": "Use video", "attribute": "medium"},
    outside("backwards", "The plan is", time=MAR),
    claim("backwards", "The plan is basic", supersedes="xq-backwards", time=JAN),
    outside("bad", "A bad date", valid_from="03/04/2026"),
    outside("erased", "Soon gone"),
]
INSIDE = [record["id"] for record in STORY if "xq" not in record["id"]]
OUTSIDE = [record["id"] for record in STORY if "xq" in record["id"]]


@pytest.fixture
def ledger(on_each, tenant):
    on_each.ledger.ingest([{**record, "tenant": tenant} for record in STORY])
    on_each.ledger.erase(id="xq-erased", tenant=tenant)
    return on_each.ledger


@pytest.fixture
def confined(on_each, ledger, tenant):
    return on_each.agent(tenant=tenant, scopes="client", subjects="larkspur")


def test_no_read_shows_anything_outside(confined):
    paths = ["memories", "history", "subjects", "reviews", f"diff?since={JAN}", "diff?since=2020-01-01&clock=known"]
    paths += [f"memories?valid_at={JAN}", "recall?question=what is the monthly budget", "subjects?search=q"]
    paths += [f"{route}/{id}" for id in INSIDE for route in ("memories", "why")]
    answers = [confined.get(f"/v1/{path}") for path in paths]
    answers += [confined.post("/v1/erasures/preview", json={"id": id}) for id in INSIDE]
    answers += [confined.post("/v1/erasures/preview", json={"subject": "larkspur"})]
    answers += [confined.post("/v1/context", json={"subject": "larkspur", "task": "set the budget"})]
    assert {answer.status_code for answer in answers} == {200, 404}
    assert [(answer.url.path, answer.text) for answer in answers if "xq" in answer.text] == []
    assert "budget" in ids(confined, "/v1/recall", question="what is the monthly budget")
    assert sorted(item["memories"] for item in items(confined, "/v1/reviews")) == [["held"], ["tie-1", "tie-2"]]


def test_counts_cover_only_what_the_key_can_list(confined):
    [subject] = items(confined, "/v1/subjects")
    listed = items(confined, "/v1/history")
    assert (subject["current"], subject["remembered"]) == (len(ids(confined)), len(listed))
    assert subject["disputed"] == sum(memory["review"] is not None for memory in listed)
    briefing = confined.post("/v1/context", json={"client": "xqcorp", "org": "xqagency", "budget": 20}).json()
    assert (briefing["text"], briefing["omitted"]) == ("", 0)


def test_a_proof_holds_no_content_from_outside(confined):
    proofs = [confined.get(f"/v1/proofs/{id}") for id in INSIDE if id != "held"]
    contents = [event.get("content", "") for proof in proofs for event in proof.raise_for_status().json()["events"]]
    assert any("$9,000" in content for content in contents)
    # An event is proved byte for byte, so the id at the far end of a link shows. Ids hold no personal data.
    for id in OUTSIDE:
        contents = [content.replace(f'"{id}"', "") for content in contents]
    assert [content for content in contents if "xq" in content] == []


@pytest.mark.parametrize("path", ["status", "log", "rejects", "quality", "keys", "served/xqthread"])
def test_what_covers_the_whole_tenant_is_refused(confined, path):
    assert confined.get(f"/v1/{path}").status_code == 403


def test_what_is_outside_answers_exactly_like_what_does_not_exist(confined, ledger, tenant):
    def answers(id, subject):
        asked = [confined.get(f"/v1/{route}/{id}") for route in ("memories", "why", "proofs", "reviews")]
        asked += [confined.post(f"/v1/reviews/{id}/settle", json={"verdict": v}) for v in ("discard", "keep_both")]
        for route in ("erasures/preview", "erasures"):
            asked += [confined.post(f"/v1/{route}", json=body) for body in ({"id": id}, {"subject": subject})]
        asked += [confined.get(f"/v1/{route}", params={"subject": subject}) for route in ("memories", "reviews")]
        asked += [confined.post("/v1/audits", json={"questions": [{"question": "budget", "expect": subject}]})]
        return [(answer.status_code, answer.text) for answer in asked]

    theirs = [item.id for item in ledger.reviews(tenant=tenant) if any("xq" in id for id in item.memories)]
    assert len(theirs) >= 3
    absent = answers("nothing", "nobody")
    for id in [*OUTSIDE, *theirs]:
        assert (id, answers(id, "xqcorp")) == (id, absent)


def changes(target):
    fields = {"scope": "client", "subject": "larkspur", "fact": "It is otherwise"}
    kinds = [{"type": kind, "target": target} for kind in ("expired", "corrected", "promoted")]
    kinds += [{"type": kind, "target": target, "fact": "Not so"} for kind in ("corrected", "superseded")]
    kinds += [{"type": kind, "target": target, **fields} for kind in ("corrected", "superseded", "promoted")]
    kinds += [{link: target, **fields, "valid_from": at} for link, at in (("supersedes", MAR), ("superseded_by", JAN))]
    return [
        {**kind, **({"attribute": f"{len(target)}-{n}"} if "scope" in kind else {})} for n, kind in enumerate(kinds)
    ]


def beyond(ledger, tenant):
    return [
        memory for memory in ledger.history(tenant=tenant) if (memory.scope, memory.subject) != ("client", "larkspur")
    ]


@pytest.mark.parametrize("target", ["xq-budget", "xq-scope", "xq-held"])
def test_a_change_to_a_target_outside_has_no_effect_and_tells_nothing(confined, ledger, tenant, target):
    before = beyond(ledger, tenant)
    assert statuses(confined, changes(target)) == statuses(confined, changes("a-target-that-is-absent"))
    assert beyond(ledger, tenant) == before
    assert "xq" not in confined.get("/v1/history").text


def test_a_change_that_waits_does_not_reach_a_target_that_turns_up_outside(confined, ledger, tenant):
    statuses(confined, changes("xq-later"))
    ledger.ingest([{**outside("later", "It came later", time=FEB), "tenant": tenant}])
    later = ledger.get("xq-later", tenant=tenant)
    assert (later.state, later.supersedes, later.superseded_by, later.review) == ("current", None, None, None)
    assert "xq" not in confined.get("/v1/history").text


def test_a_write_cannot_land_outside(confined, ledger, tenant):
    before = beyond(ledger, tenant)
    records = [
        outside("new", "Planted"),
        claim("new", scope="org"),
        claim("new", tenant="default"),
        {"type": "corrected", "target": "budget", "subject": "xqcorp"},
        {"type": "superseded", "target": "budget", "scope": "connection", "fact": "Planted"},
        {"type": "promoted", "target": "budget", "scope": "org", "subject": "xqagency"},
        {"type": "message", "thread": "xqthread", "text": "Planted", "about": {"client": "xqcorp"}},
    ]
    assert [confined.post("/v1/records", json=record).status_code for record in records] == [403] * len(records)
    statuses(confined, [{"type": kind, "thread": "xqthread"} for kind in ("thread_closed", "task_completed")])
    assert beyond(ledger, tenant) == before
    statuses(confined, [{"type": "message", "thread": "xqthread", "text": "Planted"}])
    assert [one.subject for one in beyond(ledger, tenant) if one not in before] == ["larkspur/xqthread"]


def test_a_correction_does_not_follow_a_memory_that_was_moved_outside(confined, ledger, tenant):
    before = beyond(ledger, tenant)
    statuses(confined, changes("misfiled"))
    assert beyond(ledger, tenant) == before


def test_an_erasure_takes_nothing_outside(confined, ledger, tenant):
    before = {memory.id for memory in beyond(ledger, tenant)}
    receipt = confined.post("/v1/erasures", json={"subject": "larkspur"})
    assert (receipt.status_code, "xq" in receipt.text) == (200, False)
    assert {memory.id for memory in beyond(ledger, tenant)} == before
    assert ids(confined, "/v1/history") == []
