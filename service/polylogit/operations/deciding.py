"""What follows a decision, on every way to one: the part goes into the record and the monitor."""

from collections.abc import Iterable
from dataclasses import replace

from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.prediction import Prediction
from polylogit.model.reply import Reply, counts_of, joined_reply, written
from polylogit.monitor.watch import watch_of
from polylogit.operations.recorder import recorder_of
from polylogit.record.entries import Decided, entries_of, now, words_of
from polylogit.record.identity import ROLES, given_in_table, identity_of
from polylogit.schemas.options import PredictOptions
from polylogit.settings import Settings
from polylogit.tables.table import Table, plural


def record_now(settings: Settings, decided: Decided) -> int:
    """Wait until the parts with an id are recorded, and give the number of those that could not be."""
    left = decided.identity.identified
    for entry in entries_of(decided, now()) if left else ():
        if not recorder_of(settings).record([entry]):
            break
        left -= entry.parts
    return left


def decide_tables(
    settings: Settings,
    model: LoadedModel,
    tables: Iterable[Table],
    options: PredictOptions,
    csv: bool,
    once: bytes | None = None,
) -> tuple[Reply, int]:
    """The reply to a file, and how many of its parts could not be recorded.

    No table is recorded before all are decided, since a later one may be refused.
    """
    kept, replies, decided = settings.record and options.record, [], []
    naming = options.model_dump(include=set(ROLES))
    for place, table in enumerate(tables):
        identity = identity_of(given_in_table(model, table, **naming), table.rows)
        batch = Batch(model.scores_in(table, identity.site), table=table)
        answers, recorded = model.answers_for(batch), kept if identity.id else None
        body = written(model, batch, answers, options.explain, csv, identity.id, recorded)
        replies.append(Reply(body, counts_of(model, answers), model.warnings_of(table, answers), recorded))
        if kept:
            words = words_of(model, batch.scores, table) if identity.id else {}
            key = once and b"%d %b" % (place, once)
            decided.append(Decided(model, batch.scores, answers, identity, words, key))
    reply = joined_reply(replies, csv)
    unrecorded = sum(record_now(settings, piece) for piece in decided)
    for piece in decided:
        watch_of(settings).observe(model, piece.scores, piece.answers.decision, piece.identity.site)
    if not unrecorded:
        watch_of(settings).flush()  # A command ends now, and a worker process may.
        return reply, 0
    cause = recorder_of(settings).failure or ""
    warnings = [f"{plural(unrecorded, 'part')} could not be recorded. {cause}".strip(), *reply.warnings]
    if not csv:
        prediction = replace(Prediction.from_json(reply.body), recorded=False, warnings=warnings)
        reply = reply._replace(body=prediction.to_json(options.explain))
    return reply._replace(warnings=warnings, recorded=False), unrecorded
