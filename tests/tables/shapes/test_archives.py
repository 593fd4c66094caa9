import bz2
import gzip
import io
import tarfile
import tempfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polylogit.errors import InvalidInput, PolylogitError, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.settings import Settings
from polylogit.tables.source import table_from

SMALL = b"vdd,idd\n1.8,40\n1.7,41\n"


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return gzip.compress(out.getvalue(), mtime=0)


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    path = tmp_path_factory.mktemp("archives") / "lots"

    def unpack(content, limit=10**6):
        path.write_bytes(content)
        return table_from(path, FileOptions(), (), Settings(max_upload_bytes=limit))

    return unpack


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda text: zipped({"a.csv": text})])
def test_a_compressed_file_gives_the_same_model(lot, train, assert_same, tmp_path, pack):
    (tmp_path / "lot").write_bytes(pack(lot.write_csv().encode()))
    assert_same(train(tmp_path / "lot"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_its_tables_and_what_else_it_holds_is_told(lot, train, assert_same, tmp_path, pack):
    members = {
        "lots/b.csv.gz": gzip.compress(
            lot[150:].select("result", "idd", "serial", "vdd").write_csv().encode()
        ),
        "lots/a.txt": lot[:150].write_csv(separator="\t").encode(),
        "lots/README.txt": b"Lots 1 and 2, as tested in May.\nAsk the line lead.\n",
        "lots/map.png": b"\x89PNG\r\n",
        "lots/_old/c.csv": SMALL,
        "__MACOSX/lots/._a.txt": b"\0\5\x16\7",
    }
    (tmp_path / "all").write_bytes(pack(members))
    assert_same(model := train(tmp_path / "all"))
    told = "all/lots/README.txt, all/lots/_old/c.csv, all/lots/map.png."
    assert f"Passed over what is hidden or holds no table: {told}" in model.card.warnings


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_member_s_name_is_never_a_path(unpack, tmp_path, monkeypatch, pack):
    (scratch := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert unpack(pack({"../../up.csv": SMALL, str(tmp_path / "absolute.csv"): SMALL})).rows == 4
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lambda text: gzip.compress(text) + gzip.compress(b"\n"),
        lambda text: gzip.compress(zipped({"a.csv.bz2": bz2.compress(text)})),
        lambda text: zipped({f"{at}.csv.gz": gzip.compress(text[:30_000]) for at in range(5)}),
    ],
)
def test_the_limit_holds_for_all_that_is_unpacked(unpack, pack):
    with pytest.raises(TooLarge, match="limit of 100,000 bytes"):
        unpack(pack(b"1,2\n" * 50_000), limit=100_000)


def test_archives_nest_only_so_deep(unpack):
    content = SMALL
    for _ in range(5):
        content = gzip.compress(content)
    with pytest.raises(UnsupportedType, match="nested"):
        unpack(content)


PACKED = [
    gzip.compress(SMALL, mtime=0),
    bz2.compress(SMALL),
    zipped({"a.csv": SMALL}),
    tarred({"a.csv": SMALL}),
]


@pytest.mark.parametrize("content", PACKED, ids=["gzip", "bzip2", "zip", "tar"])
def test_an_archive_that_is_cut_short_says_so(unpack, content):
    with pytest.raises(InvalidInput, match='"lots" is damaged or cut short'):
        unpack(content[:-12])


@given(st.sampled_from(PACKED), st.integers(0, 200), st.integers(1, 255))
def test_a_damaged_archive_gives_an_error_or_the_same_scores(unpack, cells, content, place, flip):
    damaged = bytearray(content)
    damaged[10 + place % (len(content) - 10)] ^= flip
    with suppress(PolylogitError):
        assert cells(unpack(bytes(damaged))) == {"vdd": [1.8, 1.7], "idd": [40, 41]}
