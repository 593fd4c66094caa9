"""Model ids: chips, chips:3 and chips@production."""

import re
from typing import NamedTuple

from polylogit.errors import InvalidInput
from polylogit.schemas.base import NAME_PATTERN, NAME_RULE

PRODUCTION = "production"
_ID = re.compile(rf"({NAME_PATTERN})(?::([0-9]{{1,18}})|@({NAME_PATTERN}))?")


class ModelId(NamedTuple):
    name: str
    version: int | None
    alias: str | None


def parse_id(text: str) -> ModelId:
    if not (match := _ID.fullmatch(text.lower())):
        raise InvalidInput(f"{text[:80]!r} is not a model id such as chips, chips:3 or chips@production.")
    name, version, alias = match.groups()
    return ModelId(name, None if version is None else int(version), alias)


def parse_name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text.lower()):
        raise InvalidInput(f"{text[:80]!r} is not a name or alias, which is {NAME_RULE}.")
    return text.lower()
