"""A tenant's policy: its timers, its scopes, and the personal matter that it keeps.

Its outcome is written into events, so changing it never alters replay.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import Instant, shifted
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import SCOPES, scope_name

PERMANENT_KINDS = frozenset({"fact", "rule", "decision", "outcome"})
SCRATCH_KINDS = frozenset({"draft", "task", "transcript"})
MAX_SCOPES = 50

Days = Annotated[float, Field(gt=0, le=36500)]
Profile: TypeAlias = Literal["agency", "assistant", "coding"]
Category: TypeAlias = Literal["health", "address", "birthday", "pay", "private_life"]
CATEGORIES: tuple[str, ...] = get_args(Category)

PROFILES: dict[str, dict[str, Any]] = {
    "agency": {},
    "assistant": {"keeps": ("health", "address", "birthday")},
    "coding": {"scopes": ("project", "repo"), "draft_days": 14, "task_days": 30},
}


class Policy(BaseModel):
    """As a statement, only the fields that are set count. `in_force` fills in the others."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    profile: Profile = "agency"
    scopes: tuple[Annotated[str, AfterValidator(scope_name)], ...] = Field((), max_length=MAX_SCOPES)
    """Scopes beside the built-in ones."""
    keeps: tuple[Category, ...] = ()
    """What is not quarantined where a memory says it of its own subject."""
    transcript_days: Days = 14
    draft_days: Days = 7
    task_days: Days = 14
    metric_days: Days = 90
    exception_days: Days = 90
    story_words: int = Field(default=80, gt=0, le=100_000)

    @property
    def stated(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def all_scopes(self) -> tuple[str, ...]:
        return (*SCOPES, *self.scopes)

    def against_scope(self, scope: str) -> Reason | None:
        return None if scope in self.all_scopes else Reason("unknown_scope", detail=", ".join(self.all_scopes))

    def insist_on(self, *scopes: str | None) -> None:
        """A misspelt scope is refused, since selecting nothing would pass for an answer."""
        for reason in filter(None, map(self.against_scope, filter(None, scopes))):
            raise StilltrueError(str(reason))

    def end(
        self, kind: str, valid_from: Instant, valid_until: Instant | None, expires_at: Instant | None
    ) -> Instant | None:
        """When a claim stops holding of its own accord, if ever."""
        if expires_at is None and kind not in PERMANENT_KINDS and not (kind == "exception" and valid_until):
            expires_at = shifted(valid_from, timedelta(days=getattr(self, f"{kind}_days")))
        end = min(valid_until, expires_at) if valid_until and expires_at else valid_until or expires_at
        return end and max(end, valid_from)

    def is_story(self, kind: str, fact: str) -> bool:
        return len(fact) > 2 * self.story_words and kind in PERMANENT_KINDS and len(fact.split()) > self.story_words


DEFAULT_POLICY = Policy()


def in_force(statements: Iterable[Mapping[str, Any]]) -> Policy:
    """The last profile, under the last value stated for each field. Scopes only add up, as records may be in them."""
    terms: dict[str, Any] = {}
    scopes: list[str] = []
    for stated in statements:
        terms |= stated
        scopes += [*PROFILES[stated.get("profile", "agency")].get("scopes", ()), *stated.get("scopes", ())]
    if not terms:
        return DEFAULT_POLICY
    terms = PROFILES[terms.get("profile", "agency")] | terms
    own = tuple(scope for scope in dict.fromkeys(scopes) if scope not in SCOPES)
    return Policy.model_validate(terms | {"scopes": ()}).model_copy(update={"scopes": own})
