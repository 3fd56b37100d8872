"""Access keys."""

import os
from collections.abc import Iterable
from typing import Any

from stilltrue.api.access import Access
from stilltrue.api.arguments import When, named
from stilltrue.domain.errors import ForbiddenError, NotFoundError, StilltrueError
from stilltrue.domain.events.access import Covered, Granted, Revoked
from stilltrue.domain.grants import ACTIONS, ADMIN
from stilltrue.domain.instants import parse_instant
from stilltrue.domain.keys import ID_BYTES, PREFIX, SECRET_BYTES, Key, digest, id_in
from stilltrue.domain.memory import Selection, asked
from stilltrue.domain.records import one_of
from stilltrue.domain.tombstones import subject_keys
from stilltrue.projections.keys import find_key, list_keys

MAX_SUBJECTS = 1000
CONSOLE_AGENT = "operator"


def create_key(
    access: Access,
    agent: str,
    *,
    tenant: str | None = None,
    allow: str | Iterable[str] = "read",
    scopes: str | Iterable[str] | None = None,
    subjects: str | Iterable[str] | None = None,
    expires_at: When | None = None,
) -> tuple[str, Key]:
    """Returns the secret, which cannot be had again, and the key's terms. None means every scope or subject.

    No one can give a key an action that they lack.
    """
    access.grant.require_whole(ADMIN)
    tenant, who = _key_tenant(access, tenant), named("agent", agent or "") or ""
    names = [named("subject", name or "") or "" for name in _some("subjects", subjects)]
    if len(names) > MAX_SUBJECTS:
        raise StilltrueError(f"a key lists at most {MAX_SUBJECTS:,} subjects: limit it by scope, or make several")
    if finding := access.parts.screen.secret({"tenant": tenant, "agent": who, "subjects": names}):
        raise StilltrueError(f"a secret is never stored: a name given for the key holds {finding.label}")
    until = asked("expires_at", parse_instant, expires_at)
    if until and until <= access.parts.now():
        raise StilltrueError("`expires_at` has already passed: give a time in the future")
    known = access.parts.writer.policy(tenant).all_scopes
    terms = {"allow": _choices("allow", allow or (), (*ACTIONS, ADMIN)), "scopes": _choices("scopes", scopes, known)}
    for action in terms["allow"]:
        access.grant.require(action)
    return _make_key(access, tenant, who, list(dict.fromkeys(names)), expires_at=until, **terms)


def console_key(access: Access, *, tenant: str | None = None) -> Key:
    """What a tenant's sign-in links stand for by default. It allows everything, and no one has its secret."""
    access.as_operator("make the console's key")
    tenant = _key_tenant(access, tenant)
    with access.parts.writer.unit_of_work():
        found = (
            one for one in keys(access, tenant=tenant) if one.console and one.state == "active" and ADMIN in one.allow
        )
        return (
            next(found, None) or _make_key(access, tenant, CONSOLE_AGENT, [], allow=(*ACTIONS, ADMIN), console=True)[1]
        )


def keys(access: Access, *, tenant: str | None = None) -> list[Key]:
    """Every key ever made, oldest first. An operator who names no tenant gets those of all."""
    tenant = access.whole_tenant(tenant)
    with access.parts.database.reading() as connection:
        return list_keys(connection, tenant, access.parts.now())


def key(access: Access, id: str) -> Key:
    """A key by its id, or by its secret."""
    access.grant.require_whole(ADMIN)
    with access.parts.database.reading() as connection:
        key = find_key(connection, id_in(id.strip()) or Selection.id(id), access.parts.now())
    if key is None or access.grant.tenant not in (None, key.tenant):
        raise NotFoundError("no key has this id: `stilltrue keys list` shows them")
    return key


def revoke_key(access: Access, id: str) -> Key:
    """Stop a key, and its sessions and links, in every process. Revoking it again changes nothing."""
    access.grant.require_whole(ADMIN)
    with access.parts.writer.unit_of_work() as uow:
        if (found := key(access, id)).revoked_at is None:
            uow.append(Revoked, found.tenant, key=found.id)
    return key(access, found.id)


def authenticate(access: Access, secret: str) -> Key:
    """The key that a caller presents, as it stands now. Serve the call from `granted(key.grant)`."""
    key = None
    if key_id := id_in(secret):
        with access.parts.database.reading() as connection:
            key = find_key(connection, key_id, access.parts.now(), digest(secret))
    if key is None:
        raise ForbiddenError("this is not a key of this ledger: make one with `stilltrue keys create`")
    if key.state != "active":
        raise ForbiddenError(f"this key is {key.state}: make another with `stilltrue keys create`")
    return key


def _key_tenant(access: Access, tenant: str | None) -> str:
    return access.grant.tenant_for(named("tenant", tenant))


def _make_key(access: Access, tenant: str, agent: str, subjects: list[str], **terms: Any) -> tuple[str, Key]:
    key_id = os.urandom(ID_BYTES).hex()
    secret = f"{PREFIX}{key_id}_{os.urandom(SECRET_BYTES).hex()}"
    with access.parts.writer.unit_of_work() as uow:
        hasher, content = access.parts.log.hasher, {"agent": agent, "digest": digest(secret)}
        holder = subject_keys(hasher, tenant, [("collaborator", agent)])
        uow.append(Granted, tenant, key=key_id, listed=bool(subjects), concerns=holder, content=content, **terms)
        for subject in subjects:
            scopes = terms["scopes"] or access.parts.writer.repository(tenant).policy.all_scopes
            concerns = subject_keys(hasher, tenant, [(scope, subject) for scope in scopes])
            uow.append(Covered, tenant, key=key_id, concerns=concerns, content={"subject": subject})
    return secret, key(access, key_id)


def _some(option: str, given: str | Iterable[str] | None) -> list[str]:
    """An empty list is refused: one that came out empty by mistake must not make a key for everything."""
    values = [] if given is None else [given] if isinstance(given, str) else list(given)
    if given is not None and not values:
        raise StilltrueError(f"`{option}` is empty: name at least one")
    return values


def _choices(option: str, given: str | Iterable[str] | None, choices: tuple[str, ...]) -> tuple[str, ...]:
    chosen = {asked(option, one_of(choices), name) for text in _some(option, given) for name in str(text).split(",")}
    return tuple(choice for choice in choices if choice in chosen)
