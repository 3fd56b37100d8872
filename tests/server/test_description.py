"""Schemathesis sends what the OpenAPI document allows, and what it forbids. Each answer must be as documented."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from stilltrue.domain.grants import ACTIONS
from tests.server.serving import claim, ids, statuses
from tests.server.test_route_table import TABLE

EXAMPLES = int(os.environ.get("STILLTRUE_TEST_EXAMPLES", "10"))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def agent(served):
    client = served.agent(allow=[*ACTIONS, "admin"])
    ties = [claim(name, attribute="day", time="2026-01-01") for name in ("a", "b")]
    others = [claim("m1", metadata={"n": [1]}), {"type": "corrected", "target": "m1", "fact": "Rather so"}, {}]
    statuses(client, [*ties, *others, claim("held", kind="exception")])
    client.post("/v1/context", json={"client": "larkspur", "thread": "t1"})
    return client


@pytest.fixture(scope="module")
def schema(agent):
    return schemathesis.openapi.from_dict(agent.get("/openapi.json").json())


def check(served, agent, case):
    case.headers, case.cookies = {}, {}
    response = case.call(base_url=served.url, headers={"Authorization": f"Bearer {agent.secret}"}, proxies={"http": ""})
    case.validate_response(response, checks=CHECKS)
    return response


def test_the_document_is_valid_openapi(schema):
    schema.validate()


def test_each_route_s_success_is_as_documented(served, agent, schema):
    [tie, _], note = ids(agent, "/v1/reviews"), agent.get("/v1/checkpoint").json()["note"]
    queries = {"/v1/diff": {"since": "2020-01-01"}, "/v1/recall": {"question": "fact"}}
    queries["/v1/moments"] = {"scope": "client", "subject": "larkspur"}
    bodies = {
        "records": claim("m2"),
        "batch": [claim("m3"), {}],
        "messages": {"messages": [{"role": "user", "content": "I live in Ghent."}], "speaker": "sam"},
        "recall": {"question": "fact"},
        "context": {"client": "larkspur"},
        "settle": {"verdict": "keep_both"},
        "reopen": {},
        "reverts": {"ids": ["m2"]},
        "preview": {"id": "m3"},
        "erasures": {"id": "m3"},
        "audits": {"questions": [{"question": "fact", "expect": ["so"], "agent": "ads"}]},
        "consistency": {"since": note},
        "verify": {},
        "consolidations": {},
        "keys": {"agent": "bot"},
        "policy": {"draft_days": 3},
        "holds": {"name": "case-12", "subject": "birch"},
        "release": {"name": "case-12"},
        "dossier": {"subject": "larkspur"},
        "session": {"key": agent.secret},
    }
    for method, path in TABLE:
        given = (
            {"body": bodies[path.rpartition("/")[2]]}
            if method in ("POST", "PATCH")
            else {"query": queries.get(path, {})}
        )
        named = {name: value for name, value in {"id": "m1", "item": tie, "thread": "t1"}.items() if name + "}" in path}
        named = {"id": served.agent().key.id} if path == "/v1/keys/{id}" else named
        response = check(served, agent, schema[path][method].Case(path_parameters=named, **given))
        assert (path, response.status_code) == (path, 204 if (method, path) == ("DELETE", "/v1/session") else 200)


@pytest.mark.parametrize(("method", "path"), TABLE)
def test_generated_requests_find_no_fault(served, agent, schema, method, path):
    operation = schema[path][method]

    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def send(case):
        # A made-up tenant would stop nearly every request at the gate.
        if isinstance(case.query, dict):
            case.query.pop("tenant", None)
        check(served, agent, case)

    send()
