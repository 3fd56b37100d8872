"""Fuzz one parser. Needs `pip install atheris`.

python -m benchmarks.fuzz TARGET FOLDER [--seconds N] [--seed N]

TARGET is files, dates, records, mapped, framed, traces, screening, exports or proofs.
FOLDER keeps the corpus between runs, and a `finding-` file
with the input for each distinct failure. The exit status is 1 if there was one.
"""

import argparse
import os
import random
import shutil
import sys
import time
import traceback
from hashlib import sha1
from pathlib import Path

import atheris


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=120, help="of CPU time")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with atheris.instrument_imports(include=["stilltrue", "dateutil"]):
        import dateutil.parser  # noqa: F401

        import stilltrue.consumers.formats.markdown  # noqa: F401
        from benchmarks.fuzz.mutating import restructured
        from benchmarks.fuzz.targets import TARGETS, open_target
    if options.target not in TARGETS:
        parser.error(f"expected one of {', '.join(TARGETS)}")
    folder = options.folder / options.target
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    target = open_target(options.target, folder / "scratch")
    for seed in target.seeds():
        (folder / "corpus" / sha1(seed).hexdigest()).write_bytes(seed)
    found, tried, deadline = set(), 0, time.process_time() + options.seconds

    def attempt(data: bytes) -> None:
        """libFuzzer would stop at the first failure, and exits with no word of its own on those after."""
        nonlocal tried
        tried += 1
        try:
            target(data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            if (name := f"finding-{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}") not in found:
                found.add(name)
                (folder / name).write_bytes(data)
                print(f"{folder / name}: {str(error)[:200]!r}", flush=True)
        if time.process_time() > deadline:
            print(f"{options.target}: {tried:,} inputs, {len(found)} distinct failures", flush=True)
            os._exit(bool(found))

    def mutate(data: bytes, limit: int, seed: int) -> bytes:
        chance = random.Random(seed)
        changed = restructured(data, chance) if chance.random() < 0.6 else None
        return changed if changed and len(changed) <= limit else atheris.Mutate(data, limit)

    flags = [f"-seed={options.seed}", f"-artifact_prefix={folder}/", "-max_len=16384", "-timeout=20", "-verbosity=0"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), "-len_control=50", *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
