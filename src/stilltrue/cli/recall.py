"""recall and context."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.memories import MEMORY_COLUMNS, print_memories
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, json_line, listing, say

if TYPE_CHECKING:
    from stilltrue.projections.usage.servings import Serving

agent = click.option("--agent", help="Who is asking, for the record of a thread.")


@click.command(
    epilog=example(
        'stilltrue recall "how much may we spend a month?" --subject larkspur',
        'stilltrue recall "what did Dana say about refunds?" --scope episode',
    )
)
@click.argument("question")
@options.tenant
@click.option("--scope", help="episode, client, collaborator, connection, org, or one that the policy adds.")
@click.option("--subject", multiple=True, help="Who or what it is about. May be repeated.")
@click.option("--attribute", help="Which property of the subject.")
@click.option("--kind", multiple=True, help="Only this kind of memory, such as rule. May be repeated.")
@options.metadata("Only memories whose metadata has this.")
@options.clocks
@click.option("--limit", type=int, default=10, show_default=True, help="The most memories to print.")
@click.option("--thread", help="Record in the log that this thread was shown them.")
@agent
@options.common
def recall(question: str, db: str | None, as_json: bool, **asked: Any) -> None:
    """Print the memories that bear on a question, best first."""
    memories = open_ledger(db).recall(question, **{name: value for name, value in asked.items() if value != ()})
    columns = MEMORY_COLUMNS | {"speaker": attrgetter("speaker"), "score": attrgetter("score")}
    listing(memories, columns, as_json=as_json, empty="Nothing relevant is remembered.")


@click.command(
    epilog=example(
        "stilltrue context --client larkspur --collaborator dana --connection google_ads --thread t81",
        "stilltrue context --thread t81 --served",
    )
)
@click.option("--client", help="The client that the task is for.")
@click.option("--collaborator", help="The person that it is done with.")
@click.option("--connection", "connections", multiple=True, help="A system in use. May be repeated.")
@click.option("--org", help="Only this subject's rules. [default: all of scope org]")
@click.option("--subject", help="A subject in any scope.")
@click.option("--thread", help="Add this thread's open work, and record in the log what it was shown.")
@click.option("--task", help="The work in a sentence. What bears on it is the last to be left out.")
@click.option("--budget", type=int, default=2000, show_default=True, help="The most tokens to use.")
@click.option("--served", is_flag=True, help="Print what --thread has been shown, in place of a new briefing.")
@agent
@options.tenant
@options.clocks
@options.common
def context(db: str | None, as_json: bool, served: bool, **asked: Any) -> None:
    """Print a task's briefing, within a budget of tokens."""
    if served:
        if asked["thread"] is None:
            raise click.UsageError("--served needs --thread")
        _print_servings(open_ledger(db).served(asked["thread"], tenant=asked["tenant"]), as_json)
        return
    briefing = open_ledger(db).context(**asked)
    if as_json:
        print_memories(briefing.memories, as_json=True)
        if briefing.omitted:
            say(f"{briefing.omitted} more did not fit: raise --budget.", err=True)
    elif briefing.text:
        for line in briefing.text.split("\n"):
            say(line, "bold" if line.startswith("## ") else None)
    else:
        say("Nothing is remembered for this task.", err=True)


def _print_servings(servings: "list[Serving]", as_json: bool) -> None:
    for serving in servings:
        if as_json:
            json_line(serving)
            continue
        say(f"{cell(serving.served_at)}, event {serving.position}, to {serving.agent or 'an unnamed agent'}", "bold")
        if serving.question:
            say(f"Asked: {serving.question}")
        print_memories(serving.memories)
        if serving.removed:
            say(f"Since erased or purged: {cell(serving.removed)}")
        say()
    if not servings and not as_json:
        say("This thread has been shown nothing.")
