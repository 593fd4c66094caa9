"""The XML inside an xlsx workbook: checked for size, and mended where the reader would misread a cell."""

import io
import re
import zipfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.tables.readers.formats import KINDS

# The reader lays out the whole rectangle of a sheet's cells, at this much for each.
CELL_BYTES = 32

_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})\d""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,12})""")
_CELL = re.compile(
    rb"<(?P<tag>(?:\w+:)?)c(?P<attributes>(?:\s[^<>]*)?)(?<!/)>\s*"
    rb"(?P<formula><(?P=tag)f\b[^<>]*(?:/>|>[^<]*</(?P=tag)f>)\s*)?"
    rb"(?:<(?P=tag)v\s*/>|<(?P=tag)v\b[^<>]*>(?P<value>[^<]*)</(?P=tag)v>)?\s*</(?P=tag)c>"
)
_attributes = re.compile(rb"""\s(\w+)\s*=\s*["']([^"']*)""").findall
_has_array_formula = re.compile(
    rb"""\st=["']array["'][^<>]{0,99}ref=["']\w+:|ref=["']\w+:\w+["'] t=["']array"""
).search
_is_uncalculated = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)|calcCompleted=["'](?:0|false)""").search
# [h]:mm:ss and mm:ss are durations, but h:mm:ss is the time of day. Three such formats are built in.
_is_duration = re.compile(r"\[(?:h+|m+|s+)\]|^m+:s+", re.I).search
_DURATION_FORMATS = {"45", "46", "47"}

UNCALCULATED = "#UNCALCULATED!"
_CALCULATE = "open it in a spreadsheet and save it again"


def repacked(path: Path, max_bytes: int) -> tuple[bytes, list[str]]:
    """The workbook as the reader needs it, and any warning."""
    out, warnings = io.BytesIO(), []
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(out, "w") as copy:
        members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
        if "xl/workbook.xml" not in members:
            raise UnsupportedType(
                f"The file is an archive or a document of another kind; save the table as {KINDS}."
            )
        if sum(member.file_size for member in members.values()) > max_bytes:
            raise TooLarge(
                f"The workbook unpacks to over {max_bytes:,} bytes; save the sheet as CSV or Parquet."
            )
        stale = bool(_is_uncalculated(_unpacked(archive, members["xl/workbook.xml"])))
        styles = members.get("xl/styles.xml")
        durations = _duration_styles(_unpacked(archive, styles)) if styles else set()
        for name, member in members.items():
            xml = _unpacked(archive, member)
            if b"sheetData" in xml:
                _check_extent(*_extent(xml), max_bytes)
                xml = _mended_sheet(xml, stale, durations)
                if UNCALCULATED.encode() in xml:
                    warnings = [f"Formulas that were never calculated are unreadable; {_CALCULATE}."]
            copy.writestr(name, xml)
    return out.getvalue(), warnings


def _mended_sheet(xml: bytes, stale: bool, durations: Collection[bytes]) -> bytes:
    """With errors such as #DIV/0! as text, since the reader would make gaps of them."""
    has_formula = b"</f>" in xml or b":f>" in xml
    if stale and has_formula and _has_array_formula(xml):  # Only its first cell says that it is a formula.
        raise InvalidInput(f"The workbook has an array formula that was never calculated; {_CALCULATE}.")
    if durations or has_formula:
        xml = _CELL.sub(partial(_mended_cell, stale, durations), xml)
    return xml.replace(b' t="e"', b' t="str"')


def _mended_cell(stale: bool, durations: Collection[bytes], cell: re.Match[bytes]) -> bytes:
    """A formula without a result of its own is unreadable, and a duration is its seconds."""
    attributes = dict(_attributes(cell["attributes"]))
    kind = attributes.get(b"t", b"n")
    if cell["formula"] and kind != b"e" and (stale or (kind == b"n" and not cell["value"])):
        kind, value = b"str", UNCALCULATED.encode()
    elif kind == b"n" and cell["value"] and attributes.get(b"s") in durations:
        value = b"%.12g" % (float(cell["value"]) * 24 * 60 * 60)
    else:
        return cell[0]
    place = b' r="%s"' % attributes[b"r"] if b"r" in attributes else b""
    return b'<c%s t="%s"><v>%s</v></c>' % (place, kind, value)


def _duration_styles(xml: bytes) -> set[bytes]:
    """The numbers of the cell styles that show a duration."""
    styles = ElementTree.fromstring(xml)
    formats = _DURATION_FORMATS | {
        custom.get("numFmtId")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if _is_duration(custom.get("formatCode", ""))
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number for number, style in used if style.get("numFmtId") in formats}


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than its declared size is unpacked, which zipfile sees to only for deflate and when asked."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_extent(rows: int, columns: int, max_bytes: int) -> None:
    if rows * columns * CELL_BYTES > max_bytes:
        raise TooLarge(
            f"A sheet spans {rows:,} rows and {columns:,} columns, which unpack to over {max_bytes:,} bytes; "
            "delete any stray cell far from the table, or save the sheet as CSV."
        )


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and column of a sheet, from its cells: the size that it declares may be wrong."""
    rows = max(map(int, set(_ROW.findall(xml))), default=0)
    letters = max(set(_COLUMN.findall(xml)), key=lambda name: (len(name), name.upper()), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
    # Cells and rows need not say where they are.
    written = xml.split(b"</row>")
    return max(rows, len(written) - 1), max(columns, *(row.count(b"</c>") for row in written))
