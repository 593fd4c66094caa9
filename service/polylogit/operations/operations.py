"""Training, deciding and the other operations, on a models folder."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal

from polylogit.errors import InvalidInput, NotFound
from polylogit.model.model import Model
from polylogit.model.reply import Reply
from polylogit.model.revision import revised
from polylogit.operations.deciding import decide_tables
from polylogit.operations.previews import policy_base
from polylogit.operations.writer import writing
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.history import PublishOptions, WriteOptions
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.policy import Policy, PolicyChange
from polylogit.schemas.replies import Evaluation, Inspection
from polylogit.schemas.stored import StoredModel
from polylogit.store.history import waiting_policy
from polylogit.store.ids import parse_id, parse_name
from polylogit.store.store import Store
from polylogit.tables.source import table_from


class Operations:
    """`scores` is a table, or whatever the library takes. Slow imports wait until they are needed."""

    def __init__(self, store: Store) -> None:
        self.store, self.settings = store, store.settings

    def inspect(self, scores: Any, labels: Any, options: TrainOptions) -> Inspection:
        from polylogit.tables.training import inspection, training_data

        live = self._live(options.name)
        table, imputes = (
            table_from(scores, options, (), self.settings),
            _policy(live, options).missing == "impute",
        )
        given, table = training_data.given_labels(table, labels), training_data.named(table, options)
        most = self.settings.max_features
        return inspection.inspect(table, given, options, impute=imputes, max_features=most, previous=live)

    def learn(
        self,
        scores: Any,
        labels: Any,
        options: TrainOptions,
        progress: Callable[[float], None],
        scheduler: str | None = None,
    ) -> tuple[Model, Policy]:
        """The slow half of a training: a model that remembers the live version, and its policy as given."""
        from polylogit.model.training.pipeline import train_on

        live = self._live(options.required_name())
        policy = _policy(live, options)
        return train_on(scores, labels, options, policy, self.settings, progress, scheduler, live), policy

    def add_trained(
        self,
        model: Model,
        policy: Policy,
        options: TrainOptions,
        write: PublishOptions,
        source: Sequence[str] = (),
        **logged: Any,
    ) -> WrittenCard:
        """Store what `learn` gave. `source` names the files, where it was given a table."""
        from polylogit.tables.training.limits import with_file_limits

        name, stored = options.required_name(), model.stored
        with writing(self.store, name, write, creates=True) as writer:
            live = self._live(name)
            now = _policy(live, options)
            if now != policy:  # Limits that went live while the model was training must not be lost.
                found = dict(stored.file_limits.items() & stored.policy.limits.items())
                now, file_limits = with_file_limits(now, found, stored.features, options, live)
                stored = revised(stored, now, model.kept).model_copy(update={"file_limits": file_limits})
            warnings = list(stored.warnings)
            waiting = waiting_policy(self.store.folder(name))
            if waiting:
                warnings.append(
                    f"This version has the live policy, not that of {name}:{waiting}, which was not promoted."
                )
            stored = stored.model_copy(update={"source": list(source) or stored.source, "warnings": warnings})
            trained, asked = Model(stored, model.parts, model.kept), _asked(stored, options)
            return writer.publish("trained", trained, asked, rows=stored.training.rows, **logged)

    def change_policy(self, model_id: str, change: PolicyChange, write: PublishOptions) -> WrittenCard:
        """On a bare name, changes that wait for promotion add up."""
        if not change.model_fields_set:
            raise InvalidInput("Give at least one policy field to change, such as threshold or costs.")
        name, _, _ = parse_id(model_id)
        with writing(self.store, name, write) as writer:
            model = self.store.with_parts(policy_base(self.store, model_id))
            stored = revised(model.stored, model.stored.policy.changed(change), model.kept)
            if "threshold" in change.model_fields_set:
                stored = stored.model_copy(update={"threshold_by_default": False})
            revision, base = Model(stored, model.parts, model.kept), model.stored.version
            asked = parse_id(model_id), change.model_dump(exclude_unset=True)
            return writer.publish("policy_changed", revision, asked, base, policy=stored.policy.model_dump())

    def import_model(self, content: bytes, name: str | None, write: PublishOptions) -> WrittenCard:
        """Store an exported file as it is, with its own policy."""
        try:
            stored = StoredModel.read(content)
            stored.check_size(self.settings.max_features, self.settings.max_terms)
            model = Model.opened(stored)
        except InvalidInput as error:
            raise InvalidInput(f"This is not a model that can be imported. {error.detail}") from None
        name = name or stored.name
        if not name:
            raise InvalidInput('The model has no name; give one with the "name" option.')
        with writing(self.store, name, write, creates=True) as writer:
            return writer.publish("imported", model, content)

    def set_alias(self, name: str, alias: str, version: int, write: WriteOptions) -> WrittenCard:
        with writing(self.store, name, write) as writer:
            return writer.set_alias(parse_name(alias), version)

    def delete_alias(self, name: str, alias: str, write: WriteOptions) -> None:
        with writing(self.store, name, write) as writer:
            writer.delete_alias(parse_name(alias))

    def delete(self, model_id: str, write: WriteOptions) -> None:
        """One version; or with force, all of a name's."""
        name, version, alias = parse_id(model_id)
        if version is None and (alias or not write.force):
            raise InvalidInput(
                f'Say which version to delete, such as {name}:1; or delete all of "{name}" with force.'
            )
        with writing(self.store, name, write) as writer:
            if version is None:
                writer.delete_all()
            else:
                writer.delete(version)

    def decide(self, scores: Any, options: PredictOptions, csv: bool) -> Reply:
        model = self.store.get(options.model)
        tables = model.tables_in(scores, options, self.settings)
        return decide_tables(self.settings, model, tables, options, csv)[0]

    def evaluate(self, model_id: str, scores: Any, labels: Any, options: LabelOptions) -> Evaluation:
        from polylogit.model.evaluation import evaluate

        model = self.store.get(model_id)
        return evaluate(model, model.table_to_evaluate(scores, options, self.settings), labels, options)

    def plot(
        self, model_id: str, x: str | None, y: str | None, format: Literal["svg", "png"], narrow: bool = False
    ) -> bytes:
        return self.store.with_parts(model_id).plot(x=x, y=y, format=format, narrow=narrow)

    def report(self, model_id: str) -> bytes:
        from polylogit.model.html.pages import report_html

        model, name = self.store.with_parts(model_id), parse_id(model_id).name
        history, live = self.store.history(name, limit=sys.maxsize), self.store.folder(name).live()
        return report_html(model, self.store.card(model.id or ""), f"{name}:{live}", history.events)

    def export(self, model_id: str, format: Literal["json", "onnx"]) -> bytes:
        model = self.store.get(model_id)
        return model.to_json() if format == "json" else model.to_onnx()

    def _live(self, name: str | None) -> StoredModel | None:
        try:
            return self.store.get(name).stored if name else None
        except NotFound:
            return None


def _asked(stored: StoredModel, options: TrainOptions) -> object:
    """What a training was given. Weights are in the parts' hash, and may be too many to spell out."""
    given = options.model_dump(include={*TrainOptions.model_fields} - {"sample_weight"}, exclude_unset=True)
    return stored.features, stored.training.data_hash, given


def _policy(live: StoredModel | None, options: TrainOptions) -> Policy:
    """That of a new training: the live version's, with the fields that the options give."""
    policy = live.policy if live else Policy()
    if live and live.threshold_by_default:
        policy = policy.model_copy(update={"automatic": True})
    return policy.changed(options.policy)
