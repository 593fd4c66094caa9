"""The requests behind the client's methods."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx

from polylogit.errors import InvalidInput, Unavailable
from polylogit.schemas.history import WriteOptions
from polylogit.schemas.problem import Problem
from polylogit.schemas.text import as_text
from polylogit.tables.cells import is_data_frame, unwrapped
from polylogit.tables.sending import as_json, as_parquet
from polylogit.tables.shapes.files import files_in, paths_of, scores_of, shared_folder, with_verdicts

# Training and files take as long as they take.
PATIENT = httpx.Timeout(None, connect=5)
# Smaller files are read at once, since a folder may hold more than a process can keep open.
HELD_OPEN_BYTES = 2**22


class Connection:
    def __init__(
        self, url: str = "http://localhost:8000", api_key: str | None = None, timeout: float = 30
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput(f"The service's address must start with http:// or https://, and is {url!r}.")
        headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(timeout, connect=5))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _get(self, path: str, **query: Any) -> bytes:
        return self._send("GET", path, params=given(query)).content

    def _send_parts(
        self,
        path: str,
        scores: Any,
        options: Mapping[str, Any],
        headers: Mapping[str, str] = {},
        **request: Any,
    ) -> httpx.Response:
        options = {name.rstrip("_"): value for name, value in given(options).items()}
        verdicts = options.pop("verdicts", None)
        if not is_data_frame(scores) and not paths_of(scores) and verdicts is None:
            body = as_json(options | {"scores": unwrapped(scores)})
            return self._send("POST", path, headers, content=body, **request)
        with ExitStack() as stack:
            files = [("file", part) for part in _parts(with_verdicts(scores, verdicts), options, stack)]
            files += [] if verdicts is None else [("verdicts", part) for part in _parts(verdicts, {}, stack)]
            request |= {"data": as_text(json.loads(as_json(options))), "files": files, "timeout": PATIENT}
            return self._send("POST", path, headers, **request)

    def _send(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str] = {},
        *,
        into: Any = None,
        **request: Any,
    ) -> httpx.Response:
        """With `into`, a successful reply's body is written there as it comes."""
        if "content" in request:
            headers = {**headers, "Content-Type": "application/json"}
        try:
            with self._http.stream(method, path, headers=headers, **request) as reply:
                if into is not None and reply.is_success:
                    into.writelines(reply.iter_bytes())
                else:
                    reply.read()
        except httpx.HTTPError as error:
            raise Unavailable(f"The service at {self._http.base_url} did not answer: {error}.") from error
        if reply.is_success:
            return reply
        if reply.headers.get("content-type") == "application/problem+json":
            raise Problem.model_validate_json(reply.content).error()
        raise Unavailable(
            f"{self._http.base_url} answered {reply.status_code} {reply.reason_phrase}, not as polylogit."
        )


def path_of(*steps: str) -> str:
    if not all(step.strip(".") and "/" not in step for step in steps):
        raise InvalidInput(f"{'/'.join(steps[1:])!r} is not a name or an id.")
    return "".join(f"/{quote(step, safe=':@')}" for step in steps)


def query_of(write: WriteOptions) -> dict[str, Any]:
    return write.model_dump(exclude_defaults=True)


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _parts(source: Any, options: dict[str, Any], stack: ExitStack) -> list[tuple[str, Any]]:
    """Of the folders above all the files, only those that may give a column are sent in the names."""
    if is_data_frame(scores_of(source)):
        return [("data frame", as_parquet(scores_of(source), options))]
    if not paths_of(source):
        raise InvalidInput('With "verdicts", give both those and the scores as files or as data frames.')
    files = files_in(source)
    start = shared_folder(files)
    above = "".join(f"{folder}/" for folder in start.split("/") if "=" in folder)
    return [(above + file.name.removeprefix(start), _content(file.path, stack)) for file in files]


def _content(path: Path | None, stack: ExitStack) -> Any:
    if path is None:
        return b""  # The service then tells that it was passed over.
    file = stack.enter_context(opened(path))
    if path.stat().st_size > HELD_OPEN_BYTES:
        return file
    with file:
        return file.read()


def opened(path: str | PathLike[str]) -> Any:
    if not Path(path).is_file():
        raise InvalidInput(f'There is no file "{path}"; a service takes saved files, and no pipe.')
    return Path(path).open("rb")
