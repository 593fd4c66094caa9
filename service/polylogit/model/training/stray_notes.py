"""Naming the good parts that the model learnt from, but that the envelope leaves outside."""

from collections.abc import Sequence

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.decision.envelope import GOOD_PARTS
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.tables.table import plural


def stray_notes(preprocessor: Preprocessor, features: Sequence[str]) -> list[str]:
    summary, envelope = preprocessor.summary, preprocessor.envelope
    if not summary.strays:
        return []
    ellipsoid, (low, high) = envelope.ellipsoids[GOOD_PARTS], envelope.ranges(GOOD_PARTS)

    def named(scores: Vector) -> str:
        """The scores that are out of range, or else those that add most to its T²."""
        odd = np.flatnonzero((scores < low) | (scores > high))
        if not len(odd):
            centred = ellipsoid.centred(scores[:, None])[:, 0]
            odd = np.argsort(-centred * (ellipsoid.whitening @ centred @ ellipsoid.whitening))
        return "(" + ", ".join(f'"{features[at][:30]}" {scores[at]:.6g}' for at in sorted(odd[:2])) + ")"

    more = ", and more" if summary.strays > len(summary.stray_scores) else ""
    return [
        f"The envelope leaves out {plural(summary.strays, 'stray row')} labelled good, far from the "
        f"other good parts: {', '.join(map(named, summary.stray_scores))}{more}. "
        "Parts like them are not accepted."
    ]
