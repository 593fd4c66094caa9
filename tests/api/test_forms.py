import asyncio
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polylogit.api.bodies import spool
from polylogit.errors import InvalidInput
from polylogit.jobs.workspace import Workspace
from polylogit.settings import Settings

END = b"--edge--\r\n"


def part(name, content):
    return b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n' % (name, content)


def read(body, step=1000, content_type=b"multipart/form-data; boundary=edge"):
    starts = iter(range(0, len(body) + step, step))

    async def receive():
        start = next(starts)
        return {"type": "http.request", "body": body[start : start + step], "more_body": start < len(body)}

    scope = {"type": "http", "headers": [(b"content-type", content_type)], "query_string": b""}
    with tempfile.TemporaryDirectory() as folder, Workspace(Settings(models_dir=folder)) as workspace:
        upload = asyncio.run(spool(scope, receive, workspace, Settings()))
        return upload.path.read_bytes(), upload.fields, upload.names


@given(st.binary(), st.text(), st.integers(1, 50))
def test_a_form_reads_the_same_however_it_is_cut_up(content, text, step):
    body = part(b"ignore", text.encode()) + part(b"file", content) + part(b"ignore", b"") + END
    assert read(body, step) == (content, [("ignore", text), ("ignore", "")], [])


def test_a_large_file_keeps_its_name_and_never_lies_in_the_temporary_folder(monkeypatch):
    monkeypatch.delattr(tempfile, "TemporaryFile")
    body = part(b'file"; filename="lot 7.csv', bytes(2**22)) + part(b'policy"; filename="p.json', b"{}") + END
    assert read(body, 2**16) == (bytes(2**22), [("policy", "{}")], ["lot 7.csv"])


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (part(b"file", b"x1\n1\n"), "cut short"),
        (b"", "cut short"),
        (part(b"name", b"chips") + END, "one file"),
        (b"--edge\r\nContent-Type: text/csv\r\n\r\n1\r\n" + END, '"name" must be provided'),
        (b"--edge\r\n\0\r\n", "not multipart"),
    ],
)
def test_a_faulty_form_is_refused(body, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read(body)


def test_a_form_needs_its_boundary():
    with pytest.raises(InvalidInput, match="boundary"):
        read(part(b"file", b"1") + END, content_type=b"multipart/form-data")
