import gzip
import logging

import pytest

from stilltrue import Ledger, UnavailableError
from stilltrue.infra.eventstore.application import Log
from stilltrue.infra.logs import configure_logging
from stilltrue.server.limits import Allowance, Guesses, TooManyError
from tests.server.serving import claim, ids, serving, statuses


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    limits = {"max_body_bytes": 2000, "max_batch": 3, "requests_per_second": 1, "failures_per_minute": 2}
    with serving(tmp_path_factory.mktemp("server"), allowed_hosts=["Memory.Example"], **limits) as server:
        yield server


@pytest.fixture
def json_log(capsys):
    root, ours = logging.getLogger(), logging.getLogger("stilltrue")
    handlers, level = root.handlers, ours.level
    configure_logging(json=True)
    yield capsys
    root.handlers = handlers
    ours.setLevel(level)


def test_a_large_body_is_refused_whether_or_not_it_says_so(agent):
    for content in (b" " * 2001, iter([b" " * 1500] * 2)):
        assert agent.post("/v1/records/batch", content=content).status_code == 413
    packed = agent.post("/v1/records", content=gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"})
    assert packed.status_code == 415


def test_a_batch_that_is_too_long_stores_nothing(agent):
    assert agent.post("/v1/records/batch", json=[claim(name) for name in "abcd"]).status_code == 413
    assert statuses(agent, [claim(name) for name in "abc"]) == ["applied"] * 3


def test_one_key_s_flood_is_not_another_s_problem(served, agent):
    refused = next(answer for _ in range(200) if (answer := agent.get("/v1/session")).status_code != 200)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert served.agent().get("/v1/session").status_code == 200


def test_guessing_is_stopped_and_locks_out_no_key_in_use(served, agent):
    assert ids(agent) == []
    guesses = [served.client(f"{agent.secret[:-64]}{number:064}") for number in range(3)]
    assert [client.get("/v1/session").status_code for client in (*guesses, guesses[0])] == [401, 401, 429, 401]
    assert (ids(agent), ids(served.agent())) == ([], [])
    links = [served.client().post("/v1/session", json={"token": str(number)}) for number in range(3)]
    assert [answer.status_code for answer in links] == [401, 401, 429]


def test_an_allowance_comes_back_with_time_and_with_answers():
    now = [0.0]
    allowance = Allowance(per_second=0.4, at_once=1, clock=lambda: now[0])
    with allowance.request("a"), pytest.raises(TooManyError, match="at once"), allowance.request("a"):
        pass
    with allowance.request("a"):
        pass
    with pytest.raises(TooManyError) as refused, allowance.request("a"):
        pass
    now[0] += int(refused.value.headers["Retry-After"])
    with allowance.request("a"):
        assert now == [3]


def test_right_secrets_are_not_counted_as_guesses():
    guesses, let_in = Guesses(per_minute=1, clock=lambda: 0), []
    for digest in "abc":
        with guesses.attempt("address", "session", digest):
            let_in.append(digest)
    assert let_in == ["a", "b", "c"]


def test_a_name_from_the_settings_is_answered(agent):
    assert agent.get("/v1/session", headers={"Host": "memory.example:8765"}).status_code == 200


def test_a_crash_tells_no_one_what_it_was_about(agent, monkeypatch, json_log):
    monkeypatch.setattr(Ledger, "show", lambda self, **asked: {}[asked["subject"]])
    response = agent.get("/v1/memories?subject=larkspur")
    assert (response.status_code, response.headers["content-type"]) == (500, "application/problem+json")
    agent.get("/healthz")
    logged = json_log.readouterr().err
    assert '"error":"KeyError"' in logged and response.headers["x-request-id"] in logged
    assert "larkspur" not in response.text + "".join(line for line in logged.splitlines() if "stilltrue." in line)


def test_without_its_database_the_server_is_alive_and_not_ready(served, agent, monkeypatch):
    def refuse(self):
        raise UnavailableError("cannot use the database at db.internal")

    monkeypatch.setattr(Log, "head", refuse)
    answers = [agent.get(path) for path in ("/healthz", "/readyz", "/v1/memories")]
    assert [answer.status_code for answer in answers] == [200, 503, 503]
    assert not any("db.internal" in answer.text for answer in answers)
