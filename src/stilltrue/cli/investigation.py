"""exposure and dossier."""

from operator import attrgetter
from typing import Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import json_line, listing


@click.command(epilog=example("stilltrue exposure m2"))
@click.argument("id")
@options.tenant
@options.common
def exposure(id: str, tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print the threads that were served a memory, or anything derived from it."""
    columns = ("served_at", "thread", "agent", "memory", "relation", "question")
    listing(
        open_ledger(db).exposure(id, tenant=tenant),
        {name.replace("_", " "): attrgetter(name) for name in columns},
        as_json=as_json,
        empty="No thread was served it. Only a recall or a briefing that names its thread is recorded.",
    )


@click.command(epilog=example('stilltrue dossier --subject "Dana Whitlock" --alias Dana > dana.md'))
@click.option("--subject", required=True, help="Whom it is about, in any letter case.")
@click.option("--alias", "aliases", multiple=True, metavar="NAME", help="Another name or an address. May be repeated.")
@options.tenant
@options.common
def dossier(db: str | None, as_json: bool, **asked: Any) -> None:
    """Print all that is held about someone, mentions included, as Markdown."""
    from stilltrue.cli.documents import write_dossier

    held = open_ledger(db).dossier(**asked)
    if as_json:
        for one in held:
            json_line(one)
    else:
        write_dossier(held, [asked["subject"], *asked["aliases"]])
