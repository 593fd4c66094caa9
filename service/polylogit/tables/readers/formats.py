"""The formats that hold a table. This imports nothing slow, since the command line's help names them."""

from typing import NamedTuple


class Format(NamedTuple):
    """`start` is a pattern for a file's first bytes. A `quick` format is not worth caching between passes."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes | None
    quick: bool = False


# By the module that reads each, which is imported when it is needed. It has `read`, `pieces` if a file can be
# read in parts, and `unpacked_bytes` if it is compressed. A file that fits no pattern is delimited text.
FORMATS = {
    "delimited": Format("CSV", (".csv", ".tsv"), None),
    "workbook": Format("an xlsx workbook", (".xlsx",), rb"PK\x03\x04"),
    # A header may start with PAR1 too, but text follows.
    "parquet": Format("Parquet", (".parquet",), rb"PAR1[^\t\r\n -\xff]", quick=True),
    "stdf": Format("STDF", (".stdf", ".std"), rb"(?:\x00\x02|\x02\x00)\x00\x0a"),
}
SUFFIXES = tuple(suffix for kind in FORMATS.values() for suffix in kind.suffixes)
KINDS = " or ".join(", ".join(kind.name for kind in FORMATS.values()).rsplit(", ", 1))
