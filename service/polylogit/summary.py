"""A card in plain words: rows of a heading and a text, for the terminal, a notebook and the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The command line's help imports this, and must be quick.
    from polylogit.schemas.card import ModelCard
    from polylogit.schemas.history import Event
    from polylogit.schemas.policy import Policy
    from polylogit.schemas.validation import Rate, Validation

Rows = list[tuple[str, str]]
MOST_NAMES, MOST_SHARES = 12, 5
EVENT_HEADINGS = ("Time (UTC)", "Event", "Version", "Live", "By", "Note")


def card_rows(card: ModelCard) -> Rows:
    """The whole card, with long lists cut short."""
    name = [("Model", f"{card.id}" + "".join(f" @{alias}" for alias in card.aliases))] if card.id else []
    features = some(name + " (category)" * (name in card.categories) for name in card.features)
    limits = some(f"{name} within {limit_text(limit)}" for name, limit in card.policy.limits.items())
    return _filled(
        *name,
        *data_rows(card),
        ("Features", features),
        ("Optional", some(card.optional)),
        *method_rows(card),
        ("Policy", policy_text(card.policy)),
        ("Limits", limits),
        ("Not taken", some(f"{name} ({why})" for name, why in card.limits_not_taken.items())),
        *quality_rows(card.validation),
    )


def data_rows(card: ModelCard, most: int = MOST_NAMES) -> Rows:
    training, labels = card.training, card.labels
    left_out = f"; {training.left_out:,} more left out" if training.left_out else ""
    return _filled(
        ("Source", some(card.source, most)),
        ("Stored by", card.by),
        ("Note", card.note),
        ("Parts", f"{training.rows:,}, of which {training.accepted:,} good{left_out}"),
        (
            "Label",
            f"{card.label or 'labels'}: {some(labels.accept)} means accept, {some(labels.reject)} reject",
        ),
        (
            "Left out",
            some((f"{column} ({why})" for column, why in card.ignored.items()), most) or "no columns",
        ),
    )


def method_rows(card: ModelCard) -> Rows:
    shares = [f"{name} {share:.0%}" for name, share in card.importance.items() if share > 0 and card.terms]
    fit = f"degree {card.degree}, lambda {card.lambda_:g}, {len(card.terms):,} terms"
    if card.basis == "piecewise":
        used = f"{len(shares):,} of {len(card.features):,} features"
        fit = f"piecewise, {len(card.terms):,} terms; {used} matter, {len(card.transforms):,} transformed"
    return _filled(
        ("Fit", fit if card.terms else "no terms: the limits and the checks decide"),
        ("Importance", some(shares, MOST_SHARES)),
        ("Selection", card.selection.summary if card.selection else None),
    )


def policy_text(policy: Policy) -> str:
    return (
        f"accept from {policy.threshold:.4g}{' (automatic)' * policy.automatic}, "
        f"reject below {policy.reject_below:.4g}; "
        f"out of range: {policy.out_of_range}; missing: {policy.missing}"
    )


def limit_text(limit: tuple[float | None, float | None]) -> str:
    return "[{}, {}]".format(*("…" if end is None else f"{end:.7g}" for end in limit))


def quality_rows(result: Validation | None) -> Rows:
    if result is None:
        return [("Validation", "none")]
    figures = {"log-loss": result.log_loss, "accuracy": result.accuracy, "AUC": result.auc}
    known = ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value is not None)
    return _filled(
        ("Escapes", _rate(result.escape_rate, "of bad parts accepted")),
        ("Overkill", _rate(result.overkill_rate, "of good parts rejected")),
        (
            "Review",
            "unknown" if result.review_rate is None else f"{percent(result.review_rate)} of all parts",
        ),
        *_detail_rows(result),
        ("Measured", f"{known} ({result.method})"),
    )


def _detail_rows(result: Validation) -> Iterator[tuple[str, str]]:
    counts, dppm, caught, latest = result.counts, result.dppm, result.caught, result.latest
    if dppm:
        bounds = f"95% bounds {dppm.low:,.0f} to {dppm.high:,.0f}"
        yield "DPPM", f"{dppm.value:,.0f} bad parts in a million accepted ({bounds})"
    for heading, parts in (("Good parts", counts.good), ("Bad parts", counts.bad)) if counts else ():
        yield (
            heading,
            f"{parts.accept:,.0f} accepted, {parts.review:,.0f} in review, {parts.reject:,.0f} rejected",
        )
    if caught:
        stopped = f"{caught.limits:,.0f} bad parts by the limits, {caught.checks:,.0f} by the checks"
        yield "Caught", f"{stopped}, {caught.model:,.0f} by the model"
    if latest:
        rates = f"{_rate(latest.escape_rate, 'escapes')}; {_rate(latest.overkill_rate, 'overkill')}"
        yield "Latest", f"the last {latest.parts:,} parts do worse: {rates}"


def event_row(event: Event) -> tuple[object, ...]:
    """Under EVENT_HEADINGS."""
    what = event.event + f" @{event.alias}" * bool(event.alias) + " (forced)" * event.forced
    moved = f"{event.previous or 'none'} -> {event.serving or 'none'}"
    live = event.serving if event.previous == event.serving else moved
    return f"{event.time:%Y-%m-%d %H:%M:%S}", what, event.version, live, event.by, event.note


def _rate(rate: Rate | None, meaning: str) -> str:
    if rate is None:
        return "unknown"
    return f"{percent(rate.value)} {meaning} (95% bounds {percent(rate.low)} to {percent(rate.high)})"


def percent(share: float) -> str:
    return f"{share:.1%}" if share == 0 or share >= 0.001 else f"{100 * share:.2g}%"


def some(items: Iterable[object], most: int = MOST_NAMES) -> str:
    names = list(map(str, items))
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _filled(*rows: tuple[str, str | None]) -> Rows:
    return [(heading, text) for heading, text in rows if text]
