"""Ingest under faults, on Apache Kafka and both databases; then look for anything lost, doubled or back from erasure.

python -m benchmarks.soak [--faults N] [--brokers N] [--seed N] [--only sqlite|postgresql] [--tmpfs] [--logs FOLDER]
"""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.soak.disk import small_disk
from benchmarks.soak.rig import Rig
from benchmarks.soak.run import soak
from stilltrue.infra.deploy.broker import Broker
from stilltrue.infra.deploy.postgres import Postgres

DATABASES = ("sqlite", "postgresql")


def run(brokers: list[Broker], database: str, options: argparse.Namespace) -> bool:
    began = time.monotonic()
    with ExitStack() as stack:
        folder = Path(options.logs or stack.enter_context(tempfile.TemporaryDirectory()), database)
        folder.mkdir(parents=True)
        disk = stack.enter_context(small_disk()) if options.tmpfs else None
        postgres = stack.enter_context(Postgres(disk)) if database == "postgresql" else None
        outcome = soak(
            Rig(brokers, postgres, folder, disk),
            options.seed,
            options.faults,
            lambda fault: print(f"{time.monotonic() - began:4.0f} s  {fault}", file=sys.stderr),
        )
    account = outcome.account
    print(f"{database}, seed {options.seed}: {outcome.faults.total()} faults in {time.monotonic() - began:.0f} s")
    print(f"  acknowledged records: {len(account.sent) + sum(account.unnamed.values()):,}")
    print(f"  subjects erased: {len(account.erased)}")
    print(f"  reverts, holds and conversations: {len(account.reverted)}, {len(account.held)}, {len(account.speakers)}")
    for title, counts in (("faults", outcome.faults), ("jobs that ran to their end", outcome.jobs)):
        print(f"  {title}: {', '.join(f'{name} {count}' for name, count in counts.most_common())}")
    for problem in outcome.problems or ["no problem found"]:
        print(f"  {problem}", flush=True)
    return not outcome.problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=50, help="on each database")
    parser.add_argument("--brokers", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=DATABASES)
    parser.add_argument("--tmpfs", action="store_true", help="keep the databases on a small disk to fill; needs root")
    parser.add_argument("--logs", type=Path, help="a new folder in which to keep the commands' output")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        brokers = [stack.enter_context(Broker(replicas=options.brokers))]
        for number in range(2, options.brokers + 1):
            brokers.append(stack.enter_context(Broker(beside=brokers[0], number=number, replicas=options.brokers)))
        passed = [run(brokers, database, options) for database in ([options.only] if options.only else DATABASES)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
