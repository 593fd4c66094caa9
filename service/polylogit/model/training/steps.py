"""The steps of training: the features, the preprocessor, the search, the fit and its validation."""

from dataclasses import dataclass, replace

from polylogit.core.dataset import Block
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.preprocessing.preprocessor import Preprocessor, typical_rows
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.core.solvers.newton import Fit, Progress
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model.training.choosing.auto import choose, preprocessor_for, vocabulary_of
from polylogit.model.training.choosing.features import kept_features, narrowed
from polylogit.model.training.choosing.setting import Setting, Task
from polylogit.model.training.cross_validation import CannotValidate, Validated, validate
from polylogit.model.training.fitting import Fitted, fit_setting
from polylogit.model.training.refitting import refitter
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import Policy
from polylogit.tables.roles.questions import gaps_question
from polylogit.tables.training.training_data import TrainingData

# The held-out log-likelihood must beat the yield's by this much. The best of a search on coin flips
# rarely does, while real but weak signals do.
LEAST_SKILL = 2.5


@dataclass(frozen=True)
class Learnt:
    """All of these have only the features that the model keeps."""

    data: TrainingData
    sample: Block
    vocabulary: Vocabulary
    policy: Policy
    setting: Setting
    fitted: Fitted
    validated: Validated | None
    notes: list[str]

    @property
    def preprocessor(self) -> Preprocessor:
        return self.setting.preprocessor

    @property
    def polynomial(self) -> Polynomial:
        return self.fitted.polynomial

    @property
    def fit(self) -> Fit:
        return replace(self.fitted.fits[0], coefficients=self.polynomial.coefficients)


def learn(data: TrainingData, task: Task, progress: Progress) -> Learnt:
    def stage(start: float, stop: float) -> Progress:
        return lambda fraction: progress(start + fraction * (stop - start))

    _check_rows(data)
    progress(0.1)
    options, vocabulary = task.options, Vocabulary(data.plan.features, data.plan.levels)
    task = task._replace(policy=vocabulary.settled(task.policy))
    features = kept_features(data, task)
    kept = narrowed(data, features)
    sample = kept.parts.sample(typical_rows(len(features)))
    setting = choose(kept, preprocessor_for(kept, sample, options), task, stage(0.15, 0.35))
    _check_skill(data, setting, None)
    fitted = fit_setting(kept.parts, setting, options, stage(0.35, 0.5))

    notes = [*data.warnings, *data.left_out.warnings()]
    if options.terms and len(options.terms) > len(setting.terms.terms):
        notes.append("Terms with a feature that has one value in all rows are left out.")
    if not fitted.converged:
        notes.append("Gradient descent stopped short of the optimum; more iterations would lower the cost.")
    validated = None
    if options.validate_:
        try:
            refit = refitter(data, task, setting, fitted)
            validated = validate(data, refit, vocabulary, stage(0.5, 1.0), task.policy)
        except CannotValidate as reason:
            notes.append(f"The model is not validated: {reason}.")
    notes += _check_skill(data, setting, validated)
    if validated and kept is not data:
        validated = replace(
            validated, sample=validated.sample._replace(scores=validated.sample.scores[features])
        )
    vocabulary = vocabulary_of(kept, setting.preprocessor)
    return Learnt(kept, sample, vocabulary, task.policy, setting, fitted, validated, notes)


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
