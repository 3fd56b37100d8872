from datetime import UTC, datetime
from decimal import Decimal

import pytest

from stilltrue.domain.metric_values import value_of
from stilltrue.services.compaction import rollup, run
from tests.upkeep.given import claim, compact, events, facts, given, kept, metric


def september(*amounts):
    return [metric(f"m{n}", f"CPA was ${amount}", f"2025-09-{n:02}") for n, amount in enumerate(amounts, 1)]


def history(ledger):
    return [memory.fact for memory in ledger.history()]


@pytest.mark.parametrize(
    ("fact", "amount", "unit"),
    [
        ("CPA was $41.20", "41.2", "usd"),
        ("CTR on 3 March was 2.1%", "2.1", "%"),
        ("Spend in week 12 was 1,200 euros", "1200", "eur"),
        ("CPA over the last 7 days was $41", "41", "usd"),
        ("Revenue for March 2025 was £1.5m", "1500000", "gbp"),
        ("Margin was -$5", "-5", "usd"),
        ("It was -3.5% on Monday", "-3.5", "%"),
        ("p95 latency was 120ms", "120", "ms"),
        ("Visits: 2024", "2024", ""),
        ("One of the best weeks: ROAS hit 4.2 today", "4.2", ""),
        ("CTR was .5%", "0.5", "%"),
        ("Profit was negative $300", "-300", "usd"),
        ("CPA fell to US$4", "4", "usd"),
        ("Drop rate is now 5%", "5", "%"),
        ("転換率 3.2%", "3.2", "%"),
    ],
)
def test_a_reading_has_one_value(fact, amount, unit):
    assert value_of(fact) == (Decimal(amount), unit)


@pytest.mark.parametrize(
    "fact",
    [
        *("CPA looked fine", "CPA is down 5%", "CPA rose by $3", "From $40 to $45", "12 of 40 passed"),
        *("CPA is under $40", "CPA dropped $4", "Sales increased 12%", "CPA was 5% lower", "CPA +5%", "CPA was <$40"),
        *("CPA was $40+", "CPA was $40 or more", "Profit was ($300)"),
    ],
)
def test_a_change_a_bound_or_several_numbers_are_no_value(fact):
    assert value_of(fact) is None


def test_units_that_are_not_known_are_still_told_apart():
    amounts = ("5 kWh", "9 kWh", "5 MWh", "$5 a day", "$5 a month", "$5", "MX$5", "$5 CAD", "5°C", "5°F")
    units = [value_of(f"Used {amount}").unit for amount in amounts]
    assert units[0] == units[1]
    assert len(set(units)) == len(units) - 1


def test_metrics_leave_a_baseline_that_is_never_current(ledger):
    given(ledger, *september(40, 44, 44, 36))
    assert ledger.compact(dry_run=True).baselines == compact(ledger).baselines == 1
    [baseline] = ledger.history()
    assert baseline.fact == "Baseline of cpa for September 2025, from 4 readings: mean $41, lowest $36, highest $44."
    assert sorted(baseline.derived_from) == ["m1", "m2", "m3", "m4"]
    assert (baseline.state, baseline.review) == ("expired", None)
    assert ledger.show() == []
    assert ledger.show(valid_at="2025-09-15")[0].id == baseline.id


def test_no_wording_outlives_a_metric(local, disk):
    given(
        local,
        metric("a", "Counted 12 pelicans", "2025-09-01", attribute="count"),
        metric("b", "The heron campaign did well", "2025-09-02"),
        metric("c", "Otter sign-ups were 7", "2025-09-03", attribute=None, subject="cedar"),
        metric("d", "Visits were 900", "2025-09-04", attribute=None, subject="cedar"),
    )
    compact(local)
    assert sorted(history(local)) == [
        "Baseline of count for September 2025, from 1 reading: mean 12.",
        "Baseline of cpa for September 2025, from 1 reading.",
        "Baseline of metrics with no attribute for September 2025, from 2 readings: "
        "mean 7 in 1 of them; mean 900 in 1 of them.",
    ]
    assert not any(word in disk().lower() for word in (b"pelican", b"heron", b"otter"))


def test_values_are_averaged_only_within_a_unit(local):
    said = ["CPA was $40", "CPA was $50", "CPA was €900", "CPA was not tracked"]
    given(local, *(metric(f"m{n}", fact, f"2025-09-0{n}") for n, fact in enumerate(said, 1)))
    compact(local)
    assert history(local)[0].endswith(
        "4 readings: mean $45, lowest $40, highest $50 in 2 of them; mean €900 in 1 of them."
    )


def test_a_month_is_summed_up_once_though_its_readings_fall_due_daily(local, clock):
    clock.now = datetime(2025, 11, 30, 12, tzinfo=UTC)
    given(local, *september(40, 44, 44, 36))
    for _ in range(5):
        compact(local)
        clock.advance(days=1)
    assert sum(event.done.get("baselines", 0) for event in events(local, "compacted")) == 1
    assert history(local) == ["Baseline of cpa for September 2025, from 4 readings: mean $41, lowest $36, highest $44."]


def test_a_late_metric_joins_its_baseline(ledger):
    given(ledger, *september(40, 44))
    compact(ledger)
    given(ledger, metric("late", "CPA was $60", "2025-09-20"))
    compact(ledger)
    [baseline] = ledger.history()
    assert baseline.fact.endswith("3 readings: mean $48, lowest $40, highest $60.")
    assert baseline.derived_from == ["m1", "m2", "late"]


def test_a_reading_corrected_after_it_was_counted_is_taken_out(ledger, clock):
    clock.now = datetime(2025, 11, 30, 12, tzinfo=UTC)
    given(ledger, *september(40, 42, 4400), {"type": "corrected", "target": "m2"})
    compact(ledger)
    given(ledger, {"type": "corrected", "target": "m3", "fact": "CPA was $44"})
    assert len(ledger.reviews()) == 1
    clock.advance(days=3)
    compact(ledger)
    assert history(ledger) == ["Baseline of cpa for September 2025, from 2 readings: mean $42, lowest $40."]
    assert ledger.reviews() == []


def test_a_baseline_stays_in_review_when_a_purged_reading_is_withdrawn(local, clock):
    given(local, *september(40, 44))
    compact(local)
    given(local, {"type": "corrected", "target": "m1"}, metric("late", "CPA was $60", "2025-09-20"))
    clock.advance(days=400)
    compact(local)
    [baseline] = local.history()
    assert (baseline.attribute, baseline.review is None) == ("cpa_monthly_baseline", False)
    local.settle(baseline.review, keep=baseline.id)
    compact(local)
    assert [(m.attribute, m.review) for m in local.history()] == [("cpa_yearly_baseline", None)]


def test_past_a_year_months_become_the_year(ledger, clock):
    given(
        ledger, metric("a", "CPA was $10", "2025-07-04"), *september(40, 40), claim("d", "Chose Bing", kind="decision")
    )
    compact(ledger)
    months = [memory.id for memory in ledger.history()][:2]
    clock.now = datetime(2026, 8, 2, tzinfo=UTC)
    compact(ledger)
    assert history(ledger)[0] == "Baseline of cpa for 2025 (July), from 1 reading: mean $10."
    given(ledger, metric("late", "CPA was $70", "2025-02-01"))
    clock.now = datetime(2030, 1, 1, tzinfo=UTC)
    compact(ledger)
    year, decision = ledger.history()
    span = "2025 (3 months, February to September)"
    assert year.fact == f"Baseline of cpa for {span}, from 4 readings: mean $40, lowest $10, highest $70."
    assert (sorted(year.derived_from), decision.id) == (sorted([*months, "late"]), "d")


def test_a_short_timer_makes_no_current_baseline(local, clock):
    given(
        local,
        metric("a", "CPA was $10", "2026-01-01", expires_at="2026-01-02"),
        claim("f", "Cap is $9", attribute="cpa", time="2026-01-03"),
    )
    given(local, metric("b", "CPA was $30", "2026-01-02", expires_at="2028-01-01"))
    clock.advance(days=5)
    compact(local)
    assert facts(local) == ["Cap is $9"]
    for days in (500, 500):
        clock.advance(days=days)
        compact(local)
    assert history(local)[0].endswith("2026 (January), from 2 readings: mean $20, lowest $10, highest $30.")


def test_many_readings_are_rolled_in_bounded_steps(local, monkeypatch):
    monkeypatch.setattr(run, "PAGE", 4)
    monkeypatch.setattr(rollup, "MAX_SOURCES", 6)
    given(local, *september(*range(1, 30)))
    compact(local)
    [baseline] = local.history()
    assert baseline.fact.endswith("29 readings: mean $15, lowest $1, highest $29.")
    assert len(baseline.derived_from) <= 10


def test_erasing_a_subject_takes_its_baselines(local, disk):
    given(local, *september(40))
    compact(local)
    local.erase(subject="birch")
    assert kept(local) == set()
    assert b"birch" not in disk()
