"""A tester's own pass and fail flags."""

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.tables.roles import names
from polylogit.tables.roles.label_search import FEW_VALUES
from polylogit.tables.roles.labels import WORDS, key, keys
from polylogit.tables.table import Column
from polylogit.tables.tally import tally

_PASSING = {"p"}.union(*(accept for accept, _ in WORDS))
_FAILING = {"f"}.union(*(reject for _, reject in WORDS))


def is_verdict(column: Column) -> bool:
    """By its few values, or by its name."""
    counts = tally(column)
    if not 0 < len(counts) <= FEW_VALUES or any(isinstance(value, float) for value in counts):
        return False
    said = keys(counts)
    return names.of_verdict(column.name) or said <= _PASSING or bool(said & _PASSING and said & _FAILING)


def failing(flags: Column) -> Mask:
    """Any flag but that of a pass. Where the words do not say which that is, it is the commonest."""
    values, index = flags.distinct()
    passing = [at for at, value in enumerate(values) if key(value) in _PASSING]
    if values and keys(values).isdisjoint(_PASSING | _FAILING):
        passing = [int(np.bincount(index[index >= 0]).argmax())]
    return (index >= 0) & ~np.isin(index, passing)
