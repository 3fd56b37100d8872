"""Every route against every kind of wrong key. The routes come from the application, so none can be forgotten."""

import re
from datetime import timedelta

import pytest

from stilltrue import Ledger
from stilltrue.domain.grants import ACTIONS
from stilltrue.domain.keys import digest
from stilltrue.server import create_app, pages
from stilltrue.server.gate import ACTION, Gated
from stilltrue.server.routes import ROUTERS
from tests.server.serving import claim

TABLE = {
    (method, route.path_format): route for routes in ROUTERS for route in routes.routes for method in route.methods
}
KEYED = {where: route.openapi_extra[ACTION] for where, route in TABLE.items() if where != ("POST", "/v1/session")}
NEEDS = {
    "read": "memories history moments subjects why diff recall context policy changes",
    "write": "records messages consolidations",
    "review": "reviews settlements reverts",
    "erase": "erasures",
    "audit": "status log rejects keys served quality audits checkpoint proofs consistency verify "
    "holds exposure dossier",
    "any": "session",
}
each_route = pytest.mark.parametrize(("method", "path"), KEYED)


def call(client, method, path, **options):
    body = {"json": claim("m1")} if method in ("POST", "PATCH") else {}
    return client.request(method, re.sub(r"{\w+}", "m1", path), **body, **options)


@pytest.fixture(scope="module")
def strangers(served, tmp_path_factory):
    """Clients that are no one, by what is wrong with them."""
    ledger, good = served.ledger, served.agent()
    ledger.ingest([claim("m1", "The launch is in March")])
    revoked, erased = served.agent(), served.agent("dana")
    expired = served.agent(expires_at=ledger.clock() + timedelta(minutes=5))
    of_revoked, signed_out, cookie_only = (served.browser(key=c.secret) for c in (revoked, good, good))
    token_only, crossed, ended = served.client(), served.browser(key=good.secret), served.client()
    token_only.headers["X-CSRF-Token"] = crossed.headers["X-CSRF-Token"] = cookie_only.headers.pop("X-CSRF-Token")
    ended.headers, ended.cookies = signed_out.headers, signed_out.cookies
    assert signed_out.delete("/v1/session").status_code == 204
    ledger.revoke_key(revoked.key.id)
    ledger.erase(subject="dana")
    served.advance(minutes=6)
    with Ledger(tmp_path_factory.mktemp("other") / "other.db", settings=ledger.settings) as other:
        foreign, _ = other.create_key("ads-agent", allow=ACTIONS)
    basic = served.client()
    basic.headers["Authorization"] = f"Basic {good.secret}"
    return {
        "no key": served.client(),
        "nonsense": served.client("nonsense"),
        "another scheme": basic,
        "the key's id": served.client(good.key.id),
        "a wrong secret": served.client(good.secret[:-64] + "0" * 64),
        "the stored digest": served.client(good.secret[:-64] + digest(good.secret)),
        "another ledger's": served.client(foreign),
        "a link's token": served.client(ledger.sign_in_link(served.url).partition("=")[2]),
        "revoked": revoked,
        "expired": expired,
        "of an erased person": erased,
        "a revoked key's session": of_revoked,
        "an ended session": ended,
        "a cookie alone": cookie_only,
        "a token alone": token_only,
        "another session's token": crossed,
    }


@pytest.fixture(scope="module")
def lacking(served):
    return {action: served.agent(allow={*ACTIONS, "admin"} - {action}) for action in (*ACTIONS, "admin")}


@pytest.fixture(scope="module")
def having(served):
    return {action: served.agent(allow=action, tenant="elsewhere") for action in (*ACTIONS, "admin")}


def test_the_table_is_the_whole_application_and_each_route_needs_the_right_action(served):
    app = create_app(served.ledger)
    described = {(method.upper(), path) for path, its in app.openapi()["paths"].items() for method in its}
    assert described - TABLE.keys() == {("GET", "/healthz"), ("GET", "/readyz")}
    assert {route.path_format for route in pages.routes.routes} == {"/healthz", "/readyz", "/", "/console/{name}"}
    assert all(isinstance(route, Gated) and route.include_in_schema for route in TABLE.values())
    expected = {area: action for action, areas in NEEDS.items() for area in areas.split()}
    exceptions = {("PATCH", "/v1/policy"): "erase", ("POST", "/v1/keys"): "admin", ("DELETE", "/v1/keys/{id}"): "admin"}
    assert {where: expected[where[1].split("/")[2]] for where in KEYED} | exceptions == KEYED


@each_route
def test_no_one_gets_in_without_a_good_key(served, strangers, method, path):
    before = served.ledger.status().position
    for wrong, client in strangers.items():
        response = call(client, method, path)
        assert (wrong, response.status_code) == (wrong, 401)
        assert response.headers["content-type"] == "application/problem+json"
        assert response.headers["www-authenticate"] == "Bearer"
        assert "March" not in response.text
    assert served.ledger.status().position == before


@each_route
def test_a_key_needs_the_route_s_action_and_no_other(served, lacking, having, method, path):
    action = KEYED[method, path]
    assert call(having.get(action, having["read"]), method, path).status_code in (200, 204, 400, 404)
    if action != "any":
        before = served.ledger.status().position
        response = call(lacking[action], method, path)
        assert (response.status_code, response.json()["detail"]) == (403, f"this key does not allow `{action}`")
        assert served.ledger.status().position == before


@each_route
def test_a_key_of_another_tenant_sees_nothing(strangers, having, method, path):
    client = having.get(KEYED[method, path], having["read"])
    assert call(client, method, path, params={"tenant": "default"}).status_code == 403
    assert "March" not in call(client, method, path).text


@each_route
def test_a_key_in_the_url_is_no_key(served, having, method, path):
    secret = having.get(KEYED[method, path], having["read"]).secret
    response = call(served.client(), method, path, params={"key": secret, "access_token": secret})
    assert response.status_code == 401


@pytest.mark.parametrize("path", ["/openapi.json", "/healthz", "/readyz"])
def test_the_description_and_the_health_routes_need_no_key(served, path):
    assert served.client().get(path).status_code == 200
