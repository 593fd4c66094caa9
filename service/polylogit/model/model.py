"""A trained model."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Matrix
from polylogit.core.decision.one_part import OnePart
from polylogit.core.decision.policy import DECISIONS, REVIEW
from polylogit.core.decision.predictor import PLAIN_REASONS, Answers
from polylogit.core.threads import on_threads, stretches
from polylogit.disk import write_whole
from polylogit.errors import InvalidInput
from polylogit.model.loaded import LoadedModel
from polylogit.model.prediction import Prediction
from polylogit.model.revision import revised
from polylogit.schemas.card import Description, ModelCard
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import Evaluation
from polylogit.schemas.stored import StoredModel
from polylogit.tables.cells import is_one_part, plain, table_of
from polylogit.tables.encode import OneRow
from polylogit.tables.source import table_from
from polylogit.tables.table import Table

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
            id=self.id, **{name: getattr(self.stored, name) for name in Description.model_fields}
        )

    @cached_property
    def _one_part(self) -> tuple[OneRow, OnePart]:
        with np.errstate(all="ignore"):
            return OneRow(self.stored.features, self.stored.categories), OnePart(self.predictor)

    def predict(self, scores: Any, *, explain: bool = False, **file_options: Any) -> Prediction:
        """Decide one part, or many: lists, dicts, an array, a data frame or a file's path."""
        scores, options = plain(scores), FileOptions.check(file_options) if file_options else _NO_OPTIONS
        if is_one_part(scores, self.stored.features):
            return self.predict_one(scores, explain)
        if (
            isinstance(scores, list | np.ndarray)
            and len(scores) == 1
            and not explain
            and is_one_part(scores[0], self.stored.features)
        ):
            one = self.predict_one(scores[0])
            decision, reason = np.array([one.decision]), np.array([one.reason], object)
            return Prediction(self.id, decision, np.array([one.probability]), reason)
        return self.predict_many(table_from(scores, options, self.columns), explain)

    def predict_one(self, scores: Any, explain: bool = False) -> Prediction:
        reader, decider = self._one_part
        if not explain and (row := reader.read(scores)) and (answer := decider.decide(row)):
            decision, probability = answer
            return Prediction(self.id, DECISIONS[decision], probability, PLAIN_REASONS[decision == REVIEW])
        many = self.predict_many(table_of([scores]), explain)
        explained = (many.interval[0], many.baseline[0], many.contributions[0]) if explain else ()
        return Prediction(
            self.id, str(many.decision[0]), float(many.probability[0]), many.reason[0], *explained
        )

    def predict_many(self, table: Table, explain: bool = False) -> Prediction:
        scores = self.scores_in(table)
        return self.prediction(table, scores, self.predictor.decide(scores), explain)

    def prediction(self, table: Table, scores: Matrix, answers: Answers, explain: bool) -> Prediction:
        decision, probability, reason = answers
        reasons, given = np.empty(len(reason), object), np.flatnonzero(reason > 0)  # the others stay None
        reasons[given] = self.reasons[reason[given]]
        prediction = Prediction(self.id, _spelt(decision), probability, reasons)
        if explain:
            explained = self.explainer.explain(scores, probability)
            prediction.interval, prediction.baseline, prediction.contributions = explained
        prediction.warnings = table.warnings
        prediction.row = list(map(table.line, range(table.rows))) if table.from_file else None
        return prediction

    def evaluate(self, scores: Any, labels: Any = None, **options: Any) -> Evaluation:
        """The figures of `card.validation`, on these parts."""
        from polylogit.model.evaluation import evaluate

        checked = LabelOptions.check(options)
        return evaluate(self, table_from(scores, checked, self.columns), labels, checked)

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
    ) -> bytes:
        """The training parts and the decision boundary, also written to `path` if there is one.

        The format is that of the path's suffix, or else SVG.
        """
        from polylogit.model.plot.drawing import draw

        image = draw(self, x, y, format or Path(path or "").suffix[1:].lower() or "svg")
        if path is not None:
            write_whole(path, image)
        return image

    def to_onnx(self) -> bytes:
        """The whole decision as an ONNX graph."""
        from polylogit.model.onnx.export import export

        return export(self)


def _spelt(decisions: Indices) -> Any:
    words = np.empty(len(decisions), _DECISIONS.dtype)

    def spell(rows: slice) -> None:
        _DECISIONS.take(decisions[rows], out=words[rows], mode="clip")  # "raise" would buffer

    on_threads(spell, stretches(len(decisions), 2**16))
    return words


def load(path: str | PathLike[str]) -> Model:
    """Open a file written by `Model.save`, or exported from a service."""
    try:
        return Model.opened(StoredModel.read(Path(path).read_bytes()))
    except InvalidInput as error:
        raise InvalidInput(f"{path} cannot be loaded. {error.detail}") from None
