"""Replies as a person reads them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from polylogit.cli.terminal import say, table, warn
from polylogit.schemas.base import Schema
from polylogit.schemas.card import ModelCard, WrittenCard
from polylogit.schemas.history import History
from polylogit.schemas.policy import Policy
from polylogit.schemas.replies import Evaluation, JobList, ModelList, VersionList
from polylogit.schemas.validation import Rate, Validation

Reply = TypeVar("Reply", bound=Schema)
MOST_NAMES = 12


def show(reply: Reply, view: Callable[[Reply], None], as_json: bool) -> None:
    if as_json:
        print(reply.model_dump_json(ensure_ascii=True))
    else:
        view(reply)


def card(model: ModelCard) -> None:
    training, labels = model.training, model.labels
    name = f"{model.id}" + "".join(f" @{alias}" for alias in model.aliases)
    features = (name + " (category)" * (name in model.categories) for name in model.features)
    left_out = f"; {training.left_out:,} more left out" if training.left_out else ""
    rows: list[tuple[str, str | None]] = [
        ("Model", name),
        ("Parts", f"{training.rows:,}, of which {training.accepted:,} good{left_out}"),
        (
            "Label",
            f"{model.label or 'labels'}: {_some(labels.accept)} means accept, {_some(labels.reject)} reject",
        ),
        ("Source", _some(model.source)),
        ("Stored by", model.by),
        ("Note", model.note),
        ("Features", _some(features)),
        ("Left out", _some(f"{column} ({why})" for column, why in model.ignored.items()) or "no columns"),
        ("Fit", f"degree {model.degree}, lambda {model.lambda_:g}, {len(model.terms):,} terms"),
        ("Policy", _policy(model.policy)),
        *(_quality(model.validation) if model.validation else [("Validation", "none")]),
    ]
    table(("", ""), [row for row in rows if row[1]])
    warn(model.warnings)
    if isinstance(model, WrittenCard):
        say()
        _changes(model)
        say(model.notice)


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
    table(("", ""), [("Model", result.model), ("Parts", f"{result.rows:,}"), *_quality(result)])
    warn(result.warnings)


def _quality(result: Validation) -> Iterator[tuple[str, str]]:
    yield "Escapes", _rate(result.escape_rate, "of bad parts accepted")
    yield "Overkill", _rate(result.overkill_rate, "of good parts rejected")
    yield (
        "Review",
        "unknown" if result.review_rate is None else f"{_percent(result.review_rate)} of all parts",
    )
    figures = {"log-loss": result.log_loss, "accuracy": result.accuracy, "AUC": result.auc}
    known = ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value is not None)
    yield "Measured", f"{known} ({result.method})"


def _rate(rate: Rate | None, meaning: str) -> str:
    if rate is None:
        return "unknown"
    return f"{_percent(rate.value)} {meaning} (95% bounds {_percent(rate.low)} to {_percent(rate.high)})"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share == 0 or share >= 0.001 else f"{100 * share:.2g}%"


def _policy(policy: Policy) -> str:
    limits = "".join(
        f"; {name} within [{'…' if low is None else low}, {'…' if high is None else high}]"
        for name, (low, high) in policy.limits.items()
    )
    return (
        f"accept from {policy.threshold:.4g}{' (automatic)' * policy.automatic}, "
        f"reject below {policy.reject_below:.4g}; "
        f"out of range: {policy.out_of_range}; missing: {policy.missing}{limits}"
    )


def _some(items: Iterable[object]) -> str:
    names = list(map(str, items))
    return ", ".join(names[:MOST_NAMES]) + (
        f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
    )


def models(found: ModelList) -> None:
    rows = [
        (
            entry.name,
            entry.serving or entry.error,
            entry.versions,
            _some(f"{a}={v}" for a, v in entry.aliases.items()),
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
        percents = (rate and _percent(rate.value) for rate in rates)
        rows.append((entry.id, created, entry.rows, entry.degree, *percents, _some(entry.aliases)))
    _page(
        ("Version", "Created (UTC)", "Parts", "Degree", "Escapes", "Overkill", "Aliases"),
        rows,
        found.total,
        "versions",
    )


def history(found: History) -> None:
    rows = [
        (
            f"{event.time:%Y-%m-%d %H:%M:%S}",
            event.event + f" @{event.alias}" * bool(event.alias) + " (forced)" * event.forced,
            event.version,
            f"{event.previous or '-'} -> {event.serving or '-'}"
            if event.previous != event.serving
            else event.serving,
            event.by,
            event.note,
        )
        for event in found.events
    ]
    _page(("Time (UTC)", "Event", "Version", "Live", "By", "Note"), rows, found.total, "events")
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
