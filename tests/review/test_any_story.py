"""What has to be true of a verdict, whatever came before it."""

import random

from tests.erasure.stories import story

SEEDS = range(80)


def test_every_queue_empties_and_every_verdict_takes_effect(ledger):
    verdicts = set()
    for seed in SEEDS:
        tenant, chance = f"t{seed}", random.Random(seed)
        ledger.ingest(story(seed, tenant))
        for _ in range(10):
            if not (items := ledger.reviews(tenant=tenant, limit=1)):
                break
            [item] = items
            verdict, kept = chance.choice(item.verdicts), chance.choice(item.sides)
            ledger.settle(item.id, tenant=tenant, **{verdict: kept.id if verdict == "keep" else True})
            verdicts.add(verdict)
            assert item.id not in [one.id for one in ledger.reviews(tenant=tenant)], seed
            if verdict == "keep":
                memories = [ledger.get(side.id, tenant=tenant) for side in item.sides]
                winner = ledger.get(kept.id, tenant=tenant)
                holding = {memory.id for memory in ledger.show(tenant=tenant, valid_at=kept.valid_from)}
                assert winner.state != "corrected", seed
                assert holding & {memory.id for memory in memories} <= {winner.id}, seed
        assert ledger.reviews(tenant=tenant) == [], seed
    assert verdicts == {"keep", "keep_both", "same", "discard"}
