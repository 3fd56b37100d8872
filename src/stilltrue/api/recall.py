"""Recall, and a task's briefing."""

from collections.abc import Mapping, Sequence

from stilltrue.api.access import Access
from stilltrue.api.arguments import When, between, named
from stilltrue.domain.briefing import MAX_BUDGET, MIN_BUDGET, SHORTEST_LINE, Briefing, brief
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.usage import Asked, Served
from stilltrue.domain.instants import Instant
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.tombstones import subject_keys
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.governance import policy_of
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.usage.sections import Section, drawn

MAX_QUESTION = 2000
MAX_LIMIT = 1000
_RELEVANT_TO_A_TASK = 50


def recall(
    access: Access,
    question: str,
    *,
    limit: int = 10,
    tenant: str | None = None,
    scope: str | None = None,
    subject: str | Sequence[str] | None = None,
    attribute: str | None = None,
    kind: str | Sequence[str] | None = None,
    metadata: Mapping[str, object] | None = None,
    valid_at: When | None = None,
    known_at: When | None = None,
    thread: str | None = None,
    agent: str | None = None,
) -> list[Memory]:
    """The memories that hold and bear on a question, best first. Given a `thread`, the log records them.

    `subject` and `kind` take one name or several. `metadata` gives values that a memory's must have.
    """
    access.grant.require("read")
    selection = Selection.of(
        access.grant, tenant=tenant, scope=scope, attribute=attribute, valid_at=valid_at, known_at=known_at
    ).among(_several("subject", subject), _several("kind", kind))
    question = _question("question", question)
    if not isinstance(metadata, Mapping | None):
        raise StilltrueError("`metadata` must map each key to the value that it has to have")
    between("limit", limit, 1, MAX_LIMIT)
    thread, agent = _logged(access, "thread", thread), _logged(access, "agent", agent)
    with access.parts.search.answering(selection, question, limit, metadata) as (reader, memories):
        clocks = _clocks(reader) if thread else None
    if thread and clocks:
        _record(access, selection.tenant, thread, agent, clocks, memories, {"question": question})
    return memories


def context(
    access: Access,
    *,
    client: str | None = None,
    collaborator: str | None = None,
    connections: Sequence[str] = (),
    org: str | None = None,
    subject: str | None = None,
    thread: str | None = None,
    task: str | None = None,
    budget: int = 2000,
    agent: str | None = None,
    tenant: str | None = None,
    valid_at: When | None = None,
    known_at: When | None = None,
) -> Briefing:
    """What an agent should know for a task, within `budget` tokens. Given a `thread`, the log records it.

    `subject` is looked for in every scope. With no `org`, all of that scope applies. What bears on `task`, a
    sentence about the work, is the last to be left out.
    """
    access.grant.require("read")
    selection = Selection.of(access.grant, tenant=tenant, valid_at=valid_at, known_at=known_at)
    between("budget", budget, MIN_BUDGET, MAX_BUDGET)
    thread, agent = _logged(access, "thread", thread), _logged(access, "agent", agent)
    subjects = [("client", client), ("collaborator", collaborator)]
    subjects += [("connection", each) for each in ([connections] if isinstance(connections, str) else connections)]
    if subject is not None:
        with access.parts.database.reading() as connection:
            scopes = policy_of(connection, selection.tenant).all_scopes
        subjects += [(scope, named("subject", subject)) for scope in scopes if scope != "episode"]
    sections = [Section(scope, named(scope, name)) for scope, name in subjects if name is not None]
    sections += [Section("org", named("org", org)), *([Section("episode", thread)] if thread else [])]
    sections = list(dict.fromkeys(sections))

    relevant: list[str] = []
    if task is not None:
        search, task = access.parts.search, _question("task", task)
        for section in (section for section in sections if section.scope != "episode"):
            with search.answering(section.of(selection), task, _RELEVANT_TO_A_TASK) as (_, memories):
                relevant += [memory.id for memory in memories]
    with access.parts.database.reading() as connection:
        reader = Reader(connection, selection, access.parts.now())
        briefing = brief(*drawn(reader, sections, relevant, budget // SHORTEST_LINE), budget)
        clocks = _clocks(reader)
    if thread:
        _record(access, selection.tenant, thread, agent, clocks, briefing.memories, {"task": task} if task else {})
    return briefing


def embed_pending(access: Access, *, tenant: str | None = None, limit: int | None = None) -> int:
    """Store search vectors ahead of the recall that would wait for them. Returns how many were made."""
    tenant = access.whole_tenant(tenant, "write")
    return access.parts.search.meaning.catch_up(access.parts.now(), tenant, limit)


def _logged(access: Access, option: str, value: str | None) -> str | None:
    """A name that will be stored, and so has to pass the screen."""
    name = named(option, value)
    if name and access.parts.screen.secret({option: name}):
        raise StilltrueError(f"`{option}` holds a credential or an identifying number, and cannot be recorded")
    return name


def _record(
    access: Access,
    tenant: str,
    thread: str,
    agent: str | None,
    clocks: dict[str, Instant],
    memories: Sequence[Memory],
    asked: dict[str, str],
) -> None:
    if access.parts.database.sealed:
        return
    hasher, agent = access.parts.log.hasher, access.grant.agent or agent
    askers = [("episode", thread), *([("collaborator", agent)] if agent else [])]
    ids, asked = tuple(memory.id for memory in memories), access.parts.screen.redact(asked)
    with access.parts.writer.unit_of_work() as uow:
        serving = uow.append(
            Served,
            tenant,
            thread=hasher.thread(tenant, thread),
            ids=ids,
            disputed=tuple(memory.id for memory in memories if memory.review),
            concerns=tuple(subject_keys(hasher, tenant, askers)),
            content={"thread": thread, "agent": agent},
            **clocks,
        )
        if asked:
            subjects = sorted({*askers, *((memory.scope, memory.subject) for memory in memories)})
            concerns = (*subject_keys(hasher, tenant, subjects), *ids)
            uow.append(Asked, tenant, serving=serving.position, concerns=concerns, content=asked)


def _clocks(reader: Reader) -> dict[str, Instant]:
    head = read_head(reader.connection).recorded_at
    return {"valid_at": reader.valid_at, "known_at": min(reader.selection.known_at or head, head)}


def _several(option: str, given: str | Sequence[str] | None) -> Sequence[str]:
    """An empty list is refused rather than ignored, since it must not select everyone."""
    if isinstance(given, list | tuple | set) and not given:
        raise StilltrueError(f"`{option}` must not be an empty list")
    return () if given is None else list(given) if isinstance(given, list | tuple | set) else [str(given)]


def _question(option: str, text: str) -> str:
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_QUESTION:
        raise StilltrueError(f"`{option}` must be text of 1 to {MAX_QUESTION:,} characters")
    return text.encode(errors="replace").decode().strip()
