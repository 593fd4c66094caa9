"""Choosing the degree and lambda, and saying why the winner won."""

from collections.abc import Sequence

from polylogit.core.features.terms import TermMap
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS, folds_of
from polylogit.core.selection.search import Selection, select
from polylogit.core.solvers.newton import Progress
from polylogit.model.training.choosing.setting import (
    SEARCH_ROWS,
    Member,
    Setting,
    evidence_in,
    rows_searched,
    units_of,
)
from polylogit.schemas.card import Candidate, Search
from polylogit.schemas.options import TrainOptions
from polylogit.tables.training.training_data import TrainingData

# With too few parts of a class, leaving one out always favours a flat model, which would decide by a hair.
UNTUNED_LAMBDA = 1.0


def polynomial_setting(
    data: TrainingData,
    preprocessor: Preprocessor,
    maps: Sequence[TermMap],
    wide: bool,
    options: TrainOptions,
    progress: Progress,
) -> Setting:
    parts, given = data.parts, None if options.lambda_ == "auto" else options.lambda_
    if given is not None and (options.terms or options.degree != "auto"):
        return Setting(preprocessor, maps[0], [Member(maps[0], given)])
    if given is None and min(parts.counts.good, parts.counts.bad) < FEWEST_OF_A_CLASS:
        given = UNTUNED_LAMBDA
    sample = parts.sample(min(SEARCH_ROWS, max(5_000, 4_000_000 // maps[-1].size)))
    sample = units_of(data, sample)._replace(scores=preprocessor.variables(sample.scores))
    selection = select(sample, maps, given, wide, progress)
    # A sample's weights stand for all the rows; a lambda that suits its own rows suits them all.
    stretch = parts.counts.rows / sample.rows

    def restated(lambda_: float) -> float:
        return lambda_ if given is not None else float(f"{lambda_ / stretch:.3g}")

    candidates = [
        Candidate(
            degree=trial.terms.degree,
            lambda_=restated(trial.lambda_),
            terms=trial.terms.size - 1,
            log_loss=trial.log_loss,
        )
        for trial in selection.trials
    ]
    method = (
        "folds of whole groups"
        if sample.groups is not None and folds_of(sample)
        else "approximate leave-one-out"
    )
    rows = rows_searched(sample.rows, parts)
    search = Search(method=f"{method} on {rows}", candidates=candidates, reason=_reason(selection))
    chosen = selection.chosen
    member = Member(chosen.terms, restated(chosen.lambda_), chosen.fit.coefficients)
    return Setting(
        preprocessor, chosen.terms, [member], search, evidence_in(chosen.losses, sample, parts), stretch == 1
    )


def _reason(selection: Selection) -> str:
    chosen, best = selection.chosen, selection.best
    if chosen is best:
        return f"Degree {best.terms.degree} has the lowest held-out log-loss, {best.log_loss:.4f}."
    return (
        f"Degree {chosen.terms.degree} (log-loss {chosen.log_loss:.4f}) is the simplest within one standard "
        f"error, or {selection.noise:.2g}, of the best, degree {best.terms.degree} ({best.log_loss:.4f})."
    )
