"""Variables and terms that the tests of several folders share."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 10**6)
term_lists = st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=7).map(sorted).map(tuple), min_size=1)


def variables(random, width, rows=30):
    return np.vstack([np.ones(rows), random.uniform(-1, 1, (width, rows))])
