"""`keys` and `serve`, as an operator runs them."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from click.testing import CliRunner

from stilltrue import Ledger
from stilltrue.cli import main
from stilltrue.infra.deploy.loopback import free_ports
from tests.server.serving import claim


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def lines(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@contextmanager
def serve(*options):
    command = [sys.executable, "-m", "stilltrue", "serve", "--port", "0", "--json", "--log-format", "json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            started = json.loads(process.stdout.readline())
            with httpx.Client(base_url=started["url"], trust_env=False, timeout=120) as client:
                yield client, started
        finally:
            process.send_signal(signal.SIGTERM)
            rest, logged = process.communicate()
        started["logged"] = logged
        assert (process.returncode, rest) == (0, ""), logged


def test_keys_are_made_listed_and_revoked():
    terms = ("--agent", "ads", "--tenant", "acme", "--allow", "read,write", "--scope", "client")
    [made] = lines("keys", "create", *terms, "--subject", "A, Inc.", "--subject", "b")
    secret = made.pop("key")
    assert (made["allow"], made["scopes"], made["subjects"]) == (["read", "write"], ["client"], ["A, Inc.", "b"])
    assert lines("keys", "list") == [made]
    assert lines("keys", "list", "--tenant", "other") == []
    assert "A, Inc., b in client" in run("keys", "list").stdout
    assert lines("keys", "revoke", made["id"])[0]["state"] == "revoked"
    assert secret not in run("keys", "revoke", secret).output + run("log").output


def test_a_key_allows_only_reading_by_default_and_is_alone_on_standard_output():
    secret = run("keys", "create", "--agent", "ads").stdout.strip()
    with Ledger() as ledger:
        assert ledger.authenticate(secret).allow == ["read"]


def test_mistakes_exit_with_2(tmp_path):
    assert [run("keys", *command).exit_code for command in (["list"], ["link"], ["revoke", "a"])] == [2, 2, 2]
    assert list(tmp_path.iterdir()) == []
    refused = run("keys", "create", "--agent", "ads", "--allow", "read,everything")
    assert (refused.exit_code, "one of read, write" in refused.stderr) == (2, True)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "stilltrue", "serve", "--port", port]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, f"cannot listen on 127.0.0.1, port {port}" in result.stderr) == (2, True)
    assert lines("keys", "list") == []


def test_a_server_from_its_first_start_to_its_second():
    [made], [metrics_port] = lines("keys", "create", "--agent", "ads", "--allow", "read,write"), free_ports(1)
    bearer = {"Authorization": f"Bearer {made['key']}"}
    with serve("--access-log", "--metrics-port", str(metrics_port)) as (client, first):
        assert first["url"].startswith("http://127.0.0.1:")
        token = first["link"].partition("#signin=")[2]
        session = {"X-CSRF-Token": client.post("/v1/session", json={"token": token}).json()["csrf_token"]}
        records = [claim("m-one", "The launch is in March"), claim("m-two", kind="exception")]
        client.post("/v1/records/batch", json=records, headers=bearer)
        for path in ("memories?subject=larkspur", "why/m-one", f"larkspur?key={made['key']}", "memories?scope=March"):
            client.get(f"/v1/{path}", headers=bearer)
        assert client.get("/v1/memories", headers=bearer).status_code == 200
        lines("keys", "revoke", made["id"])
        assert client.get("/v1/memories", headers=bearer).status_code == 401
        metrics, cookies = client.get(f"http://127.0.0.1:{metrics_port}/metrics").text, client.cookies
        assert client.get("/metrics").status_code == 404

    assert 'stilltrue_records_total{status="quarantined"} 1.0' in metrics and "stilltrue_reviews_open 1.0" in metrics
    assert 'stilltrue_http_request_seconds_count{method="GET",route="/v1/why/{id}"} 1.0' in metrics
    entries = [json.loads(line) for line in first["logged"].splitlines()]
    assert ("/v1/why/{id}", 200, made["id"]) in [(e.get("route"), e.get("status"), e.get("key")) for e in entries]
    private = ("larkspur", "March", "m-one", made["key"], token, *session.values(), *cookies.values())
    assert [word for word in private if word in first["logged"] + metrics] == []

    with serve("--no-upkeep") as (client, second):
        client.cookies = cookies
        assert (second["link"], client.get("/v1/memories", headers=session).status_code) == (None, 200)
        token = lines("keys", "link", "--tenant", "acme")[0]["link"].partition("#signin=")[2]
        assert client.post("/v1/session", json={"token": token}).json()["key"]["tenant"] == "acme"
