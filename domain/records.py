"""The record: what a publisher says, and what the ledger answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, StringConstraints, WithJsonSchema, with_config
from typing_extensions import TypedDict

from stilltrue.domain.instants import Instant, parse_instant
from stilltrue.domain.names import exact, folded
from stilltrue.domain.reasons import Reason

RecordType: TypeAlias = Literal[
    "asserted",
    "superseded",
    "corrected",
    "expired",
    "promoted",
    "message",
    "thread_closed",
    "task_completed",
    "context_compacted",
]
Kind: TypeAlias = Literal["fact", "rule", "decision", "outcome", "transcript", "draft", "metric", "task", "exception"]
Status: TypeAlias = Literal["applied", "duplicate", "waiting", "flagged", "quarantined", "rejected", "skipped"]

TYPES: tuple[str, ...] = get_args(RecordType)
SCOPES = ("episode", "client", "collaborator", "connection", "org")
KINDS: tuple[str, ...] = get_args(Kind)
STATUSES: tuple[str, ...] = get_args(Status)
TARGETED = frozenset({"superseded", "corrected", "expired", "promoted"})
BOUNDARIES = frozenset({"thread_closed", "task_completed", "context_compacted"})
DEFAULT_TENANT = "default"
MAX_NAME = 256
_SCOPE_NAME = re.compile("[a-z][a-z0-9]{0,31}")


def one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    """A reader of one of `choices`, however it is cased or separated."""
    spellings = {folded(choice): choice for choice in choices}

    def choose(value: object) -> str:
        if isinstance(value, str) and len(value) < MAX_NAME and (choice := spellings.get(folded(value))):
            return choice
        raise ValueError(f"must be one of {', '.join(choices)}")

    return choose


def scope_name(value: object) -> str:
    """A built-in scope, or what may be a tenant's own. Only its policy can tell."""
    if isinstance(value, str) and len(value) < MAX_NAME and _SCOPE_NAME.fullmatch(name := folded(value)):
        return name
    raise ValueError(f"must be one of {', '.join(SCOPES)}, or a scope of the tenant's own: up to 32 letters and digits")


def _choice(choices: tuple[str, ...]) -> PlainValidator:
    return PlainValidator(one_of(choices), json_schema_input_type=Literal[choices])


AnyScope = Annotated[str, PlainValidator(scope_name), WithJsonSchema({"type": "string", "examples": list(SCOPES)})]
Name = Annotated[str, StringConstraints(max_length=MAX_NAME), AfterValidator(exact)]
Time = Annotated[
    Instant, PlainValidator(parse_instant), WithJsonSchema({"type": "string", "examples": ["2026-06-30T09:12:00Z"]})
]


@with_config(ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True))
class Record(TypedDict, total=False):
    """One thing that an agent says about its memory. Which fields are required depends on `type`."""

    type: Annotated[str, _choice(TYPES), Field(description="What the record says. By default `asserted`.")]
    id: Annotated[Name, Field(description="Unique in the tenant, and free of personal data. Makes resending safe.")]
    time: Annotated[Time, Field(description="When it was said. With no zone, UTC.")]
    tenant: Annotated[Name, Field(description="Whose memory this is.")]
    agent: Annotated[str, Field(description="Who published it.")]
    scope: Annotated[AnyScope, Field(description="What sort of thing the subject is. A policy may add scopes.")]
    subject: Annotated[Name, Field(description="Who or what it is about.")]
    attribute: Annotated[Name, Field(description="Which property of the subject.")]
    fact: Annotated[str, Field(description="The memory, in a sentence or two.")]
    source: Annotated[str, Field(description="Where it was learnt.")]
    valid_from: Annotated[Time, Field(description="When it starts to hold. By default `time`.")]
    valid_until: Annotated[Time, Field(description="The first moment at which it no longer holds.")]
    kind: Annotated[str, _choice(KINDS), Field(description="Whether it lasts or runs on a timer.")]
    many: Annotated[bool, Field(description="The attribute holds several values at once.")]
    expires_at: Annotated[Time, Field(description="A timer in place of the kind's.")]
    evidence: Annotated[str, Field(description="A link to the artifact.")]
    rationale: Annotated[str, Field(description="Why it is so.")]
    boundary: Annotated[str, Field(description="The limits of an exception.")]
    thread: Annotated[Name, Field(description="The conversation.")]
    metadata: Annotated[dict[str, Any], Field(description="Anything else. Unknown fields land here.")]
    supersedes: Annotated[Name, Field(description="The id of a memory that this one closes.")]
    superseded_by: Annotated[Name, Field(description="The id of a memory that closes this one.")]
    target: Annotated[Name, Field(description="The id of the memory that a change is about.")]
    reason: Annotated[str, Field(description="Why the change was made.")]
    expected_position: Annotated[
        int,
        Field(ge=0, lt=2**63, description="The target's `position` as read. If it has moved, the change is rejected."),
    ]
    speaker: Annotated[Name, Field(description="Who spoke a message.")]
    role: Annotated[str, Field(description="The speaker's part, such as user, assistant or tool.")]
    text: Annotated[str, Field(description="What a message says.")]
    about: Annotated[dict[str, Name], Field(description="The subject of a message, for each scope.")]
    succeeded: Annotated[bool, Field(description="Whether a completed task went well.")]


REQUIRED: dict[str, tuple[str, ...]] = {
    "asserted": ("scope", "subject", "fact"),
    "superseded": ("target", "fact"),
    "corrected": ("target",),
    "expired": ("target",),
    "promoted": ("target",),
    "message": ("thread", "text"),
    **dict.fromkeys(sorted(BOUNDARIES), ("thread",)),
}


@dataclass(slots=True)
class Result:
    """What became of one record."""

    id: str | None
    status: Status
    reason: str | None = None
    review: str | None = None
    """The review item, when the record was flagged or quarantined."""
    memory: str | None = None
    """The memory that the record is now a part of: its own id, or that of the memory it restates."""
    code: str | None = None
    """The `reason`, for programs."""

    def because(self, reason: Reason | None) -> "Result":
        if reason:
            self.code, self.reason = reason.code, str(reason)
        return self
