"""Commands that keep the store in order."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from stilltrue.cli import options, output
from stilltrue.cli.backlog import tell_backlog

if TYPE_CHECKING:
    from stilltrue.services.compaction import Compaction, Growth

_DEEDS = {
    "erased": "records erased for a secret",
    "quarantined": "records quarantined",
    "consolidated": "threads consolidated",
    "distilled": "memories distilled from them",
    "resolved": "facts resolved late",
    "promoted": "recurring notes promoted",
    "expired": "expiries recorded",
    "baselines": "baselines written",
    "purged": "timed memories purged",
    "on_hold": "due, and kept by a hold",
    "merged": "duplicates merged",
    "contradictions": "contradictions flagged",
    "synonyms": "synonymous attributes flagged",
    "lapses": "lapsed values offered again",
    "cleared": "review items cleared",
    "embedded": "search vectors made",
}


@click.command(epilog=options.example("stilltrue consolidate"))
@options.common
def consolidate(db: str | None, as_json: bool) -> None:
    """Distil the threads that have reached a boundary, or gone quiet.

    Exits 1 if a thread could not be read. It then stays due, and nothing of it is lost.
    """
    with nullcontext() if as_json else output.progress("Reading threads") as show:
        report = options.open_ledger(db).consolidate(progress=show)
    if as_json:
        output.json_line(report)
    elif report.threads or report.still_due:
        counts = {
            "threads consolidated": report.threads,
            "turns read": report.turns,
            "memories written": report.written,
            "notes finished or memories taken back": report.ended or None,
            "threads still due": report.still_due or None,
        }
        output.details(counts.items())
        _point_to_review(report.flagged + report.quarantined)
    else:
        output.say("No thread is due.")
    tell_backlog(unread=report.unread, err=as_json)
    _end(report.problems)


@click.command(epilog=options.example("stilltrue compact --dry-run", "stilltrue compact"))
@click.option("--dry-run", is_flag=True, help="Count what is due, and change nothing.")
@options.common
def compact(db: str | None, as_json: bool, dry_run: bool) -> None:
    """Purge what has had its time, and tidy what lasts.

    Screens the store again, consolidates due threads, promotes notes that recur, rolls metrics into baselines, purges
    timed content, merges duplicates and flags contradictions. Exits 1 if it had to leave work undone.
    """
    report = options.open_ledger(db).compact(dry_run=dry_run)
    if as_json:
        output.json_line(report)
    else:
        _show(report)
    tell_backlog(unread=report.unread, err=as_json)
    _end(report.problems)


def _show(report: "Compaction") -> None:
    deeds = [(label, f"{count:,}") for name, label in _DEEDS.items() if (count := getattr(report, name))]
    if not deeds:
        output.say("Nothing was done." if report.problems else "Nothing is due.")
    elif report.dry_run:
        output.say("A dry run: nothing was changed. A real one would end with:", "bold")
    if deeds:
        output.details(deeds)
    for growth in report.growth:
        _show_growth(growth, named=len(report.growth) > 1)
    if report.without_model:
        output.say(
            "The models are out of reach, so memories were not compared. See `stilltrue models fetch`.", "yellow"
        )
    if not report.dry_run:
        _point_to_review(report.quarantined + report.contradictions + report.synonyms + report.lapses)


def _show_growth(growth: "Growth", *, named: bool) -> None:
    who = f"Tenant {growth.tenant}" if named else "The store"
    memories = f"{growth.memories:,} current {'memory' if growth.memories == 1 else 'memories'}"
    line = f"{who} holds {memories} of {growth.subjects:,} subject{'s' * (growth.subjects != 1)}"
    if growth.memories_before not in (None, growth.memories):
        line += f", against {growth.memories_before:,} at the last compaction"
    if growth.grew_without_new_subjects:
        output.say(f"{line}. It grew without new subjects.", "yellow")
    else:
        output.say(f"{line}.")


def _point_to_review(items: int) -> None:
    if items:
        output.say(f"{items:,} to settle: see `stilltrue review list`.", "yellow")


def _end(problems: list[str]) -> None:
    for problem in problems:
        output.say(problem, "red", err=True)
    if problems:
        raise SystemExit(1)
