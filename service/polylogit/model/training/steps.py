"""The steps of training: the features, the preprocessor, the search, the fit and its validation."""

from dataclasses import dataclass, replace
from functools import cache

from polylogit.core.dataset import Block
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.preprocessing.survey import typical_rows
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.core.solvers.newton import Progress
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model.training.choosing.auto import varies, vocabulary_of
from polylogit.model.training.choosing.choice import Choice, choose
from polylogit.model.training.choosing.features import narrowed
from polylogit.model.training.choosing.setting import LEAST_EVIDENCE, Setting, Task
from polylogit.model.training.cross_validation import CannotValidate, Validated, validate
from polylogit.model.training.fitting import Fitted, fit_setting
from polylogit.model.training.limits import inside_limits
from polylogit.model.training.refitting import refitter
from polylogit.model.training.stray_notes import stray_notes
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import Policy
from polylogit.tables.training.training_data import TrainingData


@dataclass(frozen=True)
class Learnt:
    """All of these have only the features that the model keeps. `fitted_sample` is of the rows fitted."""

    data: TrainingData
    sample: Block
    fitted_sample: Block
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


def learn(data: TrainingData, task: Task, progress: Progress) -> Learnt:
    def stage(start: float, stop: float) -> Progress:
        return lambda fraction: progress(start + fraction * (stop - start))

    options, vocabulary = task.options, Vocabulary(data.plan.features, data.plan.levels)
    task = task._replace(policy=vocabulary.settled(task.policy))
    _check_rows(data, task.policy)
    progress(0.1)

    @cache
    def full_fit() -> tuple[Choice, Fitted]:
        choice = choose(data, task, stage(0.15, 0.35))
        if not (choice.limits_suffice or varies(choice.setting.preprocessor)):
            raise InvalidInput("Every feature has one value in all rows, so there is nothing to learn from.")
        _check_skill(choice, None)
        return choice, fit_setting(choice.data.parts, choice.setting, options, stage(0.35, 0.5))

    validated, unvalidated = None, []
    if options.validate_:
        refit = refitter(data, task, full_fit)
        try:
            validated = validate(data, refit, vocabulary, stage(0.5, 1.0), task.policy, meanwhile=full_fit)
        except CannotValidate as reason:
            unvalidated = [f"The model is not validated: {reason}."]
    choice, fitted = full_fit()
    setting, features = choice.setting, choice.features
    notes = [*data.warnings, *data.left_out.warnings(), *_notes(choice, fitted, task), *unvalidated]
    notes += _check_skill(choice, validated)

    kept, sample = choice.data, choice.sample
    if kept.parts.counts.rows < data.parts.counts.rows:
        kept = narrowed(data, features)
        sample = kept.parts.sample(typical_rows(len(features)))
    if validated and len(features) < len(vocabulary.features):
        validated = replace(
            validated, sample=validated.sample._replace(scores=validated.sample.scores[features])
        )
    vocabulary = vocabulary_of(kept, setting.preprocessor)
    return Learnt(kept, sample, choice.sample, vocabulary, task.policy, setting, fitted, validated, notes)


def _notes(choice: Choice, fitted: Fitted, task: Task) -> list[str]:
    terms, counts = choice.setting.terms.terms, choice.data.parts.counts
    notes = stray_notes(choice.setting.preprocessor, choice.data.plan.features)
    if not terms:
        cause = (
            f"inside the limits, no score is seen to tell the {counts.bad:,} bad parts "
            f"from the {counts.good:,} good ones"
            if counts.bad
            else "no bad part lies inside the limits"
        )
        notes.append(f"The hard limits and the checks decide alone: {cause}.")
    elif len(task.options.terms or ()) > len(terms):
        notes.append("Terms with a feature that has one value in all rows are left out.")
    if not fitted.converged:
        notes.append("Gradient descent stopped short of the optimum; more iterations would lower the cost.")
    return notes


def _check_rows(data: TrainingData, policy: Policy) -> None:
    counts, left_out = data.parts.counts, data.left_out
    if not counts.good or not (counts.bad or inside_limits(data, policy).suffice):
        lost = "".join(f" {warning}" for warning in left_out.warnings())
        raise UntrustedFit(
            f"Training needs both classes, but there are {counts.good:,} good and {counts.bad:,} bad parts; "
            f"add parts of the other class, or check accept_label.{lost}"
        )


def _check_skill(choice: Choice, validated: Validated | None) -> list[str]:
    """With few parts of a class there is no telling, unless a search has found no term at all."""
    setting, counts = choice.setting, choice.data.parts.counts
    measures = [measure for measure in (validated, setting if setting.search else None) if measure]
    few = min(counts.good, counts.bad) < FEWEST_OF_A_CLASS and setting.terms.terms
    if choice.limits_suffice or few or all(measure.evidence > LEAST_EVIDENCE for measure in measures):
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
