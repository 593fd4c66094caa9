"""Replies as a person reads them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from polylogit.cli.terminal import say, table, warn
from polylogit.summary import EVENT_HEADINGS, MOST_NAMES, card_rows, event_row, percent, quality_rows, some

if TYPE_CHECKING:
    from polylogit.schemas.base import Schema
    from polylogit.schemas.card import ModelCard, WrittenCard
    from polylogit.schemas.history import History
    from polylogit.schemas.replies import Evaluation, JobList, ModelList, VersionList

Reply = TypeVar("Reply", bound="Schema")
FORMULA_LINES, FORMULA_WIDTH = 15, 160


def show(reply: Reply, view: Callable[[Reply], None], as_json: bool) -> None:
    if as_json:
        print(reply.model_dump_json(ensure_ascii=True))
    else:
        view(reply)


def card(model: ModelCard) -> None:
    table(("", ""), card_rows(model))
    _formula(model.formula.splitlines())
    warn(model.warnings)


def written(model: WrittenCard) -> None:
    table(("", ""), card_rows(model))
    warn(model.warnings)
    say()
    _changes(model)
    say(model.notice)


def _formula(lines: list[str]) -> None:
    say()
    for line in lines[:FORMULA_LINES]:
        say(line if len(line) <= FORMULA_WIDTH else f"{line[:FORMULA_WIDTH]}…")
    if len(lines) > FORMULA_LINES:
        say(f"    … and {len(lines) - FORMULA_LINES:,} more lines, which --json and the report give.")


def promotion(model: WrittenCard, alias: str) -> None:
    say(f"{model.name}@{alias} is now {model.id}.")
    _changes(model)


def _changes(model: WrittenCard) -> None:
    if model.changes:
        say("Beside the version that was live:" if model.serving == model.id else f"Beside {model.serving}:")
    for change in model.changes[:MOST_NAMES]:
        say(f"  {change}")
    if len(model.changes) > MOST_NAMES:
        say(f"  --json shows {len(model.changes) - MOST_NAMES:,} more.")


def evaluation(result: Evaluation) -> None:
    table(("", ""), [("Model", result.model), ("Parts", f"{result.rows:,}"), *quality_rows(result)])
    warn(result.warnings)


def models(found: ModelList) -> None:
    rows = [
        (
            entry.name,
            entry.serving or entry.error,
            entry.versions,
            some(f"{a}={v}" for a, v in entry.aliases.items()),
        )
        for entry in found.models
    ]
    _page(("Name", "Serving", "Versions", "Aliases"), rows, found.total, "models")


def versions(found: VersionList) -> None:
    rows = []
    for entry in found.versions:
        rates = (
            (entry.validation.escape_rate, entry.validation.overkill_rate)
            if entry.validation
            else (None, None)
        )
        created = entry.error or f"{entry.created_at:%Y-%m-%d %H:%M}"
        percents = (rate and percent(rate.value) for rate in rates)
        rows.append((entry.id, created, entry.rows, entry.degree, *percents, some(entry.aliases)))
    _page(
        ("Version", "Created (UTC)", "Parts", "Degree", "Escapes", "Overkill", "Aliases"),
        rows,
        found.total,
        "versions",
    )


def history(found: History) -> None:
    _page(EVENT_HEADINGS, list(map(event_row, found.events)), found.total, "events")
    if found.unreadable:
        warn([f"{found.unreadable:,} of these lines of the history are damaged, and left out."])


def jobs(found: JobList) -> None:
    rows = [(job.id, job.state, f"{job.progress:.0%}", job.model or job.error) for job in found.jobs]
    _page(("Job", "State", "Progress", "Result"), rows, found.total, "jobs")


def _page(head: tuple[str, ...], rows: list[Any], total: int, what: str) -> None:
    if rows:
        table(head, rows)
    if len(rows) < total:
        say(f"{len(rows):,} of {total:,} {what}; --limit and --offset show others.")
    elif not rows:
        say(f"There are no {what} yet.")
