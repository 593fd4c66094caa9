"""The least that any server must do: read the request, and write as many bytes as its path says."""

from functools import cache
from typing import Any

from benchmarks.peers.serving import tune_process

_zeros = cache(bytes)


async def app(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        return
    while (await receive()).get("more_body"):
        pass
    size = int(scope["path"][1:])
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % size)]})
    await send({"type": "http.response.body", "body": _zeros(size)})


tune_process()
