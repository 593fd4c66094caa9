import errno
import gc
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from polylogit.errors import Conflict, InvalidInput, NotFound
from polylogit.model.model import Model
from polylogit.store.store import Store


def test_a_bare_name_means_production_or_else_the_newest(store, local, add):
    assert [add().serving for _ in range(2)] == ["chips:1", "chips:1"]
    local.delete_alias("chips", "production")
    assert add().serving == store.get("CHIPS").id == "chips:3"


def test_a_number_is_never_used_again(store, local, add):
    local.delete(add().id, force=True)
    assert store.models().total == 0
    assert add().id == "chips:2"
    with pytest.raises(NotFound, match="no version 1"):
        store.get("chips:1")


def test_a_version_with_an_alias_cannot_be_deleted(local, add):
    add(), local.set_alias("chips", "night", add().version)
    with pytest.raises(Conflict, match="night"):
        local.delete("chips:2")


@pytest.mark.parametrize(
    "text", ["", "..", "../chips", ".state", "chips/1", "chips:", "chips:-1", "chips\n", "a" * 65]
)
def test_an_id_cannot_name_a_path(store, text):
    with pytest.raises(InvalidInput):
        store.get(text)


def test_writers_at_once_get_a_number_each(add):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(card.version for card in pool.map(add, ["chips"] * 40)) == list(range(1, 41))


def test_a_write_is_seen_even_if_the_folders_time_has_not_moved(settings, store, add):
    add()
    reader, folder = Store(settings), settings.models_dir / "chips"
    assert reader.get("chips").id == "chips:1"
    before = folder.stat()
    add(promote=True)
    os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reader.get("chips").id == "chips:2"


def test_a_version_is_synced_before_it_appears_and_its_folder_after(settings, add, monkeypatch):
    add()
    path, synced = settings.models_dir / "chips" / "2.json", []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((stat.S_ISDIR(os.fstat(fd).st_mode), path.exists()))
    )
    add()
    assert synced == [(False, False), (False, False), (True, True)]  # the history's line first


def test_a_share_that_cannot_sync_folders_takes_writes(store, add, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    assert add().id == store.get("chips").id


def test_aliases_that_are_copied_over_in_place_are_seen(settings, store, add):
    add()
    path = settings.models_dir / "chips" / "aliases.json"
    older = path.read_bytes()
    assert add(promote=True).id == store.get("chips").id == "chips:2"
    path.write_bytes(older)
    assert store.get("chips").id == store.models().models[0].serving == "chips:1"


def test_only_so_many_models_stay_loaded(settings, store, add):
    for number in range(30):
        store.get(add(f"cached{number}").id)
    gc.collect()
    loaded = [
        item for item in gc.get_objects() if type(item) is Model and "cached" in (item.stored.name or "")
    ]
    assert 0 < len(loaded) <= 2 * settings.cached_models


def test_a_restored_backup_is_served_in_place_of_what_was_loaded(settings, store, local, add, tmp_path):
    add()
    shutil.copytree(settings.models_dir, tmp_path / "backup")
    local.change_policy("chips", threshold=0.9, promote=True)
    assert store.get("chips").stored.policy.threshold == 0.9
    shutil.rmtree(settings.models_dir)
    shutil.copytree(tmp_path / "backup", settings.models_dir)
    assert store.get("chips").id == "chips:1"
    local.change_policy("chips", threshold=0.8)
    assert store.get("chips:2").stored.policy.threshold == 0.8
