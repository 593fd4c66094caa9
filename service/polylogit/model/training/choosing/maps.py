"""Which terms a model may have."""

import numpy as np

from polylogit.core.features.terms import TermMap, count_monomials, full_map
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.search import MOST_DEGREE, MOST_TERMS, MOST_TERMS_AT_DEGREE_2
from polylogit.errors import InvalidInput
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions


def candidate_maps(
    options: TrainOptions, preprocessor: Preprocessor, vocabulary: Vocabulary, max_terms: int
) -> tuple[list[TermMap], bool]:
    """The one map that the options ask for, or those that `auto` may try, simplest first; and whether the
    features are so many that `auto` should try only what shows promise.
    """
    scaling = preprocessor.scaling
    features = len(scaling.centre)
    varying = np.flatnonzero(preprocessor.low < preprocessor.high).tolist()
    scores = tuple(1 + feature for feature in varying if feature not in scaling.levels)
    indicators = tuple(range(1 + features, 1 + scaling.width))
    if options.terms:
        check_terms(len(options.terms), max_terms, "The map has")
        usable = {*scores, *indicators}
        monomials = [term for term in map(vocabulary.monomial, options.terms) if usable.issuperset(term)]
        if not monomials:
            raise InvalidInput("Every term has a feature with one value in all rows; use features that vary.")
        return [TermMap(monomials, scaling.width)], False

    def count(degree: int) -> int:
        return count_monomials(len(scores), degree) + len(indicators)

    def full(degree: int) -> TermMap:
        return full_map(scores, indicators, scaling.width, degree)

    first = 1 if options.degree == "auto" else options.degree
    levels = f" and {len(indicators):,} levels" if indicators else ""
    check_terms(count(first), max_terms, f"{len(scores):,} features{levels} at degree {first} give")
    if options.degree != "auto" or not scores:
        return [full(first)], False
    if count_monomials(len(scores), 2) <= MOST_TERMS:
        most = min(MOST_TERMS + len(indicators), max_terms)
        return [full(degree) for degree in range(1, MOST_DEGREE + 1) if count(degree) <= most], False
    maps = [full(1)]
    if count(1) + len(scores) <= max_terms:
        maps.append(TermMap([*full(1).terms, *((score, score) for score in scores)], scaling.width))
    if count(2) <= min(MOST_TERMS_AT_DEGREE_2, max_terms):
        maps.append(full(2))
    return maps, True


def check_terms(count: int, max_terms: int, subject: str) -> None:
    if count > max_terms:
        raise InvalidInput(
            f"{subject} {count:,} terms, and the limit is {max_terms:,}; "
            "use a lower degree or fewer features."
        )
