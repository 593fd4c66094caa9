"""A file that cannot be read is an error for that version alone."""

import json
import pickle

import pytest

from polylogit.errors import DamagedModel, Unavailable

DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:-20],
    "zeroed": lambda content: bytes(len(content)),
    "a pickle": lambda content: pickle.dumps(json.loads(content)),
    "a weight short": lambda content: json.dumps(json.loads(content) | {"weights": []}).encode(),
    "a later format": lambda content: json.dumps(json.loads(content) | {"format": 2}).encode(),
}


def spoil(path, damage):
    content = path.read_bytes()
    path.write_bytes(DAMAGE[damage](content))
    return content


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_version_spoils_no_other_and_none_stands_in_for_it(settings, store, add, damage):
    add(), add()
    spoil(settings.models_dir / "chips" / "2.json", damage)
    for use in (lambda: store.get("chips"), lambda: store.set_alias("chips", "production", 2), add):
        with pytest.raises(DamagedModel, match="chips:2") as refused:
            use()
        assert ("upgrade polylogit" in refused.value.detail) == (damage == "a later format")
    assert [bool(entry.error) for entry in store.versions("chips").versions] == [True, False]
    assert store.get("chips:1").id == "chips:1"
    store.delete("chips:2")
    assert store.get("chips").id == "chips:1"


def test_damaged_aliases_leave_the_bare_name_unanswered(settings, store, add):
    store.set_alias("chips", "production", add().version)
    spoil(settings.models_dir / "chips" / "aliases.json", "cut short")
    with pytest.raises(DamagedModel, match=r"aliases\.json"):
        store.get("chips")
    assert store.get("chips:1").id == "chips:1"
    assert "damaged" in store.models().models[0].error


@pytest.mark.parametrize("damage", ["empty", "cut short", "zeroed"])
def test_a_damaged_sample_of_parts_costs_only_the_dots_of_a_plot(settings, store, add, damage):
    assert store.with_parts(add().id).parts is not None
    spoil(settings.models_dir / "chips" / "1.parts.npy", damage)
    assert store.with_parts("chips").parts is None


def test_what_a_killed_writer_left_is_passed_over_and_cleared(settings, store, add):
    add()
    (left := settings.models_dir / "chips" / ".2.json.writing").write_bytes(b"{" * 100_000)
    assert store.get("chips").id == "chips:1"
    assert store.get(add().id).id == "chips:2"
    assert not left.exists()


def test_an_unusable_folder_is_said_to_be(settings, add):
    settings.models_dir.touch()
    with pytest.raises(Unavailable, match="models folder"):
        add()


def test_the_service_answers_409_until_the_file_is_restored(server, http):
    assert http.post("/models/demo/policy", json={"threshold": 0.6}).status_code == 201
    content = spoil(path := server.models_dir / "demo" / "2.json", "a later format")
    part = {"model": "demo", "scores": [0.25, 0.5]}
    refused = http.post("/predict", json=part)
    assert (refused.status_code, "upgrade polylogit" in refused.text) == (409, True)
    assert http.post("/predict", json=part | {"model": "demo:1"}).status_code == 200
    path.write_bytes(content)
    assert http.post("/predict", json=part).json()["model"] == "demo:2"
