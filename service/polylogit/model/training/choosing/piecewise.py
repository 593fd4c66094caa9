"""Choosing transforms and piecewise terms, and saying why the winner won."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block
from polylogit.core.features.piecewise import Factor, PiecewiseScaling
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.features.terms import Monomial, TermMap
from polylogit.core.features.transforms import QUANTILE_ROWS, REACH, fit_transforms
from polylogit.core.loss import Pointwise
from polylogit.core.objective.subsampling import sample_by
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.piecewise.blend import Blend, Blends, search_blends
from polylogit.core.selection.piecewise.sample import Term
from polylogit.core.solvers.newton import Progress
from polylogit.model.training.choosing.setting import (
    SEARCH_ROWS,
    Member,
    Setting,
    Task,
    evidence_in,
    rows_searched,
    units_of,
)
from polylogit.schemas.card import Candidate, Search
from polylogit.tables.table import plural
from polylogit.tables.training.training_data import TrainingData

SEARCH_CELLS = 10_000_000
RESAMPLED = 2  # An input of this many times the sample is worth a second one.


def piecewise_setting(
    data: TrainingData, preprocessor: Preprocessor, task: Task, progress: Progress
) -> Setting:
    """An even sample holds few of the parts near the boundary, which say most. So a large input is searched
    twice, and the second sample favours the parts that the first model is unsure of or wrong about: this is
    local case-control sampling (Fithian and Hastie, 2014).
    """
    parts, size = data.parts, min(SEARCH_ROWS, SEARCH_CELLS // preprocessor.scaling.width)
    sample = parts.sample(size)
    setting = _searched(data, sample, preprocessor, task)
    if parts.counts.rows < RESAMPLED * size or not setting.terms.terms:
        return setting
    progress(0.5)
    sample = sample_by(
        parts, sample, partial(_surprise, setting.preprocessor, setting.rough_polynomial()), size
    )
    return _searched(data, sample, preprocessor, task)


def _surprise(preprocessor: Preprocessor, polynomial: Polynomial, block: Block) -> Vector:
    """|y − p|"""
    return np.abs(Pointwise(polynomial.log_odds(preprocessor.prepared(block.scores)), block.signs).slope)


def _searched(data: TrainingData, sample: Block, preprocessor: Preprocessor, task: Task) -> Setting:
    options, counts = task.options, data.parts.counts
    sample = units_of(data, sample)._replace(scores=preprocessor.prepared(sample.scores))
    plain = _plain_scaling(sample, preprocessor)
    variables = sample._replace(scores=plain.variables(sample.scores)[1:])
    blends = search_blends(variables, options.basis != "piecewise", task.max_terms)

    chosen, whole = blends.chosen, sample.rows == counts.rows
    scaling, monomials = _in_own_units(plain, [term for each in chosen.members for term in each.terms[1:]])
    # A penalty is a prior, and what a sample's weights added to it does not hold for all the rows.
    unit = blends.unit if whole else counts.weight / counts.rows / blends.weighting
    members, listed = [], []
    for found in chosen.members:
        terms = TermMap([monomials[term] for term in found.terms[1:]], scaling.width)
        listed += sorted(terms.terms, key=lambda term: (len(term), term))
        lambda_, penalties = _first(found.penalties), found.penalties[1:]
        if options.lambda_ == "auto":
            members.append(
                Member(terms, unit * lambda_, found.coefficients, found.share, penalties / lambda_)
            )
        else:
            members.append(Member(terms, options.lambda_, found.coefficients, found.share))
    rows = rows_searched(sample.rows, data.parts)
    search = Search(
        method=f"approximate leave-one-out, plus a price for each chosen term, on {rows}",
        candidates=[_candidate(blend, unit) for blend in blends.tried],
        reason=_reason(blends),
    )
    return Setting(
        replace(preprocessor, scaling=scaling, extent=REACH),
        TermMap(list(dict.fromkeys(listed)), scaling.width),
        members,
        search,
        evidence_in(chosen.losses, sample, data.parts) if chosen.size else 0.0,
        settled=whole and options.lambda_ == "auto",
    )


def _plain_scaling(sample: Block, preprocessor: Preprocessor) -> PiecewiseScaling:
    """A factor for each score, and for each level of a category; of two levels, one says it all."""
    levels = preprocessor.scaling.levels
    centre, scale, transforms = fit_transforms(
        sample.typical(QUANTILE_ROWS), preprocessor.low, preprocessor.high
    )
    factors = [Factor(feature) for feature in range(len(centre)) if feature not in levels]
    for feature, codes in levels.items():
        factors += [Factor(feature, level=code) for code in (codes if len(codes) > 2 else codes[1:]).tolist()]
    return PiecewiseScaling(centre, scale, levels, transforms, factors)


def _in_own_units(
    plain: PiecewiseScaling, terms: list[Term]
) -> tuple[PiecewiseScaling, dict[Term, Monomial]]:
    """The scaling with just the factors of the search's terms, and each term by their numbers."""
    own = {}
    for factor in sorted({factor for term in terms for factor in term}):
        source = plain.factors[factor.feature]
        start, end = (
            plain.score_at(source.feature, knot) if source.level is None and math.isfinite(knot) else knot
            for knot in (factor.start, factor.end)
        )
        if start != end:  # A ramp that has moved beyond its transform is a constant.
            own[factor] = factor._replace(feature=source.feature, start=start, end=end, level=source.level)
    numbers = {factor: number for number, factor in enumerate(dict.fromkeys(own.values()), 1)}
    used = {factor.feature for factor in numbers if factor.level is None}
    transforms = {feature: each for feature, each in plain.transforms.items() if feature in used}
    monomials = {
        term: tuple(sorted(numbers[own[factor]] for factor in term if factor in own)) for term in terms
    }
    return replace(plain, transforms=transforms, factors=list(numbers)), monomials


def _first(penalties: Vector) -> float:
    """That of the first term, if there is one."""
    return float(penalties[1]) if len(penalties) > 1 else 1.0


def _candidate(blend: Blend, unit: float) -> Candidate:
    return Candidate(
        degree=max(1, *(len(term) for member in blend.members for term in member.terms)),
        lambda_=unit * _first(blend.members[0].penalties),
        terms=blend.size,
        log_loss=blend.log_loss,
        sparse_share=blend.sparse_share,
    )


def _reason(blends: Blends) -> str:
    chosen, best = blends.chosen, blends.best
    if not chosen.size:
        return "No model is clearly better than predicting the yield."
    if chosen is best:
        return f"The lowest held-out log-loss, {best.log_loss:.4f}, is that of {_described(best)}."
    return (
        f"The best is {_described(best)} (log-loss {best.log_loss:.4f}); the smallest within one standard "
        f"error of it, or the noise, is {_described(chosen)} ({chosen.log_loss:.4f})."
    )


def _described(blend: Blend) -> str:
    kinds = {0.0: "a dense model", 1.0: "a sparse model"}
    kind = kinds.get(blend.sparse_share, f"a blend, {blend.sparse_share:.0%} sparse,")
    return f"{kind} of {plural(blend.size, 'term')}"
