"""The OpenAPI document: what FastAPI infers, and what the gate and the ingest path add to it."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from stilltrue.domain.records import REQUIRED, Record
from stilltrue.server.gate import ACTION, ANY_KEY, NO_KEY
from stilltrue.server.identity import CSRF_HEADER
from stilltrue.server.problems import MEANINGS, MEDIA_TYPE, Problem

_SCHEMAS = "#/components/schemas/"
_SECURITY = {
    "key": {"type": "http", "scheme": "bearer", "description": "From `stilltrue keys create`."},
    "session": {
        "type": "apiKey",
        "in": "header",
        "name": CSRF_HEADER,
        "description": "For the console. It counts only together with the cookie that POST /v1/session sets.",
    },
}
_TENANT = {
    "name": "tenant",
    "in": "query",
    "required": False,
    "description": "The key's own tenant, which is also the default. Any other is refused.",
    "schema": {"type": "string"},
}


def describe(app: FastAPI) -> dict[str, Any]:
    document = app.openapi()
    components = document["components"]
    components["securitySchemes"] = _SECURITY
    schemas = components["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = TypeAdapter(Problem).json_schema(ref_template=f"{_SCHEMAS}{{model}}")
    components["schemas"] = dict(sorted((problem.pop("$defs") | schemas | {"Problem": problem, **_record()}).items()))
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _complete(path, operation)
    return document


def _record() -> dict[str, Any]:
    schema = TypeAdapter(Record).json_schema()
    needed = "; ".join(f"`{kind}` needs {', '.join(fields)}" for kind, fields in REQUIRED.items())
    return {"Record": schema | {"description": f"{schema['description']} {needed}."}}


def _complete(path: str, operation: dict[str, Any]) -> None:
    action = operation.get(ACTION)
    codes = {421} if path == "/healthz" else {421, 503}
    if action:
        codes |= {400, 401, 403, 429}
        codes |= {408, 409, 413, 415} if "requestBody" in operation else set()
        codes |= {404} if "{" in path or action in ("erase", "review", "audit") else set()
        codes |= {409} if "{" in path or action == "audit" else set()
        codes |= {422} if path == "/v1/records" else set()
    if action not in (None, NO_KEY):
        operation["security"] = [{name: []} for name in _SECURITY]
        operation["parameters"] = [*operation.get("parameters", ()), _TENANT]
    if action not in (None, NO_KEY, ANY_KEY):
        operation["description"] += f"\n\nNeeds a key that allows `{action}`."
    operation["responses"].pop("422", None)
    for code in sorted(codes):
        content = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
        operation["responses"][str(code)] = {"description": MEANINGS[code], "content": content}
