import asyncio
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polylogit.api.forms import read_form
from polylogit.errors import InvalidInput

END = b"--edge--\r\n"


def part(name, content):
    return b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n' % (name, content)


def read(body, step=1000, content_type=b"multipart/form-data; boundary=edge"):
    async def chunks():
        for start in range(0, len(body), step):
            yield body[start : start + step]

    fields = asyncio.run(read_form(content_type, chunks(), file := io.BytesIO()))
    return file.getvalue(), fields


@given(st.binary(), st.text(), st.integers(1, 50))
def test_a_form_reads_the_same_however_it_is_cut_up(content, text, step):
    body = part(b"ignore", text.encode()) + part(b"file", content) + part(b"ignore", b"") + END
    assert read(body, step) == (content, [("ignore", text), ("ignore", "")])


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (part(b"file", b"x1\n1\n"), "cut short"),
        (b"", "cut short"),
        (part(b"name", b"chips") + END, "one file"),
        (part(b"file", b"1") * 2 + END, "one file"),
        (b"--edge\r\nContent-Type: text/csv\r\n\r\n1\r\n" + END, "needs a name"),
        (b"--edge\r\n\0\r\n", "not multipart"),
    ],
)
def test_a_faulty_form_is_refused(body, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read(body)


def test_a_form_needs_its_boundary():
    with pytest.raises(InvalidInput, match="boundary"):
        read(part(b"file", b"1") + END, content_type=b"multipart/form-data")
