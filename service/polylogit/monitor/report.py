"""The monitor's answers: one version in full, and every name's alarms in brief."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from polylogit.core.decision.policy import DECISIONS
from polylogit.errors import DamagedModel, InvalidInput, NotFound
from polylogit.model.loaded import LoadedModel
from polylogit.monitor import history
from polylogit.monitor.line import Line, time_of
from polylogit.monitor.outcomes import proven
from polylogit.monitor.reference import Reference, reference_of
from polylogit.monitor.scores import scores_of
from polylogit.monitor.watch import watch_of
from polylogit.record.database import database_of
from polylogit.schemas.monitoring.line import Counts, Monitor, PeriodCounts, SiteCounts
from polylogit.schemas.stored import StoredModel
from polylogit.store.store import Store
from polylogit.tables.table import canonical, listing

MOST_ALARMS, MOST_ASKED = 200, 50
IN_USE_SECONDS = 900  # A version that is not live is in use for this long after its last part.


def monitor(store: Store, model_id: str, features: Sequence[str] = ()) -> Monitor:
    """`features` are those to show first, and in detail."""
    model, settings = store.get(model_id), store.settings
    asked, reference = _places(model.stored, features), _reference(store, model)
    watch_of(settings).flush()
    periods, notes = (
        history.read(settings, reference),
        reference.notes() + _other_versions(store, model.stored),
    )
    if watch_of(settings).failing:
        notes.append("The latest parts could not be written to the database, and are not counted yet.")
    if not settings.record:
        notes.append("POLYLOGIT_RECORD is false, so no new parts are counted.")
    found: dict[str, Any] = {"alarms": [], "sites": [], "periods": [], "features": []}
    totals: Any = (0, 0, 0)
    if periods:
        line = Line(reference, periods)
        counts = line.windows.decisions
        totals, found["features"] = counts.sum((0, 1)), scores_of(line, asked)
        found["alarms"] = list(map(line.alarm, line.signals[:MOST_ALARMS]))
        found["sites"] = [
            SiteCounts(site=site, **_counts(own)) for site, own in zip(line.sites, counts.sum(0), strict=True)
        ]
        found["periods"] = [
            PeriodCounts(start=time_of(period.start), end=time_of(period.end), **_counts(own))
            for period, own in zip(periods[::-1], counts.sum(1)[::-1], strict=True)
        ]
        if len(line.sites) > 1 and reference.learnt and not reference.learnt.sites:
            notes.append("The site was no feature in training, so all sites are expected to read alike.")
        if len(line.signals) > MOST_ALARMS:
            notes.append(f"There are {len(line.signals):,} alarms, of which {MOST_ALARMS} are listed.")
    decisions = Counts(**_counts(totals))
    return Monitor(
        model=model.id or "",
        decisions=decisions,
        expected=reference.expected and dict(zip(DECISIONS, reference.expected, strict=True)),
        outcomes=proven(database_of(settings), model.stored, decisions.accept),
        notes=notes,
        **found,
    )


def alarm_counts(store: Store, most_names: int) -> dict[str, Counter[str]]:
    """Each name's alarms by kind, in its live version and in any other that is in use."""
    counts: dict[str, Counter[str]] = {}
    for (name, version), state in history.last_used(store.settings).items():
        if name in counts or len(counts) < most_names:
            with suppress(NotFound, DamagedModel):
                if _in_use(state[0]) or store.folder(name).live() == version:
                    kinds = _kinds(store, store.get(f"{name}:{version}"), state)
                    counts.setdefault(name, Counter()).update(kinds)
    return counts


@lru_cache(maxsize=64)
def _reference(store: Store, model: LoadedModel) -> Reference:
    return reference_of(store, model.stored)


@lru_cache(maxsize=256)
def _kinds(store: Store, model: LoadedModel, state: object) -> list[str]:
    """`state` changes with each new part, so an idle line is not worked out again."""
    reference = _reference(store, model)
    periods = history.read(store.settings, reference)
    return [signal.kind for signal in Line(reference, periods).signals] if periods else []


def _in_use(last_part: float) -> bool:
    return last_part > time.time() - IN_USE_SECONDS


def _other_versions(store: Store, stored: StoredModel) -> list[str]:
    used = history.last_used(store.settings, stored.name)
    others = [f"{name}:{n}" for (name, n), (last, _) in used.items() if n != stored.version and _in_use(last)]
    return [f"Parts lately went to {', '.join(others)} too; each version has a monitor of its own."] * bool(
        others
    )


def _places(stored: StoredModel, features: Sequence[str]) -> list[int]:
    scores = [name for name in stored.features if name not in stored.categories]
    places = {canonical(name): stored.features.index(name) for name in scores} if features else {}
    if len(features) > MOST_ASKED:
        raise InvalidInput(f"Ask for at most {MOST_ASKED} features at a time.")
    for name in features:
        if canonical(name) not in places:
            raise InvalidInput(f"{name[:80]!r} is not one of this version's scores: {listing(scores)}.")
    return [places[canonical(name)] for name in features]


def _counts(counts: Any) -> dict[str, int]:
    return {"parts": int(sum(counts)), **dict(zip(DECISIONS, map(int, counts), strict=True))}
