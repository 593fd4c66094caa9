"""The polynomial map.

A polynomial of degree d is Σ outer·(A inner): each outer factor is 1 or a monomial of degree ⌊d/2⌋, and the
inner ones are the monomials up to degree ⌈d/2⌉. So the log-odds and the gradient are small matrix products,
and only the Hessian needs the terms themselves.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, takewhile
from math import comb

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Precision, Vector
from polylogit.core.features.moments import Moments

# A product of variables, by their sorted numbers: (1, 1, 2) is x1²·x2. Variable 0 is the constant 1.
Monomial = tuple[int, ...]

# Work on this many cells at a time: enough to hide numpy's cost per call, few enough to stay in the cache.
CELLS = 2**18
SPARSE = 32  # cells of the form for each term, past which it is not worth having
MOST_MOMENTS = 600  # terms; for more, finding the equal entries takes longer than they save


def count_monomials(variables: int, degree: int) -> int:
    return comb(variables + degree, degree) - 1


def monomials(variables: Sequence[int], degree: int) -> list[Monomial]:
    """Every monomial of degree 1 to `degree`, in the order x1, x2, x1², x1·x2, x2², x1³, …"""
    return [term for size in range(1, degree + 1) for term in combinations_with_replacement(variables, size)]


class TermMap:
    """The design matrix X, with a column for the intercept and for each of `terms`, as a linear operator.

    Variables are given as [1 + width, rows], with ones on top. A term may multiply any of them.
    The map is `full` if it has every monomial up to its degree, but for indicators in no product.
    """

    def __init__(self, terms: Sequence[Monomial], width: int, full: bool = False) -> None:
        self.terms, self._full = tuple(terms), full
        self.size, self.width = 1 + len(terms), width
        self.leading_variables = len(list(takewhile(lambda term: len(term) == 1, terms)))
        self.degree = max(map(len, terms), default=1)

        # Split each term into an outer and an inner factor, and list the factors that must be built.
        pairs = [_split(term, self.degree // 2, width // 2) for term in ((), *terms)]
        tails = {part[start:] for pair in pairs for part in pair for start in range(len(part) - 1)}
        factors = [(), *((v,) for v in range(1, width + 1)), *sorted(tails, key=lambda m: (len(m), m))]
        place = {factor: row for row, factor in enumerate(factors)}
        self.factor_monomials = factors
        self._runs = _runs([(place[m], place[m[1:]], m[0]) for m in factors[width + 1 :]])
        self._outer = np.array([place[outer] for outer, _ in pairs])
        self._inner = np.array([place[inner] for _, inner in pairs])

        # The form A has a row for 1 and for each outer factor, and each term has a cell in it.
        last = int(self._outer.max())
        self._outers = slice(int(self._outer.min(where=self._outer > 0, initial=last + 1)), last + 1)
        self._shape = (1 + self._outers.stop - self._outers.start, len(factors))
        self._cells = np.maximum(0, 1 + self._outer - self._outers.start) * len(factors) + self._inner

        # For degree 1, and for a few terms among many variables, the terms themselves are the shorter way.
        self._terms_are_variables = self.terms == tuple(factors[1:]) and not tails
        self._bilinear = last > 0 and self._shape[0] * self._shape[1] < SPARSE * self.size
        self.work = self._shape[0] * self._shape[1] if self._bilinear else self.size
        built = 2 * self._shape[0] if self._bilinear else 0 if self._terms_are_variables else self.size
        self.rows_at_once = max(512, 4 * CELLS // max(1, built + (len(factors) if self._runs else 0)))

    @cached_property
    def padded(self) -> Indices:
        """[degree, size]: the variables that the constant and each term multiply."""
        return padded([(), *self.terms])

    @cached_property
    def moments(self) -> Moments | None:
        suits = self._full and self.degree > 1 and self.size <= MOST_MOMENTS
        return Moments.of(self.padded) if suits else None

    @cached_property
    def expanded(self) -> "TermMap":
        """The same map, for taking the terms themselves as its variables."""
        expanded = TermMap(monomials(range(1, self.size), 1), self.size - 1)
        expanded.moments = self.moments
        return expanded

    def factors(self, variables: Matrix, precision: Precision = np.float64) -> Matrix:
        """The monomials up to half the degree, each one multiplication from an earlier one.

        The other methods take these, and work in their precision. In single precision, zeros may follow.
        """
        count = self._shape[1]
        room = _in_fours(count) if self._bilinear and precision is np.float32 else count
        if room == len(variables):
            return variables.astype(precision, copy=False)
        factors = np.empty((room, variables.shape[1]), precision)
        factors[: len(variables)], factors[count:] = variables, 0
        for made, parents, variable in self._runs:
            np.multiply(factors[parents], factors[variable], out=factors[made])
        return factors

    def matvec(self, factors: Matrix, coefficients: Vector) -> Vector:
        """X·coefficients: the sum of coefficient·term, for each row."""
        if not self._bilinear:
            return coefficients.astype(factors.dtype, copy=False) @ self.expand(factors)
        form = np.bincount(self._cells, coefficients, self.work).reshape(self._shape)  # adds up duplicates
        inner = form.astype(factors.dtype, copy=False) @ factors[: self._shape[1]]
        combined: Vector = inner[0] + np.einsum("ij,ij->j", factors[self._outers], inner[1:])
        return combined

    def rmatvec(self, factors: Matrix, values: Vector) -> Vector:
        """X'·values: the sum of value·term, for each term. Unlike @, dot frees the GIL for a small result."""
        if not self._bilinear:
            correlations: Vector = self.expand(factors).dot(values)
            return correlations
        outers, inners = self._shape
        outer = np.empty((_in_fours(outers), len(values)), values.dtype)
        outer[0], outer[outers:] = values, 0
        np.multiply(factors[self._outers], values, out=outer[1:outers])
        sums: Vector = factors.dot(outer.T)[:inners, :outers].T.take(self._cells)
        return sums

    def expand(self, factors: Matrix) -> Matrix:
        """The terms themselves, as [size, rows]."""
        if self._terms_are_variables:
            return factors
        terms = factors.take(self._inner, 0)
        terms *= factors.take(self._outer, 0)
        return terms

    def sandwich(self, factors: Matrix, weights: Vector) -> Matrix:
        """X'·diag(weights)·X."""
        if self.moments:
            return self.moments.sandwich(self.expand(factors), weights)
        rooted = self.expand(factors) * np.sqrt(weights)
        sandwich: Matrix = rooted.dot(rooted.T)
        return sandwich


def _split(term: Monomial, half: int, middle: int) -> tuple[Monomial, Monomial]:
    """At an odd degree the inner factor is the longer. Taking it from one side of `middle` leaves fewer."""
    if len(term) <= half:
        return (), term
    if len(term) > 2 * half and term[half] <= middle:
        return term[half + 1 :], term[: half + 1]
    return term[:half], term[half:]


def _in_fours(rows: int) -> int:
    """BLAS works four rows at a time, and a ragged edge can take longer than all the rest."""
    return rows + -rows % 4


def padded(products: Sequence[Monomial]) -> Indices:
    """[degree, products]: the variables that each multiplies, filled up with the constant."""
    degree = max(1, *map(len, products))
    return np.array([product + (0,) * (degree - len(product)) for product in products]).T.copy()


def _runs(products: Sequence[tuple[int, int, int]]) -> list[tuple[slice, slice, int]]:
    """Join neighbouring (row, parent row, variable) products, so that each run is one numpy call."""
    runs: list[tuple[slice, slice, int]] = []
    for row, parent, variable in products:
        first_row, first_parent = row, parent
        if runs and runs[-1][2] == variable and runs[-1][1].stop == parent < runs[-1][0].start:
            made, parents, _ = runs.pop()
            first_row, first_parent = made.start, parents.start
        runs.append((slice(first_row, row + 1), slice(first_parent, parent + 1), variable))
    return runs


@lru_cache(maxsize=64)
def full_map(scores: tuple[int, ...], indicators: tuple[int, ...], width: int, degree: int) -> TermMap:
    """All monomials of the variables in `scores`, with `indicators` at degree 1 only."""
    terms = monomials(scores, degree)
    terms[len(scores) : len(scores)] = [(indicator,) for indicator in indicators]
    return TermMap(terms, width, full=True)


def linear_map(width: int) -> TermMap:
    return full_map(tuple(range(1, width + 1)), (), width, 1)
