"""Training on more than fits in memory. Each pass reads the pieces afresh, so no worker holds state."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

from polylogit.core.dataset import Adder, Block, Dataset
from polylogit.core.threads import add_in_turn, add_on_threads
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import Settings
from polylogit.tables.declared import merged
from polylogit.tables.roles.plan import Plan, make_plan
from polylogit.tables.series import SeriesTable
from polylogit.tables.shapes.headers import Header, file_warnings, joint_columns, respelt
from polylogit.tables.shapes.stacking import stacked
from polylogit.tables.source import are_files, are_large, opened, pieces_of, with_any_verdicts
from polylogit.tables.table import Column, Table, canonical, is_number, plural
from polylogit.tables.training.cleaning import Cleaned, Cleaner
from polylogit.tables.training.excerpt import excerpt_of, joined
from polylogit.tables.training.training_data import (
    NO_PARTS,
    TrainingData,
    finished,
    planned_scores,
    training_data_of,
)

ROLE_ROWS = 50_000

Read = Callable[[], Table]


class Excerpt(NamedTuple):
    """Some rows of a piece, if it has any, and what its table says of itself."""

    columns: list[Column]
    header: Header
    index_columns: Sequence[str]
    warnings: Sequence[str]


@contextmanager
def training_data_in_pieces(
    source: Any,
    labels: Any,
    options: TrainOptions,
    policy: Policy,
    settings: Settings,
    scheduler: str | None,
    previous: Description | None,
) -> Iterator[TrainingData]:
    """Small files are read whole. So are any whose caller holds a value for each row already."""
    apart = labels is not None or not all(
        isinstance(name, str | None) for name in (options.group, options.sample_weight)
    )
    if apart and (scheduler is not None or not are_files(source)):
        raise InvalidInput("For data read in pieces, label, group and sample_weight must name its columns.")
    with ExitStack() as stack:
        adder: Adder = add_on_threads
        bind: Callable[..., Any] = partial
        if scheduler is not None or not are_files(source):
            from polylogit.model.training import cluster

            adder, bind = stack.enter_context(cluster.adder_on(scheduler)), cluster.bind
        if hasattr(source, "npartitions"):
            reads = cluster.partitions(source)
            names, passed_over = [""] * len(reads), list[str]()
        elif are_files(source):
            files = stack.enter_context(opened(source, options, (), settings, shared=scheduler is not None))
            if scheduler is None and (apart or not are_large(source, files)):
                table = with_any_verdicts(files.whole(), source, options, settings)
                yield training_data_of(table, labels, options, policy, settings.max_features, previous)
                return
            pieces, passed_over = pieces_of(files, source, options, settings)
            names, reads = [piece.file for piece in pieces], [piece.read for piece in pieces]
        else:
            raise InvalidInput("A scheduler's workers read their own data; give files or a Dask data frame.")

        planned = partial(_planned, names, reads, adder, policy, settings, previous)
        sample, plan = planned(options)
        # Where text and numbers mix, a piece of numbers alone did not know that they were levels.
        declared = set(map(canonical, options.categorical))
        found = [plan.levels[name] for name in plan.levels if canonical(name) not in declared]
        if any(map(is_number, chain(*found))):
            sample, plan = planned(options.model_copy(update={"categorical": list(plan.levels)}))
        scores, labels = planned_scores(sample, plan), sample.column(plan.label or "")
        cleaner = Cleaner.of(plan, sample, scores, labels, options, policy)
        clean = [
            bind(partial(_cleaned, name, sample.names, cleaner), read)
            for name, read in zip(names, reads, strict=True)
        ]
        if scheduler is None and are_files(source) and files.are_slow_to_read():
            clean = [partial(_kept, files.scratch() / f"piece-{at}", piece) for at, piece in enumerate(clean)]
        counted = adder(_counted, clean)
        parts = Dataset([bind(_blocks, piece) for piece in clean], counted.counts, adder)
        told = (
            f"Column roles were decided on a sample of {plural(sample.rows, 'row')} "
            f"from {plural(len(reads), 'piece')}."
        )
        warnings = told, *passed_over, *sample.warnings
        yield finished(cleaner, counted, parts, warnings, options, policy, previous)


def _planned(
    files: Sequence[str],
    reads: Sequence[Read],
    adder: Adder,
    policy: Policy,
    settings: Settings,
    previous: Description | None,
    options: TrainOptions,
) -> tuple[Table, Plan]:
    """A sample, which carries the pieces' warnings, and the plan made on it."""
    excerpts = adder(partial(_excerpt, max(100, ROLE_ROWS // len(reads)), options), reads)
    found = [
        (one, one.header._replace(file=file))
        for one, file in zip(excerpts, files, strict=True)
        if one.columns
    ]
    if not found:
        raise InvalidInput(NO_PARTS)
    names, left_out = joint_columns([header for _, header in found], keep_all=False, label=options.label)
    sample = replace(
        joined([excerpt.columns for excerpt, _ in found], names, found[0][1].named),
        index_columns=found[0][0].index_columns,
        declared=merged([respelt(excerpt.header.declared, names) for excerpt in excerpts]),
        warnings=[*file_warnings(files, [excerpt.warnings for excerpt in excerpts]), *left_out],
    )
    imputes = policy.missing == "impute"
    plan = make_plan(
        sample, None, options, impute=imputes, max_features=settings.max_features, previous=previous
    )
    return sample, plan


def _excerpt(rows: int, options: TrainOptions, read: Read) -> list[Excerpt]:
    table = read()
    columns = excerpt_of(table, rows, options) if table.rows else []
    header = Header("", table.names, table.named, replace(table.declared, failed=None))
    return [Excerpt(columns, header, table.index_columns, table.warnings)]


def _cleaned(file: str, names: Sequence[str], cleaner: Cleaner, read: Read) -> Cleaned:
    """On one thread, as the pieces already keep every core busy."""
    table = read()
    if file:
        table = stacked([file], [cast(SeriesTable, table)], names, ())
    labels = table.column(cleaner.plan.label or "")
    return cleaner.clean(table, planned_scores(table, cleaner.plan), labels, add_in_turn)


def _kept(path: Path, clean: Callable[[], Cleaned]) -> Cleaned:
    """Parsed once, and from then on read back from the scratch folder, if that has room."""
    if path.exists():
        with path.open("rb") as file:
            cleaned: Cleaned = pickle.load(file)
        return cleaned
    cleaned = clean()
    try:
        with path.open("wb") as file:
            pickle.dump(cleaned, file, pickle.HIGHEST_PROTOCOL)
    except OSError:
        path.unlink(missing_ok=True)
    return cleaned


def _counted(clean: Callable[[], Cleaned]) -> Cleaned:
    return replace(clean(), blocks=[])


def _blocks(clean: Callable[[], Cleaned]) -> list[Block]:
    return clean().blocks
