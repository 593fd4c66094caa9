"""Settling `auto`, and saying why the winner won."""

from collections.abc import Sequence
from dataclasses import dataclass

from polylogit.core.dataset import Dataset
from polylogit.core.features.terms import TermMap
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS, folds_of
from polylogit.core.selection.metrics import skill
from polylogit.core.selection.search import Selection, select
from polylogit.core.solvers.newton import Progress
from polylogit.schemas.card import Candidate, Search
from polylogit.schemas.options import TrainOptions

# With too few parts of a class, leaving one out always favours a flat model, which would decide by a hair.
UNTUNED_LAMBDA = 1.0


@dataclass(frozen=True)
class Setting:
    """The map and the lambda to fit. After a search, `skill` is their gain over predicting the yield."""

    terms: TermMap
    lambda_: float
    search: Search | None = None
    skill: float = 0.0


def setting_for(
    parts: Dataset,
    preprocessor: Preprocessor,
    maps: Sequence[TermMap],
    wide: bool,
    options: TrainOptions,
    progress: Progress,
) -> Setting:
    given = None if options.lambda_ == "auto" else options.lambda_
    if given is not None and (options.terms or options.degree != "auto"):
        return Setting(maps[0], given)
    if given is None and min(parts.counts.good, parts.counts.bad) < FEWEST_OF_A_CLASS:
        given = UNTUNED_LAMBDA
    sample = parts.sample(min(20_000, max(5_000, 4_000_000 // maps[-1].size)))
    sample = sample._replace(scores=preprocessor.variables(sample.scores))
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
    rows = (
        f"{sample.rows:,} rows" if sample.rows == parts.counts.rows else f"a sample of {sample.rows:,} rows"
    )
    search = Search(method=f"{method} on {rows}", candidates=candidates, reason=_reason(selection))
    chosen = selection.chosen
    return Setting(chosen.terms, restated(chosen.lambda_), search, skill(chosen.losses, sample))


def _reason(selection: Selection) -> str:
    chosen, best = selection.chosen, selection.best
    if chosen is best:
        return f"Degree {best.terms.degree} has the lowest held-out log-loss, {best.log_loss:.4f}."
    return (
        f"Degree {chosen.terms.degree} (log-loss {chosen.log_loss:.4f}) is the simplest within one standard "
        f"error, or {selection.noise:.2g}, of the best, degree {best.terms.degree} ({best.log_loss:.4f})."
    )
