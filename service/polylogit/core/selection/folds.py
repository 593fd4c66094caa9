"""Stratified, grouped folds for cross-validation."""

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.core.dataset import Block

FOLDS = 5
FEWEST_OF_A_CLASS = FOLDS


def folds_of(block: Block) -> list[Mask]:
    """Up to five folds that share each class evenly, and never split a group.

    There are none if some fold would leave only one class to learn from.
    """
    random = np.random.default_rng(0)
    if block.groups is None:
        units, bad, sizes = np.arange(block.rows), block.signs < 0, np.ones(block.rows)
    else:
        _, units, sizes = np.unique(block.groups, return_inverse=True, return_counts=True)  # type: ignore[assignment]
        bad = np.bincount(units, block.signs < 0)  # type: ignore[assignment]
    # Deal the units out like cards, in order of their bad parts and otherwise at random.
    order = np.lexsort((random.random(len(sizes)), bad / sizes))
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % FOLDS
    folds = [fold[units] == number for number in range(min(FOLDS, len(order)))]
    return folds if all(len(np.unique(block.signs[~fold])) == 2 for fold in folds) else []
