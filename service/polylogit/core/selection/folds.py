"""Stratified, grouped folds for cross-validation, and which rows belong together in one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.strays import resolution

FOLDS = 5
FEWEST_OF_A_CLASS = FOLDS
FEWEST_LOTS_WITH_BAD_PARTS = 3
FEWEST_STEPS = 10  # across the middle of a score's range, for it to be continuous
BY_CHANCE = 0.1  # Rows with the same scores are repeats, if chance would give no more than this share a twin.
MOST_REPEATS = 20  # times the usual number. More rows than that share a reading at the tester's floor.


def folds_of(block: Block, both_classes: bool = True) -> list[Mask]:
    """Up to five folds that share each class evenly, and never split a group.

    There are none if some fold would leave nothing to learn from, or not `both_classes`.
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
    left = [block.signs[~fold] for fold in folds]
    return folds if all((rest > 0).any() and ((rest < 0).any() or not both_classes) for rest in left) else []


def enough_lots(block: Block) -> bool:
    """Whether there are enough `groups` to validate on whole ones."""
    if block.groups is None:
        return False
    with_bad_parts = np.unique(block.groups[block.signs < 0])
    return len(np.unique(block.groups)) >= FOLDS and len(with_bad_parts) >= FEWEST_LOTS_WITH_BAD_PARTS


def in_units(block: Block, categories: Sequence[int], lots_given: bool) -> Block:
    """The block with its `groups` as `lots`, and with a group for all rows that must stay together.

    Those are the tests of one part, repeated rows, and lots if they were given or are enough.
    """
    if block.lots is not None:
        return block
    keys = [key for key in (_part_keys(block), _repeat_keys(block.scores, categories)) if key is not None]
    units = _first_linked(keys) if keys else None
    if block.groups is not None and (lots_given or enough_lots(block)):
        units = block.groups if units is None else block.groups[units]
    return block._replace(groups=units, lots=block.groups)


def _part_keys(block: Block) -> Indices | None:
    if block.ids is None:
        return None
    keys = np.where(block.ids < 0, -1 - np.arange(block.rows), block.ids)
    return keys if len(np.unique(keys)) < block.rows else None


def _repeat_keys(scores: Matrix, categories: Sequence[int]) -> Indices | None:
    """A key that the rows with the very same continuous scores share, if there are any."""
    rows = scores.shape[1]
    scores = np.delete(scores, list(categories), 0) if categories else scores
    if not len(scores) or len(np.unique(scores[0], equal_nan=True)) == rows:
        return None
    scores = np.nan_to_num(scores)
    ordered = np.sort(scores[:, :5000], 1)
    middle = ordered[:, ordered.shape[1] * 9 // 10] - ordered[:, ordered.shape[1] // 10]
    steps = middle / np.maximum(resolution(ordered), 1e-300)
    continuous = steps >= FEWEST_STEPS
    _, keys, sizes = np.unique(_fingerprints(scores[continuous]), return_inverse=True, return_counts=True)
    if len(sizes) == rows or np.log(len(sizes) / BY_CHANCE) > np.log(steps[continuous]).sum():
        return None
    return np.where(sizes[keys] > MOST_REPEATS * np.median(sizes), -1 - np.arange(rows), keys)


def _fingerprints(scores: Matrix) -> Indices:
    """A hash of each row's scores."""
    hashes = np.zeros(scores.shape[1], np.uint64)
    for feature in scores:
        hashes ^= (feature + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes.view(np.intp)


def _first_linked(keys: Sequence[Indices]) -> Indices:
    """For each row, the first row that a chain of shared keys links it to."""
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    first = np.arange(len(codes[0]))
    while True:
        before = first
        for code in codes:
            least = np.full(len(first), len(first))
            np.minimum.at(least, code, first)
            first = least[code]
        first = first[first]
        if np.array_equal(first, before):
            return first


def last_tests(sample: Block, parts: Dataset | None = None) -> Mask:
    """The rows that are their part's last test, also among all the `parts` that the sample is drawn from."""
    if sample.ids is None:
        return np.ones(sample.rows, bool)
    last = sample.ids < 0
    last[_last_places(sample.ids)] = True
    if parts is not None and parts.counts.rows > sample.rows:
        ids, results = np.concatenate(parts.total(partial(_tests_of, sample.ids[sample.ids >= 0])), 1)
        last &= (sample.ids < 0) | np.isin(_results(sample), results[_last_places(ids)])
    return last


def _last_places(ids: Indices) -> Indices:
    return len(ids) - 1 - np.unique(ids[::-1], return_index=True)[1]


def _results(block: Block) -> Indices:
    return _fingerprints(np.vstack([block.signs, block.scores])) ^ (0 if block.ids is None else block.ids)


def _tests_of(ids: Indices, block: Block) -> list[Indices]:
    assert block.ids is not None
    tests = block.take(np.isin(block.ids, ids))
    return [np.array([tests.ids, _results(tests)])]
