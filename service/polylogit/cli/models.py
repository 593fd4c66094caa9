"""Commands on stored models."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from polylogit.cli import options as o
from polylogit.cli import terminal, views
from polylogit.errors import InvalidInput

commands = Typer()


@commands.command()
@o.also(o.of_backend)
def models(
    context: Context,
    name: Annotated[str | None, Argument(help="List this name's versions.", show_default=False)] = None,
    limit: o.Limit = 100,
    offset: o.Offset = 0,
    as_json: o.AsJson = False,
) -> None:
    """List the models, or one model's versions."""
    if name is None:
        views.show(o.backend(context).models(limit, offset), views.models, as_json)
    else:
        views.show(o.backend(context).versions(name, limit, offset), views.versions, as_json)


@commands.command()
@o.also(o.of_backend)
def show(context: Context, model: o.ModelId, as_json: o.AsJson = False) -> None:
    """Show a model's card."""
    views.show(o.backend(context).card(model), views.card, as_json)


@commands.command()
@o.also(o.of_backend)
def history(
    context: Context,
    name: Annotated[str, Argument(help="Such as chips.")],
    limit: o.Limit = 100,
    offset: o.Offset = 0,
    as_json: o.AsJson = False,
) -> None:
    """List every write to a name, newest first: who, when and why."""
    views.show(o.backend(context).history(name, limit, offset), views.history, as_json)


@commands.command()
@o.also(o.of_writes, o.of_backend)
def promote(
    context: Context,
    model: Annotated[str, Argument(metavar="NAME:VERSION", help="Such as chips:3.")],
    alias: Annotated[str, Option(help="The bare name means production.")] = "production",
    force: o.Force = False,
    as_json: o.AsJson = False,
) -> None:
    """Point an alias at a version: promote it, or roll back."""
    from polylogit.store.ids import parse_id

    name, version, _ = parse_id(model)
    if version is None:
        raise InvalidInput(f"Say which version to promote, such as {name}:1.")
    card = o.backend(context).set_alias(name, alias, version, **o.write_of(context))
    views.show(card, lambda card: views.promotion(card, alias.lower()), as_json)


@commands.command()
@o.also(o.of_writes, o.of_versions, o.of_backend)
def policy(
    context: Context,
    model: o.ModelId,
    threshold: Annotated[str | None, o.text("Accept at this probability or above.", metavar="P")] = None,
    reject_below: Annotated[
        str | None, o.text("Reject below this; between the two, review.", metavar="P")
    ] = None,
    automatic: Annotated[
        bool | None, Option("--automatic", help="Work the threshold out from the yield.")
    ] = None,
    costs: Annotated[
        str | None, o.text('{"escape": 100, "overkill": 5, "review": 1}', metavar="JSON")
    ] = None,
    limits: Annotated[
        str | None, o.text('In place of all hard limits: {"test1": [-0.8, 1.0]}', metavar="JSON")
    ] = None,
    out_of_range: Annotated[str | None, o.text("review, reject or extrapolate.")] = None,
    missing: Annotated[str | None, o.text("review, reject or impute.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Store the same weights under a changed policy, as a new version."""
    from polylogit.schemas.policy import PolicyChange

    options = o.given(context, PolicyChange) | o.write_of(context)
    views.show(o.backend(context).change_policy(model, **options), views.written, as_json)


@commands.command()
@o.also(o.of_backend)
def plot(
    context: Context,
    model: o.ModelId,
    output: o.Output = None,
    format: Annotated[
        Literal["svg", "png"] | None, Option(help="By default as -o ends, or else svg.")
    ] = None,
    x: Annotated[str | None, o.text("The feature across.", "--x", "-x", metavar="FEATURE")] = None,
    y: Annotated[str | None, o.text("The feature upward.", "--y", "-y", metavar="FEATURE")] = None,
) -> None:
    """Draw the training parts and the decision boundary."""
    if output and not format and output.suffix.lower() not in (".png", ".svg", ""):
        raise InvalidInput("A plot is PNG or SVG; give -o a name that ends in .png or .svg.")
    format = format or ("png" if output and output.suffix.lower() == ".png" else "svg")
    terminal.write(o.backend(context).plot(model, x, y, format), output, binary=True)


@commands.command()
@o.also(o.of_backend)
def report(context: Context, model: o.ModelId, output: o.Output = None) -> None:
    """Write one HTML file for an auditor: data, method, limits, policy, rates, plots and history."""
    terminal.write(o.backend(context).report(model), output)


@commands.command()
@o.also(o.of_backend)
def export(
    context: Context,
    model: o.ModelId,
    output: o.Output = None,
    format: Annotated[
        Literal["json", "onnx"] | None, Option(help="By default as -o ends, or else json.")
    ] = None,
) -> None:
    """Write a version out as JSON, or its whole decision as ONNX."""
    format = format or ("onnx" if output and output.suffix.lower() == ".onnx" else "json")
    terminal.write(o.backend(context).export(model, format), output, binary=format == "onnx")


@commands.command("import")
@o.also(o.of_writes, o.of_versions, o.of_backend)
def import_model(
    context: Context,
    file: Annotated[Path, Argument(help="An exported JSON file.")],
    name: Annotated[str | None, o.text("In place of the name in the file.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Store an exported model as a new version."""
    card = o.backend(context).import_model(file.read_bytes(), name, **o.write_of(context))
    views.show(card, views.written, as_json)


@commands.command()
@o.also(o.of_writes, o.of_backend)
def delete(
    context: Context,
    model: Annotated[
        str,
        Argument(
            metavar="MODEL", help="A version, chips:3; an alias, chips@trial; or with --force, all of chips."
        ),
    ],
    force: o.Force = False,
    as_json: o.AsJson = False,
) -> None:
    """Delete a version for good, or remove an alias."""
    from polylogit.store.ids import parse_id

    name, _, alias = parse_id(model)
    if alias is None:
        o.backend(context).delete(model, **o.write_of(context))
    else:
        o.backend(context).delete_alias(name, alias, **o.write_of(context))
    if not as_json:
        terminal.say(f"Deleted {'the alias ' if alias else ''}{model.lower()}.")
