"""The monitor's table in the record's database."""

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Text

from polylogit.record.schema import Schema

MONITOR = Schema("monitor", sql.MetaData())

# A version's history, as `core.drift.periods` has it. `reference` is the key of what it was measured against.
periods = sql.Table(
    "periods",
    MONITOR.tables,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("reference", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),  # in the order written
    Column("start", Double, nullable=False),  # seconds since 1970
    Column("end", Double, nullable=False),
    Column("parts", BigInteger, nullable=False),
    Column("site_count", Integer, nullable=False),
    Column("sites", Text, nullable=False),  # JSON
    Column("decisions", LargeBinary, nullable=False),  # little-endian int64
    Column("sums", LargeBinary, nullable=False),  # little-endian float32
)
