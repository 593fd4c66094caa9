"""A request's body on disk, to be read by whichever process does the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from polylogit.errors import InvalidInput
from polylogit.schemas.arrays import parse_with_arrays
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.tables.cells import table_of
from polylogit.tables.shapes.files import File, Uploaded, with_verdicts

Options = TypeVar("Options", bound=FileOptions)


@dataclass(frozen=True)
class Upload:
    """Table files with their options as text, or else, if `fields` is None, JSON that holds both."""

    files: Sequence[File]
    fields: Sequence[tuple[str, str]] | None
    verdicts: Sequence[File] = ()

    @property
    def path(self) -> Path:
        """The first file, or the JSON."""
        assert self.files[0].path is not None
        return self.files[0].path

    @property
    def names(self) -> list[str]:
        """The files', as a form gave them."""
        return [file.name.rpartition("/")[2] for file in self.files if file.name]

    def options(self, kind: type[Options], in_json: type[Options]) -> Options:
        if self.fields is None:
            return in_json.check(parse_with_arrays(self.path.read_bytes()))
        return kind.from_text(self.fields)

    def source(self, options: Any, expected: Sequence[str] = ()) -> tuple[Any, Any]:
        """The scores as `Operations` takes them, and the labels if they came apart from those."""
        if self.fields is None:
            return table_of(options.scores, expected), options.labels
        if self.verdicts and not isinstance(options, LabelOptions):
            raise InvalidInput('A "verdicts" part is only for training and evaluating; leave it out here.')
        verdicts = Uploaded(self.verdicts, self.path.parent) if self.verdicts else None
        return with_verdicts(Uploaded(self.files, self.path.parent), verdicts), None
