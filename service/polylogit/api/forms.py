"""A multipart form, read as it arrives: the file goes straight to disk, and only the options are kept."""

from collections.abc import AsyncIterator
from typing import BinaryIO

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from polylogit.errors import InvalidInput, TooLarge

MOST_OPTION_BYTES = 2**20
ONE_FILE = 'The form needs the table as one file part named "file".'


async def read_form(
    content_type: bytes, chunks: AsyncIterator[bytes], file: BinaryIO
) -> list[tuple[str, str]]:
    """Write the `file` part, and return the other fields."""
    form = _Form(file)
    try:
        parser = form.parser(parse_options_header(content_type)[1].get(b"boundary", b""))
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        raise InvalidInput("The body is not multipart/form-data with the boundary that it names.") from None
    if not form.ended:
        raise InvalidInput("The form is cut short, before its closing boundary; send it again.")
    if not form.has_file:
        raise InvalidInput(ONE_FILE)
    return [(name.decode(errors="replace"), text.decode(errors="replace")) for name, text in form.fields]


class _Form:
    def __init__(self, file: BinaryIO) -> None:
        self.fields: list[tuple[bytes, bytearray]] = []
        self.has_file = self.ended = False
        self._file, self._in_file = file, False
        self._header, self._value = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._kept = 0

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._keep(self._header, data[start:end]),
                "on_header_value": lambda data, start, end: self._keep(self._value, data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    def _keep(self, kept: bytearray, data: bytes) -> None:
        self._kept += len(data)
        if self._kept > MOST_OPTION_BYTES:
            raise TooLarge(f"The form's options are over {MOST_OPTION_BYTES:,} bytes. {ONE_FILE}")
        kept += data

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._value))[1]
        self._header, self._value = bytearray(), bytearray()

    def _begin_part(self) -> None:
        disposition, self._disposition = self._disposition, {}
        if b"name" not in disposition:
            raise InvalidInput("Each part of the form needs a name.")
        self._in_file = disposition[b"name"] == b"file"
        if not self._in_file:
            self.fields.append((disposition[b"name"], bytearray()))
        elif self.has_file:
            raise InvalidInput(ONE_FILE)
        else:
            self.has_file = True

    def _take(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._file.write(data[start:end])
        else:
            self._keep(self.fields[-1][1], data[start:end])

    def _end(self) -> None:
        self.ended = True
