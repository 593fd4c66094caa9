"""What a version's line is held against, as far as its file allows."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from polylogit.core.arrays import Indices, Mask, Matrix
from polylogit.core.dataset import Block
from polylogit.core.drift.baseline import Baseline
from polylogit.core.drift.periods import Site
from polylogit.core.drift.tally import FEWEST, NORMAL_SCORES
from polylogit.core.selection.metrics import bounds
from polylogit.model.storing import held_out_of
from polylogit.model.training.baseline import site_feature, stored_baseline
from polylogit.schemas.monitoring.baseline import StoredBaseline
from polylogit.schemas.stored import StoredModel
from polylogit.store.store import Store
from polylogit.tables.encode import level_key
from polylogit.tables.roles.names import of_site
from polylogit.tables.table import listing


@dataclass(frozen=True, eq=False)
class Reference:
    """`learnt` is None for a version that knows only each score's mean and deviation."""

    stored: StoredModel
    learnt: StoredBaseline | None

    @cached_property
    def baseline(self) -> Baseline:
        if self.learnt is None:
            return _as_if_normal(self.stored)
        values = {field.name: getattr(self.learnt, field.name) for field in fields(Baseline)}
        arrays = {name: np.array(value) for name, value in values.items() if isinstance(value, list)}
        values.update(arrays)
        return Baseline(**values)

    @cached_property
    def key(self) -> int:
        """Sums mean nothing under another ruler, and a database may outlive a models folder."""
        created = self.stored.created_at.isoformat().encode()
        return xxh3_64_intdigest(created + self.baseline.knots.tobytes()) >> 1

    @cached_property
    def site_feature(self) -> int | None:
        return site_feature(self.stored)

    @cached_property
    def watched(self) -> Mask:
        """A site's number is no score, though a version from before sites were categories took it for one."""
        stored = self.stored
        scores = np.array([name not in stored.categories and not of_site(name) for name in stored.features])
        return np.asarray(scores & (self.baseline.readings >= FEWEST))

    def rows_of(self, sites: list[Site]) -> Indices:
        """Each site's row in the baseline, or -1."""
        rows = {level_key(site): row for row, site in enumerate(self.learnt.sites if self.learnt else ())}
        return np.array([-1 if site is None else rows.get(level_key(site), -1) for site in sites])

    @cached_property
    def expected(self) -> list[float] | None:
        """The share of each decision on held-out parts, under this version's policy."""
        policy = self.stored.policy
        if self.stored.held_out is None:
            return None
        bad, good = (
            held_out_of(c).shares(policy.threshold, policy.reject_below) for c in self.stored.held_out
        )
        return ((bad + good) / total).tolist() if (total := (bad + good).sum()) else None

    @cached_property
    def shares(self) -> Matrix | None:
        """The bounds of those. The rows that training left out may have had any decision."""
        if self.expected is None:
            return None
        training = self.stored.training
        rows = max(1, self.stored.validation.rows if self.stored.validation else training.rows)
        low, high = np.array([bounds(share, rows) for share in self.expected]).T
        known = training.rows / max(1, training.rows + training.left_out)
        return np.array([low * known, 1 - (1 - high) * known])

    def notes(self) -> list[str]:
        """What cannot be told of this version."""
        notes = []
        if self.learnt is None and self.stored.training.rows >= FEWEST:
            notes.append(
                "This version's file has only each score's mean and deviation, so a stuck reading, a "
                "change of spread and the usual differences between lots and sites are unknown; retrain it."
            )
        elif self.learnt and not self.learnt.lots_named:
            notes.append("Training named too few lots, so stretches of its rows stand in for them.")
        if self.expected is None:
            notes.append("This version was not validated, so decisions are compared only between sites.")
        readings = zip(self.stored.features, self.baseline.readings, strict=True)
        if few := [name for name, count in readings if count < FEWEST and name not in self.stored.categories]:
            notes.append(f"Training had too few readings to watch {listing(few)}.")
        return notes


def reference_of(store: Store, stored: StoredModel) -> Reference:
    """A version from before the monitor has a baseline made of the parts that were kept for its plots."""
    learnt = stored.baseline
    if learnt is not None and len(learnt.scale) == len(stored.features):
        return Reference(stored, learnt)
    parts = store.with_parts(f"{stored.name}:{stored.version}").parts
    if parts is None:
        return Reference(stored, None)
    good, training = parts[0] > 0, stored.training
    weights = np.where(
        good,
        training.accepted / max(1, good.sum()),
        (training.rows - training.accepted) / max(1, (~good).sum()),
    )
    return Reference(stored, stored_baseline(stored, Block(parts[1:], good * 2.0 - 1, weights)))


def _as_if_normal(stored: StoredModel) -> Baseline:
    centre, scale, region = np.array(stored.centre), np.array(stored.scale), stored.envelope.all
    width = np.subtract(region.high, region.low)
    if stored.scaling == "none":
        centre, scale = np.array(stored.envelope.medians), np.where(width > 0, width / 6, 1)
    zeros, ones, rows = np.zeros_like(centre), np.ones_like(centre), float(stored.training.rows)
    return Baseline(
        centre + NORMAL_SCORES[:, None] * scale,
        scale,
        readings=rows * ones,
        **dict.fromkeys(("mean", "level", "lot_variance", "lot_spread", "interaction"), zeros),
        **dict.fromkeys(("deviation", "variance", "step_variance", "kurtosis", "ties"), ones),
        **dict.fromkeys(("site_readings", "site_offset", "site_variance"), zeros[None]),
        bad_share=np.ones(1),
        lot_yield=0.0,
        lots=0,
        degrees_of_freedom=1.0,
    )
