"""Agents that write through three doors, and an account of what each was told had arrived."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

import orjson
from kafka import KafkaProducer, errors

from benchmarks.soak.rig import Rig
from benchmarks.workload import FACTS, START
from stilltrue import Publisher
from stilltrue.domain.errors import StilltrueError, UnavailableError

Record = dict[str, Any]

PAUSE_SECONDS = 0.25
ERASE_EVERY_SECONDS = 6


@dataclass
class Account:
    sent: list[Record] = field(default_factory=list)
    """Acknowledged records with an id."""
    unnamed: dict[str, bool] = field(default_factory=dict)
    """The subjects of records without an id, which only the offsets keep from doubling, and whether acknowledged."""
    doomed: set[str] = field(default_factory=set)
    """Subjects whose erasure was begun."""
    erased: set[str] = field(default_factory=set)
    """Those whose erasure ended with a receipt."""
    reverted: set[str] = field(default_factory=set)
    """The ids of mistakes that were taken back."""
    held: set[str] = field(default_factory=set)
    """Subjects under a hold, whose erasure was asked for all the same."""
    speakers: set[str] = field(default_factory=set)
    """Each said one lasting thing, in a thread that closed."""
    _numbers: Iterator[int] = field(default_factory=count)

    def doom(self) -> str:
        """The next person to erase."""
        self.doomed.add(name := person(next(self._numbers)))
        return name


def person(number: int) -> str:
    return f"quillon{number:04}x"


def story(seed: int, door: str, account: Account) -> Iterator[Record]:
    """Claims in no order of time, changes to them, drafts long spent, and facts about people, erased ones too."""
    chance, targets = random.Random(f"{seed} {door}"), []
    for number in count():
        record: Record = {"id": f"{door}-{number}", "time": (START + timedelta(days=700 * chance.random())).isoformat()}
        attribute, draw = chance.choice(list(FACTS)), chance.random()
        claim = {"attribute": attribute, "fact": FACTS[attribute].format(chance.randrange(10, 90_000))}
        if draw < 0.05 and targets:
            record |= {"type": "corrected", "target": targets.pop(), "fact": f"The figure is {number}"}
            record["time"] = (START + timedelta(days=701, seconds=number)).isoformat()
        elif draw < 0.15:
            record |= claim | {"scope": "client", "subject": f"prospect-{chance.randrange(50)}", "kind": "draft"}
        elif draw < 0.35:
            name = person(chance.randrange(len(account.doomed) + 5))
            record |= claim | {"scope": "collaborator", "subject": name, "fact": f"{name} sits at desk {number}"}
        else:
            record |= claim | {"scope": "client", "subject": f"client-{chance.randrange(100)}"}
            targets.append(record["id"])
        yield record


class Traffic:
    """Each method writes until `stop` is set. A record with an id is sent until it is acknowledged."""

    def __init__(self, rig: Rig, seed: int, account: Account, stop: threading.Event) -> None:
        self._rig, self._seed, self._account, self._stop = rig, seed, account, stop

    def publish(self) -> None:
        with Publisher(self._rig.bootstrap, self._rig.topic) as publisher:
            self._send("kafka", publisher.publish, 6)

    def write(self) -> None:
        self._send("direct", self._rig.ledger.ingest, 3)

    def produce(self) -> None:
        unnamed = self._account.unnamed
        with closing(KafkaProducer(bootstrap_servers=self._rig.bootstrap, enable_idempotence=True)) as producer:
            while not self._stop.wait(PAUSE_SECONDS):
                subject = f"unnamed-{len(unnamed)}"
                record = {"scope": "connection", "subject": subject, "attribute": "state", "fact": "It is connected"}
                unnamed[subject] = False
                with suppress(errors.KafkaError):
                    producer.send(self._rig.topic, orjson.dumps(record), subject.encode()).get(60)
                    unnamed[subject] = True

    def erase(self) -> None:
        """Beside the `erase` commands, which are few because each has to start."""
        while not self._stop.wait(ERASE_EVERY_SECONDS):
            name = self._account.doom()
            self._insist(partial(self._rig.ledger.erase, subject=name))
            self._account.erased.add(name)

    def govern(self) -> None:
        """A mistake and its revert, a hold that an erasure meets, and a conversation, in turn."""
        ledger, account = self._rig.ledger, self._account
        for number in count():
            if self._stop.wait(ERASE_EVERY_SECONDS / 2):
                return
            mistake = {"id": f"mistake-{number}", "subject": f"client-{number % 100}", "attribute": "licensed_seats"}
            self._insist(partial(ledger.remember, "They have no seats", scope="client", time="2025-01-01", **mistake))
            self._insist(partial(ledger.revert, ids=[mistake["id"]]))
            account.reverted.add(mistake["id"])

            party = f"party-{number}"
            self._insist(partial(self._hold, party))
            spent = {"id": party, "subject": party, "attribute": "case", "time": "2024-01-01", "kind": "draft"}
            self._insist(partial(ledger.remember, "Is in dispute", scope="connection", **spent))
            with suppress(StilltrueError):
                ledger.erase(subject=party)
            account.held.add(party)

            turn = {
                "thread": f"call-{number}",
                "speaker": f"speaker{number}",
                "role": "user",
                "text": "I live in Ghent.",
            }
            closed = {"id": f"end-{number}", "type": "thread_closed", "thread": turn["thread"]}
            self._insist(partial(ledger.ingest, [{"id": f"turn-{number}", "type": "message", **turn}, closed]))
            account.speakers.add(turn["speaker"])

    def _hold(self, name: str) -> None:
        if name not in {hold.name for hold in self._rig.ledger.holds()}:
            self._rig.ledger.add_hold(name, subject=name)

    def _insist(self, call: Callable[[], object]) -> None:
        while not self._rig.abandoned:
            with suppress(UnavailableError):
                call()
                return
            time.sleep(1)

    def _send(self, door: str, send: Callable[[list[Record]], object], size: int) -> None:
        records, chance, sent = story(self._seed, door, self._account), random.Random(self._seed), self._account.sent
        batch: list[Record] = []
        while not self._stop.wait(PAUSE_SECONDS) or (batch and not self._rig.abandoned):
            batch = batch or [next(records) for _ in range(size)]
            with suppress(UnavailableError):
                send([*batch, *chance.sample(sent, min(len(sent), 2))])
                sent += batch
                batch = []
