from datetime import UTC, datetime, timedelta, timezone

import pytest

from stilltrue.domain.extraction.dates import Dated, dated
from tests.extraction.threads import WEDNESDAY


def day(text):
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("said", "written", "start", "end"),
    [
        ("From next month it is $5", "From April 2026 it is $5", "2026-04-01", None),
        ("Starting Monday we open at 8", "Starting 2026-03-09 we open at 8", "2026-03-09", None),
        ("It is $5 as of tomorrow", "It is $5 as of 2026-03-05", "2026-03-05", None),
        ("It is $5 as of today", "It is $5 as of 2026-03-04", None, None),
        ("Closed since last Friday", "Closed since 2026-02-27", "2026-02-27", None),
        ("Closed since November", "Closed since November 2025", "2025-11-01", None),
        ("Effective July 1st it is $5", "Effective 2026-07-01 it is $5", "2026-07-01", None),
        ("From 1 March it is $5", "From 2026-03-01 it is $5", "2026-03-01", None),
        ("From January it is $5", "From January 2027 it is $5", "2027-01-01", None),
        ("Frozen until Friday", "Frozen until 2026-03-06", None, "2026-03-07"),
        ("Frozen until June", "Frozen until June 2026", None, "2026-06-01"),
        ("Frozen until the end of the month", "Frozen until 2026-03-31", None, "2026-04-01"),
        ("Frozen for the next two weeks", "Frozen until 2026-03-18", None, "2026-03-19"),
        ("Shut from 1 May until 3 May", "Shut from 2026-05-01 until 2026-05-03", "2026-05-01", "2026-05-04"),
        ("Shut from 1 May to 3 May", "Shut from 2026-05-01 until 2026-05-03", "2026-05-01", "2026-05-04"),
        ("The fee rises next month", "The fee rises in April 2026", "2026-04-01", None),
        ("It opens next Wednesday", "It opens on 2026-03-11", None, None),
        ("They signed yesterday", "They signed on 2026-03-03", None, None),
        ("They moved two weeks ago", "They moved on 2026-02-18", None, None),
        ("It ends in three weeks' time", "It ends on 2026-03-25", None, None),
        ("Next year the fee is $5", "in 2027 the fee is $5", "2027-01-01", None),
        ("It is $5 from Q2", "It is $5 from Q2 2026", "2026-04-01", None),
        ("It is $5 starting in 2028", "It is $5 starting in 2028", "2028-01-01", None),
        ("Closed since last March", "Closed since March 2025", "2025-03-01", None),
        ("Closed since last February", "Closed since February 2026", "2026-02-01", None),
        ("From next March it is $5", "From March 2027 it is $5", "2027-03-01", None),
        ("Their contract ends in two weeks", "Their contract ends on 2026-03-18", None, None),
        ("They always pay late and leave tomorrow", "They always pay late and leave on 2026-03-05", None, None),
        ("Frozen until Q3", "Frozen until Q3 2026", None, "2026-07-01"),
        ("They never approved what we sent yesterday", "They never approved what we sent on 2026-03-03", None, None),
        ("Next quarter's budget is $5", "Q2 2026's budget is $5", "2026-04-01", None),
        ("The fee goes up to $5 on 1 July", "The fee goes up to $5 on 2026-07-01", "2026-07-01", None),
    ],
)
def test_relative_dates_count_from_the_turn(said, written, start, end):
    assert dated(said, WEDNESDAY) == Dated(written, day(start), day(end))


@pytest.mark.parametrize(
    "said",
    [
        "Open from Monday to Friday",
        "Open Monday through Friday",
        "Reports are due on Friday",
        "Weekend orders wait until Monday",
        "Payroll runs on the last Friday of the month",
        "Invoices go out at the end of the month",
        "The year ends in March",
        "They pay in 30 days",
        "Orders from Marketing may wait",
        "Orders go through April in accounts",
        "Frozen until 31 February",
        "Dana is taking a class on Monday evenings",
        "Every invoice must cover last month's hours",
        "Orders placed before noon always ship today",
        "They advertise in USA Today",
        "Prices run from 2000 to 3000",
        "They are paying invoices in 30 days",
        "Their demand rises in Q4",
        "Their demand rises in December",
        "Ann's last March campaign used video",
        "Q4 is their busiest quarter",
        "What comes next may vary",
    ],
)
def test_what_names_no_single_date_is_left_alone(said):
    assert dated(said, WEDNESDAY) == Dated(said)


def test_tomorrow_is_the_speakers_tomorrow():
    late = datetime(2026, 3, 4, 23, tzinfo=timezone(timedelta(hours=-8)))
    assert dated("From tomorrow", late) == Dated("From 2026-03-05", datetime(2026, 3, 5, 8, tzinfo=UTC))
