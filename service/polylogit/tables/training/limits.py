"""A datalog's limits, as the policy's hard limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.declared import Limit
from polylogit.tables.roles.label_search import tester_said
from polylogit.tables.roles.labels import GOOD, Verdicts
from polylogit.tables.roles.plan import Plan
from polylogit.tables.table import Table, canonical, listing, plural

# A limit that more of the tester's own good parts break was not the one in force.
MOST_BROKEN = 0.01
_OPEN: Limit = (None, None)


@dataclass(frozen=True)
class FileLimits:
    """`found` are the limits in force on the tester, by feature, and `not_taken` says why others are not."""

    found: dict[str, Limit] = field(default_factory=dict)
    not_taken: dict[str, str] = field(default_factory=dict)
    varying: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, plan: Plan) -> "FileLimits":
        """All that can be read, and that stand over a score."""
        declared = table.declared
        scores = {canonical(name): name for name in plan.features if name not in plan.levels}
        found, not_taken = {}, dict(declared.unread_limits)
        for name, limit in declared.limits.items():
            feature = scores.get(canonical(name))
            if feature is None:
                not_taken[name] = "it is not on a score of this model"
            elif table.column(name).unit not in (None, plan.units.get(feature)):
                not_taken[name] = f"it is not in the model's unit, {plan.units.get(feature)}"
            elif limit != _OPEN:
                found[feature] = limit
        return cls(found, not_taken, tuple(sorted(declared.varying_limits)))

    def breaks(self, scores: Matrix, plan: Plan, passed: Mask) -> Indices:
        """[3, limits]: how many of the parts that `passed` are below each, above it, and there at all."""
        counts = np.zeros((3, len(self.found)), np.intp)
        places = {name: place for place, name in enumerate(plan.features)}
        for column, (name, (low, high)) in zip(counts.T, self.found.items(), strict=True):
            row = scores[places[name]][passed]
            row = row[np.isfinite(row)].astype(np.float32)  # as a tester compares them
            column[0] = 0 if low is None else np.count_nonzero(row < np.float32(low))
            column[1] = 0 if high is None else np.count_nonzero(row > np.float32(high))
            column[2] = np.count_nonzero(passed)
        return counts

    def in_force(self, breaks: Indices) -> "FileLimits":
        """Without the ends that the tester itself let parts pass. Two equal ends are a placeholder."""
        found, not_taken = {}, dict(self.not_taken)
        for (name, (low, high)), (below, above, passed) in zip(
            self.found.items(), breaks.T.tolist(), strict=True
        ):
            if below + above > MOST_BROKEN * passed:
                low_broken = below > MOST_BROKEN * passed / 2 or low == high
                high_broken = above > MOST_BROKEN * passed / 2 or low == high
                broken = [f"low end {low:g}"] * low_broken if low is not None else []
                broken += [f"high end {high:g}"] * high_broken if high is not None else []
                not_taken[name] = (
                    f"{below + above:,} of {passed:,} good parts break its {' or '.join(broken)}"
                )
                low, high = None if low_broken else low, None if high_broken else high
            if (low, high) != _OPEN:
                found[name] = low, high
        return FileLimits(found, not_taken, self.varying)

    def beside(self, policy: Policy) -> "FileLimits":
        """With those listed in whose place the policy has a person's."""
        limits = {canonical(name): limit for name, limit in policy.limits.items()}
        others = {
            name: "a person set another" if canonical(name) in limits else "a person removed it"
            for name, limit in self.found.items()
            if any(
                end not in (None, own)
                for end, own in zip(limit, limits.get(canonical(name), _OPEN), strict=True)
            )
        }
        return replace(self, not_taken=self.not_taken | others)

    def warnings(self) -> list[str]:
        warnings = []
        if self.not_taken:
            reasons = "; ".join(f'"{name[:50]}": {why}' for name, why in list(self.not_taken.items())[:5])
            more = "; and more in limits_not_taken" if len(self.not_taken) > 5 else ""
            warnings.append(
                f"Did not take {plural(len(self.not_taken), 'limit')} of the file. {reasons}{more}."
            )
        if self.varying:
            named = listing([f'"{name}"' for name in self.varying])
            warnings.append(f"The limits of {named} differ from part to part, so the tightest are taken.")
        return warnings


def passed_by_tester(table: Table, verdicts: Verdicts) -> Mask:
    """A later verdict says nothing of which limits the tester applied."""
    duties = table.declared.duties
    if "verdict" not in duties:
        passed: Mask = (verdicts == GOOD) & ("outcome" not in duties)
        return passed
    return tester_said(table, "pass")


def with_file_limits(
    policy: Policy,
    found: Mapping[str, Limit],
    features: Sequence[str],
    options: TrainOptions,
    live: Description | None,
) -> tuple[Policy, dict[str, Limit]]:
    """The policy with the limits `found` in a file, and the card's `file_limits`.

    Wherever the policy is not as `file_limits` has it, a person set or removed that limit, and it stays so.
    """
    if "limits" in options.policy.model_fields_set:
        given = set(map(canonical, policy.limits))
        return policy, {name: limit for name, limit in found.items() if canonical(name) not in given}
    limits, from_files = dict(policy.limits), dict(live.file_limits if live else {})
    for name in [
        name for name in from_files if limits.get(name) == from_files[name] and name not in features
    ]:
        del limits[name], from_files[name]
    for name, (low, high) in found.items():
        if limits.get(name) == from_files.get(name):
            known = limits.get(name, _OPEN)  # An end that this file lacks is not thereby removed.
            limit = known[0] if low is None else low, known[1] if high is None else high
            ordered = limit[0] is None or limit[1] is None or limit[0] <= limit[1]
            limits[name] = from_files[name] = limit if ordered else (low, high)
    return policy.model_copy(update={"limits": limits}) if limits != policy.limits else policy, from_files
