"""Connecting to SQLite and to PostgreSQL."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock

from polylogit.errors import InvalidInput, needs_extra

BUSY_SECONDS, TRY_SECONDS = 10, 0.001
MOST_LOG_BYTES = 2**26
CHECKPOINT_PAGES = 3000  # Each checkpoint costs three syncs, which stations wait for.
# A server that has vanished is given up in seconds, and not after the system's quarter of an hour.
_IMPATIENT = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}


def when_free(cursor: Any, statement: str, values: Sequence[Any] = ()) -> None:
    """Left to itself SQLite tries ever more seldom, and a busy worker could keep another out for seconds."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            cursor.execute(statement, values)
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise


def sqlite_engine(file: Path, wait_seconds: float) -> sql.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            # Two processes that start the log at once would not wait for each other.
            with FileLock(file.with_name("gate.lock")).acquire(BUSY_SECONDS, poll_interval=0.002):
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")  # An answered part outlasts a power cut.
            connection.execute(f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}")
            connection.execute(f"PRAGMA journal_size_limit = {MOST_LOG_BYTES}")
            connection.execute(f"PRAGMA busy_timeout = {round(1000 * wait_seconds)}")
        except BaseException:
            connection.close()
            raise
        return connection

    return sql.create_engine(
        "sqlite://", creator=connect, poolclass=sql.QueuePool, max_overflow=-1, pool_use_lifo=True
    )


def postgresql_engine(address: str) -> sql.Engine:
    try:
        url = sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInput("POLYLOGIT_DATABASE_URL must be like postgresql://USER:PASSWORD@HOST/DATABASE.")
    url = url.set(drivername="postgresql+psycopg", query=_IMPATIENT | dict(url.query))
    for library in (
        "sqlalchemy",
        "psycopg",
    ):  # Without a handler, Python prints what they log of the address.
        logging.getLogger(library).addHandler(logging.NullHandler())
    with needs_extra("postgres", "A record in PostgreSQL"):
        return sql.create_engine(url, pool_pre_ping=True, pool_size=2, max_overflow=-1, pool_use_lifo=True)
