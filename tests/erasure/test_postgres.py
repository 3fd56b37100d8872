"""What PostgreSQL's planner keeps of erased text."""

import pytest
from sqlalchemy import make_url

from stilltrue import Ledger
from tests.erasure.traces import claim

SAMPLED = """SELECT tablename || '.' || attname FROM pg_stats
    WHERE concat(most_common_vals::text, histogram_bounds::text) ~ 'noorquist|zanzibar'"""


def run(ledger, statement):
    with ledger.parts.database.outside_transaction() as connection:
        result = connection.exec_driver_sql(statement)
        return result.scalars().all() if result.returns_rows else None


@pytest.mark.parametrize("others", [[], [claim("k", "Stays", subject="keeper")]], ids=["emptied", "with others"])
def test_no_sample_outlives_an_erasure(postgres_url, others):
    ends = [{"type": kind, "thread": "noorquist"} for kind in ("thread_closed", "context_compacted")]
    with Ledger(postgres_url) as ledger:
        ledger.ingest([claim("a", "Meets in zanzibar"), claim("b", "Likes tea", attribute="drink"), *ends, *others])
        run(ledger, "ANALYZE")
        assert {"contents.body", "records.subject", "boundaries.thread"} <= set(run(ledger, SAMPLED))
        receipt = ledger.erase(subject="noorquist")
        assert (run(ledger, SAMPLED), "pg_stats" in str(receipt.beyond_reach)) == ([], False)
        assert ledger.verify().ok and ledger.ingest([claim("z", "Is new", subject="z")])[0].status == "applied"


def test_a_role_that_cannot_vacuum_is_told_so(postgres_url):
    with Ledger(postgres_url) as owner:
        owner.ingest([claim("a", "Meets in zanzibar")])
        run(owner, "CREATE ROLE eraser; GRANT ALL ON ALL TABLES IN SCHEMA stilltrue TO eraser")
        run(owner, "GRANT USAGE ON SCHEMA stilltrue TO eraser")
    url = make_url(postgres_url).update_query_dict({"options": "-c role=eraser"})
    with Ledger(url.render_as_string(hide_password=False)) as ledger:
        assert "pg_stats" in str(ledger.erase(subject="noorquist").beyond_reach)
