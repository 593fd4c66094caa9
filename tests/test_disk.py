"""Windows's refusals are imitated, so that these run on any system."""

from pathlib import Path

import pytest

from polylogit import disk


@pytest.fixture
def in_use(monkeypatch):
    """Makes a method of Path fail so many times, as it does on Windows while the file is open elsewhere."""
    monkeypatch.setattr(disk, "IN_USE_SECONDS", 0.5)

    def refuse(method, times):
        real, refusals = getattr(Path, method), iter(range(times))

        def refusing(*arguments, **options):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return real(*arguments, **options)

        monkeypatch.setattr(Path, method, refusing)

    return refuse


def test_a_write_waits_for_a_reader_and_a_read_for_a_writer(in_use, tmp_path):
    in_use("replace", 3)
    in_use("read_bytes", 3)
    disk.replace_file(tmp_path / "aliases.json", b"new")
    assert disk.read_file(tmp_path / "aliases.json") == b"new"


def test_a_file_that_stays_open_elsewhere_is_named_and_left_as_it_was(in_use, tmp_path):
    path = tmp_path / "decided.csv"
    path.write_bytes(b"old")
    in_use("replace", 10**9)
    with pytest.raises(PermissionError, match=r"decided\.csv"):
        disk.write_whole(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
