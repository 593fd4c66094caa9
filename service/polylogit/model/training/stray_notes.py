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
    width = np.maximum(envelope.high[GOOD_PARTS] - envelope.low[GOOD_PARTS], 1e-300)

    def named(scores: Vector) -> str:
        oddest = np.sort(np.argsort(-np.abs(scores - envelope.medians) / width)[:2]).tolist()
        return "(" + ", ".join(f'"{features[at][:30]}" {scores[at]:.6g}' for at in oddest) + ")"

    more = ", and more" if summary.strays > len(summary.stray_scores) else ""
    return [
        f"The envelope leaves out {plural(summary.strays, 'stray row')} labelled good, far from the "
        f"other good parts: {', '.join(map(named, summary.stray_scores))}{more}. "
        "Parts like them are not accepted."
    ]
