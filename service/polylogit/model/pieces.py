"""Training on more than fits in memory. Each pass reads the pieces afresh, so no worker holds state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from glob import glob
from itertools import chain
from pathlib import Path
from typing import Any

from polylogit.core.parts import Adder, Block, Parts
from polylogit.core.threads import add_in_turn, add_on_threads
from polylogit.errors import InvalidInput
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import Settings
from polylogit.tables.excerpt import excerpt_of, joined
from polylogit.tables.files import pieces
from polylogit.tables.history import NO_PARTS, Cleaned, Cleaner, History, cleaner_for, planned_scores
from polylogit.tables.plan import Plan, make_plan
from polylogit.tables.table import Column, Table, fold, is_number

ROLE_ROWS = 50_000

Read = Callable[[], Table]


@contextmanager
def history_in_pieces(
    source: Any, labels: Any, options: TrainOptions, policy: Policy, settings: Settings, scheduler: str | None
) -> Iterator[History]:
    if labels is not None or not all(
        isinstance(name, str | None) for name in (options.group, options.sample_weight)
    ):
        raise InvalidInput("For data read in pieces, label, group and sample_weight must name its columns.")
    is_frame = hasattr(source, "npartitions")
    adder: Adder = add_on_threads
    bind: Callable[..., Any] = partial
    with ExitStack() as stack:
        if is_frame or scheduler is not None:
            from polylogit.model import cluster

            adder, bind = stack.enter_context(cluster.adder_on(scheduler)), cluster.bind
        reads = cluster.partitions(source) if is_frame else _file_pieces(source, options)

        sample, plan = _planned(reads, adder, options, policy, settings)
        # Where text and numbers mix, a piece of numbers alone did not know that they were levels.
        declared = set(map(fold, options.categorical))
        found = [plan.levels[name] for name in plan.levels if fold(name) not in declared]
        if any(map(is_number, chain(*found))):
            told_of = options.model_copy(update={"categorical": list(plan.levels)})
            sample, plan = _planned(reads, adder, told_of, policy, settings)
        cleaner = cleaner_for(plan, planned_scores(sample, plan), options, policy)
        counted = adder(partial(_counted, cleaner), reads)
        parts = Parts([bind(_blocks, cleaner, read) for read in reads], counted.census, adder)
        told = f"Column roles were decided on a sample of {sample.rows:,} rows from {len(reads):,} pieces."
        yield History(plan, parts, counted.left_out, (told, *sample.warnings, *plan.warnings))


def _planned(
    reads: Sequence[Read], adder: Adder, options: TrainOptions, policy: Policy, settings: Settings
) -> tuple[Table, Plan]:
    found = adder(partial(_excerpt, max(100, ROLE_ROWS // len(reads)), options), reads)
    if not found:
        raise InvalidInput(NO_PARTS)
    sample = joined([columns for columns, _ in found], named=all(named for _, named in found))
    imputes = policy.missing == "impute"
    return sample, make_plan(sample, None, options, impute=imputes, max_features=settings.max_features)


def _file_pieces(source: Any, options: TrainOptions) -> list[Read]:
    if not isinstance(source, str | Path | list) or not all(
        isinstance(path, Path | str) for path in _listed(source)
    ):
        raise InvalidInput("A scheduler's workers read their own data; give files or a Dask data frame.")
    paths = []
    for pattern in map(str, _listed(source)):
        matches = [pattern] if Path(pattern).is_file() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if not matches:
            raise InvalidInput(f"No file matches {pattern}.")
        paths += [Path(match).absolute() for match in matches]
    return [piece for path in dict.fromkeys(paths) for piece in pieces(path, options)]


def _listed(source: Any) -> Sequence[Any]:
    return source if isinstance(source, list) else [source]


def _excerpt(rows: int, options: TrainOptions, read: Read) -> list[tuple[list[Column], bool]]:
    table = read()
    return [(excerpt_of(table, rows, options), table.named)] if table.rows else []


def _cleaned(cleaner: Cleaner, read: Read) -> Cleaned:
    """On one thread, as the pieces already keep every core busy."""
    table = read()
    labels = table.column(cleaner.plan.label or "")
    return cleaner.clean(table, planned_scores(table, cleaner.plan), labels, add_in_turn)


def _counted(cleaner: Cleaner, read: Read) -> Cleaned:
    return replace(_cleaned(cleaner, read), blocks=[])


def _blocks(cleaner: Cleaner, read: Read) -> list[Block]:
    return _cleaned(cleaner, read).blocks
