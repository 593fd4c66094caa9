"""A stored model in memory: what evaluation, plots and exports need of a `Model`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import Matrix
from polylogit.core.decision.predictor import Predictor, reason_names
from polylogit.model.explanation import Explainer
from polylogit.model.storing import predictor_of
from polylogit.schemas.stored import StoredModel
from polylogit.tables.encode import places_of, scores_of
from polylogit.tables.table import Table


class LoadedModel:
    """`parts` is a sample of training parts for plots, as [1 + features, parts]: 1 if good, then scores."""

    def __init__(self, stored: StoredModel, parts: Matrix | None = None) -> None:
        self.stored = stored
        self.parts = parts
        self.id = f"{stored.name}:{stored.version}" if stored.name and stored.version else None

    @cached_property
    def predictor(self) -> Predictor:
        with np.errstate(all="ignore"):
            return predictor_of(self.stored)

    @cached_property
    def reasons(self) -> NDArray[np.object_]:
        return np.array(reason_names(self.stored.features), object)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.stored, self.predictor)

    @property
    def columns(self) -> Sequence[str]:
        """The names to expect in a file's header."""
        return [*self.stored.features, *filter(None, [self.stored.label])]

    def scores_in(self, table: Table) -> Matrix:
        stored = self.stored
        if not table.rows and not table.names:
            return np.empty((len(stored.features), 0))
        places = places_of(table, stored.features, stored.label, stored.ignored)
        return scores_of(table, places, stored.features, stored.categories, stored.units)
