"""What waits for a model, and the remedy."""

from stilltrue.cli.output import say
from stilltrue.domain.review import UNREAD_REMEDY


def tell_backlog(*, unresolved: int = 0, unread: int = 0, err: bool = False) -> None:
    if unresolved:
        facts = f"{unresolved:,} {'fact is' if unresolved == 1 else 'facts are'}"
        remedy = "Run `stilltrue models fetch`, then `stilltrue compact`."
        say(f"{facts} unresolved for want of the models, and served as unconfirmed. {remedy}", "yellow", err=err)
    if unread:
        say(f"{unread:,} {'turn was' if unread == 1 else 'turns were'} not read: {UNREAD_REMEDY}.", "yellow", err=err)
