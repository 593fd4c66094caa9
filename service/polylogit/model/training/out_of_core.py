"""Training on more than fits in memory. Each pass reads the pieces afresh, so no worker holds state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from polylogit.core.dataset import Adder, Block, Dataset
from polylogit.core.threads import add_in_turn, add_on_threads
from polylogit.errors import InvalidInput
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import Settings
from polylogit.tables.readers.files import pieces
from polylogit.tables.readers.folders import files_in, read_with_values, varying_values
from polylogit.tables.roles.plan import Plan, make_plan
from polylogit.tables.source import table_from
from polylogit.tables.table import Column, Table, canonical, is_number, listing, plural
from polylogit.tables.training.excerpt import excerpt_of, joined
from polylogit.tables.training.training_data import (
    NO_PARTS,
    Cleaned,
    Cleaner,
    TrainingData,
    cleaner_for,
    planned_scores,
    training_data_of,
)

ROLE_ROWS = 50_000
MOST_WARNINGS = 10

Read = Callable[[], Table]


class Excerpt(NamedTuple):
    """Some rows of a piece, if it has any, and what its table says of itself."""

    columns: list[Column]
    named: bool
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
    if labels is not None or not all(
        isinstance(name, str | None) for name in (options.group, options.sample_weight)
    ):
        if scheduler is not None or not isinstance(source, str | PathLike) or not Path(source).is_file():
            raise InvalidInput(
                "For data read in pieces, label, group and sample_weight must name its columns."
            )
        # The caller holds a value for each row already, so the rows fit in memory.
        table = table_from(source, options, (), settings)
        yield training_data_of(table, labels, options, policy, settings.max_features, previous)
        return
    is_frame = hasattr(source, "npartitions")
    adder: Adder = add_on_threads
    bind: Callable[..., Any] = partial
    with ExitStack() as stack:
        if is_frame or scheduler is not None:
            from polylogit.model.training import cluster

            adder, bind = stack.enter_context(cluster.adder_on(scheduler)), cluster.bind
        files = [] if is_frame else _file_pieces(source, options)
        reads = cluster.partitions(source) if is_frame else [read for _, read in files]

        sample, plan, warnings = _planned(reads, adder, options, policy, settings, previous)
        # Where text and numbers mix, a piece of numbers alone did not know that they were levels.
        declared = set(map(canonical, options.categorical))
        found = [plan.levels[name] for name in plan.levels if canonical(name) not in declared]
        if any(map(is_number, chain(*found))):
            told_of = options.model_copy(update={"categorical": list(plan.levels)})
            sample, plan, warnings = _planned(reads, adder, told_of, policy, settings, previous)
        cleaner = cleaner_for(plan, planned_scores(sample, plan), options, policy)
        counted = adder(partial(_counted, cleaner), reads)
        parts = Dataset([bind(_blocks, cleaner, read) for read in reads], counted.counts, adder)
        told = (
            f"Column roles were decided on a sample of {plural(sample.rows, 'row')} "
            f"from {plural(len(reads), 'piece')}."
        )
        of_files = _file_warnings([name for name, _ in files], warnings) if files else []
        yield TrainingData(plan, parts, counted.left_out, (told, *of_files, *sample.warnings, *plan.warnings))


def _planned(
    reads: Sequence[Read],
    adder: Adder,
    options: TrainOptions,
    policy: Policy,
    settings: Settings,
    previous: Description | None,
) -> tuple[Table, Plan, list[Sequence[str]]]:
    """A sample, the plan made on it, and each piece's own warnings."""
    excerpts = adder(partial(_excerpt, max(100, ROLE_ROWS // len(reads)), options), reads)
    found = [excerpt for excerpt in excerpts if excerpt.columns]
    if not found:
        raise InvalidInput(NO_PARTS)
    sample = joined([excerpt.columns for excerpt in found], named=all(excerpt.named for excerpt in found))
    sample = replace(sample, index_columns=found[0].index_columns)
    imputes = policy.missing == "impute"
    plan = make_plan(
        sample, None, options, impute=imputes, max_features=settings.max_features, previous=previous
    )
    return sample, plan, [excerpt.warnings for excerpt in excerpts]


def _file_warnings(names: Sequence[str], warnings: Sequence[Sequence[str]]) -> list[str]:
    """Each warning once, with the files that gave it."""
    files: dict[str, list[str]] = {}
    for name, given in zip(names, warnings, strict=True):
        for warning in given:
            files.setdefault(warning, []).append(name)
    told = [f"{listing(files[warning], 3)}: {warning}" for warning in islice(files, MOST_WARNINGS)]
    if (more := len(files) - len(told)) > 0:
        told.append(f"The files gave {plural(more, 'more warning')}.")
    return told


def _file_pieces(source: Any, options: TrainOptions) -> list[tuple[str, Read]]:
    """Each piece, after its file's name."""
    sources = source if isinstance(source, list) else [source]
    if not all(isinstance(path, str | PathLike) for path in sources):
        raise InvalidInput("A scheduler's workers read their own data; give files or a Dask data frame.")
    paths = files_in(sources)
    return [
        (path.name, partial(read_with_values, piece, values))
        for path, values in zip(paths, varying_values(paths), strict=True)
        for piece in pieces(path, options)
    ]


def _excerpt(rows: int, options: TrainOptions, read: Read) -> list[Excerpt]:
    table = read()
    columns = excerpt_of(table, rows, options) if table.rows else []
    return [Excerpt(columns, table.named, table.index_columns, table.warnings)]


def _cleaned(cleaner: Cleaner, read: Read) -> Cleaned:
    """On one thread, as the pieces already keep every core busy."""
    table = read()
    labels = table.column(cleaner.plan.label or "")
    return cleaner.clean(table, planned_scores(table, cleaner.plan), labels, add_in_turn)


def _counted(cleaner: Cleaner, read: Read) -> Cleaned:
    return replace(_cleaned(cleaner, read), blocks=[])


def _blocks(cleaner: Cleaner, read: Read) -> list[Block]:
    return _cleaned(cleaner, read).blocks
