"""Telling the tables in a folder or an archive from the other files that lie there, such as a README."""

import re
from pathlib import PurePosixPath

from polylogit.errors import UnsupportedType
from polylogit.tables.notation import looks_numeric
from polylogit.tables.readers.files import format_of
from polylogit.tables.readers.formats import SUFFIXES
from polylogit.tables.readers.text import check_is_table
from polylogit.tables.shapes.files import File
from polylogit.tables.units import without_unit

HEAD_BYTES = 2**18
# A file that is named as a table is read, or else refused.
_TABLES = {*SUFFIXES, ".xls", ".ods", ".7z", ".rar", ".xz", ".zst"}
_DOCUMENTS = {".md", ".rst", ".pdf", ".doc", ".docx", ".odt", ".ppt", ".pptx"}
_DOCUMENTS |= {".json", ".html", ".xml", ".py"}


def is_stray(file: File) -> bool:
    if file.path is None or not file.path.stat().st_size:
        return True
    suffixes = [
        suffix for suffix in PurePosixPath(file.name.lower()).suffixes if suffix not in (".gz", ".bz2")
    ]
    suffix = "".join(suffixes[-1:])
    if suffix in _TABLES | _DOCUMENTS:
        return suffix in _DOCUMENTS
    try:
        if format_of(file.path) != "delimited":
            return False
        with file.path.open("rb") as opened:
            head = opened.read(HEAD_BYTES).replace(b"\0", b"").decode("latin-1")
        check_is_table(head)
    except UnsupportedType:
        return True
    lines = list(filter(str.strip, head.splitlines()))
    later = lines[len(lines) // 2 :][-20:]  # below any titles
    return sum(map(_has_scores, later)) <= len(later) / 3


def _has_scores(line: str) -> bool:
    """Whether a number fills a cell, or numbers make up much of a line of words."""
    cells, words = re.split(r"[\t,;|]", line[:1000]), line[:1000].split()
    in_cells = len(cells) > 1 and any(looks_numeric(without_unit(cell.strip(' "'))) for cell in cells)
    return in_cells or sum(bool(looks_numeric(word)) for word in words) >= len(words) / 3
