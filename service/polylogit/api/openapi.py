"""What FastAPI cannot see for the OpenAPI document: bodies that routes read themselves, keys, errors."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from polylogit.api.access import FOR_STATIONS, OPEN
from polylogit.api.bodies import USUAL_FILE_TYPES
from polylogit.api.problems import MEDIA_TYPE
from polylogit.schemas.problem import Problem

_REFERENCE = "#/components/schemas/{model}"
_BODIES: dict[str, type[BaseModel]] = {}
_FILE = {"type": "string", "format": "binary"}
_KEYS = {
    "apiKey": "POLYLOGIT_API_KEY, needed if the service has one. It may do everything.",
    "predictKey": "POLYLOGIT_PREDICT_KEY, for test stations. It may predict and read cards.",
}
_PLAIN_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}


def takes(body: type[BaseModel], file_options: type[BaseModel] | None = None) -> dict[str, Any]:
    """Mark a route as reading this JSON, or else a file with these options."""
    _BODIES.update({schema.__name__: schema for schema in (body, file_options) if schema})
    return {"x-body": body.__name__, "x-file-options": file_options and file_options.__name__}


def complete(app: FastAPI) -> None:
    generate = app.openapi

    def document() -> dict[str, Any]:
        if app.openapi_schema is None:
            _complete(generate())
        return generate()

    app.openapi = document  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    wanted: list[Any] = [(schema, "validation") for schema in (*_BODIES.values(), Problem)]
    schemas = (
        models_json_schema(wanted, ref_template=_REFERENCE)[1]["$defs"] | document["components"]["schemas"]
    )
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    keys = {name: {"type": "http", "scheme": "bearer", "description": use} for name, use in _KEYS.items()}
    document["components"] = {"schemas": schemas, "securitySchemes": keys}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            if not OPEN.fullmatch(route):
                operation["security"] = [
                    {key: []} for key in list(_KEYS)[: 2 if FOR_STATIONS.fullmatch(route) else 1]
                ]
            for parameter in operation.get("parameters", []):
                if examples := parameter["schema"].get("examples"):
                    parameter["example"] = examples[0]  # Swagger UI fills in only this one.
            _describe_errors(operation, plain=path.startswith("/v2"))
            if body := operation.pop("x-body", None):
                _describe_body(operation, body, schemas.get(operation.pop("x-file-options", None)))


def _describe_errors(operation: dict[str, Any], plain: bool) -> None:
    problem = {"schema": {"$ref": _REFERENCE.format(model="Problem")}}
    content = {"application/json": {"schema": _PLAIN_ERROR}} if plain else {MEDIA_TYPE: problem}
    operation["responses"].pop("422", None)
    operation["responses"]["4XX"] = {"description": "Refused; the reply says why.", "content": content}
    operation["responses"]["5XX"] = {"description": "A full disk, or a worker that died.", "content": content}


def _describe_body(operation: dict[str, Any], body: str, options: dict[str, Any] | None) -> None:
    content: dict[str, Any] = {"application/json": {"schema": {"$ref": _REFERENCE.format(model=body)}}}
    operation["requestBody"] = {"required": True, "content": content}
    if options is None:
        return
    fields = {name: _as_text(schema) for name, schema in options["properties"].items()}
    form: dict[str, Any] = {
        "type": "object",
        "required": ["file"],
        "properties": {"file": {"type": "array", "items": _FILE}, **fields},
    }
    if "label" in fields:
        form["properties"]["verdicts"] = _FILE | {
            "description": "A second file, whose verdicts are joined by part."
        }
    content["multipart/form-data"] = {"schema": form}
    content.update({media: {"schema": _FILE} for media in USUAL_FILE_TYPES})
    operation.setdefault("parameters", []).extend(
        {
            "name": name,
            "in": "query",
            "schema": schema,
            "description": f"With a file. {schema['description']}",
        }
        for name, schema in fields.items()
    )


def _as_text(schema: dict[str, Any]) -> dict[str, Any]:
    """An option as a query or a form gives it. It has no default, which Swagger UI would send."""
    kinds = schema.get("anyOf", [schema])
    repeats = any(
        kind.get("type") == "array" and "items" in kind and _is_word(kind["items"]) for kind in kinds
    )
    shape = {"type": "array", "items": {"type": "string"}} if repeats else {"type": "string"}
    return shape | {"description": schema.get("description", "")}


def _is_word(schema: dict[str, Any]) -> bool:
    return any(kind.get("type") == "string" for kind in schema.get("anyOf", [schema]))
