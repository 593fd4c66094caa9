"""Options that several commands share. They arrive as text, and the schemas check them."""

import getpass
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from polylogit.errors import InvalidInput
from polylogit.tables.readers.formats import KINDS

if TYPE_CHECKING:
    from polylogit.cli.local import Local
    from polylogit.client import Client
    from polylogit.schemas.text import TextInput
    from polylogit.settings import Settings


def text(help: str, *names: str, metavar: str = "TEXT") -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


def count(help: str) -> Any:
    return text(help, metavar="N")


ModelId = Annotated[str, Argument(metavar="MODEL", help="chips, chips:3 or chips@production.")]
Url = Annotated[str | None, text("Use the service at this address, not the models folder.", metavar="URL")]
ModelsDir = Annotated[Path | None, text("The models folder.  [default: models]", metavar="DIR")]
ApiKey = Annotated[str | None, text("Better given as POLYLOGIT_API_KEY, which other users cannot see.")]
AsJson = Annotated[bool, Option("--json", help="Print what the API would answer.")]
Output = Annotated[Path | None, text("Write here, not to standard output.", "--output", "-o", metavar="FILE")]
Limit = Annotated[int, Option(min=1, max=1000, help="How many to list.")]
MaxFeatures = Annotated[int | None, count("The most features in a model.")]
MaxTerms = Annotated[int | None, count("The most terms in a model.")]
Offset = Annotated[int, Option(min=0, help="How many to pass over.")]
Force = Annotated[bool, Option("--force", help="Go past the gate, or delete what an alias needs.")]
Files = Annotated[
    list[Path], Argument(metavar="FILE...", help=f"{KINDS}; archives or folders of those; or 'lots/*.csv'.")
]
ForAll = Annotated[str | None, text("For all the parts, where the file does not say.")]
Verdicts = Annotated[Path | None, text("Take the verdicts from this file, by part.", metavar="FILE")]
Id = Annotated[str | None, text("The column that identifies each part.", metavar="COLUMN")]


def of_files(
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the file has column names.")
    ] = None,
    delimiter: Annotated[str | None, text('One character, "tab" or "space".')] = None,
    decimal: Annotated[str | None, text('The decimal mark, "." or ",".')] = None,
    encoding: Annotated[str | None, text("Such as utf-8 or cp1252.")] = None,
    sheet: Annotated[str | None, text("A workbook's sheet, by name.")] = None,
    shape: Annotated[
        str | None, text("wide has a row for each part, and long one for each measurement.")
    ] = None,
) -> None:
    """How to read a file."""


def of_labels(
    label: Annotated[str | None, text("The column of verdicts.", metavar="COLUMN")] = None,
    accept_label: Annotated[
        list[str] | None, text("A label that means accept; repeat for more.", metavar="VALUE")
    ] = None,
    reject_label: Annotated[
        list[str] | None, text("A label that means reject; others are left out.", metavar="VALUE")
    ] = None,
    id: Id = None,
) -> None:
    """Where the verdicts are, and what they mean."""


def of_rates(
    group: Annotated[
        str | None, text("The column of lots, which validation keeps whole.", metavar="COLUMN")
    ] = None,
    sample_weight: Annotated[str | None, text("The column of row weights.", metavar="COLUMN")] = None,
) -> None:
    """How the parts count."""


def of_writes(
    by: Annotated[str | None, text("Who, for the history.  [default: your login name]")] = None,
    note: Annotated[str | None, text("Why, for the history.")] = None,
) -> None:
    """Who writes, and why."""


def of_versions(
    promote: Annotated[bool, Option("--promote", help="Also make the new version live.")] = False,
    force: Force = False,
) -> None:
    """For a write that stores a version."""


def of_backend(url: Url = None, models_dir: ModelsDir = None, api_key: ApiKey = None) -> None:
    """Where the models are."""


def also(*groups: Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the options of these groups, which it reads through its context."""

    def extended(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**{name: given[name] for name in signature(command).parameters})

        options = [option for each in (command, *groups) for option in signature(each).parameters.values()]
        run.__signature__ = Signature(options)  # type: ignore[attr-defined]
        run.__annotations__ = {option.name: option.annotation for option in options}
        return run

    return extended


def given(context: Context, schema: "type[TextInput]") -> dict[str, Any]:
    """The command's options that belong to `schema`, checked."""
    return schema.from_text(_pairs(context, schema)).model_dump(exclude_unset=True)


def _pairs(context: Context, schema: "type[TextInput]") -> Iterator[tuple[str, str]]:
    for name, field in schema.model_fields.items():
        value = context.params.get(name)
        for item in value if isinstance(value, list | tuple) else [] if value is None else [value]:
            yield field.alias or name, str(item)


def write_of(context: Context) -> dict[str, Any]:
    """What the command says of its write."""
    write: dict[str, Any] = {
        name: context.params[name] for name in ("promote", "force", "by", "note") if name in context.params
    }
    if write["by"] is None:
        with suppress(KeyError, OSError):  # A container's user may have no name.
            write["by"] = getpass.getuser()
    return write


def settings_of(context: Context) -> "Settings":
    from pydantic import ValidationError

    from polylogit.schemas.base import describe
    from polylogit.settings import Settings

    try:
        return Settings(
            **{k: v for k, v in context.params.items() if k in Settings.model_fields and v is not None}
        )
    except ValidationError as error:
        raise InvalidInput(f"The setting {describe(error.errors())}") from None


def backend(context: Context) -> "Local | Client":
    """--models-dir wins over a POLYLOGIT_URL in the environment."""
    settings, options = settings_of(context), context.params
    if options.get("url") and options.get("models_dir"):
        raise InvalidInput("Give --url or --models-dir, not both.")
    if settings.url and not options.get("models_dir"):
        return client(context)
    from polylogit.cli.local import Local

    return Local(settings)


def client(context: Context) -> "Client":
    from polylogit.client import Client

    settings = settings_of(context)
    if settings.url is None:
        raise InvalidInput("Jobs belong to a running service; give its address with --url.")
    key = settings.api_key or settings.predict_key
    return context.with_resource(Client(settings.url, key.get_secret_value() if key else None))
