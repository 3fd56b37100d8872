"""Who may do what, to which memories."""

from dataclasses import dataclass

from stilltrue.domain.errors import ForbiddenError
from stilltrue.domain.names import exact
from stilltrue.domain.records import DEFAULT_TENANT

ACTIONS = ("read", "write", "review", "audit", "erase")
ADMIN = "admin"
"""The action of making and revoking a tenant's keys. No grant has it unless it is named."""


@dataclass(frozen=True, slots=True)
class Grant:
    """What one caller is allowed. The defaults are an operator's: every tenant, action, scope and subject."""

    tenant: str | None = None
    agent: str | None = None
    allow: frozenset[str] = frozenset(ACTIONS)
    scopes: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()

    @property
    def confined(self) -> bool:
        """Whether it covers only a part of its tenant."""
        return bool(self.scopes or self.subjects)

    def require(self, action: str) -> None:
        if action not in self.allow and (action != ADMIN or self != OPERATOR):
            raise ForbiddenError(f"this key does not allow `{action}`")

    def require_whole(self, action: str) -> None:
        """For a call that reaches all the subjects of a tenant."""
        self.require(action)
        if self.confined:
            raise ForbiddenError("this covers a whole tenant, and the key is limited to some scopes or subjects")

    def tenant_for(self, asked: str | None) -> str:
        """The tenant that a call is about."""
        tenant = exact(asked or "") or self.tenant or DEFAULT_TENANT
        if self.tenant not in (None, tenant):
            raise ForbiddenError("this key or topic belongs to another tenant")
        return tenant

    def thread_for(self, thread: str) -> str:
        """A grant for one subject has threads of its own, so that it can neither join nor guess another's."""
        if len(self.subjects) != 1 or self.covers("episode", thread) or thread.startswith(f"{self.subjects[0]}/"):
            return thread
        return f"{self.subjects[0]}/{thread}"

    @property
    def about(self) -> dict[str, str] | None:
        """What the turns of a grant for one subject are about, unless they say."""
        if len(self.subjects) != 1:
            return None
        return {"collaborator" if self.covers("collaborator", self.subjects[0]) else self.scopes[0]: self.subjects[0]}

    def covers(self, scope: str | None, subject: str | None) -> bool:
        return (not self.scopes or scope in self.scopes) and (not self.subjects or subject in self.subjects)


OPERATOR = Grant()
