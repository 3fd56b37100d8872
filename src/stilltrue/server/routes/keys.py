"""A tenant's access keys."""

from dataclasses import dataclass

from fastapi import Request
from pydantic import Field

from stilltrue.domain.grants import ADMIN
from stilltrue.domain.instants import parse_instant
from stilltrue.domain.keys import Key
from stilltrue.domain.memory import asked
from stilltrue.server.gate import View, needs, router
from stilltrue.server.parameters import Asking, Items, Scope, Time

routes = router("keys")


class Terms(Asking):
    agent: str = Field(description="The agent or person who will hold it.")
    allow: list[str] = Field(["read"], description="Some of the actions that the caller's own key allows.")
    scopes: list[Scope] | None = None
    subjects: list[str] | None = None
    expires_at: Time | None = Field(None, description="By default, and at the latest, when the caller's key expires.")


@dataclass(frozen=True, slots=True)
class NewKey:
    secret: str
    """It is given this once."""
    key: Key


@routes.get("/keys", **needs("audit"))
def list_keys(view: View) -> Items[Key]:
    """Who may do what in this tenant."""
    return Items(view.keys())


@routes.post("/keys", **needs(ADMIN))
def create_key(view: View, request: Request, body: Terms) -> NewKey:
    """Make a key in the caller's tenant. It goes on working if the caller's is revoked."""
    ends = [asked("expires_at", parse_instant, end) for end in (body.expires_at, request.state.key.expires_at) if end]
    return NewKey(*view.create_key(**body.given("expires_at"), expires_at=min(filter(None, ends), default=None)))


@routes.delete("/keys/{id}", **needs(ADMIN))
def revoke_key(view: View, id: str) -> Key:
    """Stop a key and its sessions, at once."""
    return view.revoke_key(id)
