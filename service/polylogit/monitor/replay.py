"""Two versions on a name's latest recorded parts."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix
from polylogit.core.decision.policy import ACCEPT, REJECT
from polylogit.core.selection.metrics import bounds
from polylogit.errors import InvalidInput
from polylogit.model.loaded import LoadedModel
from polylogit.monitor.flips import BAD, GOOD, UNKNOWN, Flips, Rates
from polylogit.record.database import database_of
from polylogit.record.layout import Layout
from polylogit.record.messages import DecisionFilter
from polylogit.record.parts import Parts
from polylogit.record.search import EPOCH, MICROSECOND, OUTCOMES, pages
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.validation import Rate
from polylogit.settings import Settings
from polylogit.tables.roles.detection import Role
from polylogit.tables.table import canonical, listing

MOST_PARTS, MOST_SCORES, SCORES_AT_ONCE = 1_000_000, 50_000_000, 500_000


def compare_recorded(settings: Settings, models: Sequence[LoadedModel], **filters: Any) -> Comparison:
    """The parts are those of the name of the version before. `filters` are those of a search."""
    name, width = models[0].stored.name, max(len(model.stored.features) for model in models)
    wanted, most = DecisionFilter.check(filters | {"model": name}), min(MOST_PARTS, MOST_SCORES // width)
    flips, unfit, seen, warnings = Flips(models), Counter[str](), 0, []
    earliest = datetime.max.replace(tzinfo=UTC)
    # By whether the line accepted the part, its outcome, the version, and that one's decision.
    strata = np.zeros((2, 3, 2, 3))
    for parts, layout in pages(database_of(settings), wanted, min(20_000, SCORES_AT_ONCE // width)):
        if seen >= most:
            warnings.append(f"These are the latest {seen:,} parts; reach others by lot, since and until.")
            break
        seen += len(parts["id"])
        earliest = min(earliest, EPOCH + parts["time"][-1] * MICROSECOND)
        try:
            answers = [model.decide(_scores(model, layout, parts)) for model in models]
        except InvalidInput as error:
            unfit[error.detail] += len(parts["id"])
            continue
        judged = list(zip(parts["good"], parts["counted"], strict=True))
        outcomes = np.array([int(good) if counted else UNKNOWN for good, counted in judged])
        flips.add(answers, outcomes, partial(_tags, parts))
        last = np.array([counted or good is None for good, counted in judged], bool)
        accepted = (np.array(parts["decision"]) == ACCEPT).astype(int)
        for side, own in enumerate(answers):
            np.add.at(strata[:, :, side], (accepted, outcomes, own.decision), last)
    if unfit and not flips.counts.any():
        raise InvalidInput(f"The recorded parts cannot be used: {next(iter(unfit))} Compare on a file.")
    warnings += [f"{count:,} recorded parts are left out: {why}" for why, count in unfit.items()]
    if not seen:
        warnings.append(f"The record has no such parts of {name}; it holds only those that came with an id.")
    for model in models:
        if (
            Role.ANSWER in model.stored.ignored.values()
            and earliest.replace(microsecond=0) <= model.stored.created_at
        ):
            warnings.append(
                f"{model.id} learnt from an export of the record, so those parts flatter it; "
                f"for a fair test, compare with since={model.stored.created_at:%Y-%m-%dT%H:%M:%SZ}."
            )
    rates = _rates(strata)
    if rates is None and flips.counts[:UNKNOWN].any():
        warnings.append(
            "There are no rates, since the outcomes do not stand for all the parts: good and bad, accepted "
            "and not. The counts cannot show the bad parts that a version would newly accept."
        )
    return flips.comparison(rates, warnings)


def _scores(model: LoadedModel, layout: Layout, parts: Parts) -> Matrix:
    """Recorded scores as this version would have taken them."""
    stored, blobs = model.stored, parts["scores"]
    recorded = {canonical(name): place for place, name in enumerate(layout.features)}
    source = f"{layout.name}:{layout.version}"
    if absent := [name for name in stored.features if canonical(name) not in recorded]:
        raise InvalidInput(f"{model.id} needs {listing(absent)}, which {source} did not record.")
    places = [recorded[canonical(name)] for name in stored.features]
    names = [(name, layout.features[place]) for name, place in zip(stored.features, places, strict=True)]
    for name, own in names:
        if name in stored.units and layout.units.get(own, stored.units[name]) != stored.units[name]:
            raise InvalidInput(
                f"{model.id} takes {name} in {stored.units[name]}, and {source} in {layout.units[own]}."
            )
    if all(stored.categories.get(name) == layout.categories.get(own) for name, own in names):
        return layout.matrix(blobs)[places]
    columns = layout.columns(blobs, parts["words"])
    return model.read({name: columns[own] for name, own in names}).scores


def _tags(parts: Parts, row: int) -> dict[str, Any]:
    tags = {field: parts[field][row] for field in ("id", "lot", "site")}
    return tags | {"time": EPOCH + parts["time"][row] * MICROSECOND, "outcome": OUTCOMES[parts["good"][row]]}


def _rates(strata: Matrix) -> list[Rates] | None:
    """Parts with an outcome stand for the others that the line decided alike (Horvitz and Thompson 1952).

    That fails if only returns are reported, or if scrapped parts are tested again far less often than others.
    """
    parts, known = strata[:, :, 0].sum((1, 2)), strata[:, :UNKNOWN, 0].sum((1, 2))
    stopped, accepted = np.divide(known, parts, out=np.ones(2), where=parts > 0)
    if not known.any() or stopped < accepted / 2 or (accepted < 1 and not strata[1, GOOD].any()):
        return None
    weights = parts / np.maximum(known, 1)
    return [
        (_rate(strata[:, BAD, side], weights, ACCEPT), _rate(strata[:, GOOD, side], weights, REJECT))
        for side in range(2)
    ]


def _rate(counts: Matrix, weights: Any, decision: int) -> Rate | None:
    """`counts` is by stratum and decision. The bounds are for Kish's effective number of parts."""
    whole = float(weights @ counts.sum(1))
    if not whole:
        return None
    share = float(weights @ counts[:, decision]) / whole
    low, high = bounds(share, whole**2 / float(weights**2 @ counts.sum(1)))
    return Rate(value=share, low=low, high=high)
