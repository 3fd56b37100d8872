"""What the decider can be asked to do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from stilltrue.domain.claims import Content, Header, Ruling


@dataclass(slots=True)
class Admit:
    """Take in a record whose id is new."""

    header: Header
    content: Content


@dataclass(frozen=True)
class Rule:
    """Move a stored claim as a model or a person ruled."""

    id: str
    ruling: Ruling


@dataclass(frozen=True)
class Amend:
    """Set some fields of a stored record's header, and some keys of its content. A key set to None is removed."""

    id: str
    header: Mapping[str, Any] = field(default_factory=dict)
    content: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reconsider:
    """Bring up to date the flags on and around records that have lost their content."""

    ids: Collection[str]


@dataclass(frozen=True)
class ResetSlots:
    """After a subject's erasure: let its `own` slots begin afresh, and mend the `shared` ones that held copies."""

    own: Collection[str]
    shared: Collection[str]


Command: TypeAlias = Admit | Rule | Amend | Reconsider | ResetSlots
