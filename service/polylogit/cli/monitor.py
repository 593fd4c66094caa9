"""Commands that watch a line, and compare two versions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Typer

from polylogit.cli import options as o
from polylogit.cli import views
from polylogit.cli.terminal import progress_bar, say, table, warn
from polylogit.errors import InvalidInput
from polylogit.summary import percent

if TYPE_CHECKING:
    from polylogit.schemas.monitoring.comparison import Comparison
    from polylogit.schemas.monitoring.line import Monitor
    from polylogit.schemas.validation import Rate

commands = Typer()
ALARMED = 3  # the exit status; 1 is an error, and 2 a mistake in the command
SHOWN = 10  # scores, or flipped parts
Time = Annotated[str | None, o.text("Of the recorded parts; a date or a time.", metavar="TIME")]


@commands.command()
@o.also(o.of_backend)
def monitor(
    context: Context,
    model: o.ModelId,
    feature: Annotated[list[str] | None, o.text("Show this score first; repeat for more.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Hold the line against training. The exit status is 3 while there is an alarm."""
    found = o.backend(context).monitor(model, feature or ())
    views.show(found, _show_monitor, as_json)
    raise Exit(ALARMED if found.alarms else 0)


@commands.command()
@o.also(o.of_files, o.of_labels, o.of_rates, o.of_backend)
def compare(
    context: Context,
    model: o.ModelId,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="By default, the recorded parts.")
    ] = None,
    other: Annotated[str | None, o.text("By default, the live version.", "--with", metavar="MODEL")] = None,
    lot: Annotated[str | None, o.text("Of the recorded parts.")] = None,
    since: Time = None,
    until: Time = None,
    verdicts: o.Verdicts = None,
    as_json: o.AsJson = False,
) -> None:
    """See which parts a version would decide otherwise than the live one, and who is right."""
    from polylogit.schemas.options import LabelOptions

    filters = {name: context.params[name] for name in ("lot", "since", "until") if context.params[name]}
    of_files = o.given(context, LabelOptions) | ({"verdicts": verdicts} if verdicts else {})
    if stray := next(iter(filters if files else of_files), None):
        use = "the recorded parts" if files else "a file"
        raise InvalidInput(f"--{stray.replace('_', '-')} is for comparing on {use}.")
    with progress_bar("Comparing"):
        found = o.backend(context).compare(model, files or None, with_=other, **filters, **of_files)
    views.show(found, _show_comparison, as_json)


def _show_monitor(found: "Monitor") -> None:
    say(f"{found.model} has decided {found.decisions.parts:,} parts.")
    for alarm in found.alarms:
        say(f"ALARM since {alarm.since:%Y-%m-%d %H:%M:%S} UTC: {alarm.message}")
    if not found.alarms:
        say("No alarms.")
    if found.sites:
        say()
        shares = [
            (
                site.site,
                f"{site.parts:,}",
                *(percent(n / site.parts) for n in (site.accept, site.review, site.reject)),
            )
            for site in found.sites
        ]
        usual = [("validation", "", *map(percent, found.expected.values()))] if found.expected else []
        table(("Site", "Parts", "Accept", "Review", "Reject"), shares + usual)
        say()
        shifts = []
        for score in found.features[:SHOWN]:
            far = max(score.sites or [score.line], key=lambda reading: abs(reading.shift or 0))
            shift = None if far.shift is None else f"{far.shift:+.1f}"
            shifts.append((score.feature, _number(score.mean), _number(score.line.mean), shift, far.site))
        table(("Score", "In training", "Lately", "Largest shift", "On site"), shifts)
        say()
    say(found.outcomes.message)
    warn(found.notes)


def _show_comparison(found: "Comparison") -> None:
    sides = found.before, found.after
    say(f"{sum(found.flips.values()):,} of {found.parts:,} parts flip; {found.verdicts:,} have a verdict.")
    say()
    rows = [(name, *(f"{side.decisions[name]:,}" for side in sides)) for name in found.before.decisions]
    if found.verdicts:
        rows.append(("escapes", *(_errors(side.escapes, side.escape_rate) for side in sides)))
        rows.append(("overkill", *(_errors(side.overkill, side.overkill_rate) for side in sides)))
    table(("", *(side.model for side in sides)), rows)
    if found.flipped:
        say()
        table(("", ""), [(flip.replace("_", " "), f"{n:,}") for flip, n in found.flips.items() if n])
        say()
        parts = [
            (part.id or f"row {part.row}", part.lot, part.before.decision, part.after.decision, part.outcome)
            for part in found.flipped[:SHOWN]
        ]
        table(("Part", "Lot", "Before", "After", "Proved"), parts)
    if len(found.flipped) > SHOWN:
        say(f"--json lists {len(found.flipped) - SHOWN:,} more.")
    warn(found.warnings)


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.5g}"


def _errors(count: int | None, rate: "Rate | None") -> str:
    shares = f" known, {percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})" if rate else ""
    return f"{count:,}{shares}"
