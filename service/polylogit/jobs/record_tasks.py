"""What the worker processes do with the record. Its library is imported there, not in the service."""

import pickle
from functools import cache

from polylogit.jobs.tasks import spare_the_collector
from polylogit.jobs.upload import Upload
from polylogit.model.reply import Reply
from polylogit.operations.deciding import decide_tables
from polylogit.operations.log import start_logging
from polylogit.record.messages import DecisionFilter, Joined, OutcomeOptions, OutcomeRequest
from polylogit.schemas.history import WriteOptions
from polylogit.schemas.options import PredictOptions
from polylogit.settings import Settings
from polylogit.store.store import Store

Key = tuple[int, int]


@cache
def own_store(settings: Settings) -> Store:
    spare_the_collector()
    start_logging()
    return Store(settings)


def predict(settings: Settings, upload: Upload, csv: bool, once: bytes | None) -> tuple[Reply, int]:
    options = PredictOptions.from_text(upload.fields or ())
    model = own_store(settings).get(options.model)
    tables = model.tables_in(upload.source(options)[0], options, settings)
    return decide_tables(settings, model, tables, options, csv, once)


def begin_export(settings: Settings, wanted: DecisionFilter) -> tuple[bytes, bytes]:
    """The header, and the export in a form that the service can hand back without importing it."""
    from polylogit.operations import record

    export = record.export(own_store(settings), wanted)
    return export.header(), pickle.dumps(export)


def export_page(settings: Settings, export: bytes, after: Key | None) -> tuple[bytes, Key | None]:
    from polylogit.record.database import database_of

    page: tuple[bytes, Key | None] = pickle.loads(export).page(database_of(settings), after)
    return page


def add_outcomes(settings: Settings, name: str, upload: Upload, write: WriteOptions) -> Joined:
    from polylogit.operations import record

    options = upload.options(OutcomeOptions, OutcomeRequest)
    source = None if upload.fields is None else upload.source(options)[0]
    return record.add_outcomes(own_store(settings), name, source, options, write)
