"""What the card says of a new model: its terms, its fit, and which features matter."""

from typing import Any

import numpy as np

from polylogit.core.dataset import Dataset
from polylogit.core.features.piecewise import PiecewiseScaling
from polylogit.core.selection.importance import importance
from polylogit.model.terms.factors import piecewise_fields
from polylogit.model.training.rating import Rated
from polylogit.model.training.steps import Learnt
from polylogit.schemas.card import HeldOutRates, Selection
from polylogit.schemas.options import TrainOptions

# Where there was no search, importance is measured on few enough rows to cost little beside the fit.
QUICK_CELLS, QUICK_ROWS = 2**13, 400


def model_fields(learnt: Learnt, options: TrainOptions) -> dict[str, Any]:
    polynomial, plan = learnt.polynomial, learnt.data.plan
    scaling, terms = polynomial.scaling, polynomial.terms
    if isinstance(scaling, PiecewiseScaling):
        fields = piecewise_fields(scaling, terms.terms, plan.features, plan.levels)
        if options.basis == "piecewise" or scaling.bends:
            fields["basis"] = "piecewise"
    else:
        fields = {"terms": learnt.vocabulary.terms(terms.terms)}
    return fields | {
        "degree": terms.degree,
        "lambda": learnt.setting.members[0].lambda_,
        "scaling": options.scaling,
        "weights": polynomial.coefficients[1:].tolist(),
        "intercept": polynomial.coefficients[0],
        "importance": _importance(learnt),
        "search": learnt.setting.search,
    }


def _importance(learnt: Learnt) -> dict[str, float]:
    sample, rows = learnt.fitted_sample, max(QUICK_ROWS, QUICK_CELLS // learnt.polynomial.terms.size)
    if not learnt.setting.search and sample.rows > rows:
        sample = Dataset.of(sample).sample(rows)
    shares = importance(
        learnt.polynomial, sample._replace(scores=learnt.preprocessor.prepared(sample.scores))
    )
    features = learnt.data.plan.features
    return {features[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable").tolist()}


def selection_of(selected: Rated, whole: Rated, kept: int, features: int) -> Selection:
    """The cost of keeping only some features. Overkill and review stand beside the escapes that they buy."""
    some, every = _rates(selected), _rates(whole)
    summary = f"With {kept:,} of the {features:,} features, {_told(some)}; with all, {_told(every)}."
    return Selection(summary=summary, with_selected=some, with_all=every)


def _rates(rated: Rated) -> HeldOutRates:
    return HeldOutRates.check(dict(rated.validation or ()) | {"threshold": rated.policy.threshold})


def _told(rates: HeldOutRates) -> str:
    escapes, overkill = (rate.value if rate else 0 for rate in (rates.escape_rate, rates.overkill_rate))
    return f"escapes are {escapes:.1%}, overkill {overkill:.2%} and review {rates.review_rate or 0:.1%}"
