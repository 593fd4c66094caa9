"""A file that cannot be read is an error for that version alone."""

import json
import pickle

import pytest

from polylogit.errors import DamagedModel, Unavailable
from tests.examples import oval

DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:-20],
    "zeroed": lambda content: bytes(len(content)),
    "a pickle": lambda content: pickle.dumps(json.loads(content)),
    "a weight short": lambda content: json.dumps(json.loads(content) | {"weights": []}).encode(),
    "a digit changed": lambda content: content.replace(b'"centre":[0.5', b'"centre":[0.6'),
    "passed off as format 1": lambda content: content.replace(b'"format":2', b'"format":1'),
    "no checksum": lambda content: content.replace(b'"checksum"', b'"sum"'),
    "a later format": lambda content: json.dumps(json.loads(content) | {"format": 3}).encode(),
}


OF_SAMPLES = {
    "an open header": lambda content: content.replace(b"}", b"(", 1),
    "other types": lambda content: content.replace(b"<f8", b"<U2", 1),
}


def spoil(path, damage):
    content = path.read_bytes()
    path.write_bytes((DAMAGE | OF_SAMPLES)[damage](content))
    return content


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_version_spoils_no_other_and_none_stands_in_for_it(settings, store, local, add, damage):
    add(), add()
    local.delete_alias("chips", "production")
    spoil(settings.models_dir / "chips" / "2.json", damage)
    for use in (lambda: store.get("chips"), lambda: local.set_alias("chips", "production", 2), add):
        with pytest.raises(DamagedModel, match="chips:2") as refused:
            use()
        assert ("upgrade polylogit" in refused.value.detail) == (damage == "a later format")
    assert [bool(entry.error) for entry in store.versions("chips").versions] == [True, False]
    assert store.get("chips:1").id == "chips:1"
    local.delete("chips:2")
    assert store.get("chips").id == "chips:1"


def test_damaged_aliases_leave_the_bare_name_unanswered(settings, store, add):
    add()
    spoil(settings.models_dir / "chips" / "aliases.json", "cut short")
    with pytest.raises(DamagedModel, match=r"aliases\.json"):
        store.get("chips")
    assert store.get("chips:1").id == "chips:1"
    assert "damaged" in store.models().models[0].error


def test_the_name_is_never_left_to_a_damaged_version(settings, store, local, add):
    add(), add()
    assert store.get("chips:2").id == "chips:2"
    spoil(settings.models_dir / "chips" / "2.json", "a digit changed")
    for write in (
        lambda: local.delete_alias("chips", "production", force=True),
        lambda: local.delete("chips:1", force=True),
    ):
        with pytest.raises(DamagedModel, match="chips:2"):
            write()
    assert store.get("chips").id == "chips:1"


def test_a_file_that_is_only_laid_out_anew_is_whole(settings, store, add):
    path = settings.models_dir / "chips" / f"{add().version}.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True).replace(": 0.0,", ": 0,")
    )
    assert store.get("chips").predict([1]).probability == pytest.approx(0.75)


def test_damaged_kept_parts_restate_nothing(settings, local):
    local.train(*oval(), name="chips")
    path = settings.models_dir / "chips" / "1.kept.npy"
    path.write_bytes(path.read_bytes()[:-800] + bytes(800))
    assert local.change_policy("chips", limits={"x1": [0, 1]}).validation.escape_rate is None


@pytest.mark.parametrize("damage", ["empty", "cut short", "zeroed", "an open header", "other types"])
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
    assert http.post("/models/demo/policy?promote=true", json={"threshold": 0.6}).status_code == 201
    content = spoil(path := server.models_dir / "demo" / "2.json", "a later format")
    part = {"model": "demo", "scores": [0.25, 0.5]}
    refused = http.post("/predict", json=part)
    assert (refused.status_code, "upgrade polylogit" in refused.text) == (409, True)
    assert http.post("/predict", json=part | {"model": "demo:1"}).status_code == 200
    path.write_bytes(content)
    assert http.post("/predict", json=part).json()["model"] == "demo:2"
