"""Array types, and the values that stand for a cell without a score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Mask = NDArray[np.bool_]
Precision = type[Any]  # np.float32 or np.float64
Indices = NDArray[np.intp]

GAP = np.nan
UNREADABLE = np.inf
# A category is held as its level's index. Any other finite value is a level that training never saw.
UNSEEN = -1.0
