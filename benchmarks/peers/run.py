"""One run, inside the peers' environment."""

import gc
import os
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.peers import chart, options, recalling, report, showing, writing
from benchmarks.peers.environment import CACHE, CHECKOUT


def main() -> None:
    arguments = options.parse()
    sizes = options.QUICK if arguments.quick else options.Sizes()
    sizes = replace(sizes, events=arguments.events or sizes.events)
    parts = {
        "write": writing.single,
        "ingest": writing.batched,
        "recall": recalling.measure,
        "show": partial(showing.scaling, big_ledger=arguments.big_ledger),
        "start": showing.cold,
    }
    found, loads = [], []
    for name in arguments.only or options.PARTS:
        began = time.monotonic()
        # Not the system's temporary folder, which may be in memory, where a sync is free.
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            found.append(parts[name](Path(folder), sizes))
            gc.collect()
        loads.append(os.getloadavg()[0])
        print(report.tables(found[-1]), end="\n\n", flush=True)
        print(f"({name} took {time.monotonic() - began:.0f} s)\n", file=sys.stderr)

    print(report.targets(found))
    whole = not arguments.quick and not arguments.only
    drawing = (CHECKOUT / "docs" if whole else CACHE) / "speed.svg"
    chart.draw([table for findings in found for table in findings.tables], drawing)
    if whole:
        report.publish(found, loads, drawing.with_name("measurements.md"))
    print(f"Wrote {drawing}{' and its page' * whole}", file=sys.stderr)


if __name__ == "__main__":
    main()
