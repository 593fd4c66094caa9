"""The models folder, behind the same methods as the client's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from polylogit.model.prediction import Decided
from polylogit.model.reply import decide_table
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import Evaluation
from polylogit.settings import Settings
from polylogit.store.store import Store
from polylogit.tables.source import table_from


class Local:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = store = Store(settings)
        self.models, self.versions, self.card = store.models, store.versions, store.card
        self.set_alias, self.delete_alias = store.set_alias, store.delete_alias
        self.delete, self.import_model = store.delete, store.import_model

    def train(
        self,
        scores: Any,
        labels: Any = None,
        *,
        progress: Callable[[float], None] = lambda fraction: None,
        scheduler: str | None = None,
        **options: Any,
    ) -> WrittenCard:
        from polylogit.model.training.pipeline import train_on

        checked = TrainOptions.check(options)
        name = checked.required_name()
        policy = self._store.next_policy(name, checked.policy)
        model = train_on(scores, labels, checked, policy, self._settings, progress, scheduler)
        return self._store.add_trained(name, model, checked.policy)

    def decide(self, model: str, scores: Path, csv: bool = True, **options: Any) -> Decided:
        checked, found = PredictOptions.check(options | {"model": model}), self._store.get(model)
        reply = decide_table(
            found, table_from(scores, checked, found.columns, self._settings), checked.explain, csv
        )
        return Decided(reply.body, reply.warnings)

    def evaluate(self, model: str, scores: Path, **options: Any) -> Evaluation:
        found = self._store.get(model)
        return found.evaluate(
            table_from(scores, LabelOptions.check(options), found.columns, self._settings), **options
        )

    def change_policy(self, model: str, **fields: Any) -> WrittenCard:
        return self._store.change_policy(model, PolicyChange.check(fields))

    def plot(self, model: str, x: str | None, y: str | None, format: Literal["svg", "png"]) -> bytes:
        return self._store.with_parts(model).plot(x=x, y=y, format=format)

    def export(self, model: str, format: Literal["json", "onnx"]) -> bytes:
        found = self._store.get(model)
        return found.to_json() if format == "json" else found.to_onnx()
