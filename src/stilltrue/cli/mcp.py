"""mcp."""

import sys
from contextlib import suppress

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_for_scopes, open_ledger
from stilltrue.cli.output import json_line, say
from stilltrue.domain.errors import StilltrueError

DEFAULT_PORT = 8766
DEFAULT_AGENT = "mcp"


@click.command(
    epilog=example(
        "stilltrue mcp --db memory.db --agent ads-agent --scope client --subject larkspur",
        "stilltrue mcp --db memory.db --http",
    )
)
@options.tenant
@click.option("--agent", help=f"The name under which it writes. [default: {DEFAULT_AGENT}]")
@click.option("--scope", "scopes", multiple=True, help="Only this scope. May be repeated.")
@click.option("--subject", "subjects", multiple=True, help="Only this subject. May be repeated.")
@click.option("--read-only", is_flag=True, help="Leave out remember and correct.")
@click.option("--http", is_flag=True, help="Listen on loopback. Each caller's key then takes the place of the above.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"For --http; 0 picks one. [default: {DEFAULT_PORT}]")
@options.common
def mcp(
    db: str | None,
    as_json: bool,
    tenant: str | None,
    agent: str | None,
    scopes: tuple[str, ...],
    subjects: tuple[str, ...],
    read_only: bool,
    http: bool,
    port: int | None,
) -> None:
    """Serve the memory to a language model, over MCP."""
    from stilltrue.api.arguments import named
    from stilltrue.domain.grants import Grant
    from stilltrue.domain.memory import Selection
    from stilltrue.infra.logs import configure_logging
    from stilltrue.integrations.mcp.server import serve_stdio

    if http and (tenant is not None or agent is not None or scopes or subjects or read_only):
        raise StilltrueError(
            "over HTTP each key says who its agent is and what it may reach: "
            "give --tenant, --agent, --scope, --subject and --allow to `stilltrue keys create` instead"
        )
    if port is not None and not http:
        raise StilltrueError("--port needs --http: without it, the server speaks on standard input and output")
    grant = Grant(
        named("tenant", tenant) or Selection().tenant,
        named("agent", agent) or DEFAULT_AGENT,
        frozenset({"read"} if read_only else {"read", "write"}),
        tuple(str(Selection.of(scope=scope).scope) for given in scopes for scope in given.split(",")),
        tuple(str(named("subject", subject)) for subject in subjects),
    )
    configure_logging()

    def announce(url: str) -> None:
        if as_json:
            json_line({"url": url})
        else:
            say(f"MCP at {url}. Each request needs a key from `stilltrue keys create`.")
        sys.stdout.flush()

    with suppress(KeyboardInterrupt):
        if http:
            from stilltrue.integrations.mcp.http import serve_http

            serve_http(open_ledger(db), DEFAULT_PORT if port is None else port, announce)
        else:
            serve_stdio(open_for_scopes(db, grant.tenant, grant.scopes, create=not read_only), grant)
