"""Random sets of records that collide as often as they can: few slots, few facts, few dates."""

from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

from tests.ledger.naive import NEVER

START = datetime(2020, 1, 1, tzinfo=UTC)
DAYS = st.sampled_from([0, 3, 6, 9, 50, 100])
FACTS = st.sampled_from(["Plan is A", "Plan is B", "Plan is C"])
ATTRIBUTES = st.sampled_from(["plan", "plan", "plan", "tier"])


def day_of(moment):
    return NEVER if moment is None else (moment - START).days


def dated(record):
    """A record with its days as times."""
    times = {k: START + timedelta(days=v) for k, v in record.items() if k in ("time", "valid_from", "valid_until")}
    return record | times


@st.composite
def stories(draw, size=9, *, tangled=False):
    """With `tangled`, also thread ends, and links and targets that point anywhere."""
    records = []
    count = draw(st.integers(1, size))
    for number in range(count):
        claims = [r["id"] for r in records if r["type"] in ("asserted", "superseded", "promoted")]
        anywhere = [f"m{n}" for n in range(count) if n != number]
        kinds = ["asserted"] * 3 + (["superseded", "corrected", "corrected", "expired", "promoted"] if claims else [])
        kind = draw(st.sampled_from(kinds + (["task_completed"] if tangled and claims else [])))
        record = {"type": kind, "id": f"m{number}", "time": draw(st.integers(0, 6))}
        if kind != "asserted" and kind != "task_completed":
            record["target"] = draw(st.sampled_from(anywhere if tangled else claims))
        if kind in ("asserted", "superseded"):
            record |= {"fact": draw(FACTS), "valid_from": draw(DAYS)}
        if kind == "asserted":
            record |= {"scope": "client", "subject": "fennel", "attribute": draw(ATTRIBUTES)}
            record["kind"] = draw(st.sampled_from(["fact"] * 4 + ["metric", "draft"] + ["task"] * tangled))
            record["many"] = draw(st.sampled_from([False] * 6 + [True]))
            if length := draw(st.sampled_from([0, 0, 0, 3, 60])):
                record["valid_until"] = record["valid_from"] + length
            if tangled:
                link = st.sampled_from([*anywhere, record["id"], *[None] * 2 * count])
                record |= {"thread": "t", "supersedes": draw(link), "superseded_by": draw(link)}
        elif kind == "corrected":
            options = {"fact": FACTS, "attribute": ATTRIBUTES, "valid_from": DAYS, "subject": st.just("sol")}
            record |= draw(st.fixed_dictionaries({}, optional=options))
        elif kind == "expired":
            record["valid_until"] = draw(DAYS)
        elif kind == "task_completed":
            record["thread"] = "t"
        records.append(record)
    if not tangled and any(record.get("subject") == "sol" for record in records):
        # Beside a move, a correction that is dated before its own target has more than one fair reading.
        times = {}
        for record in records:
            times[record["id"]] = record["time"] = max(record["time"], times.get(record.get("target"), -1) + 1)
    return records


@st.composite
def arrivals(draw, records):
    """The records shuffled, some of them repeated, and cut into batches."""
    repeated = draw(st.lists(st.sampled_from(records), max_size=3))
    batches = [[]]
    for record in draw(st.permutations(records + repeated)):
        if batches[-1] and draw(st.booleans()):
            batches.append([])
        batches[-1].append(record)
    return batches
