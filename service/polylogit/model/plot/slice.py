"""What a plot shows: the model's answers along one feature or over two, with the others held still."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.features.terms import CELLS
from polylogit.errors import InvalidInput
from polylogit.model.loaded import LoadedModel
from polylogit.tables.table import canonical, listing

MARGIN = 0.08  # of the training range, on each side
FINEST, COARSEST = 260, 60  # steps along an axis
GRID_CELLS = 20_000_000  # points times terms: about a tenth of a second
CURVE_STEPS = 120
PROBES = 500  # parts on which the features' influence is measured


@dataclass(frozen=True)
class Axis:
    """`steps` are the grid's places. A category has `levels`, and each is a band one unit wide."""

    feature: int
    name: str
    levels: list[str]
    steps: Vector

    @property
    def span(self) -> tuple[float, float]:
        return self.steps[0], self.steps[-1]

    @property
    def scores(self) -> Vector:
        return self.steps.round().clip(0, len(self.levels) - 1) if self.levels else self.steps


@dataclass(frozen=True)
class Slice:
    """The arrays are [y, x], with one row if there is one axis. Other features are at their medians."""

    axes: list[Axis]
    log_odds: Matrix
    decision: Matrix
    probability: Matrix


def slice_of(model: LoadedModel, x: str | None, y: str | None) -> Slice:
    steps = int(np.clip(np.sqrt(GRID_CELLS / _width(model)), COARSEST, FINEST))
    return _slice(model, [_axis(model, feature, steps) for feature in _features(model, x, y)])


def _width(model: LoadedModel) -> int:
    """The cells that one point takes."""
    return len(model.stored.features) + model.predictor.polynomial.terms.size


def _slice(model: LoadedModel, axes: list[Axis]) -> Slice:
    predictor = model.predictor
    medians = predictor.rules.envelope.medians
    grid = np.reshape(np.meshgrid(*(axis.scores for axis in axes)), (len(axes), -1))

    def answer(points: Matrix) -> Matrix:
        scores = np.repeat(medians[:, None], points.shape[1], 1)
        scores[[axis.feature for axis in axes]] = points
        decision, probability, _ = predictor.decide(scores)
        return np.array([predictor.polynomial.log_odds(scores), decision, probability])

    blocks = np.array_split(grid, 1 + grid.shape[1] * _width(model) // CELLS, axis=1)
    return Slice(axes, *np.hstack([answer(block) for block in blocks]).reshape(3, -1, len(axes[0].steps)))


def curves_of(model: LoadedModel, names: Sequence[str], most: int) -> list[Slice]:
    """One slice along each named feature; or with no names, along the `most` influential ones."""
    features = [_place(model, "feature", name) for name in names] or _by_influence(model)[:most]
    return [_slice(model, [_axis(model, feature, CURVE_STEPS)]) for feature in features]


def _features(model: LoadedModel, x: str | None, y: str | None) -> list[int]:
    """Those asked for, and the most influential in place of any that is not."""
    asked = [None if name is None else _place(model, option, name) for option, name in (("x", x), ("y", y))]
    if asked[0] is not None and asked[0] == asked[1]:
        raise InvalidInput(f'x and y are both "{model.stored.features[asked[0]]}"; give two features.')
    wanted = asked.count(None)
    ranked = _by_influence(model) if wanted else []
    spare = sorted([feature for feature in ranked if feature not in asked][:wanted])
    chosen = [spare.pop(0) if feature is None and spare else feature for feature in asked]
    return [feature for feature in chosen if feature is not None] or [0]


def _place(model: LoadedModel, option: str, name: str) -> int:
    features = model.stored.features
    places = {canonical(feature): place for place, feature in enumerate(features)}
    if canonical(name) not in places:
        raise InvalidInput(
            f'{option} is "{name[:80]}", which is not a feature; give one of {listing(features)}.'
        )
    return places[canonical(name)]


def _by_influence(model: LoadedModel) -> list[int]:
    """The features that vary, starting with the one whose contribution to the log-odds varies most."""
    polynomial, envelope = model.predictor.polynomial, model.predictor.rules.envelope
    low, high = envelope.low[0], envelope.high[0]
    if model.parts is not None:
        parts = model.parts[1:, :: 1 + model.parts.shape[1] // PROBES]
        parts = np.where(np.isnan(parts), envelope.medians[:, None], parts)
    else:
        parts = np.random.default_rng(0).uniform(low, high, (PROBES, len(low))).T
        for feature, levels in model.predictor.rules.levels.items():
            parts[feature] = np.resize(levels, PROBES)
    typical = polynomial.expand(envelope.medians[:, None])
    influence = polynomial.contributions(polynomial.expand(parts), typical).std(1)
    return [feature for feature in np.argsort(-influence).tolist() if low[feature] < high[feature]]


def _axis(model: LoadedModel, feature: int, steps: int) -> Axis:
    name, rules = model.stored.features[feature], model.predictor.rules
    if levels := model.stored.categories.get(name):
        return Axis(feature, name, levels, np.linspace(-0.5, len(levels) - 0.5, steps))
    low, high = rules.envelope.low[0, feature], rules.envelope.high[0, feature]
    # A limit far from the parts would squeeze them into a corner.
    near = [limit for limit in rules.limits[:, feature] if 2 * low - high <= limit <= 2 * high - low]
    low, high = min([low, *near]), max([high, *near])
    margin = MARGIN * ((high - low) or abs(high) or 1)
    return Axis(feature, name, [], np.linspace(low - margin, high + margin, steps))
