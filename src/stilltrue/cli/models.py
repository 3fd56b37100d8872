"""models."""

from operator import attrgetter

import click

from stilltrue.cli import options
from stilltrue.cli.options import example
from stilltrue.cli.output import listing


@click.group(epilog=example("stilltrue models fetch"))
def models() -> None:
    """Get the models that read conversation, resolve facts and answer questions."""


@models.command(epilog=example("stilltrue models fetch", "stilltrue models fetch --to /opt/models"))
@click.option("--to", metavar="FOLDER", help="Where to put them. [default: `models.folder` in the settings]")
@options.as_json
def fetch(to: str | None, as_json: bool) -> None:
    """Download and assemble the models now, and not on first use.

    For a host with no network, copy the folder there and name it as `models.folder`.
    """
    from stilltrue.infra.models.local import Models
    from stilltrue.infra.settings import load_settings

    settings = load_settings().models
    fetched = Models(settings.model_copy(update={"folder": to or settings.folder})).fetch()
    listing(fetched, {name: attrgetter(name) for name in ("role", "base", "file")}, as_json=as_json, empty="")
