import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from stilltrue import StilltrueError
from stilltrue.server import pages
from tests.server.serving import claim, ids


def token_for(served, key=None):
    address, _, token = served.ledger.sign_in_link(served.url, key).partition("#signin=")
    assert address == f"{served.url}/"
    return token


def test_a_link_signs_in_once_however_many_try(on_each):
    token, clients = token_for(on_each), [on_each.client() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda client: client.post("/v1/session", json={"token": token}), clients))
    assert sorted(answer.status_code for answer in answers) == [200, *[401] * 5]
    [cookie] = [answer.headers["set-cookie"] for answer in answers if answer.is_success]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie


def test_links_and_sessions_run_out(on_each):
    token, browser = token_for(on_each), on_each.browser(token=token_for(on_each))
    on_each.advance(minutes=16)
    assert on_each.client().post("/v1/session", json={"token": token}).status_code == 401
    assert browser.get("/v1/session").json()["agent"] == "operator"
    on_each.advance(hours=12)
    assert browser.get("/v1/session").status_code == 401


def test_a_session_allows_what_its_key_does_and_ends_with_it(served, tenant):
    key = served.agent("dana", allow="read,write", tenant=tenant).key
    browser, unused = served.browser(token=token_for(served, key)), token_for(served, key)
    assert browser.post("/v1/records", json=claim("a")).status_code == 200
    assert (ids(browser), browser.get("/v1/log").status_code) == (["a"], 403)
    served.ledger.revoke_key(key.id)
    assert browser.get("/v1/memories").status_code == 401
    assert served.client().post("/v1/session", json={"token": unused}).status_code == 401
    with pytest.raises(StilltrueError, match="revoked"):
        token_for(served, key)


def test_nothing_in_the_database_or_an_export_signs_anyone_in(served):
    token, browser = token_for(served), served.browser(token=token_for(served))
    export = io.BytesIO()
    served.ledger.export(export)
    with served.ledger.parts.database.reading() as connection:
        kept = repr(connection.exec_driver_sql("SELECT * FROM chores").all())
    assert "ticket:" in kept and b"ticket:" not in export.getvalue()
    assert [
        secret for secret in (token, browser.headers["X-CSRF-Token"], *browser.cookies.values()) if secret in kept
    ] == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_page_of_another_origin_is_refused(served, agent, headers):
    browser = served.browser(key=agent.secret)
    refused = browser.post("/v1/records", json=claim("a"), headers=headers)
    assert (refused.status_code, ids(agent)) == (403, [])
    assert "access-control-allow-origin" not in refused.headers
    assert served.client().post("/v1/session", json={"key": agent.secret}, headers=headers).status_code == 403
    assert browser.post("/v1/records", json=claim("a"), headers={"Origin": served.url}).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("rebound.example", 421), ("127.0.0.1.example", 421), ("[", 421), ("LOCALHOST:80", 200), ("[::1]:80", 200)],
)
def test_only_the_server_s_own_names_are_answered(agent, host, status):
    assert agent.get("/v1/memories", headers={"Host": host}).status_code == status


def test_the_console_s_files_are_served_and_no_others(served):
    client = served.client()
    page = client.get("/")
    assert (page.text, page.headers["cache-control"]) == ((pages.CONSOLE / "index.html").read_text("utf-8"), "no-store")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (
        client.get(f"/console/{next(pages.CONSOLE.glob('*.js')).name}")
        .headers["content-type"]
        .startswith("text/javascript")
    )
    for name in ("__init__.py", "..%2Fconsole%2Findex.html", str(pages.CONSOLE / "index.html")):
        assert client.get(f"/console/{name}").status_code == 404
