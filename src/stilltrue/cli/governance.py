"""policy and hold."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, login, open_ledger
from stilltrue.cli.output import details, json_line, listing, say
from stilltrue.domain.policy import CATEGORIES, PROFILES, Policy

if TYPE_CHECKING:
    from stilltrue.domain.holds import Hold

_TIMERS = [name for name in Policy.model_fields if name.endswith("_days")]


def _timers(command: options.F) -> options.F:
    for name in reversed(_TIMERS):
        kind = name.removesuffix("_days")
        command = click.option(f"--{kind}-days", type=float, help=f"How long a memory of kind {kind} holds.")(command)
    return command


@click.group(epilog=example("stilltrue policy show", "stilltrue policy set --tenant home --profile assistant"))
def policy() -> None:
    """Show or change a tenant's timers, scopes and screening."""


@policy.command(epilog=example("stilltrue policy show --tenant acme"))
@options.tenant
@options.common
def show(tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print the policy in force."""
    _print_policy(open_ledger(db).policy(tenant=tenant), tenant, as_json)


@policy.command("set", epilog=example("stilltrue policy set --tenant home --profile assistant --add-scope user"))
@options.tenant
@click.option("--profile", type=click.Choice(list(PROFILES)), help="The defaults of all that is not set by name.")
@click.option("--add-scope", "add_scopes", multiple=True, help="A scope of the tenant's own. May be repeated.")
@click.option(
    "--keep",
    type=click.Choice([*CATEGORIES, "none"]),
    multiple=True,
    help="Personal matter to keep, where it is the subject's own. May be repeated, and replaces the earlier list.",
)
@_timers
@click.option("--story-words", type=int, help="A permanent memory with more words is flagged.")
@options.remarks
@options.common
def set_policy(keep: tuple[str, ...], by: str | None, db: str | None, as_json: bool, **terms: Any) -> None:
    """Record a change, which every process then obeys."""
    keeps = [category for category in keep if category != "none"] if keep else None
    now = open_ledger(db, create=True).set_policy(keeps=keeps, by=by or login(), **terms)
    _print_policy(now, terms["tenant"], as_json)


def _print_policy(policy: Policy, tenant: str | None, as_json: bool) -> None:
    if as_json:
        json_line({"tenant": tenant or "default", **policy.model_dump(), "scopes": policy.all_scopes})
        return
    timers = [(name.removesuffix("_days"), f"{getattr(policy, name):g} days") for name in _TIMERS]
    keeps = policy.keeps or "no personal matter"
    terms = [("profile", policy.profile), ("scopes", policy.all_scopes), ("keeps", keeps), *timers]
    details([("tenant", tenant or "default"), *terms, ("story", f"over {policy.story_words} words")])


@click.group(epilog=example('stilltrue hold add case-12 --subject birch --reason "contract dispute"'))
def hold() -> None:
    """Place, list and release legal holds."""


@hold.command(epilog=example("stilltrue hold add case-12 --subject birch", "stilltrue hold add audit --tenant acme"))
@click.argument("name")
@click.option("--subject", help="Its records in every scope, and the turns by it or about it.")
@click.option("--thread", help="A conversation, and the memories that name it.")
@click.option("--tenant", help="Whose subject or thread. Alone, the whole tenant.")
@options.remarks
@options.common
def add(name: str, by: str | None, db: str | None, as_json: bool, **what: Any) -> None:
    """Stop every purge and erasure of a subject, a thread or a tenant."""
    _print_holds([open_ledger(db).add_hold(name, by=by or login(), **what)], as_json)


@hold.command("list", epilog=example("stilltrue hold list --released"))
@click.option("--released", is_flag=True, help="Also those that have ended.")
@options.any_tenant
@options.common
def list_holds(db: str | None, as_json: bool, **asked: Any) -> None:
    """Print the holds that stand."""
    _print_holds(open_ledger(db).holds(**asked), as_json)


@hold.command(epilog=example("stilltrue hold release case-12 --reason settled"))
@click.argument("name")
@click.option("--tenant", help="Whose, if several tenants have a hold of this name.")
@options.remarks
@options.common
def release(name: str, by: str | None, db: str | None, as_json: bool, **what: Any) -> None:
    """End a hold."""
    _print_holds([open_ledger(db).release_hold(name, by=by or login(), **what)], as_json)
    say("What it kept past its time goes at the next compaction.", err=True)


def _print_holds(holds: "list[Hold]", as_json: bool) -> None:
    columns: dict[str, Any] = {"name": attrgetter("name"), "tenant": attrgetter("tenant"), "covers": _covered}
    fields = {"since": "placed_at", "by": "by", "reason": "reason", "released": "released_at"}
    columns |= {title: attrgetter(name) for title, name in fields.items()}
    listing(holds, columns, as_json=as_json, empty="There are no holds.")


def _covered(hold: "Hold") -> str:
    if hold.name is None:
        return "(erased)"
    return f"subject {hold.subject}" if hold.subject else f"thread {hold.thread}" if hold.thread else "the tenant"
