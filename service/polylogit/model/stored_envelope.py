"""Between the stored envelope and its arrays."""

from typing import Any

import numpy as np

from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS, Envelope
from polylogit.core.features.ellipsoid import Ellipsoid
from polylogit.schemas.stored_envelope import StoredEnvelope


def envelope_of(kept: StoredEnvelope) -> Envelope:
    regions, features = (kept.all, kept.good), len(kept.medians)
    return Envelope(
        np.array([region.low for region in regions]),
        np.array([region.high for region in regions]),
        [
            Ellipsoid(np.array(region.centre), np.reshape(region.whitening, (-1, features)))
            for region in regions
        ],
        np.array([region.farthest for region in regions]),
        np.array(kept.medians),
    )


def envelope_fields(envelope: Envelope) -> dict[str, Any]:
    regions = {
        name: {
            "low": envelope.low[side].tolist(),
            "high": envelope.high[side].tolist(),
            "centre": envelope.ellipsoids[side].centre.tolist(),
            "whitening": envelope.ellipsoids[side].whitening.tolist(),
            "farthest": envelope.farthest[side],
        }
        for name, side in (("all", ALL_PARTS), ("good", GOOD_PARTS))
    }
    return regions | {"medians": envelope.medians.tolist()}
