"""Telling an erasure that has nothing to take from one that was aimed wrongly."""

from stilltrue.domain.claims import fields_of
from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.tombstones import subjects_of
from stilltrue.services.erasure.plan import Plan
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import words_of

_SHOWN = 3


def insist_on_aim(queries: ErasureQueries, plan: Plan, grant: Grant, hasher: KeyedHasher) -> None:
    """Raise if a subject's erasure takes no record, and the name is stored in another spelling, scope or tenant."""
    if plan.entries or not (subject := plan.subject):
        return
    places = {
        (found.tenant, scope, name)
        for found in queries.sweep.naming(queries.connection, subject)
        if found.id
        for scope, name in subjects_of(fields_of(found.content))
        if words_of(name.casefold()) == words_of(subject.casefold())
    }
    # Of a subject whose records were all purged, only the keyed name is left.
    for name in {subject.lower(), subject.title(), subject.upper()} - {subject}:
        purged = [one for filing in queries.purged([hasher.subject(plan.tenant, name)]) for one in filing.ids]
        if not all(entry.erased for entry in queries.identity_map.all(purged)):
            places.add((plan.tenant, None, name))
    hints = set()
    for tenant, scope, name in places:
        if tenant == plan.tenant and grant.covers(scope, name) and (name != subject or not plan.earlier):
            hints.add(f"it is spelt `{name}`" if name != subject else f"it is in scope {scope}")
        elif tenant != plan.tenant and grant == OPERATOR and not plan.earlier:
            hints.add(f"tenant {tenant} has `{name}`")
    if hints:
        raise NotFoundError(
            f"nothing was erased, since tenant {plan.tenant} has no record of exactly this subject, but "
            f"{', and '.join(sorted(hints)[:_SHOWN])}. To turn away its records here all the same, add --anyway"
        )
