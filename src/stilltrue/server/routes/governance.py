"""Policy, holds and investigation. Names travel in the body, which no proxy logs."""

from pydantic import Field

from stilltrue.domain.holds import Hold
from stilltrue.domain.policy import Category, Days, Policy, Profile
from stilltrue.projections.usage.exposure import Exposure
from stilltrue.server.gate import View, needs, router
from stilltrue.server.parameters import Asking, Items
from stilltrue.services.dossier import Holding

routes = router("govern")


class Remarked(Asking):
    reason: str | None = Field(None, description="Why.")
    by: str | None = Field(None, description="Who, if not the key's agent.")


class PolicyChange(Remarked):
    """What is left out stays as it is."""

    profile: Profile | None = None
    add_scopes: list[str] | None = None
    keeps: list[Category] | None = Field(None, description="Personal matter to keep, where it is the subject's own.")
    transcript_days: Days | None = None
    draft_days: Days | None = None
    task_days: Days | None = None
    metric_days: Days | None = None
    exception_days: Days | None = None
    story_words: int | None = None


class NamedHold(Remarked):
    name: str


class NewHold(NamedHold):
    """With no subject and no thread, it covers the tenant."""

    subject: str | None = None
    thread: str | None = None


class Someone(Asking):
    subject: str
    aliases: list[str] = Field([], description="Other names, or addresses.")


@routes.get("/policy", **needs("read"))
def get_policy(view: View) -> Policy:
    """The tenant's policy. `scopes` are those beside the built-in ones."""
    return view.policy()


@routes.patch("/policy", **needs("erase"))
def change_policy(view: View, body: PolicyChange) -> Policy:
    """Record a change. It needs `erase`, since timers decide what is purged."""
    return view.set_policy(**body.given())


@routes.get("/holds", **needs("audit"))
def list_holds(view: View, released: bool = False) -> Items[Hold]:
    """The holds that stand or, with `released`, all."""
    return Items(view.holds(released=released))


@routes.post("/holds", **needs("audit"))
def add_hold(view: View, body: NewHold) -> Hold:
    """Stop every purge and erasure of a subject, a thread or the tenant."""
    return view.add_hold(tenant=view.grant.tenant, **body.given())


@routes.post("/holds/release", **needs("audit"))
def release_hold(view: View, body: NamedHold) -> Hold:
    """End a hold."""
    return view.release_hold(**body.given())


@routes.get("/exposure/{id:path}", **needs("audit"))
def list_exposure(view: View, id: str) -> Items[Exposure]:
    """The threads that were served a memory, or anything derived from it."""
    return Items(view.exposure(id))


@routes.post("/dossier", **needs("audit"))
def get_dossier(view: View, body: Someone) -> Items[Holding]:
    """All that is held about someone. Quarantined text needs `review` too."""
    return Items(view.dossier(**body.given()))
