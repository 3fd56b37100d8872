"""remember."""

from typing import Any

import click

from stilltrue.cli import options
from stilltrue.cli.backlog import tell_backlog
from stilltrue.cli.memories import told
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import json_line, say


@click.command(
    epilog=example(
        'stilltrue remember "Monthly budget is \\$9,000" --scope client --subject larkspur',
        'stilltrue remember "Send reports as PDF" --scope collaborator --subject dana --kind rule',
    )
)
@click.argument("fact")
@click.option("--scope", required=True, help="episode, client, collaborator, connection or org.")
@click.option("--subject", required=True, help="Who or what it is about.")
@click.option("--attribute", help="Which property of the subject. [default: matched by meaning]")
@click.option("--many", is_flag=True, help="The attribute holds several values at once.")
@click.option("--kind", help="fact, rule, decision, outcome, metric, draft, task or exception. [default: fact]")
@click.option("--valid-from", metavar="TIME", help="When it starts to hold. [default: --time]")
@click.option("--valid-until", metavar="TIME", help="When it stops.")
@click.option("--expires-at", metavar="TIME", help="When its timer runs out.")
@click.option("--time", metavar="TIME", help="When it was said. [default: now]")
@click.option("--supersedes", metavar="ID", help="The memory that it replaces.")
@click.option("--superseded-by", metavar="ID", help="The memory that replaced it.")
@click.option("--boundary", help="An exception's limits.")
@click.option("--rationale", help="Why it was decided.")
@click.option("--evidence", help="A link to what shows it.")
@click.option("--source", default="command line", show_default=True, help="Who said it, and where.")
@click.option("--agent", help="Who is writing.")
@click.option("--thread", help="The conversation that it comes from.")
@options.metadata("A field of your own.")
@click.option("--id", help="Its id, which makes a retry safe. [default: a new one]")
@options.tenant
@options.common
def remember(fact: str, db: str | None, as_json: bool, **fields: Any) -> None:
    """Store one fact. Exits 1 if it is rejected."""
    ledger = open_ledger(db, create=True)
    result = ledger.remember(fact, **{name: value for name, value in fields.items() if value not in (None, False)})
    memory = ledger.get(result.memory, tenant=fields["tenant"]) if result.memory else None
    if as_json:
        json_line(result)
    else:
        say(": ".join(filter(None, (result.status, result.id, result.reason))))
        if memory and memory.id != result.id:
            say(f"It restates {memory.id}: {told(memory)}")
        elif memory and memory.supersedes:
            say(f"It replaces {memory.supersedes}: {told(ledger.get(memory.supersedes, tenant=memory.tenant))}")
        if result.review:
            say(f"To settle {result.review}, see `stilltrue review list`.", "yellow")
    tell_backlog(unresolved=bool(memory and memory.unconfirmed), err=as_json)
    raise SystemExit(int(result.status == "rejected"))
