"""What an auditor is handed. It may be refused in our own words, and passes only if it says what was signed."""

import io
import json
from contextlib import suppress
from hashlib import sha256

from benchmarks.fuzz import samples
from benchmarks.fuzz.inputs import Target
from stilltrue import Ledger
from stilltrue.api.proving import verify_proof
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.replay.proofs.keys import Keys
from stilltrue.replay.transfer.importer import import_export, verify_export
from stilltrue.replay.verify.anchors import Anchors, Trust, read_checkpoint


class Evidence(Target):
    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        assert ledger.parts.database.path
        with Ledger(f"{ledger.parts.database.path}-source", settings=ledger.settings) as source:
            source.ingest([samples.STORY[0], samples.STORY[5] | {"tenant": "other"}])
            self.first = source.checkpoint()
            source.ingest([*samples.STORY[1:3], {"id": "bad"}])
            source.erase(id="f", tenant="other")
            self.last = source.checkpoint()
            self.events = [event.as_dict() for event in source.events()]
            self.proofs = [source.prove("a"), source.prove_consistency(self.first, self.last)]
            self.exports = [io.BytesIO(), io.BytesIO()]
            source.export(self.exports[0])
            source.export(self.exports[1], tenant="other")
        self.trust = Trust(self.last.public_key, Keys(None))


class Proofs(Evidence):
    """A proof, or else a checkpoint."""

    def seeds(self) -> list[bytes]:
        return [*map(samples.lines, [*self.proofs, {"note": self.last.note}]), self.last.note.encode()]

    def __call__(self, data: bytes) -> None:
        signed = [(one.origin, one.size, one.root) for one in (self.first, self.last)]
        try:
            checkpoint = read_checkpoint(data.decode(errors="replace") + "\n")
        except ValueError:
            pass
        else:
            assert self.trust.objection(checkpoint) or (checkpoint.origin, checkpoint.size, checkpoint.root) in signed
        with suppress(StilltrueError):
            proven = verify_proof(data, key=self.last.public_key, settings=self.ledger.settings)
            assert not proven.report.ok or proven.report.root in (self.first.root, self.last.root)
            assert all(event.content is None or event.as_dict() in self.events for event in proven.events)


class Exports(Evidence):
    """Each input is tried as it is, and with its hashes made good, as a forger would."""

    def seeds(self) -> list[bytes]:
        return [export.getvalue() for export in self.exports]

    def __call__(self, data: bytes) -> None:
        for file in filter(None, [data, resealed(data)]):
            with suppress(StilltrueError):
                report = verify_export(io.BytesIO(file), Anchors([self.last], self.trust))
                assert not report.ok or report.root == self.last.root
            with suppress(StilltrueError), self.ledger.parts.writer.dry_run():
                import_export(self.ledger.parts.database, io.BytesIO(file))
                self.ledger.history()
                self.ledger.status()


def resealed(data: bytes) -> bytes | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        header, *rest, _ = map(json.loads, data.splitlines())
        tree = Frontier()
        for line in (line for line in rest if "state" in line):
            if "content" in line:
                hashed = sha256(bytes.fromhex(line["salt"]) + line["content"].encode()).hexdigest()
                if (state := json.loads(line["state"])).get("content_hash") != hashed:
                    line["state"] = json.dumps(state | {"content_hash": hashed})
            line["node"] = tree.append(leaf_hash(line["state"].encode())).hex()
        body = samples.lines(header | {"root": tree.root().hex()}, *rest)
        return body + samples.lines({"sha256": sha256(body).hexdigest()})
    return None
