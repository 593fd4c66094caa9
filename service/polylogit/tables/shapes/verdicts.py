"""Verdicts from a later test or from the field, joined to the parts that they are about."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.roles.detection import OWN
from polylogit.tables.roles.identity import Identity, identity_of
from polylogit.tables.roles.label_search import find_label, label_column
from polylogit.tables.roles.profile import Profile, other_than, profiles_of
from polylogit.tables.series import SeriesTable, numbers_or_text
from polylogit.tables.shapes.flags import failing, is_verdict
from polylogit.tables.shapes.headers import naming
from polylogit.tables.table import canonical, listing, plural

TESTER = "tester_verdict"


@dataclass(frozen=True)
class Join:
    """What a table gains: the later verdicts as `label`, and its own as `tester` unless it declares those.

    `own` names the columns that tell what the tester decided.
    """

    label: str
    verdicts: pl.Series
    tester: pl.Series | None
    own: Sequence[str]
    warnings: Sequence[str]

    def of_rows(self, start: int, rows: int) -> "Join":
        tester = None if self.tester is None else self.tester.slice(start, rows)
        return replace(self, verdicts=self.verdicts.slice(start, rows), tester=tester, warnings=())

    def added_to(self, table: SeriesTable) -> SeriesTable:
        def spelt(name: str) -> str:
            return OWN + name if canonical(name) == canonical(self.label) else name

        declared = table.declared
        duties = {duty: spelt(name) for duty, name in declared.duties.items()}
        duties["outcome"] = self.label
        own = {*declared.bookkeeping, *self.own, *(name for name in table.names if spelt(name) != name)}
        renamed, convert = list(map(spelt, table.names)), table.convert
        table = replace(
            table, names=renamed, convert=lambda place: replace(convert(place), name=renamed[place])
        )
        if self.tester is not None:
            duties["verdict"] = TESTER
            table = table.with_column(TESTER, self.tester)
        return replace(
            table.with_column(self.label, self.verdicts),
            declared=replace(declared, duties=duties, bookkeeping=frozenset(map(spelt, own))),
            warnings=[*table.warnings, *self.warnings],
        )


def join_of(parts: SeriesTable, later: SeriesTable, options: LabelOptions) -> Join:
    """A verdict goes to its part's last test, which is the one that the part left the tester with."""
    own, theirs = _tags(parts, later, options.id)
    with naming("The verdicts"):
        label = label_column(later, options, None, list(theirs.values())).name
    shared = own.keys() & theirs.keys()
    rows, given = _keyed(parts, own, shared), _keyed(later, theirs, shared)
    given = given.with_columns(
        verdict=numbers_or_text(later.series(later.place(label))), said=later.column(label).distinct()[1]
    )
    given = given.filter(pl.col("said") >= 0)
    # In a datalog, a retest replaces the verdict before it. Elsewhere, verdicts that differ settle nothing.
    agree = pl.lit(True) if "verdict" in later.declared.duties else pl.col("said").n_unique() == 1
    each = (
        given.drop_nulls("key")
        .group_by("key")
        .agg(pl.col("verdict").last(), count=pl.len(), clear=agree & (pl.col("part").n_unique() == 1))
    )
    fits = (
        rows.drop_nulls("key")
        .group_by("key")
        .agg(pl.col("index").max(), tests=pl.len(), parts=pl.col("part").n_unique())
    )
    met = each.join(fits, "key")
    clear = pl.col("clear") & (pl.col("parts") == 1)
    joined, ambiguous = met.filter(clear), met.filter(~clear)
    by = listing(
        [f'"{own[tag]}"' for tag in ("lot", "wafer", *("xy" if "x" in shared else ["id"])) if tag in shared]
    )
    if joined.is_empty():
        cause = "Each verdict is ambiguous" if len(ambiguous) else "No verdict has a part"
        examples = [" ".join(str(side["key"].drop_nulls().first()).split()) for side in (rows, given)]
        raise InvalidInput(
            f"{cause}: by {by}, the parts start with {examples[0][:60]} and the verdicts with "
            f"{examples[1][:60]}. Give both the same lot, wafer and identifier, and name that in id."
        )
    lone = rows.join(met, "key", "anti").join(rows.join(met, "key", "semi"), "part", "anti")
    told = [
        (lone["part"].drop_nulls().n_unique() + lone["part"].null_count(), "part", "found no verdict"),
        (len(given) - int(met["count"].sum()), "verdict", "found no part"),
        (int(ambiguous["count"].sum()), "verdict", "counted as ambiguous and joined no part"),
        (int(joined["tests"].sum()) - len(joined), "earlier test", "of retested parts got none"),
    ]
    faults = "; ".join(f"{plural(count, noun)} {what}" for count, noun, what in told if count)
    warnings = [f"The verdicts: {warning}" for warning in later.warnings]
    warnings += [f"Joined {plural(len(joined), 'verdict')} by {by}: {faults}."] if faults else []
    tester, telling = _testers_own(parts, list(own.values()), options)
    verdicts = rows.join(joined, "index", "left", maintain_order="left")["verdict"]
    declared = parts.declared.duties.get("verdict")
    said = parts.series(parts.place(declared)) if declared else tester
    failed = 0 if said is None else int((said.gather(lone["index"]) == "fail").sum())
    if failed:
        warnings.append(f"Took as bad {plural(failed, 'row')} that the tester failed, with no verdict.")
    return Join(label, verdicts, tester, telling, warnings)


def _tags(parts: SeriesTable, later: SeriesTable, id: str | None) -> tuple[dict[str, str], dict[str, str]]:
    """The columns that tell the part in each table, which must have a die or an identifier in common."""
    if id is not None and id not in later:
        parts.place(id)
    own, theirs = (
        {
            tag: name
            for tag, name in identity_of(table, id=id if id and id in table else None).tags.items()
            if tag != "site"
        }
        for table in (parts, later)
    )
    for one, other, table in ((own, theirs, later), (theirs, own, parts)):
        other |= {tag: name for tag, name in one.items() if tag not in other and name in table}
    if id is not None and "id" in own and "id" in theirs:  # The user's choice comes before the die.
        return own, {tag: name for tag, name in theirs.items() if tag not in ("x", "y")}
    if not {"id", "x"}.isdisjoint(own.keys() & theirs.keys()):
        return own, theirs
    common = [profile for profile in profiles_of(parts) if profile.name in later]
    likely = [one.name for one in common if one.has_many_values and (one.is_whole or not one.is_numeric)]
    if len(likely) == 1:
        return own | {"id": likely[0]}, theirs | {"id": likely[0]}
    text = (
        "Say which column names the part in both the scores and the verdicts, with id; "
        f"they share {listing([one.name for one in common]) or 'no column, so give it one name in both'}."
    )
    raise InvalidInput.asking(Question("id", text, tuple(Choice(one.name) for one in common[:20])))


def _keyed(table: SeriesTable, tags: Mapping[str, str], shared: Collection[str]) -> pl.DataFrame:
    """Each row's `part`, and its `key`: as much of that as both tables tell."""
    part = pl.Series(Identity(table, tags).parts(), dtype=pl.String)
    some = {tag: name for tag, name in tags.items() if tag in shared}
    key = part if some == tags else pl.Series(Identity(table, some).parts(), dtype=pl.String)
    if table.origins and not ({"lot", "wafer"} & tags.keys() or names.of_serial(tags.get("id", ""))):
        part = part + "\t" + table.origins()["file"]  # Such identifiers start again in each file.
    # A spreadsheet drops leading zeros.
    key = key.str.to_lowercase().str.replace_all(r"(^|\t)0+(\d)", "${1}${2}").str.replace_all("\0", "")
    return pl.DataFrame({"part": part, "key": key}).with_row_index()


def _testers_own(
    parts: SeriesTable, tags: Sequence[str], options: LabelOptions
) -> tuple[pl.Series | None, list[str]]:
    """What the tester decided, as pass or fail, and all the columns that tell it."""
    if "verdict" in parts.declared.duties:
        return None, []
    taken = [*tags, *parts.declared.tests, *parts.declared.limits, options.group, options.sample_weight]
    free = other_than(profiles_of(parts), taken)
    found: list[Profile] = []
    with suppress(InvalidInput):
        found.append(
            find_label(profiles_of(parts), LabelOptions(), [name for name in taken if isinstance(name, str)])
        )
    found += [one for one in free if one.codes and is_verdict(one.sample)]
    found += [one for one in free if one.codes and names.of_bin_code(one.name)]
    if not found:
        return None, []
    column = found[0].column
    codes = np.where(np.isnan(column.numbers), 2, failing(column))
    return pl.Series(["pass", "fail", None]).gather(codes), [one.name for one in found]
