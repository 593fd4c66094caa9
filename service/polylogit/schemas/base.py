"""What every schema shares: strict checks, and one way to report a failed one."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError
from pydantic_core import from_json

from polylogit.errors import InvalidInput

NAME_PATTERN = "[a-z0-9][a-z0-9_-]{0,63}"
NAME_RULE = "1 to 64 letters, digits, - or _, starting with a letter or digit"

Name = Annotated[
    str,
    StringConstraints(pattern=f"^{NAME_PATTERN}$"),
    BeforeValidator(lambda name: name.lower() if isinstance(name, str) else name),
]
Label = bool | int | float | str


class Schema(BaseModel):
    """Frozen data with finite numbers, written under its public field names."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def check(cls, fields: Any) -> Self:
        """Validate, and say in plain words what is wrong."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            known = [field.alias or name for name, field in cls.model_fields.items()]
            raise InvalidInput(describe(error.errors(), known)) from None


class Input(Schema):
    """What a user sends. Strict, so that neither `true` for 1 nor a misspelt field passes unnoticed."""

    model_config = ConfigDict(extra="forbid", strict=True)


def parse_json(text: bytes | str, what: str = "The body") -> Any:
    """Parse JSON, allowing the bare NaN that Python clients write for a gap."""
    try:
        return from_json(text.removeprefix(b"\xef\xbb\xbf") if isinstance(text, bytes) else text)
    except ValueError as error:
        raise InvalidInput(f"{what} is not valid JSON: {error}.") from None


def describe(faults: Sequence[Mapping[str, Any]], known: Sequence[str] = ()) -> str:
    """The first few of pydantic's faults, as one sentence."""
    return "; ".join(_describe(fault, known) for fault in faults[:5]) + "."


def _describe(fault: Mapping[str, Any], known: Sequence[str]) -> str:
    place = ".".join(str(step)[:80] for step in fault["loc"])
    match fault["type"]:
        case "extra_forbidden":
            hint = "".join(f' (did you mean "{name}"?)' for name in get_close_matches(place, known, 1))
            return f'Unknown field "{place}"{hint}'
        case "missing":
            return f'"{place}" is required'
        case "string_pattern_mismatch":
            return f'"{place}" must be {NAME_RULE}'
        case "model_type" | "dict_type":
            return f'"{place}" must be a JSON object' if place else "The JSON must be an object"
    message: str = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f'"{place}" {message}' if place else message
