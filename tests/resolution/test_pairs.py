"""One standing fact, then one more. The judge is a model, so most lists allow it a few misses."""

import pytest

from stilltrue.domain.resolution.verdict import Candidate


def pairs(text):
    return [tuple(part.strip() for part in line.split("|")) for line in text.strip().splitlines()]


UPDATES = pairs("""
    The error budget is .5% | The error budget is 5%
    The monthly budget is $9,000 | The monthly budget is $12,000
    The monthly budget is $9,000 | Larkspur's monthly budget is now twelve thousand dollars
    The monthly budget is $9,000 | The monthly budget was raised to $12k
    The monthly budget is $9,000 | The monthly budget went from $9,000 to $12,000
    The monthly budget is $9,000 | The budget is $12,000 a month
    Monthly budget is $9,000 | Monthly budget is $900
    Budget is 100 | Budget is 200
    Target CPA is $40 | Target CPA is $32
    Target CPA is $40 | Target CPA is not $40
    Target CPA: $40 | Target CPA: $32
    Lives in Porto | Lives in Ghent
    Lives in Porto | Now lives in New York
    Lives in Porto | Has moved to Ghent
    Works at Norrvik | Works at Halden Marine
    The account manager is Dana | The account manager is Priya
    Sends 30 messages per second | Sends 100 messages per second
    The limit is $650 | The limit has gone up to $700
    Dana is the account manager | Priya is the account manager
    Favourite colour is blue | Favourite colour is green
    The billing email is a@example.com | The billing email is b@example.com
    The refund window is 30 days | The refund window is now 45 days instead of 30
    Allows competitor bidding | Doesn't allow competitor bidding
    Likes tea | No longer likes tea
    Is not open to calls | Is open to calls
    The database runs PostgreSQL 14 | The DB runs Postgres 16
    The service runs Python 3.1 | The service runs Python 3.10
    The freezer is kept at -18 degrees | The freezer is kept at 18 degrees
    Reviews are held quarterly | Reviews are held monthly
    The launch is on 3 March | The launch is on 2026-04-01
    The standup is at 9 am | The standup is at 9 pm
    We publish 6 posts a month | We publish 3 posts a month
    The dining room seats 54 | The dining room seats 70
    Agents handle 40 tickets a day | Agents handle 55 tickets a day
    Paid search gets 40% of the budget | Paid search gets 55% of the budget
    Meters are read every 6 months | Meters are read every 3 months
    Applications close on 15 January | Applications close on 1 February
    The default image is Ubuntu 22.04 | The default image is Ubuntu 24.04
    Mileage is reimbursed at 45p a mile | Mileage is reimbursed at 50p a mile
    Receipts are required | Receipts are optional
    Handover is due on 12 September | Handover has moved to 3 October
    Dana lives in Berlin | Dana moved to Lisbon last month
    Lives in Berlin | Moved from Berlin to Lisbon
    The office is in Leeds | The office has moved to York
    Works as a data analyst | Now works as a product manager
    Works at Acme as an engineer | Works at Globex as an engineer
    Phone number is (415) 555-0134 | Phone number is (212) 555-0199
    Phone number is 07700 900123 | New phone number is 07700 900456
    Phone number is 555-0134 | Phone number changed to 555-0199
    The CEO is Dana Jones | Priya Nair is the new CEO
    Preferred language is French | Preferred language is Spanish
    The database is Postgres | The database is MySQL
    The app is on version 2.3.1 | The app is on version 2.4.0
    Is allergic to peanuts | Is no longer allergic to peanuts
    Drinks coffee | Stopped drinking coffee
    The weekly sync is on Monday at 10am | The weekly sync is on Wednesday at 2pm
    Uses Jira | Switched from Jira to Linear
    Wants reports as PDF | Wants reports as CSV rather than PDF
    The head chef is Ines Baptista | Marco Ruiz runs the kitchen since Ines left
    Prescriptions are delivered within 5 miles | The delivery radius for prescriptions was extended to 8 miles
""")
RESTATEMENTS = pairs("""
    The monthly budget is $9,000 | the  monthly budget is $9,000.
    The monthly budget is $9,000 | The monthly budget is nine thousand dollars
    The monthly budget is $9,000 | Larkspur's monthly budget is still 9k USD
    Target CPA is $40 | The CPA target is forty dollars
    Tokens expire after 60 minutes | Tokens expire after an hour
    The max upload is 2 GB | The maximum upload is 2000MB
    The cutoff is 2 p.m. | The cutoff is 14:00
    The contract renews on 1 October | The contract renews on October 1st
    Does not take cash | Doesn't take cash
    The CEO is Dana Jones | Dana Jones is the CEO
    Phone number is (415) 555-0134 | Phone number is 415 555 0134
""")
NEW = pairs("""
    The monthly budget is $9,000 | The daily budget is $400
    The monthly budget is $400 | The daily budget is $400
    Likes tea | Likes jazz
    Speaks French | Speaks Portuguese
    Is allergic to peanuts | Is allergic to shellfish
    Room 12 seats 8 | Room 14 seats 10
    The Q1 budget is $5,000 | The Q2 budget is $7,000
    The 2025 budget is $5,000 | The 2026 budget is $7,000
    Target CPA is $40 | The office dog is called Biscuit
    林薇住在成都 | 林薇是会计师
    Живёт в Казани | Любит джаз
    Alice's phone number is 555-0134 | Bob's phone number is 555-0199
    CTR on 2025-03-01 was 2.1% | CTR on 2025-03-02 was 2.4%
    Revenue for January is $40k | Revenue for February is $40k
    Week 12 signups: 340 | Week 13 signups: 410
""")
DOUBTS = pairs("""
    Dana approves spend | Lio approves spend
    Dana signs off on ads | Lio signs off on ads
    Prefers email | Prefers phone calls
    Prefers tea to coffee | Prefers coffee to tea
    The monthly budget is $9,000 | The monthly budget might be $12,000
    The monthly budget is $9,000 | We can spend twelve grand a month
    The notice period is 30 days | The notice period is one month
    每月预算是9000元 | 每月预算是12000元
    Любит чай по утрам | Не любит чай по утрам
    Works as a data analyst | Works as a product manager
    The project status is on track | The project status is blocked
    The daily budget is $400 | The daily budget is $500 from March
    Renews on 1 May for $400 | Renews on 1 June for $400
""")
AMBIGUOUS = pairs("""
    Our price is $49 | Their price is $59
    Our account manager is Kim Lee | Larkspur's account manager is Marco Silva
    We own the source code | They own the source code
    I eat meat | She does not eat meat
    Visited Italy in 2018 | Visited Italy in 2024
    Missed payment in January | Missed payment in February
    Sells a 500ml bottle | Sells a 750ml bottle
    Owns a 2-bedroom flat | Owns a 4-bedroom flat
    Has a $10,000 loan | Has a $250,000 loan
    Swims on Mondays | Swims on Fridays
    Is in the office on Tuesdays | Is in the office on Thursdays
    There is a shuttle at 8am | There is a shuttle at 5pm
    Some rooms cost $90 | Some rooms cost $200
    This server has 16 GB | That server has 64 GB
    The monthly budget is $9,000 | The monthly budget for Canada is $2,000
    The monthly budget is $9,000 | The monthly events budget is now $2,000
    The monthly events budget is $2,000 | The monthly budget is now $9,000
    The monthly budget is $9,000 | The monthly budget surplus is now $300
    The monthly budget is $9,000 | The monthly budget was raised by $500
    The monthly budget is $9,000 | The monthly budget was $7,000
    The monthly budget is $9,000 | The monthly budget used to be $7,000
    The monthly budget is $9,000 | Is the monthly budget $12,000?
    The monthly budget is $9,000 | The monthly budget is not $12,000
    The monthly budget is $9,000 | The monthly budget is approved
    The monthly budget is $9,000 | The monthly budget is $9,000 and the daily budget is $400
    The monthly budget is $9,000 | Dana wants the monthly budget raised to $12,000
    The monthly budget is $9,000 | Wants the monthly budget raised to $12,000
    The monthly budget is $9,000 | The monthly budget will be $12,000
    The monthly budget is $9,000 | The monthly budget should be $12,000
    The monthly budget is not $9,000 | The monthly budget is not $12,000
    The monthly budget is $400 | The daily budget rose from $400 to $500
    The Google budget is $400 | The Meta budget rose from $400 to $500
    The budget is $400 | The travel budget rose from $400 to $500
    Target CPA is $40 | Target CPC is $2
    Target CPA is $40 | Actual CPA is $32
    The price is $40 | The price is €35
    The minimum order is 5 | The maximum order is 50
    The maximum order is 50 | The order is 5
    Spends at least $40 | Spends at most $40
    Calls are fine before 10 am | Calls are fine after 10 am
    Backups are kept for 35 days | Backups take 2 hours
    Express orders ship in 2 days | Express orders now arrive in 5 days
    Orders over $50 get 10% off | Orders over $100 get 20% off
    Opens at 9 am on Monday | Opens at 9 am on Tuesday
    Is closed on Sundays | Is closed on Mondays
    Is closed on 1 May | Is closed on 25 December
    Has a meeting at 3 pm | Has a meeting at 4 pm
    The 10 am meeting is remote | The 2 pm meeting is remote
    Sells 500 ml bottles | Sells 750 ml bottles
    Owns ticket 123 | Owns ticket 456
    Bus 12 stops outside | Bus 14 stops outside
    Invoice 1041 is overdue | Invoice 1042 is overdue
    Fact number 1 | Fact number 2
    Paid $40 for parking | Paid $55 for parking
    Ordered 3 pallets | Ordered 5 pallets
    Lived in Porto | Lived in Ghent
    Lives in Porto | Lived in Porto
    Lives in Porto | Lived in Ghent
    Lives in Porto | Also lives in Ghent
    Lives in Porto | Works in Ghent
    Dana lives in Porto | Priya lives in Ghent
    Dana lives in Porto | Priya lives in Porto
    Dana is a director | Priya is a director
    Dana reports to Bob | Bob reports to Dana
    Dana is the creative approver | Priya replaced Dana as the billing contact
    His manager is Dana | Her manager is Priya
    The website is fast | The website is secure
    The account manager is Dana Jones | The account manager is Dana Jone
    Parking is free | Breakfast is free
    The limit is $700 | The limit has gone up by $50
    Knows C | Knows C++
    Latency must be < 200 ms | Latency must be > 200 ms
    May share reports | Must share reports
    Flies from Porto to Ghent | Flies from Ghent to Porto
    Likes tea | Likes green tea
    Likes 🍕 | Likes 🍣
    林薇喜欢茶 | 林薇喜欢爵士乐
    يحب الشاي | يحب القهوة
    ชอบชา | ชอบกาแฟ
    Mag Tee | Mag Jazz
    $40 | $32
    ... | !!!
    Flies to Porto | ...
    The team is Agile | The team is Spanish
    The email is Spam | The email is Urgent
    Her brother's name is Tom | Her brother's name is Ben
    The product is B2B | The product is SaaS
    The web server is Ubuntu | The web server is Nginx
    The manager is Dana | The manager is Spanish
    The primary contact is Dana | The primary contact is unavailable
    The main office is large | The main office is noisy
    The format is simple | The format is readable
    Her son is Tom | Her son is Ben
    Dana is our customer | Priya is our customer
    The manager is Robert | The manager is Rob
    Lives in New York | Lives in NYC
    Lives in Berlin | Lives in Germany
    Lives in Berlin | Moved to Linux
    Lives in Berlin | Moved to Lisbon in 2009
    Lives in Berlin | Her sister moved to Lisbon
    Lives in Paris | Is in Rome
    Was born in Berlin | Moved from Berlin to Lisbon
    Phone is 07700 900123 | Phone is +44 7700 900123
    Goes to the gym on Mondays | Goes to the gym on Thursdays
    Is on holiday in June | Is on holiday in August
    Supports version 2 | Supports version 3
    The deadline is March 3 | The deadline is March 3, 2026
    The standup is at 3 pm | The standup is at 3:00
    The room costs $90 | The room fee was raised to $15
    The budget is $400 | The budget needs to be raised to $500
    Refunds take 5 days | The refund window was extended to 30 days
    Visiting boats pay €32 a night | The nightly charge for a resident boat has risen to €38
    Dana is the account manager | Priya replaced Dana as account manager for Canada
    Dana is the account manager | Priya joined before Dana left
    Backups are stored in S3 | Logs are stored in Loki instead of S3
""")


@pytest.fixture
def outcome(verdict):
    return lambda old, new, many=False: verdict(new, [Candidate("old", old, None, many)]).outcome


@pytest.mark.parametrize(
    ("rows", "wanted", "misses"),
    [
        pytest.param(UPDATES, {"update"}, 3, id="an update is settled"),
        pytest.param(UPDATES, {"update", "doubt"}, 1, id="an update is caught"),
        pytest.param(UPDATES, {"update", "doubt", "new"}, 0, id="an update is never merged"),
        pytest.param(RESTATEMENTS, {"restate"}, 2, id="a restatement is merged"),
        pytest.param(NEW, {"new"}, 2, id="a neighbour raises no question"),
        pytest.param(NEW, {"new", "doubt"}, 0, id="a neighbour is never closed"),
        pytest.param(DOUBTS, {"update", "doubt"}, 2, id="a possible change is caught"),
        pytest.param(AMBIGUOUS, {"new", "doubt"}, 18, id="what could be another fact stands"),
    ],
)
def test_outcomes(rows, wanted, misses, outcome):
    missed = [(old, new, got) for old, new in rows if (got := outcome(old, new)) not in wanted]
    assert len(missed) <= misses, missed


def test_one_more_value_of_a_many_valued_attribute_closes_nothing(outcome):
    assert outcome("The contact is Dana", "The contact is Priya", many=True) != "update"
    assert outcome("Avoid posting at 9 am", "Avoid posting at 5 pm", many=True) != "update"
