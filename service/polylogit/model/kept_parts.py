"""The training parts that a version keeps, so that its rates can be restated under any policy."""

from dataclasses import dataclass

import numpy as np
import xxhash

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.policy import Rules
from polylogit.core.selection.held_out import UNCHECKED, Judged, rejudged
from polylogit.model.figures import Classes, classes_of

# Past this many scores a weighted sample is kept, which favours the rarer class.
MOST_CELLS = 2_000_000
FEWEST_ROWS = 2000
# Of each class, this many held-out probabilities are stored one by one.
EXACT_ROWS = 2000


@dataclass(frozen=True)
class KeptParts:
    """`fitted` is the model's own probability for each part. `held_out` is what validation made of it, with
    no limits and `out_of_range` at review; it is None for a model that was not validated.
    """

    block: Block
    fitted: Vector
    held_out: Judged | None

    def fitted_classes(self, rules: Rules) -> Classes:
        judged = Judged(self.fitted, np.full(self.block.rows, UNCHECKED))
        return classes_of(rejudged(judged, self.block, rules), self.block._replace(groups=None))

    def held_out_classes(self, rules: Rules) -> Classes | None:
        if self.held_out is None:
            return None
        bad, good = classes_of(rejudged(self.held_out, self.block, rules), self.block)
        return bad.merged(EXACT_ROWS), good.merged(EXACT_ROWS)

    def packed(self) -> Matrix:
        """[6 + features, parts], in the order that `unpacked` reads; NaN stands for None."""
        block, absent = self.block, np.full(self.block.rows, np.nan)
        groups = absent if block.groups is None else np.unique(block.groups, return_inverse=True)[1]
        columns = np.vstack([groups, self.fitted, *(self.held_out or (absent, absent)), block.scores])
        block, most = Block(columns, block.signs, block.weights), max(FEWEST_ROWS, MOST_CELLS // len(columns))
        if block.rows > most:
            block = Dataset.of(block).sample(most)
        return np.vstack([block.signs, block.weights, block.scores])

    @classmethod
    def unpacked(cls, packed: Matrix) -> "KeptParts":
        signs, weights, groups, fitted, probability, outcome = packed[:6]
        block = Block(packed[6:], signs, weights, None if np.isnan(groups[0]) else groups.astype(np.intp))
        return cls(
            block, fitted, None if np.isnan(outcome[0]) else Judged(probability, outcome.astype(np.intp))
        )


def digest(packed: Matrix) -> str:
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(packed).data)
