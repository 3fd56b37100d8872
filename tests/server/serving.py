"""A real server on a loopback port, and clients for it."""

from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import httpx

from stilltrue import Ledger, Settings
from stilltrue.domain.grants import ACTIONS
from stilltrue.server import running


class Served:
    def __init__(self, ledger, url, stack, ahead):
        self.ledger, self.url, self._stack, self._ahead = ledger, url, stack, ahead

    def client(self, secret=None):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        # Plain HTTP needs no certificates, and loading them for each client is slow.
        client = httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=120, verify=False)
        return self._stack.enter_context(client)

    def agent(self, name="ads-agent", allow=ACTIONS, **terms):
        secret, key = self.ledger.create_key(name, allow=allow, **terms)
        client = self.client(secret)
        client.secret, client.key = secret, key
        return client

    def browser(self, **proof):
        """A client with a session, and no key."""
        client = self.client()
        client.headers["X-CSRF-Token"] = client.post("/v1/session", json=proof).raise_for_status().json()["csrf_token"]
        return client

    def advance(self, **by):
        self._ahead[0] += timedelta(**by)


@contextmanager
def serving(folder, db=None, **server):
    ahead = [timedelta()]
    settings = Settings(server=server, signing_key=folder / "signing.key")
    with ExitStack() as stack:
        opened = Ledger(db or folder / "ledger.db", settings=settings, clock=lambda: datetime.now(UTC) + ahead[0])
        ledger = stack.enter_context(opened)
        yield Served(ledger, stack.enter_context(running(ledger)), stack, ahead)


def claim(id, fact=None, subject="larkspur", **fields):
    return {"id": id, "scope": "client", "subject": subject, "attribute": id, "fact": fact or f"Fact {id}", **fields}


def items(client, path, **params):
    return client.get(path, params=params).raise_for_status().json()["items"]


def ids(client, path="/v1/memories", **params):
    return [item["id"] for item in items(client, path, **params)]


def statuses(client, records):
    results = client.post("/v1/records/batch", json=records).raise_for_status().json()["results"]
    return [result["status"] for result in results]
