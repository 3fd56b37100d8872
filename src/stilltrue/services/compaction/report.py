"""What a compaction did, or in a dry run would do."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Growth:
    """What holds in one tenant outside episodes, against the last compaction that found a change."""

    tenant: str
    memories: int
    subjects: int
    memories_before: int | None
    new_subjects: int
    grew_without_new_subjects: bool


@dataclass(frozen=True, slots=True)
class Compaction:
    dry_run: bool
    consolidated: int = 0
    """Threads."""
    distilled: int = 0
    resolved: int = 0
    erased: int = 0
    quarantined: int = 0
    promoted: int = 0
    expired: int = 0
    baselines: int = 0
    purged: int = 0
    on_hold: int = 0
    """Timed memories that are due, and kept by a hold."""
    merged: int = 0
    contradictions: int = 0
    synonyms: int = 0
    lapses: int = 0
    """Lasting values that a passing one closed, and that are now offered again in review."""
    cleared: int = 0
    """Review items whose sides no longer clash."""
    embedded: int = 0
    """Search vectors made."""
    unread: int = 0
    """Turns that the built-in extractor cannot read, and that wait for a language model."""
    growth: list[Growth] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Work that is left for the next run, and why."""
    without_model: bool = False
    """A model was needed and out of reach. What needs it is done once it is back."""
