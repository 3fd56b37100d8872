"""The files of MCP memory servers: entities and relations, one a line or as a whole graph."""

from collections.abc import Iterator
from typing import Any

from stilltrue.consumers.formats.cursor import Cursor
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, present, with_derived_id
from stilltrue.consumers.formats.json_file import MAX_BUNDLE, items
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.names import snake_case

_EXPECTED = "expected an entity with `name` and `observations`, or a relation with `from`, `to` and `relationType`"
_LISTS = ("entities", "relations", "relationships")
_SYNONYMS = {"source": "from", "from_entity": "from", "target": "to", "to_entity": "to", "entity_name": "name"}


def read_mcp_memory(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    def claim(origin: str, **fields: Any) -> Delivery:
        shared = {"tenant": defaults.tenant, "scope": defaults.scope or IMPORT_SCOPE, "thread": defaults.thread}
        return Delivery(with_derived_id(present(**shared, kind="fact", **fields)), origin)

    for item in items(cursor, name, MAX_BUNDLE):
        for part in _parts(item.fields):
            fields = {_SYNONYMS.get(key := snake_case(name), key): value for name, value in part.items()}
            sort = None if fields.get("type") in ("entity", "relation") else fields.get("type")
            match {"relation_type": sort} | fields:
                case {"name": str(subject), "observations": list(observations)}:
                    metadata = present(entity_type=fields.get("entity_type") or sort)
                    if not observations:
                        yield Delivery(origin=item.origin, skip="the entity has no observations")
                    for observation in observations:
                        yield claim(item.origin, subject=subject, metadata=metadata, **_observed(observation))
                case {"from": str(subject), "to": str(other), "relation_type": str(relation)}:
                    fact = f"{subject} {relation.replace('_', ' ')} {other}"
                    yield claim(item.origin, subject=subject, attribute=relation, fact=fact, many=True)
                case {"type": "_aim"}:
                    yield Delivery(origin=item.origin, skip="the line only marks the file")
                case _:
                    yield Delivery(origin=item.origin, problem=item.problem or _EXPECTED)


def _parts(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """The entities and relations of a whole graph, whose entities may be keyed by name. Else the object itself."""
    if not any(isinstance(fields.get(name), list | dict) for name in _LISTS) or "observations" in fields:
        return [fields]
    parts: list[Any] = []
    for listed in (fields.get(name) for name in _LISTS):
        if isinstance(listed, dict):
            parts += ({"name": name, **one} if isinstance(one, dict) else one for name, one in listed.items())
        elif isinstance(listed, list):
            parts += listed
    return [part if isinstance(part, dict) else {} for part in parts]


def _observed(observation: object) -> dict[str, Any]:
    """Some servers keep an observation as an object, with its time."""
    if not isinstance(observation, dict):
        return {"fact": observation}
    given = {snake_case(name): value for name, value in observation.items()}
    return {
        "fact": given.get("content") or given.get("text"),
        "time": given.get("timestamp") or given.get("created_at"),
    }
