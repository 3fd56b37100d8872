"""Holding what is stored to the screen as it is today."""

from importlib.metadata import version

import orjson
from sqlalchemy import select

from stilltrue.domain.claims import Content, Entry
from stilltrue.domain.quarantine import reason_for
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import BOUNDARIES
from stilltrue.domain.screen import Finding, Screen
from stilltrue.domain.timeline.commands import Amend
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.infra.db.schema import contents
from stilltrue.projections.records import records
from stilltrue.services.compaction.run import BY, Run
from stilltrue.services.erasure import erase_unasked

_r = records.c
_STORED = select(_r.id, _r.status, _r.replaced, contents.c.body).join_from(
    records, contents, contents.c.position == _r.position
)


def screen_again(run: Run) -> None:
    """Each record is read once for each release and set of patterns."""
    screen, patterns, limit = run.ingest.screen, run.settings.screen, run.settings.compaction.max_erasures
    rules = orjson.dumps([version("stilltrue"), patterns.secret_patterns, patterns.personal_patterns]).decode()
    # Keyed, since a pattern may spell out what it guards.
    chore = "screening " + run.ingest.writer.log.hasher.thread("", rules)
    through, found = run.head(), 0
    secrets: dict[tuple[str, str], Finding] = {}
    for tenant, rows in run.pages(_STORED.where(_r.position <= through), after=run.reached(chore)):
        personal = []
        for row in rows:
            content: Content = orjson.loads(row.body)
            if finding := _secret(screen, content):
                found += (tenant, row.id) not in secrets
                if found <= limit:
                    secrets[tenant, row.id] = finding
            elif not row.replaced and row.status != "quarantined" and _personal(screen, content, inherited=True):
                personal.append(row.id)
        if personal:
            _quarantine(run, tenant, personal)
    if found > limit:
        run.problem(
            f"{found:,} records hold what the screen takes for a secret, and at most {limit:,} may be erased at once, "
            "so none was: narrow the pattern if it is too wide, else raise compaction.max_erasures"
        )
        return
    if all([_erase(run, *place, finding) for place, finding in secrets.items()]):  # noqa: C419
        run.reach(chore, through)
    else:
        run.problem("a hold covers records that hold a secret: they stay in quarantine, and go once it is released")


def _erase(run: Run, tenant: str, record_id: str, finding: Finding) -> bool:
    with run.changing(tenant) as step:
        entry, reason = step.identity_map.get(record_id), f"screening again found {finding.label}"
        if step.uow and entry and entry.content and not erase_unasked(step.uow, tenant, [record_id], BY, reason):
            if not entry.header.held:
                step.uow.decide(tenant, Amend(record_id, {"held": Reason("secret", finding.field, finding.label)}))
            return False
    run.done[tenant]["erased"] += 1
    return True


def _secret(screen: Screen, content: Content) -> Finding | None:
    return screen.secret(content["record"]) or (screen.secret(content["claim"]) if "claim" in content else None)


def _personal(screen: Screen, content: Content, *, inherited: bool) -> Finding | None:
    record = content["record"]
    if record["type"] == "message" or record["type"] in BOUNDARIES:
        return None
    claim = content.get("claim") if inherited else None
    for fields in (record, *([claim] if claim and claim.get("kind") != "transcript" else [])):
        if (finding := screen.doubt(fields)) and finding.verdict == "personal":
            return finding
    return None


def _quarantine(run: Run, tenant: str, ids: list[str]) -> None:
    with run.changing(tenant) as step:
        screen = run.ingest.screen.keeping(step.policy.keeps)
        for entry in step.identity_map.all(ids):
            if entry.content is None or entry.header.held or entry.header.released:
                continue
            if finding := _personal(screen, entry.content, inherited=not _vouched_for(step.identity_map, entry)):
                run.done[tenant]["quarantined"] += 1
                if step.uow:
                    step.uow.decide(tenant, Amend(entry.id, {"held": reason_for(finding)}))


def _vouched_for(identity_map: IdentityMap, entry: Entry) -> bool:
    """Whether it inherits from a record that a person released."""
    seen = {entry}
    while (target := identity_map.get(entry.header.target)) and target not in seen:
        seen.add(entry := target)
    return any(one.header.released for one in seen)
