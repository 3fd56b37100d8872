"""Which projections a ledger has, and what the replay facets share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stilltrue.api.bootstrap import Facet, Parts
from stilltrue.domain.errors import ForbiddenError, StilltrueError
from stilltrue.domain.grants import OPERATOR
from stilltrue.projections.base import Projection
from stilltrue.projections.builtin import BUILT_IN

if TYPE_CHECKING:
    from stilltrue.replay.rebuild.follower import Follower


class Projecting(Facet):
    def _as_operator(self, to: str) -> None:
        if self.grant != OPERATOR:
            raise ForbiddenError(f"only the ledger's operator may {to}: no key allows it")

    def _unsealed(self) -> None:
        if self.parts.database.sealed:
            raise StilltrueError(self.parts.database.sealed)

    def _own_projections(self) -> list[Projection]:
        return self.parts.part(follower).projections()


def follower(parts: Parts) -> "Follower":
    from stilltrue.replay.rebuild.follower import Follower

    made = Follower(parts.database, parts.settings.projections)
    parts.closing.callback(made.close)
    return made


def following(parts: Parts) -> "Follower":
    """The follower, told of each commit."""
    made = parts.part(follower)
    parts.writer.after_commit.append(made.after_commit)
    return made


def chosen(names: Sequence[str], own: Sequence[Projection]) -> list[Projection]:
    """The projections with these names, or with none given, all."""
    known = {projection.name: projection for projection in (*BUILT_IN, *own)}
    for name in names:
        if name not in known:
            raise StilltrueError(
                f"there is no projection `{name}` here, only {', '.join(known)}. "
                "One of your own has to be named in the setting `projections`"
            )
    return [projection for name, projection in known.items() if name in names or not names]
