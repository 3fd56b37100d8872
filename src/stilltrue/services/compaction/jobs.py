"""Jobs' progress and leases. Losing them costs time and nothing else."""

import os
import socket
from datetime import timedelta

from sqlalchemy import Connection, select

from stilltrue.consumers.pipeline.unit_of_work import Writer
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.instants import Instant, instant, shifted
from stilltrue.infra.db.rows import execute_many
from stilltrue.infra.db.schema import chores

LEASE = timedelta(minutes=10)

_c = chores.c


def progress(connection: Connection, name: str) -> tuple[int, Instant | None]:
    """The position that a job has reached, and when it last ended."""
    row = connection.execute(select(_c.done_through, _c.done_at).where(_c.name == name)).first()
    return (row.done_through or 0, row.done_at) if row else (0, None)


def note(connection: Connection, name: str, **values: object) -> None:
    execute_many(connection, "INSERT INTO chores (name) VALUES (?) ON CONFLICT (name) DO NOTHING", [(name,)])
    connection.execute(chores.update().where(_c.name == name).values(name=name, **values))


class Lease:
    """The right to run one job. It ends when it is released, when it runs out, or when its process is seen dead."""

    def __init__(self, writer: Writer, name: str) -> None:
        self._writer, self._database, self._name = writer, writer.log.database, name
        self._holder = f"{os.urandom(6).hex()} {os.getpid()} {socket.gethostname()}"
        self._mine = chores.update().where(_c.name == name, _c.holder == self._holder)
        self._until: Instant = ""

    def acquire(self) -> bool:
        with self._writer.unit_of_work() as uow:
            held = uow.connection.execute(select(_c.holder, _c.held_until).where(_c.name == self._name)).first()
            if held and held.holder and held.held_until > self._now() and not _is_dead(held.holder):
                return False
            self._until = shifted(self._now(), LEASE)
            note(uow.connection, self._name, holder=self._holder, held_until=self._until)
        return True

    def renew(self, connection: Connection) -> None:
        """Called in a transaction, it also stops a runner that stalled and was replaced from committing."""
        self._until = shifted(self._now(), LEASE)
        if not connection.execute(self._mine.values(held_until=self._until)).rowcount:
            raise UnavailableError(f"another runner has taken over this {self._name}, and will finish it")

    def keep(self) -> None:
        """Renew it if half its time has gone."""
        if shifted(self._now(), LEASE / 2) > self._until:
            with self._database.writing() as connection:
                self.renew(connection)

    def release(self) -> None:
        with self._database.writing() as connection:
            connection.execute(self._mine.values(holder=None, held_until=None))

    def _now(self) -> Instant:
        return instant(self._writer.clock())


def _is_dead(holder: str) -> bool:
    _, pid, host = holder.split(" ", 2)
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


class Cursor(Lease):
    """How far a job has come, kept with its lease."""

    def position(self) -> int:
        with self._database.reading() as connection:
            return progress(connection, self._name)[0]

    def move(self, position: int) -> None:
        with self._database.writing() as connection:
            self.renew(connection)
            note(connection, self._name, done_through=position)
