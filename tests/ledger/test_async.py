import asyncio

import pytest

from stilltrue import AsyncLedger, ForbiddenError, Grant


def test_it_is_the_ledger_and_leaves_the_loop_free(database):
    async def use():
        async with AsyncLedger(database) as ledger:
            following = ledger.follow_changes()
            first = asyncio.ensure_future(anext(following))
            writes = (
                ledger.remember(f"Has {n} seats", scope="org", subject=f"s{n}", attribute="seats") for n in range(250)
            )
            assert {result.status for result in await asyncio.gather(*writes)} == {"applied"}
            assert ((await first).position, len([memory async for memory in ledger.scan()])) == (1, 250)
            limited = ledger.granted(Grant(allow=frozenset({"read"}), subjects=("s1",)))
            assert [memory.fact for memory in await limited.show()] == ["Has 1 seats"]
            with pytest.raises(ForbiddenError):
                await limited.erase(subject="s1")

    asyncio.run(use())
