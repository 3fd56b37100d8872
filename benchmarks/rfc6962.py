"""Whether the tree accepts and refuses the same proofs as another implementation of RFC 6962.

    python -m benchmarks.rfc6962 FOLDER

The folder holds `inclusion.jsonl` and `consistency.jsonl`: the test cases of transparency-dev/merkle, one JSON object
a line, with hashes in base64 and `wantErr` on those that must be refused.
"""

import argparse
import json
from base64 import b64decode
from pathlib import Path
from typing import Any

from stilltrue.replay.proofs.tree import is_consistent, is_included


def accepts(case: dict[str, Any]) -> bool:
    hashes = {name: b64decode(case.get(name) or "") for name in ("leafHash", "root", "root1", "root2")}
    path = [b64decode(node or "") for node in case["proof"] or ()]
    if "leafIdx" in case:
        return is_included(hashes["leafHash"], case["leafIdx"], case["treeSize"], path, hashes["root"])
    return is_consistent(case["size1"], hashes["root1"], case["size2"], hashes["root2"], path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, failed = parser.parse_args().folder, False
    for kind in ("inclusion", "consistency"):
        cases = [json.loads(line) for line in (folder / f"{kind}.jsonl").read_text().splitlines()]
        wrong = [case["desc"] for case in cases if accepts(case) == case["wantErr"]]
        print(f"{kind}: {len(cases) - len(wrong)} of {len(cases)} agree", *wrong, sep="\n  ")
        failed |= bool(wrong)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
