"""A multipart form. Starlette would spool its file to the system's temporary folder, which may be memory."""

from math import inf
from pathlib import Path
from typing import BinaryIO, NamedTuple

from python_multipart.multipart import parse_options_header
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from polylogit.errors import InvalidInput, TooLarge
from polylogit.tables.shapes.files import MOST_FILES, File

MOST_OPTION_BYTES = 2**20
HEADER_BYTES = 1024  # what each file part may add to that, for its name and type
FILE_PARTS = 'The form needs at least one file part named "file".'
_FILE_FIELDS = ("file", "verdicts")


class Parts(NamedTuple):
    """`content_type` is the one that all the files have, if they agree."""

    options: list[tuple[str, str]]
    files: list[File]
    verdicts: list[File]
    content_type: str


class Form(MultiPartParser):
    """Writes the content of each file part straight into `folder`, and bounds all the rest together."""

    def __init__(self, request: Request, folder: Path) -> None:
        super().__init__(request.headers, request.stream(), max_fields=inf, max_files=inf)
        self._folder, self._header, self._kept = folder, b"", 0
        self._paths: dict[str, list[Path]] = {field: [] for field in _FILE_FIELDS}
        self._file: BinaryIO | None = None
        self._field, self._ended = "", False

    async def read(self) -> Parts:
        try:
            form = await self.parse()
        except MultiPartException as error:
            raise InvalidInput(f"The body is not multipart/form-data. {error.message}") from None
        finally:
            self._close_file()
        options = [
            (name, part if isinstance(part, str) else (await part.read()).decode(errors="replace"))
            for name, part in form.multi_items()
            if name not in self._paths
        ]
        await form.close()
        if not self._ended:
            raise InvalidInput("The form is cut short, before its closing boundary; send it again.")
        if not self._paths["file"]:
            raise InvalidInput(FILE_PARTS)
        files = {
            field: [
                File(path, getattr(part, "filename", None) or "")
                for path, part in zip(paths, form.getlist(field), strict=True)
            ]
            for field, paths in self._paths.items()
        }
        types = {getattr(part, "content_type", None) or "" for part in form.getlist("file")}
        return Parts(options, files["file"], files["verdicts"], types.pop() if len(types) == 1 else "")

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._count(end - start)
        self._header += data[start:end]
        super().on_header_value(data, start, end)

    def on_header_end(self) -> None:
        kind, options = parse_options_header(self._header)
        if kind.lower() == b"form-data":
            self._field = options.get(b"name", b"").decode("latin-1")
        self._header = b""
        super().on_header_end()

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if self._field in self._paths:
            paths = self._paths[self._field]
            if len(paths) == MOST_FILES:
                raise TooLarge(f"The form has over {MOST_FILES:,} files; join them, or send fewer.")
            paths.append(self._folder / f"{self._field}-{len(paths)}")
            self._file = paths[-1].open("wb")
            self._kept -= HEADER_BYTES

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._file.write(data[start:end])
        else:
            self._count(end - start)
            super().on_part_data(data, start, end)

    def on_part_end(self) -> None:
        self._close_file()
        super().on_part_end()

    def on_end(self) -> None:
        self._ended = True

    def _close_file(self) -> None:
        file, self._file, self._field = self._file, None, ""
        if file:
            file.close()

    def _count(self, size: int) -> None:
        self._kept += size
        if self._kept > MOST_OPTION_BYTES:
            raise TooLarge(f"The form's options are over {MOST_OPTION_BYTES:,} bytes. {FILE_PARTS}")
