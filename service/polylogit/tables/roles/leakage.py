"""Flags and codes that are set from the verdict, and so are not known when a new part must be judged."""

import numpy as np
from numpy.typing import NDArray

from polylogit.tables.roles.labels import BAD, GOOD
from polylogit.tables.table import Table
from polylogit.tables.tally import sample, tally

PURE = 0.98
FEWEST_ROWS = 10
MOST_CODES = 50
# Whole numbers with more values than this that merely split the classes are a good measurement.
MOST_NUMBERED_CODES = 10


def gives_away(table: Table, place: int, verdicts: NDArray[np.int8]) -> str | None:
    """How a column gives the label away, if it does. An AUC cannot tell: real failure flags score 0.6."""
    counts = tally(sample(table, place))
    if len(counts) > MOST_CODES or any(isinstance(value, float) for value in counts):
        return None
    values, index = table.column_at(place).distinct()
    if len(values) > MOST_CODES:
        return None
    # A gap counts as a value, since a failure code is often blank for good parts.
    good = np.bincount(index[verdicts == GOOD] + 1, minlength=len(values) + 1)
    bad = np.bincount(index[verdicts == BAD] + 1, minlength=len(values) + 1)
    rows = good + bad
    rarer = min(good.sum(), bad.sum())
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
