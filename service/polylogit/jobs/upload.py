"""A request's body on disk, to be read by whichever process does the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from polylogit.schemas.arrays import parse_with_arrays
from polylogit.schemas.options import FileOptions
from polylogit.settings import Settings
from polylogit.tables.cells import table_of
from polylogit.tables.table import Table

Options = TypeVar("Options", bound=FileOptions)


@dataclass(frozen=True)
class Upload:
    """A table file with its options as text, or else, if `fields` is None, JSON that holds both."""

    path: Path
    fields: Sequence[tuple[str, str]] | None
    names: Sequence[str] = ()  # the files', as a form gave them

    def options(self, kind: type[Options], in_json: type[Options]) -> Options:
        if self.fields is None:
            return in_json.check(parse_with_arrays(self.path.read_bytes()))
        return kind.from_text(self.fields)

    def data(self, options: Any, settings: Settings, expected: Sequence[str] = ()) -> tuple[Table, Any]:
        """The table, and the labels if they came apart from it."""
        if self.fields is None:
            return table_of(options.scores, expected), options.labels
        from polylogit.tables.readers.files import read_table

        return read_table(self.path, options, max_bytes=settings.max_upload_bytes, expected=expected), None
