"""How much of what lasts an extractor keeps, and how much of what it writes lasts.

python -m benchmarks.consolidation benchmarks/data/episodes_blind.jsonl
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from stilltrue.domain.extraction import BuiltinExtractor, Extractor, Turn

START = datetime(2026, 3, 4, 9, tzinfo=UTC)


def read(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def turns_of(episode: Any) -> list[Turn]:
    about = {"client": episode["client"]}
    return [
        Turn(str(i), message["speaker"], message["role"], message["text"], START + timedelta(minutes=i), about)
        for i, message in enumerate(episode["messages"])
    ]


def states(text: str, label: Any) -> bool:
    return all(part.casefold() in text.casefold() for part in label["must"])


def score(extractor: Extractor, episodes: Iterable[Any], *, verbose: bool = False) -> Counter[str]:
    """A written memory is durable if it states a `keep` label and no `drop` label. Only its fact is read."""
    counts: Counter[str] = Counter()
    for episode in episodes:
        written = extractor.extract(episode["thread"], turns_of(episode), ongoing=False)
        for label in episode["keep"]:
            scopes = [extract.scope for extract in written if states(extract.fact, label)]
            counts.update(wanted=1, kept=bool(scopes), placed=label["scope"] in scopes)
            if verbose and label["scope"] not in scopes:
                print(f"  {episode['thread']}: wanted {label['must']} in {label['scope']}, found in {scopes}")
        for extract in written:
            keep, drop = (any(states(extract.fact, label) for label in episode[key]) for key in ("keep", "drop"))
            counts.update(written=1, durable=keep and not drop)
            if verbose and (drop or not keep):
                print(f"  {episode['thread']}: not wanted: {extract.fact}")
        counts.update(turns=len(episode["messages"]))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", type=Path, nargs="+", help="JSON Lines files of labelled threads")
    parser.add_argument("--verbose", action="store_true", help="print every miss")
    arguments = parser.parse_args()
    extractor = BuiltinExtractor()
    extractor.extract("", [Turn("", None, None, "Load the model before the clock starts.", START)], ongoing=False)
    for path in arguments.episodes:
        began = time.process_time()
        counts = score(extractor, read(path), verbose=arguments.verbose)
        spent = time.process_time() - began
        wholes = {"kept": "wanted", "durable": "written", "placed": "kept"}
        shares = (
            f"{part} {counts[part]}/{counts[of]} ({counts[part] / counts[of]:.0%})" for part, of in wholes.items()
        )
        print(f"{path.name}: {', '.join(shares)}, {1000 * spent / counts['turns']:.1f} ms a turn")


if __name__ == "__main__":
    main()
