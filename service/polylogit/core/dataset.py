"""Training parts, as blocks of rows that are only ever measured and added up."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.memory_order import take_rows
from polylogit.core.threads import add_in_turn, add_on_threads, add_up, cores, stretches

T = TypeVar("T")
Step = Callable[[Matrix], Matrix]
Adder = Callable[[Callable[[Any], Any], Sequence[Any]], Any]


def block_rows(width: int) -> int:
    """Rows to a block: numpy calls long enough for threads to overlap, on arrays that still fit the cache."""
    return min(2**16, max(2**9, 2**18 // width))


class Block(NamedTuple):
    """`scores` is [features, rows]. `signs` is +1 for a good part and -1 for a bad one."""

    scores: Matrix
    signs: Vector
    weights: Vector
    groups: Indices | None = None

    @property
    def rows(self) -> int:
        return len(self.signs)

    def take(self, rows: Indices | Mask | slice) -> "Block":
        if isinstance(rows, slice):
            scores = self.scores[:, rows]
        else:
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
            scores = take_rows(self.scores, rows)
        groups = None if self.groups is None else self.groups[rows]
        return Block(scores, self.signs[rows], self.weights[rows], groups)

    def split(self, rows: int) -> list["Block"]:
        """Even stretches of at most `rows` rows."""
        if self.rows <= rows:
            return [self]
        return [self.take(stretch) for stretch in stretches(self.rows, rows)]

    def typical(self, most: int) -> Matrix:
        """The scores of at most `most` rows that stand for them all without weights."""
        if self.rows <= most and self.weights.min() == self.weights.max():
            return self.scores
        reach = np.cumsum(self.weights)
        return self.take(np.searchsorted(reach, _spread(most) * reach[-1])).scores


def join(blocks: Sequence[Block]) -> Block:
    scores, signs, weights, groups = zip(*blocks, strict=True)
    joined = None if groups[0] is None else np.concatenate(groups)
    return Block(
        np.ascontiguousarray(np.concatenate(scores, 1)),
        np.concatenate(signs),
        np.concatenate(weights),
        joined,
    )


@dataclass(frozen=True, slots=True)
class ClassCounts:
    """The good and the bad rows, and the weight of them all."""

    good: int = 0
    bad: int = 0
    weight: float = 0.0

    @classmethod
    def of(cls, block: Block) -> "ClassCounts":
        good = int(np.count_nonzero(block.signs > 0))
        return cls(good, block.rows - good, float(block.weights.sum()))

    @property
    def rows(self) -> int:
        return self.good + self.bad

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return ClassCounts(self.good + other.good, self.bad + other.bad, self.weight + other.weight)


@dataclass(frozen=True)
class Dataset:
    """Rows in pieces. A piece is a block in memory, or a function that reads its blocks afresh each time."""

    pieces: Sequence[Block | Callable[[], Iterable[Block]]]
    counts: ClassCounts
    adder: Adder = add_on_threads
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, block: Block) -> "Dataset":
        return cls(block.split(block_rows(len(block.scores))), ClassCounts.of(block))

    def total(self, measure: Callable[[Block], T]) -> T:
        """The sum of `measure` over the blocks."""
        if len(self.pieces) == 1 and isinstance(self.pieces[0], Block):
            return measure(_stepped(self.steps, self.pieces[0]))
        total: T = self.adder(partial(_measure, measure, self.steps), self.pieces)
        return total

    def shared_out(self, worth_it: bool) -> "Dataset":
        """The same parts, cut so that every core gets as much; or else measured on one thread."""
        if not isinstance(self.pieces[0], Block) or len(self.pieces) > 4 * cores():
            return self
        if not worth_it:
            return Dataset(self.pieces, self.counts, add_in_turn, self.steps)
        blocks: Any = self.pieces
        if len(blocks) % cores():
            blocks = [share for block in blocks for share in block.split(math.ceil(block.rows / cores()))]
        return Dataset(blocks, self.counts, add_on_threads, self.steps)

    def map(self, step: Step) -> "Dataset":
        """The same parts, with `step` applied to their scores whenever they are read."""
        return Dataset(self.pieces, self.counts, self.adder, (*self.steps, step))

    def kept(self) -> "Dataset":
        """Apply the steps once and for all, if the blocks are in memory."""
        return Dataset(self.total(_listed), self.counts) if isinstance(self.pieces[0], Block) else self

    def sample(self, size: int) -> Block:
        """About `size` rows, up to half of them from the rarer class, weighted to stand for all the rows."""
        good, bad = self.counts.good, self.counts.bad
        draw: Callable[[Block], list[Block]] = _listed
        if good + bad > size:
            rare = min(good, bad, size // 2)
            wanted = (rare, size - rare) if good <= bad else (size - rare, rare)
            draw = partial(_draw, wanted[0] / max(good, 1), wanted[1] / max(bad, 1))
        unstepped = Dataset(self.pieces, self.counts, self.adder)  # Only the drawn rows need the steps.
        return _stepped(self.steps, join(unstepped.total(draw)))


def _measure(measure: Callable[[Block], Any], steps: Sequence[Step], piece: Any) -> Any:
    blocks = [piece] if isinstance(piece, Block) else piece()
    return add_up(measure(_stepped(steps, block)) for block in blocks if block.rows)


def _stepped(steps: Sequence[Step], block: Block) -> Block:
    for step in steps:
        block = Block(step(block.scores), *block[1:])
    return block


def _listed(block: Block) -> list[Block]:
    return [block]


@lru_cache(maxsize=64)
def _spread(count: int) -> Vector:
    """One point in each of `count` equal stretches of [0, 1), in step with no cycle of test sites."""
    places = np.arange(count)
    return (places + np.random.default_rng(count).random(count)) / count


def spread_rows(count: int, rows: int) -> Indices:
    """`count` places spread over `rows` rows."""
    return (_spread(count) * rows).astype(np.intp)


def _draw(good_share: float, bad_share: float, block: Block) -> list[Block]:
    drawn = []
    for members, share in ((block.signs > 0, good_share), (block.signs < 0, bad_share)):
        rows = np.flatnonzero(members)
        if len(rows):
            count = int(np.ceil(share * len(rows)))
            picked = block.take(rows if share >= 1 else rows[spread_rows(count, len(rows))])
            drawn.append(picked._replace(weights=picked.weights * (len(rows) / picked.rows)))
    return drawn
