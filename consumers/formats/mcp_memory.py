"""The file of the reference MCP memory server: one entity or relation a line, with no ids and no times."""

from collections.abc import Iterator
from typing import Any

from stilltrue.consumers.formats.cursor import Cursor
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, present, with_derived_id
from stilltrue.consumers.formats.json_file import MAX_BUNDLE, items
from stilltrue.consumers.pipeline.delivery import Delivery

_EXPECTED = "expected an entity with `name` and `observations`, or a relation with `from`, `to` and `relationType`"


def read_mcp_memory(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    def claim(origin: str, **fields: Any) -> Delivery:
        shared = {"tenant": defaults.tenant, "scope": defaults.scope or IMPORT_SCOPE, "thread": defaults.thread}
        return Delivery(with_derived_id(present(**shared, kind="fact", **fields)), origin)

    for item in items(cursor, name, MAX_BUNDLE):
        match item.fields:
            case {"type": "entity", "name": str(subject), "observations": list(observations)}:
                metadata = present(entity_type=item.fields.get("entityType"))
                if not observations:
                    yield Delivery(origin=item.origin, skip="the entity has no observations")
                for observation in observations:
                    yield claim(item.origin, subject=subject, fact=observation, metadata=metadata)
            case {"type": "relation", "from": str(subject), "to": str(other), "relationType": str(relation)}:
                fact = f"{subject} {relation.replace('_', ' ')} {other}"
                yield claim(item.origin, subject=subject, attribute=relation, fact=fact, many=True)
            case _:
                yield Delivery(origin=item.origin, problem=item.problem or _EXPECTED)
