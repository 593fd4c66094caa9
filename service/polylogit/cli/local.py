"""The operations on the models folder, called as the client's methods are."""

from collections.abc import Callable
from functools import partial
from typing import Any

from polylogit.cli.local_monitoring import LocalMonitoring
from polylogit.cli.local_record import LocalRecord
from polylogit.model.prediction import Decided
from polylogit.operations.operations import Operations
from polylogit.operations.report import report
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.history import PublishOptions, WriteOptions, split_write
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import Evaluation
from polylogit.settings import Settings
from polylogit.store.store import Store
from polylogit.tables.shapes.files import with_verdicts


class Local(LocalRecord, LocalMonitoring):
    def __init__(self, settings: Settings) -> None:
        self.store = store = Store(settings)
        self._operations = Operations(store)
        self.models, self.versions, self.card, self.history = (
            store.models,
            store.versions,
            store.card,
            store.history,
        )
        self.plot, self.export = self._operations.plot, self._operations.export
        self.report = partial(report, store)

    def train(
        self,
        scores: Any,
        labels: Any = None,
        *,
        progress: Callable[[float], None] = lambda fraction: None,
        scheduler: str | None = None,
        verdicts: Any = None,
        **options: Any,
    ) -> WrittenCard:
        fields, write = split_write(options)
        checked = TrainOptions.check(fields)
        model, policy = self._operations.learn(
            with_verdicts(scores, verdicts), labels, checked, progress, scheduler
        )
        return self._operations.add_trained(model, policy, checked, write)

    def decide(self, model: str, scores: Any, csv: bool = True, **options: Any) -> Decided:
        reply = self._operations.decide(scores, PredictOptions.check(options | {"model": model}), csv)
        return Decided(reply.body, reply.warnings, reply.decisions if csv else {})

    def evaluate(self, model: str, scores: Any, verdicts: Any = None, **options: Any) -> Evaluation:
        return self._operations.evaluate(
            model, with_verdicts(scores, verdicts), None, LabelOptions.check(options)
        )

    def change_policy(self, model: str, **options: Any) -> WrittenCard:
        fields, write = split_write(options)
        return self._operations.change_policy(model, PolicyChange.check(fields), write)

    def import_model(self, content: bytes, name: str | None = None, **write: Any) -> WrittenCard:
        return self._operations.import_model(content, name, PublishOptions.check(write))

    def set_alias(self, name: str, alias: str, version: int, **write: Any) -> WrittenCard:
        return self._operations.set_alias(name, alias, version, WriteOptions.check(write))

    def delete_alias(self, name: str, alias: str, **write: Any) -> None:
        self._operations.delete_alias(name, alias, WriteOptions.check(write))

    def delete(self, model: str, **write: Any) -> None:
        self._operations.delete(model, WriteOptions.check(write))
