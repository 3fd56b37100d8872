"""Where in a database server a ledger lives."""

import psycopg
import pytest
from sqlalchemy import make_url

from stilltrue import Ledger, StilltrueError

PLACES = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE relname = 'ledger_format' ORDER BY 1"


def fill(url):
    with Ledger(url) as ledger:
        ledger.remember("Likes tea", scope="org", subject="x", attribute="drink")
        ledger.recall("tea?")
        assert ledger.erase(subject="y").complete and ledger.verify().ok
        return len(ledger.show())


def test_a_new_ledger_keeps_out_of_the_application_s_way_and_reach(postgres_url):
    with psycopg.connect(postgres_url.replace("+psycopg", ""), autocommit=True) as db:
        db.execute(
            "CREATE TABLE events (note text); CREATE TABLE vectors (note text); INSERT INTO events VALUES ('ours')"
        )
        db.execute(
            "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC; "
            "ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC"
        )
        assert fill(postgres_url) == fill(postgres_url) == 1
        assert db.execute(PLACES).fetchall() == [("stilltrue",)]
        assert db.execute("SELECT * FROM public.events").fetchall() == [("ours",)]
        assert db.execute("SELECT has_schema_privilege('public', 'stilltrue', 'USAGE')").fetchone() == (False,)


def test_a_ledger_opens_where_it_is(postgres_url):
    fill(make_url(postgres_url).update_query_dict({"options": "-csearch_path=public"}).render_as_string(False))
    assert fill(postgres_url) == 1
    with psycopg.connect(postgres_url.replace("+psycopg", "")) as db:
        assert db.execute(PLACES).fetchall() == [("public",)]


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StilltrueError, match=r"SQLite 3\.35 or later"):
        Ledger(tmp_path / "ledger.db")
