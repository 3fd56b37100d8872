"""What has to be true of an erasure, whatever came before it."""

import random

import pytest

from stilltrue.services.erasure import receipt
from tests.erasure.stories import story

SEEDS = range(60)


def dates(ledger, tenant):
    return {m.id: (m.fact, m.valid_from, m.valid_until, m.state) for m in ledger.history(tenant=tenant)}


@pytest.mark.parametrize("by", ["id", "subject"])
def test_the_text_goes_and_what_stays_keeps_its_dates(ledger, monkeypatch, by):
    monkeypatch.setattr(receipt, "scrub", lambda _: True)
    for seed in SEEDS:
        tenant = f"t{seed}"
        ledger.ingest(story(seed, tenant))
        if not (before := dates(ledger, tenant)):
            continue
        chosen = ledger.get(random.Random(seed).choice(sorted(before)), tenant=tenant)
        erased = ledger.erase(tenant=tenant, **{by: getattr(chosen, by)})
        left = str([event.content for event in ledger.parts.log.stream(tenant)])
        assert (chosen.fact if by == "id" else chosen.subject) not in left, seed
        assert dates(ledger, tenant) == {id: its for id, its in before.items() if id not in erased.ids}, seed
        assert all(side.fact for item in ledger.reviews(tenant=tenant) for side in item.sides), seed
