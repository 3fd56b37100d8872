"""checkpoint, verify and prove."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, json_line, progress, say, table

if TYPE_CHECKING:
    from stilltrue.domain.events import Event
    from stilltrue.replay.verify.report import Report


@click.command(epilog=example("stilltrue checkpoint > monday.checkpoint", "stilltrue checkpoint --public-key"))
@click.option("--public-key", is_flag=True, help="Print the key that an auditor checks checkpoints by.")
@options.common
def checkpoint(public_key: bool, db: str | None, as_json: bool) -> None:
    """Print a signed head of the log, to be kept somewhere else."""
    signed = open_ledger(db).checkpoint()
    if as_json:
        json_line({"public_key": signed.public_key} if public_key else signed)
    else:
        sys.stdout.buffer.write((f"{signed.public_key}\n" if public_key else signed.note).encode())


@click.command(
    epilog=example(
        "stilltrue verify --checkpoint monday.checkpoint",
        "stilltrue verify --db ledger.jsonl --checkpoint monday.checkpoint --key ledger.pub",
        "stilltrue verify --proof m2.proof --key ledger.pub",
    )
)
@click.option("--checkpoint", "kept", metavar="FILE", multiple=True, help="One kept earlier. May be repeated.")
@click.option("--key", metavar="KEY|FILE", help="The public key. [default: that of this machine's signing key]")
@click.option(
    "--accept-restore",
    "accepted",
    type=int,
    metavar="POSITION",
    multiple=True,
    help="Pass a checkpoint whose events were given up in the restore recorded there.",
)
@click.option("--proof", type=click.File("rb"), help="Check this output of `prove` instead. Needs no ledger.")
@options.common
def verify(
    kept: tuple[str, ...],
    key: str | None,
    accepted: tuple[int, ...],
    proof: BinaryIO | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Check the log, its content and the projections, or an export. Changes nothing."""
    from stilltrue.api import proving

    if proof is None:
        with progress("Verifying") as advance:
            report = proving.verify(db, kept, key=key, accept_restores=accepted, progress=advance)
        report_on(report, as_json=as_json)
        return
    if kept:
        raise click.UsageError("a proof carries its own checkpoints, so --proof does not go with --checkpoint")
    proven = proving.verify_proof(proof.read(), key=key)
    report = proven.report
    if as_json:
        json_line({**asdict(report), "events": [event.as_dict() for event in proven.events]})
    elif not report.ok:
        _failure(report)
    elif proven.events:
        say(f"OK: these are in the log that was signed at {events(report.position)}.", "green")
        table(["position", "recorded", "event", "id", "subject", "fact"], map(_row, proven.events))
        _unproven(report)
    else:
        say(
            f"OK: the log signed at {events(report.position)} begins with that signed at {report.checkpoints[0]:,}.",
            "green",
        )
    raise SystemExit(int(not report.ok))


@click.command(epilog=example("stilltrue prove m2 > m2.proof", "stilltrue prove --since monday.checkpoint"))
@click.argument("id", required=False)
@click.option("--since", metavar="FILE", help="Prove instead that the log has only grown since this checkpoint.")
@click.option("--until", metavar="FILE", help="The later checkpoint, for --since. [default: a new one]")
@options.tenant
@options.common
def prove(
    id: str | None, since: str | None, until: str | None, tenant: str | None, db: str | None, as_json: bool
) -> None:
    """Print a proof that a memory is in the log, or that the log has only grown."""
    from stilltrue.replay.verify.report import DamagedError

    if (id is None) == (since is None) or (until and not since):
        raise click.UsageError("give either a memory's ID or --since")
    ledger = open_ledger(db)
    try:
        json_line(ledger.prove(id or "", tenant=tenant) if since is None else ledger.prove_consistency(since, until))
    except DamagedError as error:
        say(f"FAILED: {error}", "red", err=True)
        raise SystemExit(1) from None


@click.command("rotate-key", epilog=example("stilltrue rotate-key --reason yearly > ledger.pub"))
@click.option("--lost", is_flag=True, help="The old key is gone. Auditors then have to be given the new one.")
@options.remarks
@options.common
def rotate_key(by: str | None, db: str | None, as_json: bool, **terms: Any) -> None:
    """Sign with a new key from now on, and print its public key."""
    rotation = open_ledger(db).rotate_key(by=by or options.login(), **terms)
    json_line(rotation) if as_json else click.echo(rotation.public_key)
    say("The new key's file is beside the old one's. Back it up, and copy it to each machine that signs.", err=True)


def events(count: int) -> str:
    return f"{count:,} event{'' if count == 1 else 's'}"


def report_on(report: "Report", *, as_json: bool) -> None:
    """Print a check's report, and exit with 1 if it failed."""
    if as_json:
        json_line(report)
    elif report.ok:
        say(f"OK: {events(report.position - report.withheld)}, content included. Root hash {report.root}", "green")
        if report.projections:
            say(f"The projections equal a replay: {', '.join(report.projections)}.")
        for size in report.checkpoints:
            say(f"The checkpoint at {size:,} is rightly signed, and the log begins with what it signed.")
        _unproven(report)
    else:
        _failure(report)
    if not report.ok:
        raise SystemExit(1)


def _failure(report: "Report") -> None:
    first = report.first_bad_position
    say("FAILED." if first is None else f"FAILED. The first bad position is {first}.", "red")
    for problem in report.problems:
        say(f"  {problem}")
    if report.unlisted:
        say(f"  and {report.unlisted:,} more")
    parts = {problem.part for problem in report.problems}
    if parts <= {"projection", "schema"} and report.projections:
        say("The log agrees with itself, so `stilltrue rebuild` will repair this.")
    elif parts & {"log", "content", "head"}:
        say("The log cannot be repaired from itself: restore it from a backup or an export.")


def _unproven(report: "Report") -> None:
    for sentence in report.custody:
        say(sentence)
    for sentence in report.unproven:
        say(sentence, "yellow")


def _row(event: "Event") -> tuple[object, ...]:
    from stilltrue.domain.events.changes import Change
    from stilltrue.domain.instants import moment_of

    start = (event.position, moment_of(event.recorded_at), event.name)
    if isinstance(event, Change):
        return (*start, event.record.id, event.fields.get("subject"), event.fields.get("fact"))
    said = {name: getattr(event, name, None) for name in ("verdict", "kept", "ids")} | (event.content or {})
    return (*start, getattr(event, "item", None), None, [f"{name}: {cell(v)}" for name, v in said.items() if v])
