"""Chat through a real broker, with default settings and no key."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from stilltrue import Ledger

THREADS = [
    ["Can you plan May for them? The refund window is 30 days.", "They ship with Parcelo."],
    ["Their refund window is now 45 days.", "Is it sunny there?"],
    ["Update the FAQ, they've switched from Parcelo to Swiftpost for shipping."],
]


def test_the_agent_gets_what_is_true_now(topic, tmp_path):
    began, lines = datetime.now(UTC) - timedelta(days=5), []
    for day, texts in enumerate(THREADS):
        said = {"thread": f"t{day}", "time": (began + timedelta(days=day)).isoformat()}
        turn = said | {"type": "message", "speaker": "Dana", "about": {"client": "larkspur"}}
        lines += [json.dumps(turn | {"text": text}) for text in texts]
    (tmp_path / "chat.jsonl").write_text("\n".join(lines))
    for command in (["publish", "chat.jsonl"], ["consume", "--until-idle"]):
        at = ["--bootstrap", topic.bootstrap, "--topic", topic.name]
        subprocess.run([sys.executable, "-m", "stilltrue", *command, *at], cwd=tmp_path, check=True)

    with Ledger(tmp_path / "stilltrue.db") as ledger:
        assert "45 days" in ledger.recall("how long do customers have to send something back?")[0].fact
        assert "Swiftpost" in ledger.recall("which carrier does Larkspur ship with?")[0].fact
        assert (len(ledger.context(client="larkspur").memories), ledger.reviews()) == (2, [])


def test_until_idle_reads_every_thread_that_is_due(topic, tmp_path):
    turn = {"type": "message", "speaker": "Dana", "time": "2026-01-01"}
    topic.send([turn | {"thread": f"t{number}", "text": f"Thanks, see you at {number}!"} for number in range(600)])
    at = ["--bootstrap", topic.bootstrap, "--topic", topic.name]
    for options, due in ((["--no-upkeep"], 600), ([], 0)):
        subprocess.run(
            [sys.executable, "-m", "stilltrue", "consume", "--until-idle", *at, *options], cwd=tmp_path, check=True
        )
        with Ledger(tmp_path / "stilltrue.db") as ledger:
            assert ledger.status().threads_due == due
