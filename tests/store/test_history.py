import pytest

from polylogit.errors import DiskFull
from polylogit.store.model_folder import ModelFolder

WRITES = {
    "trained": lambda local, add: add(),
    "promoted": lambda local, add: local.set_alias("chips", "production", 2),
    "alias_deleted": lambda local, add: local.delete_alias("chips", "production"),
    "deleted": lambda local, add: local.delete("chips:2"),
}


def events(store):
    return [event.event for event in store.history("chips").events]


@pytest.mark.parametrize("event", WRITES)
def test_a_write_that_was_killed_after_it_was_made_is_there_once(settings, store, local, add, event):
    add(), add(), WRITES[event](local, add)
    path = settings.models_dir / "chips" / "history.jsonl"
    path.write_bytes(path.read_bytes()[:-1])
    assert events(store) == [event, "trained", "trained"]
    local.set_alias("chips", "production", 1)
    assert events(store) == ["promoted", event, "trained", "trained"]


@pytest.mark.parametrize("event", WRITES)
def test_a_write_that_fails_is_not_there(store, local, add, monkeypatch, event):
    add(), add()

    def full(*arguments):
        raise DiskFull("")

    for method in ("publish", "set_aliases", "delete"):
        monkeypatch.setattr(ModelFolder, method, full)
    with pytest.raises(DiskFull):
        WRITES[event](local, add)
    assert events(store) == ["trained", "trained"]


def test_half_a_line_is_taken_back_and_a_damaged_one_is_counted(settings, store, add):
    add()
    with (settings.models_dir / "chips" / "history.jsonl").open("ab") as file:
        file.write(b'garbage\n{"time": "' + b"2" * 10_000)
    add()
    assert (events(store), store.history("chips").unreadable) == (["trained", "trained"], 1)


def test_the_history_outlasts_the_versions(store, local, add):
    add(), add(), local.delete("chips", force=True, by="me")
    assert events(store) == ["deleted", "alias_deleted", "deleted", "trained", "trained"]
    assert {event.serving for event in store.history("chips").events[1:]} == {1}
