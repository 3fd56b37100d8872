"""The decider against the naive model, on more stories than a database would allow."""

import os

from hypothesis import given as for_any
from hypothesis import settings
from hypothesis import strategies as st

from stilltrue.domain.instants import moment_of
from tests.ledger import naive
from tests.ledger.stories import dated, day_of, stories
from tests.timeline.deciding import given, revert

many = settings(max_examples=int(os.environ.get("STILLTRUE_TEST_STORIES", "400")))


def history(state):
    placed = state.placed.values()
    return {
        head.id: "corrected"
        if head.ending == "corrected"
        else (
            state.facts[head.id],
            *(day_of(at and moment_of(at)) for at in (head.valid_from, head.valid_until)),
            sorted(one.id for one in placed if one.memory == head.id),
        )
        for head in placed
        if head.memory == head.id
    }


@many
@for_any(st.data(), stories())
def test_the_history_is_the_naive_models(data, records):
    assert history(given(*map(dated, data.draw(st.permutations(records))))) == naive.history(records)


@many
@for_any(st.data(), stories(tangled=True))
def test_after_a_revert_it_is_as_if_the_records_had_never_come(data, records):
    undone = data.draw(st.lists(st.sampled_from([record["id"] for record in records]), unique=True, max_size=3))
    commands = data.draw(st.permutations([*map(dated, records)]))
    for name in undone:
        earliest = next(at for at, one in enumerate(commands, 1) if isinstance(one, dict) and one["id"] == name)
        commands.insert(data.draw(st.integers(earliest, len(commands))), revert(name))
    assert history(given(*commands)) == history(given(*(dated(r) for r in records if r["id"] not in undone)))
