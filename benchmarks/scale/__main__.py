"""How ingest scales.

python -m benchmarks.scale group    one, two and four consumers on PostgreSQL, and the share of time under the lock
python -m benchmarks.scale doors    Kafka beside a file, on SQLite
python -m benchmarks.scale growth   pages that PostgreSQL reads for each call as the ledger grows
python -m benchmarks.scale size     bytes on disk for each record
python -m benchmarks.scale tenfold  the cost of each kind of work, at a size and at ten times that
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from statistics import median

import orjson

from benchmarks import workload
from benchmarks.scale.doors import bare_cost, cost_of
from benchmarks.scale.group import consume, filled_topic
from benchmarks.scale.growth import pages_read
from benchmarks.scale.tenfold import WORKS
from stilltrue import Ledger
from stilltrue.infra.deploy.broker import Broker
from stilltrue.infra.deploy.postgres import Postgres

Row = dict[str, object]


def group(count: int = 10_000) -> Iterator[Row]:
    """A record without an attribute goes through the model, so there are fewer of those."""
    named = list(workload.records(count))
    free = [{key: value for key, value in one.items() if key != "attribute"} for one in workload.records(count // 5)]
    with Broker() as broker, Postgres() as postgres:
        for title, records in (("with attributes", named), ("without", free)):
            topic = filled_topic(broker, records)
            for consumers in (1, 2, 4):
                rate = consume(broker, topic, postgres.create_database(), consumers, len(records))
                yield {
                    "records": f"{len(records):,} {title}",
                    "consumers": rate.busy_consumers,
                    "records a second": f"{rate.per_second:,.0f}",
                    "lock held": f"{rate.locked_share:.0%}",
                    "under the lock, a record": f"{1e6 * rate.locked_share / rate.per_second:.0f} µs",
                }


def doors(count: int = 30_000) -> Iterator[Row]:
    """The median of three runs each, taken in turns. Start-up and joining the group are in the time."""
    with Broker() as broker, tempfile.TemporaryDirectory() as folder:
        file, topic = Path(folder, "records.jsonl"), filled_topic(broker, workload.varied(count))
        file.write_bytes(b"\n".join(map(orjson.dumps, workload.varied(count))))
        commands = {
            "ingest": [str(file)],
            "consume": ["--bootstrap", broker.bootstrap, "--topic", topic, "--until-idle", "--no-upkeep"],
        }
        runs = [
            [cost_of(name, *options, "--db", f"{folder}/{name}{run}.db") for name, options in commands.items()]
            + [bare_cost(file, Path(folder, f"bare{run}.db"))]
            for run in range(3)
        ]
    for name, costs in zip([*commands, "the bare aggregate, from the file"], zip(*runs, strict=True), strict=True):
        seconds, cpu = map(median, zip(*map(astuple, costs), strict=True))
        yield {
            "command": name,
            "records a second": f"{count / seconds:,.0f}",
            "CPU a record": f"{1e6 * cpu / count:.0f} µs",
        }


def growth(count: int = 100_000) -> Iterator[Row]:
    with Postgres() as postgres:
        yield from pages_read(postgres.create_database(), [count // 100, count // 10, count], count // 20)


def size(count: int = 5_000) -> Iterator[Row]:
    def bytes_each(ledger: Ledger) -> str:
        database = ledger.parts.database
        sqlite = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        with database.reading() as connection:
            return f"{connection.exec_driver_sql(sqlite if database.path else tables).scalar_one() / count:,.0f}"

    sent = sum(len(orjson.dumps(record)) for record in workload.records(count)) // count
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        for name, db in (("SQLite", f"{folder}/size.db"), ("PostgreSQL", postgres.create_database())):
            with Ledger(db) as ledger:
                ledger.ingest(workload.records(count))
                row: Row = {"database": name, "as sent": sent, "stored": bytes_each(ledger)}
                embedded = ledger.embed_pending()
                ledger.export(export := Path(folder, f"{name}.jsonl"))
                row |= {"with vectors": bytes_each(ledger), "vectors made": embedded}
                yield row | {"exported": f"{export.stat().st_size // count:,}"}


def tenfold(count: int = 5_000) -> Iterator[Row]:
    for work in WORKS:
        costs = []
        for size in (count, 10 * count):
            with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db")) as ledger:
                costs.append(1000 * work(ledger, size))
        row: Row = {"work": work.__name__.replace("_", " "), "ms": f"{costs[0]:.2f}"}
        yield row | {"at ten times the size": f"{costs[1]:.2f}", "ratio": f"{costs[1] / costs[0]:.1f}"}


def print_table(rows: Iterable[Row]) -> None:
    for number, row in enumerate(rows):
        if not number:
            print(f"| {' | '.join(row)} |\n{'| --- ' * len(row)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (group, doors, growth, size, tenfold)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--records", type=int)
    options = parser.parse_args()
    print_table(parts[options.part](*filter(None, [options.records])))


if __name__ == "__main__":
    main()
