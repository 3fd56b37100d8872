"""serve and keys."""

import logging
import sys
from contextlib import ExitStack
from dataclasses import asdict
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import details, json_line, listing, say
from stilltrue.domain.errors import StilltrueError

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.domain.keys import Key

_PORT = click.IntRange(0, 65535)


@click.command(epilog=example("stilltrue serve", "stilltrue serve --port 8080 --metrics-port 9464 --log-format json"))
@click.option("--host", help="The address to listen on. [default: 127.0.0.1]")
@click.option("--port", type=_PORT, metavar="PORT", help="With 0, any free one. [default: 8765]")
@click.option("--tenant", help="Whose console the sign-in link opens. [default: default]")
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve Prometheus metrics.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, help="The address to serve them on.")
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", help="Of the log. [default: text]")
@click.option("--access-log", is_flag=True, help="Log every request, not only those that fail.")
@click.option("--no-upkeep", is_flag=True, help="Leave consolidation and compaction to another process.")
@options.common
def serve(
    host: str | None,
    port: int | None,
    tenant: str | None,
    metrics_port: int | None,
    metrics_host: str,
    log_format: str,
    access_log: bool,
    no_upkeep: bool,
    db: str | None,
    as_json: bool,
) -> None:
    """Serve the HTTP API and the console, until stopped."""
    from stilltrue import server
    from stilltrue.infra.logs import configure_logging
    from stilltrue.infra.metrics import serve_metrics

    server.require_extra()
    configure_logging(json=log_format == "json")
    logging.getLogger("stilltrue.requests").setLevel(logging.DEBUG if access_log else logging.INFO)
    ledger = open_ledger(db, create=True)
    if metrics_port:
        serve_metrics(ledger, metrics_port, metrics_host)
    with ExitStack() as stack:

        def ready(url: str) -> None:
            if not no_upkeep and not ledger.read_only:
                stack.enter_context(ledger.background())
            _announce(url, _first_link(ledger, url, tenant), as_json)

        server.run(ledger, host, port, ready=ready)


def _first_link(ledger: "Ledger", url: str, tenant: str | None) -> str | None:
    """After the first start, only a terminal gets a link, since other output tends to be kept in a log."""
    if ledger.read_only:
        return None
    made = [key for key in ledger.keys(tenant="default" if tenant is None else tenant) if key.console]
    if made and not (sys.stdout.isatty() and made[-1].state == "active"):
        return None
    return ledger.sign_in_link(ledger.settings.server.url or url, ledger.console_key(tenant=tenant))


def _announce(url: str, link: str | None, as_json: bool) -> None:
    if as_json:
        json_line({"url": url, "link": link})
    else:
        say(f"Serving at {url}, with the API described at {url}/openapi.json")
        say(f"Sign in to the console: {link}" if link else "For a link to the console, run `stilltrue keys link`.")
    sys.stdout.flush()


@click.group(epilog=example("stilltrue keys create --agent ads-agent --allow read,write", "stilltrue keys list"))
def keys() -> None:
    """Make, list and revoke access keys, and print sign-in links."""


@keys.command(epilog=example("stilltrue keys create --agent ads --allow read,write --scope client --subject larkspur"))
@click.option("--agent", required=True, help="The agent or person who will hold it.")
@options.tenant
@click.option(
    "--allow", multiple=True, help="Some of read, write, review, audit, erase, admin, with commas. [default: read]"
)
@click.option("--scope", "scopes", multiple=True, help="Only this scope. May be repeated. [default: all]")
@click.option("--subject", "subjects", multiple=True, help="Only this subject. May be repeated. [default: all]")
@click.option("--expires-at", metavar="TIME", help="When it stops working. [default: never]")
@options.common
def create(
    allow: tuple[str, ...],
    scopes: tuple[str, ...],
    subjects: tuple[str, ...],
    db: str | None,
    as_json: bool,
    **terms: Any,
) -> None:
    """Make a key. It is printed this once, and stored only as a hash."""
    ledger = open_ledger(db, create=True)
    secret, key = ledger.create_key(allow=allow or "read", scopes=scopes or None, subjects=subjects or None, **terms)
    if as_json:
        json_line({"key": secret, **asdict(key)})
        return
    # The key alone goes to standard output, so that a script can take it from there.
    click.echo(secret)
    say(f"Key {key.id} lets {key.agent} {', '.join(key.allow)} in tenant {key.tenant}: {_reach(key)}.", err=True)
    say("Keep it now: it cannot be shown again.", err=True)


@keys.command("list", epilog=example("stilltrue keys list --tenant acme"))
@options.any_tenant
@options.common
def list_keys(tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print every key's terms."""
    columns: dict[str, Any] = {name: attrgetter(name) for name in ("id", "tenant", "agent", "allow")}
    columns |= {"reach": _reach, "made": attrgetter("created_at"), "expires": attrgetter("expires_at")}
    columns["state"] = attrgetter("state")
    empty = "There are no keys. Make one with `stilltrue keys create`."
    listing(open_ledger(db).keys(tenant=tenant), columns, as_json=as_json, empty=empty)


@keys.command(epilog=example("stilltrue keys revoke 3f9a1c2b7d4e"))
@click.argument("key_id", metavar="ID")
@options.common
def revoke(key_id: str, db: str | None, as_json: bool) -> None:
    """Stop a key and its sessions, at once. ID may also be the key itself."""
    key = open_ledger(db).revoke_key(key_id)
    if as_json:
        json_line(key)
    else:
        details([("key", key.id), ("agent", key.agent), ("tenant", key.tenant), ("revoked", key.revoked_at)])


@keys.command(epilog=example("stilltrue keys link", "stilltrue keys link 3f9a1c2b7d4e --port 8080"))
@click.argument("key_id", metavar="[ID]", required=False)
@options.tenant
@click.option("--port", type=_PORT, metavar="PORT", help="Where the server listens. [default: 8765]")
@options.common
def link(key_id: str | None, tenant: str | None, port: int | None, db: str | None, as_json: bool) -> None:
    """Print a link that signs one browser in to the console: as the key ID, or else with every right in a tenant."""
    from stilltrue.infra.settings.server import url_of

    if key_id is not None and tenant is not None:
        raise StilltrueError("give a key's id or --tenant, not both: a key has its own tenant")
    ledger = open_ledger(db)
    settings, key = (
        ledger.settings.server,
        ledger.console_key(tenant=tenant) if key_id is None else ledger.key(key_id),
    )
    url = settings.url if settings.url and port is None else url_of(settings.host, port or settings.port)
    address = ledger.sign_in_link(url, key)
    if as_json:
        json_line({"link": address, "id": key.id, "tenant": key.tenant, "agent": key.agent})
    else:
        click.echo(address)
        say(
            f"It works once, within {settings.link_minutes:g} minutes, as {key.agent} in tenant {key.tenant}.", err=True
        )


def _reach(key: "Key") -> str:
    subjects = "every subject" if key.subjects is None else ", ".join(key.subjects) or "no subject"
    return f"{subjects} in {', '.join(key.scopes)}" if key.scopes else subjects
