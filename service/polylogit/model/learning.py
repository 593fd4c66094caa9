"""The steps of training: the frame, the search, the fit and its validation."""

from dataclasses import dataclass

from polylogit.core.curvature import Curvature
from polylogit.core.folds import FEWEST_OF_A_CLASS
from polylogit.core.frame import Frame, frame_of, typical_rows
from polylogit.core.newton import Fit, Progress
from polylogit.core.parts import Block
from polylogit.core.solvers import final_curvature
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model.fitting import check_digits, trusted_fit
from polylogit.model.maps import candidate_maps
from polylogit.model.search import Setting, setting_for
from polylogit.model.validation import CannotValidate, Validated, refitter, validate
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.history import History
from polylogit.tables.questions import gaps_question

# The held-out log-likelihood must beat the yield's by this much. The best of a search on coin flips
# rarely does, while real but weak signals do.
LEAST_SKILL = 2.5


@dataclass(frozen=True)
class Learnt:
    """`curvature` is None for a model with too many terms to have intervals."""

    sample: Block
    frame: Frame
    vocabulary: Vocabulary
    policy: Policy
    setting: Setting
    fit: Fit
    curvature: Curvature | None
    validated: Validated | None
    notes: list[str]


def learn(
    history: History, options: TrainOptions, policy: Policy, max_terms: int, progress: Progress
) -> Learnt:
    def stage(start: float, stop: float) -> Progress:
        return lambda fraction: progress(start + fraction * (stop - start))

    _check_rows(history)
    progress(0.1)
    sample = history.parts.sample(typical_rows(len(history.plan.features)))
    frame, vocabulary = _framed(history, sample, options)
    policy = vocabulary.settled(policy)
    maps, wide = candidate_maps(options, frame, vocabulary, max_terms)
    setting = setting_for(history.parts, frame, maps, wide, options, stage(0.15, 0.45))
    objective = frame.objective(history.parts, setting.terms, setting.lambda_)
    if options.scaling == "none" and options.solver != "gradient_descent":
        check_digits(objective, frame.envelope)
    fit = trusted_fit(objective, options, stage(0.45, 0.75))

    notes = [*history.warnings, *history.left_out.warnings()]
    if options.terms and len(options.terms) > len(setting.terms.terms):
        notes.append("Terms with a feature that has one value in all rows are left out.")
    if not fit.converged:
        notes.append("Gradient descent stopped short of the optimum; more iterations would lower the cost.")
    curvature, validated = final_curvature(objective, fit), None
    if options.validate_:
        refit = refitter(frame, objective, fit, curvature, options)
        try:
            validated = validate(history, refit, vocabulary, policy, stage(0.75, 1.0))
        except CannotValidate as reason:
            notes.append(f"The model is not validated: {reason}.")
    notes += _check_skill(history, setting, validated)
    return Learnt(sample, frame, vocabulary, policy, setting, fit, curvature, validated, notes)


def _framed(history: History, sample: Block, options: TrainOptions) -> tuple[Frame, Vocabulary]:
    features, levels = history.plan.features, history.plan.levels
    frame = frame_of(
        history.parts,
        sample,
        [feature for feature, name in enumerate(features) if name in levels],
        standard=options.scaling == "standard",
        fills=history.left_out.filled > 0,
        curved=options.degree != 1,
    )
    known = {
        features[feature]: [levels[features[feature]][int(code)] for code in codes]
        for feature, codes in frame.scaling.levels.items()
    }
    return frame, Vocabulary(features, known)


def _check_rows(history: History) -> None:
    census, left_out = history.parts.census, history.left_out
    if question := gaps_question(left_out.gaps_by_feature, left_out.gapped, census.rows + left_out.unusable):
        raise InvalidInput.asking(question)
    if not census.good or not census.bad:
        lost = "".join(f" {warning}" for warning in left_out.warnings())
        raise UntrustedFit(
            f"Training needs both classes, but there are {census.good:,} good and {census.bad:,} bad parts; "
            f"add parts of the other class, or check accept_label.{lost}"
        )


def _check_skill(history: History, setting: Setting, validated: Validated | None) -> list[str]:
    census = history.parts.census
    skills = [measure.skill for measure in (validated, setting if setting.search else None) if measure]
    if min(census.good, census.bad) < FEWEST_OF_A_CLASS or all(s * census.rows > LEAST_SKILL for s in skills):
        return []
    finding = (
        f"These scores do not predict the label: on held-out parts, a model of these {census.rows:,} rows "
        "is no better than always predicting the yield"
    )
    if setting.search:
        raise UntrustedFit(
            f"{finding}; add parts or other tests, or give degree and lambda to store it anyway."
        )
    return [f"{finding}."]
