"""One browser and one server for the console's tests. The demo's story is read-only, in the default tenant."""

import shutil

import pytest

from stilltrue import Settings
from stilltrue.demo.story import STORY, SURROUNDINGS, live_through
from tests.console.visiting import Visit
from tests.server.serving import serving

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 30_000


# Not for the whole session: while Playwright runs, its event loop occupies this thread, and `asyncio.run` fails.
@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is missing: `pip install '.[dev]'`")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH: install it with `apt-get install chromium`")
    api.expect.set_options(timeout=PATIENCE_MS)
    with api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as launched:
        yield launched


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def served(browser, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("console")
    db = folder / "ledger.db" if request.param == "sqlite" else request.getfixturevalue("postgres").create_database()
    live_through(STORY + SURROUNDINGS, db, Settings(signing_key=folder / "signing.key"))
    with serving(folder, db) as server:
        yield server


@pytest.fixture(scope="package")
def tab(browser):
    """Far from UTC, so that a time shown in the browser's own zone would be noticed."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def visit(tab, served, request):
    """A signed-out browser, and a tenant of its own. Any script error or policy violation fails the test."""
    with Visit(tab, served, request.node.name) as visiting:
        yield visiting
    assert visiting.errors == []


@pytest.fixture
def story(visit):
    """The same, on the demo's story."""
    visit.tenant = "default"
    return visit
