"""The steps of training: the preprocessor, the search, the fit and its validation."""

from dataclasses import dataclass

from polylogit.core.dataset import Block
from polylogit.core.preprocessing.preprocessor import Preprocessor, fit_preprocessor, typical_rows
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import Fit, Progress
from polylogit.core.solvers.solve import final_hessian
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model.training.candidates import candidate_maps
from polylogit.model.training.cross_validation import CannotValidate, Validated, refitter, validate
from polylogit.model.training.fitting import check_digits, trusted_fit
from polylogit.model.training.search import Setting, setting_for
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.roles.questions import gaps_question
from polylogit.tables.training.training_data import TrainingData

# The held-out log-likelihood must beat the yield's by this much. The best of a search on coin flips
# rarely does, while real but weak signals do.
LEAST_SKILL = 2.5


@dataclass(frozen=True)
class Learnt:
    """`hessian` is None for a model with too many terms to have intervals."""

    sample: Block
    preprocessor: Preprocessor
    vocabulary: Vocabulary
    policy: Policy
    setting: Setting
    fit: Fit
    hessian: FactoredHessian | None
    validated: Validated | None
    notes: list[str]


def learn(
    data: TrainingData, options: TrainOptions, policy: Policy, max_terms: int, progress: Progress
) -> Learnt:
    def stage(start: float, stop: float) -> Progress:
        return lambda fraction: progress(start + fraction * (stop - start))

    _check_rows(data)
    progress(0.1)
    sample = data.parts.sample(typical_rows(len(data.plan.features)))
    preprocessor, vocabulary = _preprocessed(data, sample, options)
    policy = vocabulary.settled(policy)
    maps, wide = candidate_maps(options, preprocessor, vocabulary, max_terms)
    setting = setting_for(data.parts, preprocessor, maps, wide, options, stage(0.15, 0.45))
    objective = preprocessor.objective(data.parts, setting.terms, setting.lambda_)
    if options.scaling == "none" and options.solver != "gradient_descent":
        check_digits(objective, preprocessor.envelope)
    fit = trusted_fit(objective, options, stage(0.45, 0.75))

    notes = [*data.warnings, *data.left_out.warnings()]
    if options.terms and len(options.terms) > len(setting.terms.terms):
        notes.append("Terms with a feature that has one value in all rows are left out.")
    if not fit.converged:
        notes.append("Gradient descent stopped short of the optimum; more iterations would lower the cost.")
    hessian, validated = final_hessian(objective, fit), None
    if options.validate_:
        refit = refitter(preprocessor, objective, fit, hessian, options)
        try:
            validated = validate(data, refit, vocabulary, stage(0.75, 1.0))
        except CannotValidate as reason:
            notes.append(f"The model is not validated: {reason}.")
    notes += _check_skill(data, setting, validated)
    return Learnt(sample, preprocessor, vocabulary, policy, setting, fit, hessian, validated, notes)


def _preprocessed(
    data: TrainingData, sample: Block, options: TrainOptions
) -> tuple[Preprocessor, Vocabulary]:
    features, levels = data.plan.features, data.plan.levels
    preprocessor = fit_preprocessor(
        data.parts,
        sample,
        [feature for feature, name in enumerate(features) if name in levels],
        standard=options.scaling == "standard",
        fills=data.left_out.filled > 0,
        curved=options.degree != 1,
    )
    known = {
        features[feature]: [levels[features[feature]][int(code)] for code in codes]
        for feature, codes in preprocessor.scaling.levels.items()
    }
    return preprocessor, Vocabulary(features, known)


def _check_rows(data: TrainingData) -> None:
    counts, left_out = data.parts.counts, data.left_out
    if question := gaps_question(left_out.gaps_by_feature, left_out.gapped, counts.rows + left_out.unusable):
        raise InvalidInput.asking(question)
    if not counts.good or not counts.bad:
        lost = "".join(f" {warning}" for warning in left_out.warnings())
        raise UntrustedFit(
            f"Training needs both classes, but there are {counts.good:,} good and {counts.bad:,} bad parts; "
            f"add parts of the other class, or check accept_label.{lost}"
        )


def _check_skill(data: TrainingData, setting: Setting, validated: Validated | None) -> list[str]:
    counts = data.parts.counts
    skills = [measure.skill for measure in (validated, setting if setting.search else None) if measure]
    if min(counts.good, counts.bad) < FEWEST_OF_A_CLASS or all(s * counts.rows > LEAST_SKILL for s in skills):
        return []
    finding = (
        f"These scores do not predict the label: on held-out parts, a model of these {counts.rows:,} rows "
        "is no better than always predicting the yield"
    )
    if setting.search:
        raise UntrustedFit(
            f"{finding}; add parts or other tests, or give degree and lambda to store it anyway."
        )
    return [f"{finding}."]
