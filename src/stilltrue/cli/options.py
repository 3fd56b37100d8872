"""The options that commands share."""

import getpass
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click
import orjson

from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.records import SCOPES

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger

F = TypeVar("F", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


db = click.option("--db", metavar="PATH|URL", help="The ledger. [default: STILLTRUE_DB, else stilltrue.db]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
tenant = click.option("--tenant", help="Whose memory. [default: default]")
any_tenant = click.option("--tenant", help="Only this tenant. [default: all]")
known_at = click.option("--known-at", metavar="TIME", help="As the ledger had it recorded then. [default: now]")
valid_at = click.option("--valid-at", metavar="TIME", help="What was true then. [default: --known-at]")

agent = click.option("--agent", help="Only what this agent published.")

after = click.option("--after", type=click.IntRange(0, 2**62), default=0, metavar="POSITION", help="Start after this.")
bootstrap = click.option("--bootstrap", metavar="HOST:PORT", help="Brokers, with commas. [default: 127.0.0.1:9092]")
file_reading = _together(
    click.option("--encoding", help="That of the file, such as cp1252 or utf-16. [default: UTF-8]"),
    click.option(
        "--day-first/--month-first", default=None, help="How to read 02/03/2026. [default: as its column's other dates]"
    ),
)
common = _together(db, as_json)
remarks = _together(
    click.option("--reason", help="Why."),
    click.option("--by", metavar="NAME", help="Who is doing this. [default: your login name]"),
)
clocks = _together(valid_at, known_at)
filters = _together(
    tenant,
    click.option("--scope", help="episode, client, collaborator, connection, org, or one that the policy adds."),
    click.option("--subject", help="Who or what it is about."),
    click.option("--attribute", help="Which property of the subject."),
)


def metadata(help: str) -> Callable[[F], F]:
    """A value that is JSON, such as 3 or true, is taken as that. Any other is text."""

    def read(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any] | None:
        found: dict[str, Any] = {}
        for key, equals, value in (pair.partition("=") for pair in pairs):
            if not equals or key in found:
                raise click.BadParameter("expected KEY=VALUE, with each key once")
            found[key] = value
            with suppress(ValueError):
                found[key] = orjson.loads(value)
        return found or None

    return click.option(
        "--metadata", metavar="KEY=VALUE", multiple=True, callback=read, help=f"{help} May be repeated."
    )


def example(*commands: str) -> str:
    """A command's epilog."""
    return "\b\n" + ("Examples:" if len(commands) > 1 else "Example:") + "".join(f"\n  {line}" for line in commands)


def open_ledger(db: str | None, *, create: bool = False) -> "Ledger":
    """The ledger, open until the command ends. Only a command that brings records in may `create` it."""
    from stilltrue.api.ledger import Ledger

    return click.get_current_context().with_resource(Ledger(db, create=create))


def scratch_ledger(db: str | None) -> "Ledger":
    """For a dry run: the ledger or, where there is none yet, one that goes when the command ends."""
    from tempfile import TemporaryDirectory

    try:
        return open_ledger(db)
    except NotFoundError:
        folder = click.get_current_context().with_resource(TemporaryDirectory(prefix="stilltrue-"))
        return open_ledger(f"{folder}/ledger.db", create=True)


def open_for_scopes(db: str | None, tenant: str | None, scopes: Sequence[str | None], *, create: bool) -> "Ledger":
    """The ledger, if the tenant has these scopes. None is made for a call that is refused."""
    from stilltrue.domain.policy import in_force
    from stilltrue.infra.settings import load_settings

    try:
        ledger = open_ledger(db, create=create and set(scopes) <= {None, *SCOPES})
    except NotFoundError:
        in_force([load_settings().policy.stated]).insist_on(*scopes)
        return open_ledger(db, create=create)
    ledger.policy(tenant=tenant).insist_on(*scopes)
    return ledger


def login() -> str | None:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return None
