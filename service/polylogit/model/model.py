"""A trained model."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix
from polylogit.core.decision.policy import DECISIONS
from polylogit.disk import write_whole
from polylogit.errors import InvalidInput
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.prediction import Prediction
from polylogit.model.revision import revised
from polylogit.model.terms.formula import formula
from polylogit.schemas.card import Description, ModelCard
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import Evaluation
from polylogit.schemas.stored import StoredModel
from polylogit.tables.cells import unwrapped
from polylogit.tables.shapes.files import paths_of, with_verdicts

_DECISIONS = np.array(DECISIONS)
_NO_OPTIONS = FileOptions.model_construct()


class Model(LoadedModel):
    """A trained model: it decides parts, and can be evaluated, drawn and saved.

    `kept` holds validation's parts, on which the rates are restated under another policy.
    """

    def __init__(self, stored: StoredModel, parts: Matrix | None = None, kept: Matrix | None = None) -> None:
        super().__init__(stored, parts)
        self.kept = kept

    def __repr__(self) -> str:
        return f"<Model {self.id or ''} degree={self.stored.degree} features={len(self.stored.features)}>"

    @classmethod
    def opened(cls, stored: StoredModel) -> "Model":
        model = cls(stored)
        model.predictor  # noqa: B018 - a file that cannot predict fails here, and not on the line
        return model

    def to_json(self) -> bytes:
        return self.stored.to_json()

    def save(self, path: str | PathLike[str]) -> None:
        write_whole(path, self.to_json())

    @cached_property
    def card(self) -> ModelCard:
        return ModelCard(
            id=self.id,
            formula=formula(self.stored),
            **{name: getattr(self.stored, name) for name in Description.model_fields},
        )

    def predict(self, scores: Any, *, explain: bool = False, **file_options: Any) -> Prediction:
        """Decide one part, or many: lists, dicts, an array, a data frame, or files and folders."""
        scores = unwrapped(scores, self.stored.features)
        options = FileOptions.check(file_options) if file_options else _NO_OPTIONS
        if isinstance(scores, list | tuple | Mapping | np.ndarray) and not paths_of(scores):
            batch = self.read(scores)
            return self.prediction(batch, self.decide(batch.scores), explain, _DECISIONS)
        batches = (Batch(self.scores_in(table), table=table) for table in self.tables_in(scores, options))
        return Prediction.joined(
            [self.prediction(batch, self.answers_for(batch), explain, _DECISIONS) for batch in batches]
        )

    def evaluate(
        self, scores: Any, labels: Any = None, *, verdicts: Any = None, **options: Any
    ) -> Evaluation:
        """The figures of `card.validation`, on these parts."""
        from polylogit.model.evaluation import evaluate

        checked = LabelOptions.check(options)
        return evaluate(
            self, self.table_to_evaluate(with_verdicts(scores, verdicts), checked), labels, checked
        )

    def with_policy(self, **fields: Any) -> "Model":
        """The same weights, with these policy fields changed."""
        policy = self.stored.policy.changed(PolicyChange.check(fields))
        return Model(revised(self.stored, policy, self.kept), self.parts, self.kept)

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        format: str | None = None,
        narrow: bool = False,
    ) -> bytes:
        """The training parts and the decision boundary, also written to `path` if there is one.

        The format is that of the path's suffix, or else SVG. `narrow` suits a phone.
        """
        from polylogit.model.plot.drawing import draw

        image = draw(self, x, y, format or Path(path or "").suffix[1:].lower() or "svg", narrow)
        if path is not None:
            write_whole(path, image)
        return image

    def report(self, path: str | PathLike[str] | None = None) -> bytes:
        """One HTML file for an auditor, also written to `path` if there is one."""
        from polylogit.model.html.pages import report_html

        page = report_html(self, self.card)
        if path is not None:
            write_whole(path, page)
        return page

    def _repr_html_(self) -> str:
        from polylogit.model.html.pages import card_html

        return card_html(self, self.card)

    def to_onnx(self) -> bytes:
        """The whole decision as an ONNX graph."""
        from polylogit.model.onnx.export import export

        return export(self)


def load(path: str | PathLike[str]) -> Model:
    """Open a file written by `Model.save`, or exported from a service."""
    try:
        return Model.opened(StoredModel.read(Path(path).read_bytes()))
    except InvalidInput as error:
        raise InvalidInput(f"{path} cannot be loaded. {error.detail}") from None
