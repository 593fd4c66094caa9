"""Reading request bodies, never past their limits."""

import asyncio
from functools import lru_cache
from typing import Literal, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope

from polylogit.api.forms import Form
from polylogit.api.headers import Headers, as_utf8, charset_of
from polylogit.disk import disk_errors
from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.jobs.upload import Upload
from polylogit.jobs.workspace import Workspace
from polylogit.schemas.base import Input, parse_json
from polylogit.settings import MIB, Settings
from polylogit.tables.shapes.files import File

Kind = Literal["json", "file", "form"]
Body = TypeVar("Body", bound=Input)

USUAL_FILE_TYPES = (
    "text/csv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.apache.parquet",
)
FILE_TYPES = (
    *USUAL_FILE_TYPES,
    "text/tab-separated-values",
    "application/x-parquet",
    "application/parquet",
    "application/vnd.ms-excel",  # what Windows calls a CSV file
    "application/octet-stream",
    "application/gzip",
    "application/x-gzip",
    "application/x-bzip2",
    "application/zip",
    "application/x-zip-compressed",
    "application/x-tar",
)
TO_FILES = "send the rows as a CSV or Parquet file"
SMALL_BODY = MIB


@lru_cache(maxsize=64)
def _kind(content_type: bytes) -> Kind:
    media = content_type.partition(b";")[0].strip().lower().decode("latin-1")
    if media in ("application/json", "") or media.endswith("+json"):
        return "json"
    if media == "multipart/form-data":
        return "form"
    if media in FILE_TYPES:
        return "file"
    raise UnsupportedType(
        f"Content-Type {media[:80]!r} is not one that is read here; "
        "use application/json, or for a file text/csv, application/octet-stream or multipart/form-data."
    )


def kind_of(headers: Headers) -> Kind:
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise UnsupportedType(
            "Content-Encoding is not read here; leave it out, and send a compressed file as application/gzip."
        )
    return _kind(headers.get(b"content-type", b""))


def headers_of(request: Request) -> Headers:
    return dict(request.scope["headers"])


def too_large(limit: int, remedy: str) -> TooLarge:
    size = f"{limit / MIB:,.0f} MiB" if limit % MIB == 0 else f"{limit:,} bytes"
    return TooLarge(f"The body is over the limit of {size}; {remedy}.")


def limited(receive: Receive, headers: Headers, limit: int, remedy: str) -> Receive:
    """Refuse a body that says it is too large at once, and a chunked one when it gets there."""
    if b"transfer-encoding" not in headers:
        if int(headers.get(b"content-length", 0)) > limit:
            raise too_large(limit, remedy)
        return receive
    seen = 0

    async def counted() -> Message:
        nonlocal seen
        message = await receive()
        seen += len(message.get("body", b""))
        if seen > limit:
            raise too_large(limit, remedy)
        return message

    return counted


async def read_all(receive: Receive) -> bytes:
    chunks = []
    while (message := await receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(chunks)
    raise ClientDisconnect


def json_only(request: Request) -> Headers:
    headers = headers_of(request)
    if kind_of(headers) != "json":
        raise UnsupportedType("This route takes application/json.")
    return headers


async def small_json(request: Request, schema: type[Body]) -> Body:
    receive = limited(request.receive, json_only(request), SMALL_BODY, "send only the fields to set")
    return schema.check(parse_json(as_utf8(await read_all(receive), headers_of(request))))


def refuse_options_beside_json(fields: list[tuple[str, str]]) -> None:
    if fields:
        raise InvalidInput(f"With a JSON body, {fields[0][0][:80]!r} goes in the body and not in the query.")


async def spool(
    scope: Scope, receive: Receive, workspace: Workspace, settings: Settings, *own: str
) -> Upload:
    """Stream the body to disk. `own` are query parameters of the route, and no options."""
    headers = dict(scope["headers"])
    kind, path = kind_of(headers), workspace.folder / "body"
    if kind == "json":
        receive = limited(receive, headers, settings.max_json_bytes, TO_FILES)
    else:
        receive = limited(receive, headers, settings.max_upload_bytes, "split it, or use the command line")
    request = Request(scope, receive)
    fields = [(name, text) for name, text in request.query_params.multi_items() if name not in own]
    if kind == "json":
        refuse_options_beside_json(fields)
    content_type, files = request.headers.get("content-type", ""), [File(path, "")]
    verdicts: list[File] = []
    with disk_errors():
        if kind == "form":
            options, files, verdicts, content_type = await Form(request, workspace.folder).read()
            fields += options
        elif kind == "json" and charset_of(content_type):
            path.write_bytes(await asyncio.to_thread(as_utf8, await read_all(receive), headers))
        else:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
    if (charset := charset_of(content_type)) and "encoding" not in dict(fields):
        fields.append(("encoding", charset))
    return Upload(files, None if kind == "json" else fields, verdicts)
