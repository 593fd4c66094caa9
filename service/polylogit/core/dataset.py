"""Training parts, as blocks of rows that are only ever measured and added up."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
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
    """`scores` is [features, rows]. `signs` is +1 for a good part and -1 for a bad one.

    The other fields are keys, one for each row, or None: of the group that validation keeps whole, of the
    part that the row tests (-1 if unknown), of its site, and of its lot where `groups` has become finer.
    """

    scores: Matrix
    signs: Vector
    weights: Vector
    groups: Indices | None = None
    ids: Indices | None = None
    sites: Indices | None = None
    lots: Indices | None = None

    @property
    def rows(self) -> int:
        return len(self.signs)

    def take(self, rows: Indices | Mask | slice) -> "Block":
        if isinstance(rows, slice):
            scores = self.scores[:, rows]
        else:
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
            scores = take_rows(self.scores, rows)
        others: list[Any] = [None if field is None else field[rows] for field in self[1:]]
        return Block(scores, *others)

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
    scores, *fields = zip(*blocks, strict=True)
    others: list[Any] = [None if field[0] is None else np.concatenate(field) for field in fields]
    return Block(np.ascontiguousarray(np.concatenate(scores, 1)), *others)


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
    """Rows in pieces. A piece is a block in memory, or a function that reads its blocks afresh each time.

    Only the rows that `keep` marks count, and their scores go through the `steps`.
    """

    pieces: Sequence[Block | Callable[[], Iterable[Block]]]
    counts: ClassCounts
    adder: Adder = add_on_threads
    steps: tuple[Step, ...] = ()
    keep: Callable[[Block], Mask] | None = None

    @classmethod
    def of(cls, block: Block) -> "Dataset":
        return cls(block.split(block_rows(len(block.scores))), ClassCounts.of(block))

    def total(self, measure: Callable[[Block], T]) -> T:
        """The sum of `measure` over the blocks."""
        if len(self.pieces) == 1 and isinstance(self.pieces[0], Block):
            return measure(_stepped(self.steps, self.pieces[0]))
        total: T = self.adder(partial(_measure, measure, self.steps, self.keep), self.pieces)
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
        return replace(self, steps=(*self.steps, step))

    def where(self, keep: Callable[[Block], Mask]) -> "Dataset":
        """Only the rows that `keep` marks. Pieces that are read afresh take one such choice."""
        blocks = [piece.take(keep(piece)) for piece in self.pieces if isinstance(piece, Block)]
        chosen = replace(self, pieces=blocks) if blocks else replace(self, keep=keep)
        return replace(chosen, counts=chosen.total(ClassCounts.of) or ClassCounts())

    def kept(self) -> "Dataset":
        """Apply the steps once and for all, if the blocks are in memory."""
        return Dataset(self.total(_listed), self.counts) if isinstance(self.pieces[0], Block) else self

    def sample(self, size: int) -> Block:
        """About `size` rows, up to half of them from the rarer class, weighted to stand for all the rows.

        They keep their order.
        """
        good, bad = self.counts.good, self.counts.bad
        draw: Callable[[Block], list[Block]] = _listed
        if good + bad > size:
            rare = min(good, bad, size // 2)
            wanted = (rare, size - rare) if good <= bad else (size - rare, rare)
            draw = partial(_draw, wanted[0] / max(good, 1), wanted[1] / max(bad, 1))
        unstepped = replace(self, steps=())  # Only the drawn rows need the steps.
        return _stepped(self.steps, join(unstepped.total(draw)))


def _measure(
    measure: Callable[[Block], Any], steps: Sequence[Step], keep: Callable[[Block], Mask] | None, piece: Any
) -> Any:
    blocks: Iterable[Block] = [piece] if isinstance(piece, Block) else piece()
    if keep:
        blocks = (block.take(keep(block)) for block in blocks)
    return add_up(measure(_stepped(steps, block)) for block in blocks if block.rows)


def _stepped(steps: Sequence[Step], block: Block) -> Block:
    for step in steps:
        block = Block(step(block.scores), *block[1:])
    return block


def _listed(block: Block) -> list[Block]:
    return [block]


@lru_cache(maxsize=64)
def _jitter(count: int) -> Vector:
    return np.random.default_rng(count).random(count)


def _spread(count: int) -> Vector:
    """One point in each of `count` equal stretches of [0, 1), in step with no cycle of test sites."""
    return (np.arange(count) + _jitter(count)) / count


def spread_rows(count: int, rows: int) -> Indices:
    """`count` places spread over `rows` rows."""
    return (_spread(count) * rows).astype(np.intp)


def distinct_rows(count: int, rows: int) -> Indices:
    """As `spread_rows`, but no place comes twice."""
    if count >= rows:
        return np.arange(rows)
    edges = np.arange(count + 1) * rows // max(1, count)
    return edges[:-1] + (_jitter(count) * (edges[1:] - edges[:-1])).astype(np.intp)


def _draw(good_share: float, bad_share: float, block: Block) -> list[Block]:
    drawn, stands_for = [], []
    for members, share in ((block.signs > 0, good_share), (block.signs < 0, bad_share)):
        rows = np.flatnonzero(members)
        drawn.append(rows[distinct_rows(math.ceil(share * len(rows)), len(rows))])
        stands_for.append(len(rows) / max(1, len(drawn[-1])))
    picked = block.take(np.sort(np.concatenate(drawn)))
    return [picked._replace(weights=picked.weights * np.take(stands_for, picked.signs < 0))]
