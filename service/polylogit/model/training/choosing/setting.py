"""What is to be fitted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.piecewise import PiecewiseScaling
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.features.terms import TermMap
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.folds import in_units
from polylogit.core.selection.metrics import evidence
from polylogit.schemas.card import Search
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.training.training_data import TrainingData

SEARCH_ROWS = 20_000
# The held-out log-likelihood must beat the yield's by this much. The best of a search on coin flips
# rarely does, while real but weak signals do.
LEAST_EVIDENCE = 2.5


class Task(NamedTuple):
    """What training was asked for. The policy's limits are spelt as the features are."""

    options: TrainOptions
    policy: Policy
    max_terms: int

    @property
    def map_given(self) -> bool:
        return bool(self.options.terms) or self.options.degree != "auto"


@dataclass(frozen=True)
class Member:
    """One penalised fit, and its share of the log-odds. A search leaves a `start` near the optimum."""

    terms: TermMap
    lambda_: float
    start: Vector | None = None
    share: float = 1.0
    penalty_factors: Vector | float = 1.0


@dataclass(frozen=True)
class Setting:
    """`terms` are those of all the members. `evidence` is the log-likelihood that a search gained.

    If `settled`, the search saw every row, so that the members' starts are as good as their optima.
    """

    preprocessor: Preprocessor
    terms: TermMap
    members: list[Member]
    search: Search | None = None
    evidence: float = 0.0
    settled: bool = False

    @property
    def piecewise(self) -> bool:
        return isinstance(self.preprocessor.scaling, PiecewiseScaling)

    def places(self, member: Member) -> list[int]:
        """Of a member's intercept and terms, among all."""
        place = {term: at for at, term in enumerate(self.terms.terms, 1)}
        return [0, *(place[term] for term in member.terms.terms)]

    def polynomial(self, coefficients: list[Vector]) -> Polynomial:
        """The whole model, from each member's coefficients."""
        if self.members[0].terms is self.terms:
            return Polynomial(self.preprocessor.scaling, self.terms, coefficients[0])
        blended = np.zeros(self.terms.size)
        for member, own in zip(self.members, coefficients, strict=True):
            np.add.at(blended, self.places(member), member.share * own)
        return Polynomial(self.preprocessor.scaling, self.terms, blended)

    def rough_polynomial(self) -> Polynomial:
        """As the search left it."""
        return self.polynomial([member.start for member in self.members if member.start is not None])


def units_of(data: TrainingData, sample: Block) -> Block:
    """The sample, with a group for the rows that are not independent of each other."""
    return in_units(sample, categories_of(data), data.plan.group is not None)


def categories_of(data: TrainingData) -> list[int]:
    return [feature for feature, name in enumerate(data.plan.features) if name in data.plan.levels]


def evidence_in(losses: Vector, sample: Block, parts: Dataset) -> float:
    """From held-out losses on a sample, with a row of the usual weight as one part."""
    return evidence(losses, sample) * parts.counts.rows / parts.counts.weight


def rows_searched(rows: int, parts: Dataset) -> str:
    return f"{rows:,} rows" if rows == parts.counts.rows else f"a sample of {rows:,} rows"
