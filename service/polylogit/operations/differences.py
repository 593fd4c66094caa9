"""What differs between two versions, and which differences the gate stops."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from polylogit.schemas.base import Label
from polylogit.schemas.policy import Policy
from polylogit.schemas.stored import StoredModel
from polylogit.tables.encode import level_key
from polylogit.tables.roles.labels import key
from polylogit.tables.table import canonical, listing

# Two versions with the same values of these give the same probabilities.
_FIT = ("terms", "weights", "intercept", "centre", "scale", "factors", "transforms")
_WAIVERS = {
    "impute": "It fills gaps (missing: impute), so it can accept a part that lacks a score.",
    "extrapolate": "It judges parts unlike any that it was trained on (out_of_range: extrapolate).",
}


class Difference(NamedTuple):
    """A sentence about the other version. One that is `gated` can let bad parts pass unnoticed."""

    text: str
    gated: bool = False


def differences(live: StoredModel, other: StoredModel) -> list[Difference]:
    """How `other` would treat the stations' parts differently from `live`."""
    return [
        *_limits(live.policy, other.policy),
        *_features(live, other),
        *_levels(live, other),
        *_labels(live, other),
        *_checks(live.policy, other.policy),
        *_fit(live, other),
    ]


def _limits(live: Policy, other: Policy) -> Iterator[Difference]:
    before, after = (
        {
            canonical(name): (-math.inf if low is None else low, math.inf if high is None else high)
            for name, (low, high) in policy.limits.items()
        }
        for policy in (live, other)
    )
    unlimited = -math.inf, math.inf
    for folded, name in {canonical(name): name for name in (*other.limits, *live.limits)}.items():
        old, new = before.get(folded, unlimited), after.get(folded, unlimited)
        if old == new:
            continue
        widens = new[0] < old[0] or new[1] > old[1]
        if new == unlimited:
            text = f'It drops the hard limit on "{name}" ({_range(*old)}).'
        elif old == unlimited:
            text = f'It adds a hard limit on "{name}" ({_range(*new)}).'
        else:
            verb = "widens" if widens else "narrows"
            text = f'It {verb} the hard limit on "{name}": {_range(*new)} in place of {_range(*old)}.'
        yield Difference(text, gated=widens)


def _range(low: float, high: float) -> str:
    if math.isinf(low):
        return f"at most {high:.15g}"
    return f"at least {low:.15g}" if math.isinf(high) else f"{low:.15g} to {high:.15g}"


def _features(live: StoredModel, other: StoredModel) -> Iterator[Difference]:
    before, after = ({canonical(name): name for name in version.features} for version in (live, other))
    lost = [name for folded, name in before.items() if folded not in after]
    gained = [name for folded, name in after.items() if folded not in before]
    if lost:
        yield Difference(f"It lacks these features: {_quoted(lost)}.", gated=True)
    if gained:
        yield Difference(f"It needs more features: {_quoted(gained)}.", gated=True)
    shared = [folded for folded in before if folded in after]
    if shared != [folded for folded in after if folded in before]:
        orders = f"{_quoted(other.features)} in place of {_quoted(live.features)}"
        yield Difference(f"It reads a list of scores in another order: {orders}.", gated=True)
    knows_units = live.roles is not None and other.roles is not None  # Format 1 stored neither.
    for folded in shared:
        name, twin = before[folded], after[folded]
        if (name in live.categories) != (twin in other.categories):
            kinds = "a category, not a score" if twin in other.categories else "a score, not a category"
            yield Difference(f'It reads "{name}" as {kinds}.', gated=True)
        if twin in other.optional and name not in live.optional:
            yield Difference(
                f'It takes "{name}" as optional, so it can accept a part that lacks it.', gated=True
            )
        elif name in live.optional and twin not in other.optional:
            yield Difference(f'It no longer takes "{name}" as optional.')
        old, new = live.units.get(name, "no unit"), other.units.get(twin, "no unit")
        if knows_units and old != new:
            yield Difference(f'It reads "{name}" in another unit: {new} in place of {old}.', gated=True)


def _levels(live: StoredModel, other: StoredModel) -> Iterator[Difference]:
    categories = {canonical(name): name for name in other.categories}
    for name, before in live.categories.items():
        if canonical(name) not in categories:
            continue
        twin = categories[canonical(name)]
        after = other.categories[twin]
        if list(map(level_key, before)) != list(map(level_key, after[: len(before)])):
            orders = f"{_quoted(after)} in place of {_quoted(before)}"
            yield Difference(f'It numbers the levels of "{name}" differently: {orders}.', gated=True)
        elif len(after) > len(before):
            yield Difference(f'It knows more levels of "{name}": {_quoted(after[len(before) :])}.')
        already = live.retired_levels.get(name, ())
        retired = [level for level in other.retired_levels.get(twin, ()) if level not in already]
        if retired:
            yield Difference(f'It saw no part with {_quoted(retired)} in "{name}", and will accept none.')


def _labels(live: StoredModel, other: StoredModel) -> Iterator[Difference]:
    for meaning, before, after in (
        ("good", live.labels.reject, other.labels.accept),
        ("bad", live.labels.accept, other.labels.reject),
    ):
        opposite = set(map(_label_key, before))
        inverted = [label for label in after if _label_key(label) in opposite]
        if inverted:
            text = f"It takes the label {_quoted(inverted)} for {meaning}, which meant the opposite."
            yield Difference(text, gated=True)


def _label_key(label: Label) -> float | str:
    """1 and true say the same."""
    return {"true": 1.0, "false": 0.0}.get(str(key(label)), key(label))


def _checks(live: Policy, other: Policy) -> Iterator[Difference]:
    for name in ("missing", "out_of_range"):
        old, new = getattr(live, name), getattr(other, name)
        if old != new:
            yield Difference(
                _WAIVERS.get(new, f"It sets {name} to {new} in place of {old}."), new in _WAIVERS
            )
    for name in ("threshold", "reject_below"):
        old, new = getattr(live, name), getattr(other, name)
        if old != new:
            yield Difference(f"Its {name} is {new:.6g} in place of {old:.6g}.")


def _fit(live: StoredModel, other: StoredModel) -> Iterator[Difference]:
    if any(getattr(live, name) != getattr(other, name) for name in _FIT):
        yield Difference(f"It has other weights, fitted to {other.training.rows:,} parts.")


def _quoted(items: Iterable[object]) -> str:
    return listing([f'"{str(item)[:78]}"' for item in items])
