"""audit and quality."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, details, json_line, say, table

if TYPE_CHECKING:
    from stilltrue.domain.recall_test import Audit, Run
    from stilltrue.projections.usage.quality import Share


@click.command(
    epilog=example("stilltrue audit questions.jsonl", "stilltrue audit questions.jsonl --top 3 --min-score 0.9")
)
@click.argument("file", type=click.File("rb"))
@click.option("--top", type=int, default=1, show_default=True, help="How far down the right answer may come.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=1, show_default=True, help="Exit 1 below this.")
@click.option("--record/--no-record", default=True, help="Add the scores to the trend. [default: record]")
@options.tenant
@options.file_reading
@options.common
def audit(
    file: BinaryIO,
    min_score: float,
    encoding: str | None,
    day_first: bool | None,
    db: str | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Test recall with questions whose answers you know.

    FILE is JSON Lines, JSON or CSV, with fields such as
    {"question": "How much may we spend?", "expect": "$9,000", "subject": "larkspur", "agent": "ads-agent"}.
    """
    from stilltrue.consumers.formats.files import read_rows
    from stilltrue.domain.recall_test import Question

    result = open_ledger(db).audit(
        read_rows(file, getattr(file, "name", "-"), Question.model_fields, encoding, day_first), **asked
    )
    if as_json:
        for finding in result.findings:
            json_line(finding)
        json_line({"score": result.score, "agents": result.agents, "trend": result.trend})
    else:
        _print_audit(result)
    if result.score < min_score:
        raise SystemExit(1)


@click.command(epilog=example("stilltrue quality --days 7"))
@click.option("--days", type=int, default=30, show_default=True, help="How far back the rates reach.")
@options.tenant
@options.common
def quality(db: str | None, as_json: bool, days: int, tenant: str | None) -> None:
    """Print the health report: recall, staleness, corrections, backlog and size."""
    report = open_ledger(db).quality(tenant=tenant, days=days)
    if as_json:
        json_line(report)
        return
    say("Now", "bold")
    oldest = f", the oldest since {cell(report.oldest_review)}" if report.oldest_review else ""
    now = {
        "recall score": _trend(report.audits) or "not measured: run `stilltrue audit`",
        "review backlog": f"{report.review_backlog:,}{oldest}",
        "memories": f"{report.memories:,} hold, of {report.remembered:,}",
        "subjects": f"{report.subjects:,}",
        "by scope": [f"{scope} {count:,}" for scope, count in report.by_scope.items()],
        "by kind": [f"{kind} {count:,}" for kind, count in report.by_kind.items()],
    }
    details(now.items())
    say()
    say(f"Since {report.since.date()}", "bold")
    shares = {
        "served, and later found stale": report.stale_served,
        "served while disputed": report.disputed_served,
        "new memories corrected": report.corrected,
        "tasks that succeeded with memory": report.succeeded_with_memory,
        "tasks that succeeded without": report.succeeded_without_memory,
    }
    details((label, _share(share)) for label, share in shares.items())


def _print_audit(result: "Audit") -> None:
    misses = [finding for finding in result.findings if not finding.passed]
    columns = ["question", "agent", "diagnosis", "detail", "memory"]
    table(columns, map(attrgetter(*columns), misses))
    if misses:
        say()
    scores = [(agent, _fraction(score.passed, score.asked)) for agent, score in result.agents.items()]
    overall = _fraction(len(result.findings) - len(misses), len(result.findings))
    details([*scores, ("score", overall), ("trend", _trend(result.trend) if len(result.trend) > 1 else None)])


def _trend(runs: "list[Run]") -> str:
    return " → ".join(f"{run.passed / run.asked:.0%}" for run in runs)


def _share(share: "Share") -> str:
    return _fraction(share.count, share.of) if share.of else "none to count"


def _fraction(count: int, of: int) -> str:
    return f"{count / of:.0%} ({count:,} of {of:,})"
