"""Options that arrive as text."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

from polylogit.errors import InvalidInput
from polylogit.schemas.base import Input, parse_json

_LISTS = {"features", "accept_label", "reject_label", "categorical", "ignore", "keep", "optional"}
_OBJECTS = {"policy", "terms", "initial_weights", "costs", "limits"}
_NUMBERS = {
    "degree",
    "select",
    "lambda",
    "learning_rate",
    "iterations",
    "initial_intercept",
    "threshold",
    "reject_below",
}
_FLAGS = {"header", "validate", "explain", "automatic", "record"}


class TextInput(Input):
    @classmethod
    def from_text(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Read a query, a form or command-line options. A list repeats its name; an object is JSON text."""
        fields: dict[str, Any] = {}
        for name, text in pairs:
            if name in _LISTS:
                fields.setdefault(name, []).append(text)
            elif name in fields:
                raise InvalidInput(f'"{name}" is given twice; give it once.')
            else:
                fields[name] = _from_text(name, text)
        return cls.check(fields)


def _from_text(name: str, text: str) -> Any:
    if name in _OBJECTS:
        return parse_json(text, f'"{name}"')
    if name in _FLAGS:
        return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text)
    if name in _NUMBERS and "_" not in text:
        with suppress(ValueError):
            return int(text) if text.isdigit() else float(text)
    return text


def as_text(fields: Mapping[str, Any]) -> dict[str, list[str]]:
    """Options as a form sends them."""

    def text(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    return {
        name: list(map(text, value if name in _LISTS and isinstance(value, list) else [value]))
        for name, value in fields.items()
    }
