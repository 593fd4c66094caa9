"""Which search the options and the data call for."""

from polylogit.core.dataset import Block
from polylogit.core.preprocessing.preprocessor import Preprocessor, fit_preprocessor
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.core.solvers.newton import Progress
from polylogit.model.training.choosing.maps import candidate_maps, check_terms
from polylogit.model.training.choosing.piecewise import piecewise_setting
from polylogit.model.training.choosing.polynomial import polynomial_setting
from polylogit.model.training.choosing.setting import Setting, Task, categories_of
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions
from polylogit.tables.training.training_data import TrainingData

FEWEST_ROWS = 100  # With fewer, a real signal often cannot pay the price of a chosen term.
# Where no piecewise term pays, the polynomials are searched too, up to this many variables. They find a weak
# signal in few rows, and a window on the difference of two scores that nearly match.
SECOND_OPINION = 100


def searched(data: TrainingData, preprocessor: Preprocessor, task: Task, progress: Progress) -> Setting:
    options, counts, scaling = task.options, data.parts.counts, preprocessor.scaling
    few = counts.rows < FEWEST_ROWS or min(counts.good, counts.bad) < FEWEST_OF_A_CLASS
    if options.basis == "piecewise" or (options.basis == "auto" and not (few or _names_polynomial(task))):
        check_terms(len(scaling.indicators[0]), task.max_terms, "The categories' levels give")
        setting = piecewise_setting(data, preprocessor, task, progress)
        if setting.terms.terms or options.basis == "piecewise" or scaling.width > SECOND_OPINION:
            return setting
    maps, wide = candidate_maps(options, preprocessor, vocabulary_of(data, preprocessor), task.max_terms)
    return polynomial_setting(data, preprocessor, maps, wide, options, progress)


def _names_polynomial(task: Task) -> bool:
    """These options have their meaning on the polynomial maps, so giving one asks for those."""
    options = task.options
    return (
        task.map_given or options.scaling == "none" or options.lambda_ != "auto" or options.solver != "auto"
    )


def preprocessor_for(data: TrainingData, sample: Block, options: TrainOptions) -> Preprocessor:
    return fit_preprocessor(
        data.parts,
        sample,
        categories_of(data),
        [feature for feature, name in enumerate(data.plan.features) if name in data.plan.optional],
        standard=options.scaling == "standard",
        fills=data.left_out.filled > 0,
        curved=options.degree != 1,
    )


def varies(preprocessor: Preprocessor) -> bool:
    return bool((preprocessor.low < preprocessor.high).any())


def vocabulary_of(data: TrainingData, preprocessor: Preprocessor) -> Vocabulary:
    """With the levels that these parts have."""
    features, levels = data.plan.features, data.plan.levels
    known = {
        features[feature]: [levels[features[feature]][int(code)] for code in codes]
        for feature, codes in preprocessor.scaling.levels.items()
    }
    return Vocabulary(features, known)
