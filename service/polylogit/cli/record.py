"""Commands about the record of decided parts, and the backup."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from polylogit.cli import options as o
from polylogit.cli import terminal, views
from polylogit.errors import InvalidInput

if TYPE_CHECKING:
    from polylogit.record.messages import DecisionList, Joined

commands = Typer()
Archive = Annotated[Path, Argument(metavar="FILE", help="The backup, a zip file.")]


@commands.command()
@o.also(o.of_backend)
def decisions(
    context: Context,
    name: Annotated[str | None, Argument(metavar="[MODEL]", help="The same as --model.")] = None,
    id: Annotated[str | None, o.text("Only this part.")] = None,
    model: Annotated[str | None, o.text("chips for all its versions, or chips:3.")] = None,
    lot: Annotated[str | None, o.text("Only this lot.")] = None,
    wafer: Annotated[str | None, o.text("Only this wafer.")] = None,
    site: Annotated[str | None, o.text("Only this site.")] = None,
    decision: Annotated[str | None, o.text("accept, reject or review.")] = None,
    since: Annotated[str | None, o.text("From this date or time, in UTC.", metavar="TIME")] = None,
    until: Annotated[str | None, o.text("Up to this, and not including it.", metavar="TIME")] = None,
    limit: o.Limit = 20,
    offset: o.Offset = 0,
    csv: Annotated[bool, Option("--csv", help="Print all that match, as a file that trains.")] = False,
    output: Annotated[Path | None, o.text("Write that file here.", "--output", "-o", metavar="FILE")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Look up recorded parts, newest first; or export them."""
    from polylogit.record.messages import DecisionFilter

    if as_json and (csv or output):
        raise InvalidInput("The export is CSV; give --json, or else --csv or -o.")
    wanted = {field: context.params[field] for field in DecisionFilter.model_fields}
    wanted["model"] = model or name
    if csv or output:
        o.backend(context).export_decisions(output or sys.stdout.buffer, **wanted)
    else:
        views.show(o.backend(context).decisions(limit=limit, offset=offset, **wanted), _decisions, as_json)


def _decisions(found: "DecisionList") -> None:
    if not found.decisions:
        terminal.say("No recorded part matches.")
        return
    which = "Time (UTC)", "Id", "Lot", "Wafer", "Site", "Model"
    rows = [
        (
            *(f"{part.time:%Y-%m-%d %H:%M:%S}", part.id, part.lot, part.wafer, part.site, part.model),
            part.decision,
            None if part.probability is None else f"{part.probability:.4f}",
            *(part.reason, part.outcome),
        )
        for part in found.decisions
    ]
    terminal.table((*which, "Decision", "Probability", "Reason", "Outcome"), rows)
    if len({part.id for part in found.decisions}) == 1:
        features = dict.fromkeys(name for part in found.decisions for name in part.scores)
        terminal.say()
        terminal.table(
            ("Score", *(row[0] for row in rows[:4])),
            ((name, *(part.scores.get(name) for part in found.decisions[:4])) for name in features),
        )
    if found.total != len(rows):
        total = "many" if found.total is None else f"{found.total:,}"
        terminal.say(f"These are {len(rows):,} of {total}; --offset shows others, and --csv all.")


@commands.command()
@o.also(o.of_files, o.of_labels, o.of_writes, o.of_backend)
def outcomes(
    context: Context,
    name: Annotated[str, Argument(metavar="NAME", help="The model's name.")],
    files: o.Files,
    lot: o.ForAll = None,
    wafer: o.ForAll = None,
    as_json: o.AsJson = False,
) -> None:
    """Add later verdicts, such as final test's or a customer's, to the recorded parts."""
    from polylogit.record.messages import OutcomeOptions

    options = o.given(context, OutcomeOptions) | o.write_of(context)
    views.show(o.backend(context).outcomes(name, files, **options), _joined, as_json)


def _joined(joined: "Joined") -> None:
    terminal.say(
        f"{joined.matched:,} matched, {joined.unmatched:,} unmatched, {joined.ambiguous:,} ambiguous."
    )
    terminal.warn(joined.warnings)


@commands.command()
def backup(context: Context, file: Archive, models_dir: o.ModelsDir = None) -> None:
    """Save the models, their history and the record in one file. The service may be running."""
    from polylogit.operations.backup import back_up
    from polylogit.store.store import Store

    with terminal.progress_bar("Saving"):
        saved = back_up(Store(o.settings_of(context)), file)
    terminal.say(f"Saved {saved} in {file}.")


@commands.command()
@o.also(o.of_writes)
def restore(
    context: Context,
    file: Archive,
    force: Annotated[
        bool, Option("--force", help="Also where that changes a version, or which is live.")
    ] = False,
    models_dir: o.ModelsDir = None,
) -> None:
    """Bring back what a backup holds. Nothing newer is removed, and the service may be running."""
    from polylogit.operations.backup import restore
    from polylogit.schemas.history import WriteOptions
    from polylogit.store.store import Store

    with terminal.progress_bar("Restoring"):
        restored = restore(Store(o.settings_of(context)), file, WriteOptions.check(o.write_of(context)))
    terminal.say(f"Restored {restored} from {file}.")
