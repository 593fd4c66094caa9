"""The record's tables, and the migrations that bring a database up to them.

Times are microseconds since 1970, in UTC.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, SmallInteger, Text

from polylogit.errors import Conflict

Migration = Callable[[sql.Connection], None]


class Schema(NamedTuple):
    """Tables that change together. A new database gets `tables` as they are today, as version 1 + the
    number of `migrations`; an older one gets the migrations that it lacks. These are only ever appended to.
    """

    name: str
    tables: sql.MetaData
    migrations: Sequence[Migration] = ()


RECORD = Schema("record", sql.MetaData())

# How a version's scores are to be read. It outlasts the version. `columns` is a Layout's JSON.
layouts = sql.Table(
    "layouts",
    RECORD.tables,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("columns", Text, nullable=False),
)


def _entry_key() -> list[Column[Any]]:
    """An entry's time, and a number that tells apart those of one microsecond. A copy keeps both."""
    return [Column("time", BigInteger, primary_key=True), Column("number", Integer, primary_key=True)]


# Parts that were decided together. A row for each part would cost several times as much as deciding it.
# The columns from `decision` to `words` are JSON lists with a value for each part, or null if none has any.
entries = sql.Table(
    "entries",
    RECORD.tables,
    *_entry_key(),
    Column("name", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("layout_key", BigInteger, nullable=False),
    Column("parts", Integer, nullable=False),
    Column("once", LargeBinary),  # the same for a request that a proxy sent twice
    Column("generated", Boolean, nullable=False),  # by the demo
    Column("indexed", Boolean, nullable=False, server_default=sql.false()),
    Column("decision", Text, nullable=False),  # places in DECISIONS
    Column("id", Text, nullable=False),
    Column("lot", Text),
    Column("wafer", Text),
    Column("site", Text),
    Column("die", Text),  # "x,y"
    Column("reason", Text),
    Column("words", Text),  # the cells that no number stands for, by feature
    Column("probability", LargeBinary, nullable=False),  # little-endian float64
    Column("scores", LargeBinary, nullable=False),  # the same, part after part, as the model took them
)
INDEXED, UNINDEXED = entries.c.indexed == sql.true(), entries.c.indexed == sql.false()


def _index(name: str, *columns: str, where: sql.ColumnElement[bool], unique: bool = False) -> None:
    """A partial index costs nothing for the entries that it leaves out."""
    Index(name, *entries.c[columns], unique=unique, sqlite_where=where, postgresql_where=where)


_index("entries_unindexed", "time", "number", where=UNINDEXED)
_index("entries_by_name", "name", "time", "number", where=INDEXED)
_index("entries_once", "once", where=entries.c.once.is_not(None), unique=True)

# When entries hold an id or a die with this `stem`, in this lot or else in "". See `record.indexing`.
id_index = sql.Table(
    "id_index",
    RECORD.tables,
    Column("stem", Text, primary_key=True),
    Column("lot", Text, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

lot_index = sql.Table(
    "lot_index", RECORD.tables, Column("lot", Text, primary_key=True), *_entry_key(), sqlite_with_rowid=False
)

# What the part at a `place` in an entry proved to be. Each test of the part has a row.
outcomes = sql.Table(
    "outcomes",
    RECORD.tables,
    *_entry_key(),
    Column("place", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("decision", SmallInteger, nullable=False),
    Column("good", Boolean, nullable=False),
    Column("counted", Boolean, nullable=False),  # true on the last test, so that a part counts once
    Column("outcome_time", BigInteger, nullable=False),
    Column("outcome_by", Text),
    Column("outcome_note", Text),
    Index("outcomes_by_version", "name", "version", "decision", "counted", "good"),
    sqlite_with_rowid=False,
)

_versions = sql.Table(
    "schema_versions",
    sql.MetaData(),
    Column("name", Text, primary_key=True),
    Column("version", Integer, nullable=False),
)


def is_current(connection: sql.Connection, schema: Schema) -> bool:
    return _version(connection, schema) == 1 + len(schema.migrations)


def migrate(connection: sql.Connection, schema: Schema) -> None:
    """The caller holds a transaction that keeps other migrators out."""
    _versions.create(connection, checkfirst=True)
    found = _version(connection, schema)
    if found is None:
        schema.tables.create_all(connection, checkfirst=False)
    else:
        for migration in schema.migrations[found - 1 :]:
            migration(connection)
    connection.execute(_versions.delete().where(_versions.c.name == schema.name))
    connection.execute(_versions.insert().values(name=schema.name, version=1 + len(schema.migrations)))


def _version(connection: sql.Connection, schema: Schema) -> int | None:
    if not sql.inspect(connection).has_table(_versions.name):
        return None
    found: int | None = connection.scalar(
        sql.select(_versions.c.version).where(_versions.c.name == schema.name)
    )
    if found is not None and found > 1 + len(schema.migrations):
        raise Conflict("The record was written by a later release; upgrade polylogit.")
    return found
