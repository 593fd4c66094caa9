"""STDF V4, the datalog of chip testers: a row for each test of a part, and a column for each result.

Records, fields and flags are named as in Teradyne's Standard Test Data Format Specification, version 4.
"""

from polylogit.tables.readers.stdf.reading import pieces, read

__all__ = ["pieces", "read"]
