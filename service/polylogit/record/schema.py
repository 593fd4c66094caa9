"""The record's tables, and the migrations that bring a database up to them.

Times are microseconds since 1970, in UTC.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sqlalchemy as sql
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Text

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

# One row for each test of a part.
parts = sql.Table(
    "parts",
    RECORD.tables,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("name", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("layout", BigInteger, nullable=False),
    Column("id", Text, nullable=False),
    Column("lot", Text),
    Column("wafer", Text),
    Column("site", Text),
    Column("die", Text),  # "x,y"
    Column("decision", SmallInteger, nullable=False),  # its place in DECISIONS
    Column("probability", Double),
    Column("reason", Text),
    Column("scores", LargeBinary, nullable=False),  # little-endian float64, as the model took them
    Column("words", Text),  # JSON: the cells that no number stands for, by feature
    Column("once", LargeBinary),  # the same for a request that a proxy sent twice
    Column("good", Boolean),  # the outcome, on every test of the part
    Column("counted", Boolean),  # true on the last of those tests, so that a part counts once
    Column("outcome_time", BigInteger),
    Column("outcome_by", Text),
    Column("outcome_note", Text),
)


def _index(name: str, *columns: str, where: str | None = None, unique: bool = False) -> None:
    """A partial index costs nothing for the parts that it leaves out."""
    given = None if where is None else parts.c[where].is_not(None)
    indexed = (parts.c[column] for column in columns)
    Index(name, *indexed, unique=unique, sqlite_where=given, postgresql_where=given)


_index("parts_by_id", "id", "lot")
_index("parts_by_die", "die", "lot", where="die")
_index("parts_by_time", "time")
_index("parts_by_name", "name", "time")
_index("parts_by_lot", "lot", "time", where="lot")
_index("parts_once", "once", where="once", unique=True)
_index("parts_with_outcomes", "name", "counted", "time", "version", "decision", "good", where="counted")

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
