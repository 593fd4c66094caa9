"""The operations on the models folder, called as the client's methods are."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from polylogit.disk import opened_whole
from polylogit.model.prediction import Decided
from polylogit.operations.operations import Operations
from polylogit.record.messages import DecisionFilter, DecisionList, Joined, OutcomeOptions, OutcomeRequest
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.history import PublishOptions, WriteOptions, split_write
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.monitoring.line import Monitor
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import Evaluation
from polylogit.settings import Settings
from polylogit.store.store import Store
from polylogit.tables.shapes.files import with_verdicts


class Local:
    def __init__(self, settings: Settings) -> None:
        self.store = store = Store(settings)
        self._operations = Operations(store)
        self.models, self.versions = store.models, store.versions
        self.card, self.history = store.card, store.history
        self.plot, self.export = self._operations.plot, self._operations.export
        self.report = self._operations.report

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

    def decisions(self, limit: int = 100, offset: int = 0, **wanted: Any) -> DecisionList:
        from polylogit.operations import record

        return record.decisions(self.store, DecisionFilter.check(wanted), limit, offset)

    def export_decisions(self, to: Path | BinaryIO, **wanted: Any) -> None:
        from polylogit.operations import record

        with opened_whole(to) as file:
            file.writelines(record.exported(self.store, DecisionFilter.check(wanted)))

    def outcomes(self, name: str, source: Any = None, **options: Any) -> Joined:
        from polylogit.operations import record

        fields, write = split_write(options)
        checked = (OutcomeRequest if source is None else OutcomeOptions).check(fields)
        return record.add_outcomes(self.store, name, source, checked, write)

    def monitor(self, model: str, features: Sequence[str] = ()) -> Monitor:
        from polylogit.monitor.report import monitor

        return monitor(self.store, model, features)

    def compare(
        self, model: str, scores: Any = None, *, with_: str | None = None, **options: Any
    ) -> Comparison:
        from polylogit.monitor.compare import compare_on, versions
        from polylogit.monitor.replay import compare_recorded

        models = versions(self.store, model, with_)
        if scores is None:
            return compare_recorded(self.store.settings, models, **options)
        scores = with_verdicts(scores, options.pop("verdicts", None))
        return compare_on(self.store, models, scores, None, LabelOptions.check(options))
