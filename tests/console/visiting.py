"""A person at the console."""

import re
from urllib.parse import urlencode

import pytest

from stilltrue.domain.grants import ACTIONS

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is missing: `pip install '.[dev]'`").expect

_FAILED_REQUEST = re.compile(r"Failed to load resource: (?:the server responded with a status of (\d+)|net::(\w+))")


class Visit:
    def __init__(self, page, served, tenant):
        self.page, self.url, self.ledger, self.tenant = page, served.url, served.ledger, tenant
        self.errors = []
        self.expected_failures = set()
        """The statuses or network errors that the test provokes. Chromium logs each as an error."""
        self._listeners = {"console": self._logged, "pageerror": self._raised, "dialog": self._raised}

    def __enter__(self):
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        self.page.unroute_all(behavior="ignoreErrors")
        if self.page.url.startswith(self.url):
            # As if another tab had signed out, which spares the next test a load of the whole console.
            self.page.evaluate("localStorage.clear(); dispatchEvent(new StorageEvent('storage'))")
            expect(self.page.get_by_label("Access key", exact=True)).to_be_visible()
        self.page.context.clear_cookies()
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def _raised(self, error):
        self.errors.append(error.message)

    def _logged(self, message):
        failure = _FAILED_REQUEST.match(message.text)
        if message.type == "error" and not (failure and (failure[1] or failure[2]) in self.expected_failures):
            self.errors.append(message.text)

    def given(self, *records):
        results = self.ledger.ingest([{**record, "tenant": self.tenant} for record in records])
        assert [result.reason for result in results if result.status == "rejected"] == []

    def facts(self, **asked):
        return [memory.fact for memory in self.ledger.show(tenant=self.tenant, **asked)]

    def link(self, allow=ACTIONS, **terms):
        self.secret, self.key = self.ledger.create_key("mira", tenant=self.tenant, allow=allow, **terms)
        return self.ledger.sign_in_link(self.url, self.key)

    def sign_in(self, allow=ACTIONS, **terms):
        self.page.goto(self.link(allow, **terms))
        expect(self.page.get_by_text("mira", exact=True).first).to_be_visible()
        return self

    def open(self, name, **parameters):
        """Go to a page, and wait until it has loaded."""
        self.page.evaluate(
            """address => new Promise(shown => {
                addEventListener("hashchange", () => shown(), { once: true });
                history.replaceState(null, "", "#/");
                location.hash = address;
            })""",
            f"#/{name}?{urlencode(parameters)}",
        )
        self.settled()
        return self.page

    def settled(self):
        expect(self.page.locator("[aria-busy]")).to_have_count(0)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def listed(self):
        """The facts in a subject's table."""
        return self.card("Memories").get_by_role("link")
