"""What the monitor will hold a line against, from a sample of the training parts."""

from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Vector
from polylogit.core.dataset import Block, spread_rows
from polylogit.core.drift.baseline import baseline_of
from polylogit.core.drift.tally import FEWEST
from polylogit.schemas.card import Description
from polylogit.schemas.monitoring.baseline import StoredBaseline
from polylogit.tables.roles.identity import tags_of

ROWS_OF_A_SITE, FEWEST_ROWS, MOST_ROWS = 750, 1500, 6000
FEWEST_LOTS, SMALLEST_LOT = 3, 4
DECIMALS = 6
STRETCH, MOST_STRETCHES = 50, 40


def site_feature(model: Description) -> int | None:
    """The category that holds each part's site."""
    name = tags_of(list(model.categories), model).get("site")
    return None if name is None else model.features.index(name)


def stored_baseline(model: Description, sample: Block) -> StoredBaseline | None:
    """`sample` numbers the categories as the model does. Too few parts give none."""
    site = site_feature(model)
    levels = [] if site is None else model.categories[model.features[site]]
    rows = _unweighted(sample.weights, min(MOST_ROWS, max(FEWEST_ROWS, ROWS_OF_A_SITE * len(levels))))
    if site is not None:
        rows = rows[np.isfinite(sample.scores[site, rows])]
    if len(rows) < FEWEST:
        return None
    block = sample.take(rows)
    codes, sites = np.unique(np.zeros(len(rows)) if site is None else block.scores[site], return_inverse=True)
    named = block.lots if model.validation else block.groups  # Validation makes its own units the groups.
    lots = None if named is None else np.unique(named, return_inverse=True)[1]
    if lots is not None and not FEWEST_LOTS <= lots.max() + 1 <= len(lots) / SMALLEST_LOT:
        lots = None
    stretches = _stretches(block, drawn=sample.rows < model.training.rows) if lots is None else lots
    categories = np.array([name in model.categories for name in model.features])
    baseline = baseline_of(
        np.where(categories[:, None], np.nan, block.scores), block.signs < 0, stretches, sites
    )
    return StoredBaseline.model_construct(
        sites=[levels[int(code)] for code in codes] if levels else [],
        lots_named=lots is not None,
        **{name: _plain(name, value) for name, value in vars(baseline).items()},
    )


def _plain(name: str, value: Any) -> Any:
    """Only the ruler is in the scores' own units. The rest needs few digits, and the file stays small."""
    array = np.asarray(value)
    return (array if name in ("knots", "scale") else array.round(DECIMALS)).tolist()


def _unweighted(weights: Vector, most: int) -> Indices:
    """Rows that stand for the line without weights, each at most once."""
    if weights.min() < weights.max():
        chances = np.minimum(1, weights / np.partition(weights, place := len(weights) * 9 // 10)[place])
        rows = np.flatnonzero(np.random.default_rng(0).random(len(weights)) < chances)
    else:
        rows = np.arange(len(weights))
    return rows if len(rows) <= most else rows[np.unique(spread_rows(most, len(rows)))]


def _stretches(block: Block, drawn: bool) -> Indices:
    """Batch means: where no lots are named, stretches of successive rows stand in for them.

    A `drawn` sample, like a file sorted by verdict, has its rows in order only within each class.
    """
    good = block.signs > 0
    places = np.arange(block.rows) / block.rows
    if drawn or np.count_nonzero(np.diff(good)) <= 1:
        for members in good, ~good:
            places[members] = np.linspace(0, 1, np.count_nonzero(members), endpoint=False)
    count = min(MOST_STRETCHES, max(2, block.rows // STRETCH))
    return np.unique((places * count).astype(np.intp), return_inverse=True)[1]
