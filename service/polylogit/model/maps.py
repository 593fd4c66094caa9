"""Which terms a model may have."""

import numpy as np

from polylogit.core.frame import Frame
from polylogit.core.terms import TermMap, count_monomials, full_map
from polylogit.errors import InvalidInput
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions

# `auto` goes up to this degree and this many terms. Degree 2, which a pass window needs, may have more.
AUTO_DEGREE = 8
AUTO_TERMS = 300
AUTO_TERMS_AT_DEGREE_2 = 1500


def candidate_maps(
    options: TrainOptions, frame: Frame, vocabulary: Vocabulary, max_terms: int
) -> list[TermMap]:
    """The one map that the options ask for, or those that `auto` may try, simplest first."""
    scaling, envelope = frame.scaling, frame.envelope
    features = len(scaling.centre)
    varying = np.flatnonzero(envelope.low[0] < envelope.high[0]).tolist()
    scores = tuple(1 + feature for feature in varying if feature not in scaling.levels)
    indicators = tuple(range(1 + features, 1 + scaling.width))
    if not scores and not indicators:
        raise InvalidInput("Every feature has one value in all rows, so there is nothing to learn from.")
    if options.terms:
        check_terms(len(options.terms), max_terms, "The map has")
        usable = {*scores, *indicators}
        monomials = [term for term in map(vocabulary.monomial, options.terms) if usable.issuperset(term)]
        if not monomials:
            raise InvalidInput("Every term has a feature with one value in all rows; use features that vary.")
        return [TermMap(monomials, scaling.width)]

    def count(degree: int) -> int:
        return count_monomials(len(scores), degree) + len(indicators)

    degrees = [1 if options.degree == "auto" else options.degree]
    levels = f" and {len(indicators):,} levels" if indicators else ""
    check_terms(count(degrees[0]), max_terms, f"{len(scores):,} features{levels} at degree {degrees[0]} give")
    if options.degree == "auto" and scores:
        for degree in range(2, AUTO_DEGREE + 1):
            most = AUTO_TERMS_AT_DEGREE_2 if degree == 2 else AUTO_TERMS + len(indicators)
            if count(degree) <= min(most, max_terms):
                degrees.append(degree)
    return [full_map(scores, indicators, scaling.width, degree) for degree in degrees]


def check_terms(count: int, max_terms: int, subject: str) -> None:
    if count > max_terms:
        raise InvalidInput(
            f"{subject} {count:,} terms, and the limit is {max_terms:,}; "
            "use a lower degree or fewer features."
        )
