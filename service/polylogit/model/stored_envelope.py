"""Between the stored envelope and its arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polylogit.core.decision.checks import FarFromNeighbours, InsideGaps
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS, Envelope
from polylogit.core.features.ellipsoid import Ellipsoid
from polylogit.schemas.stored_envelope import StoredEllipsoid, StoredEnvelope


def envelope_of(kept: StoredEnvelope, optional: Sequence[bool] = ()) -> Envelope:
    regions, near, gaps = (kept.all, kept.good), kept.neighbours, np.array(kept.gaps)
    return Envelope(
        np.array([region.low for region in regions]),
        np.array([region.high for region in regions]),
        list(map(_ellipsoid_of, regions)),
        np.array([region.farthest for region in regions]),
        np.array(kept.medians),
        [np.array(region.bounds) for region in regions] if kept.all.bounds and kept.good.bounds else None,
        InsideGaps(gaps[:, 0].astype(np.intp), gaps[:, 1:2], gaps[:, 2:]) if kept.gaps else None,
        FarFromNeighbours(_ellipsoid_of(near), np.array(near.points), near.reach) if near else None,
        np.array(kept.frontier) if kept.frontier else None,
        optional=np.array(optional) if any(optional) else None,
    )


def _ellipsoid_of(kept: StoredEllipsoid) -> Ellipsoid:
    signs = None if kept.signs is None else np.array(kept.signs, np.float64)
    return Ellipsoid(np.array(kept.centre), np.reshape(kept.whitening, (-1, len(kept.centre))), signs)


def envelope_fields(envelope: Envelope) -> dict[str, Any]:
    fields: dict[str, Any] = {"medians": envelope.medians.tolist()}
    for name, side in (("all", ALL_PARTS), ("good", GOOD_PARTS)):
        fields[name] = _ellipsoid_fields(envelope.ellipsoids[side]) | {
            "low": envelope.low[side].tolist(),
            "high": envelope.high[side].tolist(),
            "farthest": envelope.farthest[side],
            "bounds": envelope.ranges(side).tolist(),
        }
    if envelope.frontier is not None:
        fields["frontier"] = envelope.frontier.tolist()
    if gaps := envelope.gaps:
        fields["gaps"] = np.column_stack([gaps.features, gaps.low, gaps.high]).tolist()
    if near := envelope.neighbours:
        cover = {"points": near.points.tolist(), "reach": near.reach}
        fields["neighbours"] = _ellipsoid_fields(near.space) | cover
    return fields


def _ellipsoid_fields(ellipsoid: Ellipsoid) -> dict[str, Any]:
    return {
        "centre": ellipsoid.centre.tolist(),
        "whitening": ellipsoid.whitening.tolist(),
        "signs": None if ellipsoid.signs is None else ellipsoid.signs.astype(int).tolist(),
    }
