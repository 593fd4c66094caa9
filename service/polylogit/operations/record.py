"""Searching the record, exporting it, and adding outcomes. This imports the database's library."""

from collections.abc import Iterator
from typing import Any

from polylogit.operations.log import log_event
from polylogit.record import outcomes, search, verdicts
from polylogit.record.database import database_of
from polylogit.record.export import Export, begin_export
from polylogit.record.messages import DecisionFilter, DecisionList, Joined, OutcomeOptions, OutcomeRequest
from polylogit.schemas.history import WriteOptions
from polylogit.store.ids import parse_id, parse_name
from polylogit.store.store import Store
from polylogit.tables.source import table_from


def decisions(store: Store, wanted: DecisionFilter, limit: int, offset: int) -> DecisionList:
    found = search.find(database_of(store.settings), _resolved(store, wanted), limit, offset)
    if found.total == 0:
        _check_name(store, wanted)
    return found


def export(store: Store, wanted: DecisionFilter) -> Export:
    begun = begin_export(database_of(store.settings), _resolved(store, wanted))
    if not begun.layouts:
        _check_name(store, wanted)
    return begun


def exported(store: Store, wanted: DecisionFilter) -> Iterator[bytes]:
    begun, after = export(store, wanted), None
    yield begun.header()
    while True:
        lines, after = begun.page(database_of(store.settings), after)
        yield lines
        if after is None:
            return


def add_outcomes(
    store: Store, name: str, source: Any, options: OutcomeOptions, write: WriteOptions
) -> Joined:
    """From the lists of a request, or else from `source`, a table or a file."""
    name = parse_name(name)
    model = store.get(name)
    if isinstance(options, OutcomeRequest):
        given, warnings = verdicts.from_lists(model, options)
    else:
        given, warnings = verdicts.from_table(model, table_from(source, options, (), store.settings), options)
    fits = outcomes.join(database_of(store.settings), name, given, write)
    if fits[2]:
        warnings.append("An outcome that fits several parts joins none; give its lot and wafer too.")
    log_event("outcomes", model=name, matched=fits[1], unmatched=fits[0], ambiguous=fits[2])
    return Joined(matched=fits[1], unmatched=fits[0], ambiguous=fits[2], warnings=warnings)


def _resolved(store: Store, wanted: DecisionFilter) -> DecisionFilter:
    if wanted.model and parse_id(wanted.model).alias:
        return wanted.model_copy(update={"model": store.get(wanted.model).id})
    return wanted


def _check_name(store: Store, wanted: DecisionFilter) -> None:
    """A misspelt name must not pass for a model that decided nothing."""
    if wanted.model:
        store.history(parse_id(wanted.model).name, limit=1)
