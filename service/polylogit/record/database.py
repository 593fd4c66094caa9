"""Transactions on the record. Its callers need not know which database holds it."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from itertools import count, islice
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock

from polylogit.disk import disk_errors
from polylogit.errors import DiskFull, PolylogitError, Unavailable
from polylogit.record import machine
from polylogit.record.backlog import Backlog
from polylogit.record.engines import BUSY_SECONDS, TRY_SECONDS, postgresql_engine, sqlite_engine, when_free
from polylogit.record.schema import RECORD, Schema, is_current, migrate
from polylogit.settings import Settings

CELLS_AT_ONCE = 1000  # in one statement
_ALONE = 0x706F6C79  # the number of PostgreSQL's advisory lock
# Each query has an index to use. PostgreSQL would read a whole table that has outgrown its statistics.
_BY_INDEX = sql.select(
    *(
        sql.func.set_config(name, "off", True)
        for name in ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit")
    )
)


@cache
def database_of(settings: Settings) -> "Database":
    """One for each process. It connects when it is first used."""
    if settings.database_url:
        return Database(settings.database_url.get_secret_value())
    machine.check_not_moved(settings)
    return Database(settings.record_file)


class Database:
    """`place` is an SQLite file, or PostgreSQL's address. No error from here quotes it, or any data."""

    def __init__(self, place: Path | str) -> None:
        self._file = place if isinstance(place, Path) else None
        if isinstance(place, Path):
            self._writer, self._reader = sqlite_engine(place, TRY_SECONDS), sqlite_engine(place, BUSY_SECONDS)
        else:
            self._writer = postgresql_engine(place)
            self._reader = self._writer.execution_options(isolation_level="REPEATABLE READ")
        self.layouts: set[int] = set()  # the keys that it is known to hold
        self.backlog = Backlog()
        self._opening, self._migrated = threading.Lock(), set[str]()
        self._claim: FileLock | None = None

    @property
    def exists(self) -> bool:
        """False if nothing was ever recorded in this models folder, so that reading need not make a file."""
        try:
            return self._file is None or self._file.stat().st_size > 0
        except (FileNotFoundError, NotADirectoryError):
            return False

    @contextmanager
    def reading(self, schema: Schema = RECORD) -> Iterator[sql.Connection]:
        """One consistent view, which holds up no writer."""
        with self._errors():
            self._open(schema)
            with self._transaction(writes=False) as connection:
                yield connection

    @contextmanager
    def writing(self, schema: Schema = RECORD, alone: bool = False) -> Iterator[sql.Connection]:
        """A transaction. In SQLite, stations wait for it, so it must last only milliseconds.

        Those that are `alone` run one after another, across all replicas.
        """
        with self._errors():
            self._open(schema)
            with self._transaction(writes=True, alone=alone) as connection:
                yield connection

    def add(
        self,
        table: sql.Table,
        columns: Sequence[str],
        values: Sequence[Any],
        within: sql.Connection | None = None,
        replace: bool = False,
    ) -> None:
        """Insert `values`, one row after another. A row that is there already stays, unless `replace`.

        Stations wait for this, so it goes straight to the driver, in as few statements as it can:
        SQLAlchemy would take longer than the database, and each statement queues for the interpreter's lock.
        It is a transaction of its own, unless it is `within` another.
        """
        in_sqlite, step = self._file is not None, CELLS_AT_ONCE // len(columns) * len(columns)
        chunks = [values[start : start + step] for start in range(0, len(values), step)]
        statements = [
            (_insert(table, tuple(columns), len(some), in_sqlite, replace), some) for some in chunks
        ]
        if within:
            cursor = self._cursor(within.connection)
            for statement in statements:
                cursor.execute(*statement)
            return
        with self._errors():
            self._open(RECORD)
            with closing(self._writer.raw_connection()) as connection:
                cursor = self._cursor(connection)
                if in_sqlite and statements:  # One statement is a transaction by itself.
                    when_free(cursor, *statements.pop() if len(statements) == 1 else ("BEGIN IMMEDIATE", []))
                for statement in statements:
                    cursor.execute(*statement)
                connection.commit()

    def _cursor(self, connection: sql.PoolProxiedConnection) -> Any:
        """psycopg's usual cursor would search the long statement for its placeholders each time."""
        driver: Any = self._writer.dialect.loaded_dbapi
        return connection.cursor() if self._file else driver.RawCursor(connection.driver_connection)

    def check(self) -> None:
        """Raise now whatever would keep it from being opened."""
        if self.exists:
            with self.reading():
                pass

    def close(self) -> None:
        with self._opening:
            self._writer.dispose()
            self._reader.dispose()
            self._migrated.clear()
            self.layouts.clear()
            if self._claim:
                self._claim.release()
                self._claim = None

    def _open(self, schema: Schema) -> None:
        if not self.exists:  # New, or removed under us: writes to a removed file would be lost unseen.
            self.close()
        if schema.name in self._migrated:
            return
        with self._opening:
            if self._file and not self._claim:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._claim = machine.claim(self._file.parent)
            for needed in (RECORD, schema):
                self._migrate(needed)
            self._migrated.add(schema.name)

    def _migrate(self, schema: Schema) -> None:
        with self._transaction(writes=False) as connection:
            if is_current(connection, schema):
                return
        with self._transaction(writes=True, alone=True) as connection:
            migrate(connection, schema)

    @contextmanager
    def _transaction(self, writes: bool, alone: bool = False) -> Iterator[sql.Connection]:
        with (self._writer if writes else self._reader).begin() as connection:
            if self._file:
                when_free(connection.connection.cursor(), "BEGIN IMMEDIATE" if writes else "BEGIN")
            else:
                connection.execute(_BY_INDEX)
                if alone:
                    connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_ALONE)))
            yield connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with disk_errors():
                yield
        except (sql.exc.SQLAlchemyError, self._writer.dialect.loaded_dbapi.Error) as error:
            self._migrated.clear()  # It may come back as another database.
            self.layouts.clear()
            raise _without_secrets(getattr(error, "orig", error)) from None


def _without_secrets(error: Exception) -> PolylogitError:
    """PostgreSQL's messages name the host, the user and the database, so only their kind is passed on."""
    if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL" or type(error).__name__ == "DiskFull":
        return DiskFull("The disk of the record is full; free some space and try again.")
    if isinstance(error, sqlite3.Error):
        return Unavailable(f"The record in the models folder cannot be used: {error}.")
    return Unavailable(
        f"The record's database cannot be used ({type(error).__name__}); check that it runs, and that "
        "POLYLOGIT_DATABASE_URL has the right address, user and password."
    )


@lru_cache(maxsize=1024)
def _insert(table: sql.Table, columns: tuple[str, ...], cells: int, in_sqlite: bool, replace: bool) -> str:
    """OR FAIL spares SQLite a journal for the statement, and a sixth of its time."""
    marks = ("?" if in_sqlite else f"${number}" for number in count(1))
    values = ",".join(f"({','.join(islice(marks, len(columns)))})" for _ in range(cells // len(columns)))
    verb, action = "INSERT OR FAIL" if in_sqlite else "INSERT", "DO NOTHING"
    if replace:
        key = table.primary_key.columns.keys()
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns if name not in key)
        action = f"({_quoted(key)}) DO UPDATE SET {changes}"
    return f'{verb} INTO "{table.name}" ({_quoted(columns)}) VALUES {values} ON CONFLICT {action}'


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
