"""A multipart form. Starlette would spool its file to the system's temporary folder, which may be memory."""

from math import inf
from typing import BinaryIO

from python_multipart.multipart import parse_options_header
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from polylogit.errors import InvalidInput, TooLarge

MOST_OPTION_BYTES = 2**20
ONE_FILE = 'The form needs the table as one file part named "file".'


class Form(MultiPartParser):
    """Writes the content of the part named "file" straight to `file`, and bounds all the rest together."""

    def __init__(self, request: Request, file: BinaryIO) -> None:
        super().__init__(request.headers, request.stream(), max_fields=inf)
        self._file, self._header, self._kept = file, b"", 0
        self._in_file = self._ended = False

    async def read(self) -> tuple[list[tuple[str, str]], list[str], str]:
        """The options, the file's name if it has one, and its content type."""
        try:
            form = await self.parse()
        except MultiPartException as error:
            raise InvalidInput(f"The body is not multipart/form-data. {error.message}") from None
        options = [
            (name, part if isinstance(part, str) else (await part.read()).decode(errors="replace"))
            for name, part in form.multi_items()
            if name != "file"
        ]
        await form.close()
        if not self._ended:
            raise InvalidInput("The form is cut short, before its closing boundary; send it again.")
        if len(form.getlist("file")) != 1:
            raise InvalidInput(ONE_FILE)
        file = form["file"]
        if isinstance(file, str):
            return options, [], ""
        return options, [file.filename] if file.filename else [], file.content_type or ""

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._count(end - start)
        self._header += data[start:end]
        super().on_header_value(data, start, end)

    def on_header_end(self) -> None:
        kind, options = parse_options_header(self._header)
        if kind.lower() == b"form-data":
            self._in_file = options.get(b"name") == b"file"
        self._header = b""
        super().on_header_end()

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._file.write(data[start:end])
        else:
            self._count(end - start)
            super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self._ended = True

    def _count(self, size: int) -> None:
        self._kept += size
        if self._kept > MOST_OPTION_BYTES:
            raise TooLarge(f"The form's options are over {MOST_OPTION_BYTES:,} bytes. {ONE_FILE}")
