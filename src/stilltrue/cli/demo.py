"""demo."""

import tempfile
from pathlib import Path

import click

from stilltrue.cli import options
from stilltrue.cli.options import example
from stilltrue.cli.output import json_line, say, table


@click.command(epilog=example("stilltrue demo", "stilltrue demo --serve"))
@click.option("--serve", is_flag=True, help="Open the console on the story instead.")
@click.option("--port", type=click.IntRange(0, 65535), help="The console's port. [default: as for `serve`]")
@options.as_json
def demo(serve: bool, port: int | None, as_json: bool) -> None:
    """Tell one client's story in a scratch ledger. Needs no broker or key."""
    from stilltrue.demo.tour import tour
    from stilltrue.infra.settings import Settings, load_settings

    folder = Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory(prefix="stilltrue-demo-")))
    path, settings = folder / "demo.db", Settings(signing_key=folder / "signing.key", models=load_settings().models)
    if serve and as_json:
        raise click.UsageError("give --json or --serve, not both")
    if serve:
        from stilltrue import server
        from stilltrue.api.ledger import Ledger
        from stilltrue.demo.story import STORY, SURROUNDINGS, live_through

        live_through(STORY + SURROUNDINGS, path, settings)
        with Ledger(path, settings=settings) as ledger:
            server.run(ledger, port=port)
        return
    for number, step in enumerate(tour(path, settings), 1):
        if as_json:
            json_line(step)
            continue
        say(f"{number}. {step.title}", "bold")
        say(f"$ stilltrue {step.command}", "dim")
        table(step.columns, step.rows)
        for line in step.lines:
            say(line)
        say()
