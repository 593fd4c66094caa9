"""Who may do what. Any route that is not listed here needs the API key."""

import re
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address

from starlette.types import Scope

from polylogit.api.headers import Headers
from polylogit.errors import Forbidden, Unauthorized
from polylogit.settings import Settings

# These show no data.
OPEN = re.compile(r"(GET|HEAD) /(health|v2/health/(live|ready)|docs|openapi\.json|(static|docs-static)/.*)?")
FOR_STATIONS = re.compile(r"POST /(predict|v2/models/.+/infer)|GET /(models/[^/]+|v2|v2/models/.+)")
_FORWARDED = {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"}


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower().rstrip(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@lru_cache(maxsize=256)
def _names_loopback(host: bytes) -> bool:
    match = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::[0-9]+)?", host.decode("latin-1"))
    return match is not None and is_loopback(match[1] or match[2])


class Access:
    def __init__(self, settings: Settings) -> None:
        self._api_key, self._predict_key = (
            key.get_secret_value().encode() if key else None
            for key in (settings.api_key, settings.predict_key)
        )

    def check(self, scope: Scope, headers: Headers) -> None:
        if self._api_key is None:
            return _check_local(scope, headers)
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        if compare_digest(key, self._api_key):
            return None
        route = f"{scope['method']} {scope['path']}"
        station = self._predict_key is not None and compare_digest(key, self._predict_key)
        if (station and FOR_STATIONS.fullmatch(route)) or OPEN.fullmatch(route):
            return None
        if station:
            raise Forbidden("The predict key only predicts and reads cards; this needs the API key.")
        problem = "The key is wrong" if key else "This needs a key"
        raise Unauthorized(f'{problem}; send "Authorization: Bearer KEY" (`polylogit key` prints the key).')


def _check_local(scope: Scope, headers: Headers) -> None:
    """Without a key, only programs on this machine are trusted, and no web page that they have open."""
    client, host = scope.get("client"), headers.get(b"host", b"")
    if not (client and is_loopback(client[0]) and _names_loopback(host) and _FORWARDED.isdisjoint(headers)):
        raise Forbidden(
            "Without a key, the service answers only direct requests to localhost; set POLYLOGIT_API_KEY."
        )
    origin = headers.get(b"origin")
    if origin is not None and scope["method"] not in ("GET", "HEAD") and origin.partition(b"://")[2] != host:
        raise Forbidden("A page from another site may not use this service; open the service's own page.")
