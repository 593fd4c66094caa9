"""Label leakage: flags and codes that are set from the verdict, so not known when a part is judged."""

import numpy as np

from polylogit.tables.roles.labels import BAD, GOOD, Verdicts
from polylogit.tables.roles.profile import Profile

PURE = 0.98
FEWEST_ROWS = 10
# Whole numbers with more values than this that merely split the classes are a good measurement.
MOST_NUMBERED_CODES = 10


def leakage(profile: Profile, verdicts: Verdicts) -> str | None:
    """How a column leaks the label, if it does. An AUC cannot tell: real failure flags score 0.6."""
    if profile.codes is None or any(isinstance(value, float) for value in profile.codes):
        return None
    values, index = profile.column.distinct()
    # A gap counts as a value, since a failure code is often blank for good parts.
    good, bad = (np.bincount(index[verdicts == side] + 1, minlength=len(values) + 1) for side in (GOOD, BAD))
    if profile.is_numeric and bad[1:].any():
        bad[0] = 0  # A test that some bad parts never reached; training fills those gaps.
    rows, rarer = good + bad, min(good.sum(), bad.sum())
    if not rarer:
        return None

    coded = len(values) <= MOST_NUMBERED_CODES or isinstance(values[-1], str)
    repeated = rows.sum() >= max(FEWEST_ROWS, 4 * np.count_nonzero(rows))
    if coded and repeated and np.minimum(good, bad).sum() <= (1 - PURE) * rarer:
        return "it reproduces the label"

    usual = rows.argmax()
    uncommon, rejects = rows.sum() - rows[usual], bad.sum() - bad[usual]
    if uncommon >= FEWEST_ROWS and rejects >= PURE * uncommon and good[usual] > bad[usual]:
        return f"{rejects:,} of its {uncommon:,} uncommon rows have one verdict"
    return None
