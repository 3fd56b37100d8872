"""The review items that follow from how records refer to one another."""

from stilltrue.domain.claims import Entry
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.domain.timeline.links import Links, said
from stilltrue.domain.timeline.slot import standing


def flag_doubts(identity_map: IdentityMap, links: Links, entry: Entry) -> bool:
    """Bring the entry's flags up to date. Says whether any changed, since its neighbours' then may."""
    served = entry.claim is not None and entry.content is not None and standing(entry)
    unsound, doubted, fallen = [], [], []
    if served:
        unsound = [
            item_id("link", *sorted((link.old.id, link.new.id)))
            for link in links.touching(entry)
            if not links.is_sound(link)
        ]
        others = [
            identity_map.get(entry.header.doubts),
            *(e for e in identity_map.referrers(entry.id) if e.header.doubts == entry.id),
        ]
        doubted = [item_id("doubt", *sorted((entry.id, other.id))) for other in others if other and _open(entry, other)]
        sources = identity_map.all(entry.claim.derived_from) if entry.claim else []
        if any(_has_fallen(links, source, entry) for source in sources):
            fallen = [item_id("source", entry.id)]
    changes = [
        identity_map.flag(entry, "link", unsound),
        identity_map.flag(entry, "doubt", doubted),
        identity_map.flag(entry, "source", fallen),
    ]
    return any(changes)


def _open(*pair: Entry) -> bool:
    """A link, an expiry or a correction of either side settles the doubt."""
    return all(e.claim and e.content and standing(e) and not e.placement.cut for e in pair)


def _has_fallen(links: Links, source: Entry, derived: Entry) -> bool:
    if not derived.reaches(source):
        return False
    if source.header.reverted:
        return derived.placement.rank is None
    if correction := next((heir for heir in links.heirs(source) if not (heir.claim and heir.claim.amends)), None):
        # Whoever corrected the derived memory afterwards has already answered for it.
        return derived.placement.rank is None or said(correction) > said(derived)
    inherited = source.erased or any(flag.reason == "source" for flag in source.placement.flags)
    return inherited and (source.erased or derived.placement.rank is None)
