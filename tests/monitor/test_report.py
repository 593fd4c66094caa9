import json
import shutil
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import polylogit
from polylogit.cli.local import Local
from polylogit.errors import InvalidInput, Unavailable
from polylogit.monitor import history
from polylogit.monitor.report import alarm_counts
from polylogit.monitor.watch import Watch
from polylogit.schemas.options import FileOptions
from polylogit.schemas.stored import StoredModel
from polylogit.store.store import Store
from polylogit.tables.source import table_from
from tests.monitor.generated import parts
from tests.running import until

TESTS = Path(__file__).parent.parent
store_of = cache(Store)


def observe(settings, frame, model="chips", watch=None, at=None):
    """As a worker of its own, unless `watch` is given."""
    model, watch = store_of(settings).get(model), watch or Watch(settings)
    scores = model.scores_in(table_from(frame, FileOptions()))
    watch.observe(model, scores, model.decide(scores).decision, [str(s) for s in frame["site"]], at)
    watch.flush()


def test_a_version_that_has_decided_nothing_is_calm_and_makes_no_file(local, settings):
    found = local.monitor("chips")
    assert (found.model, found.decisions.parts, found.alarms, found.notes) == ("chips:1", 0, [], [])
    assert not settings.record_file.exists()


def test_workers_add_to_one_history_of_decisions_by_site(local, settings):
    frames = [parts(seed) for seed in range(1, 6)]
    for frame in frames:
        observe(settings, frame)
    decisions = np.concatenate([Store(settings).get("chips").predict(frame).decision for frame in frames])
    found = Local(settings).monitor("chips")
    assert found.alarms == []  # Site 2 reads high, as it did in training.
    assert [(site.site, site.parts, site.reject) for site in found.sites] == [
        (str(site + 1), 500, (decisions[site::4] == "reject").sum()) for site in range(4)
    ]
    assert (
        sum(period.review for period in found.periods) == found.decisions.review == sum(decisions == "review")
    )


def test_a_low_site_is_named_with_its_start_and_size_until_it_is_mended(local, settings):
    began = time.time() - 600
    observe(settings, parts(1, lots=3), at=began - 3600)
    observe(settings, parts(2, lots=2, low_site=3), at=began)
    found = local.monitor("chips")
    (alarm,) = found.alarms
    assert (alarm.kind, alarm.feature, alarm.site, alarm.direction) == ("shift", "idd", "3", "down")
    assert alarm.since.timestamp() == pytest.approx(began, abs=1)
    assert alarm.message.startswith("idd reads low on site 3: 3")
    idd = found.features[0]
    assert (idd.feature, idd.mean, idd.deviation) == (
        "idd",
        pytest.approx(40, abs=0.3),
        pytest.approx(2, abs=0.2),
    )
    assert [site.shift for site in idd.sites] == pytest.approx([0, 0, -2, 0], abs=0.5)
    assert (idd.series[2][0], idd.series[2][-1]) == pytest.approx((40, 36), abs=1.5)
    assert alarm_counts(Store(settings), 10) == {"chips": {"shift": 1}}
    observe(settings, parts(3, lots=2))
    assert local.monitor("chips").alarms == []


def test_a_stuck_reading_is_seen_when_parts_come_one_at_a_time(local, settings):
    frame, watch = parts(1, size=60).with_columns(vdd=1.8, site=1), Watch(settings)
    for row in range(len(frame)):
        observe(settings, frame[row], watch=watch)
    assert [(alarm.kind, alarm.feature, alarm.site) for alarm in local.monitor("chips").alarms] == [
        ("stuck", "vdd", "1")
    ]


def test_parts_wait_in_memory_while_the_database_is_down(local, settings, monkeypatch):
    def down(*arguments):
        raise Unavailable("It is down.")

    watch = Watch(settings)
    with monkeypatch.context() as patch:
        patch.setattr(history, "add", down)
        observe(settings, parts(1), watch=watch)
    observe(settings, parts(2), watch=watch)
    until(lambda: local.monitor("chips").decisions.parts == 800)


def test_only_the_latest_versions_and_days_are_kept(local, settings, trained):
    for version in range(1, 13):
        local.import_model(trained, "chips")
        observe(settings, parts(1, size=8), f"chips:{version}", at=version)
    assert [version for _, version in history.last_used(settings)] == list(range(12, 2, -1))
    observe(settings.model_copy(update={"keep_days": 30}), parts(1, size=8), "chips:12")
    assert [(key, count) for key, (_, count) in history.last_used(settings).items()] == [(("chips", 12), 8)]


def test_traffic_to_another_version_is_pointed_out(local, settings, trained):
    local.import_model(trained, "chips")
    observe(settings, parts(1), "chips:2")
    assert "chips:2" in local.monitor("chips").notes[0]


def test_a_wide_model_details_only_some_scores_and_first_those_asked_for(local, settings):
    scores = np.random.default_rng(0).normal(size=(4000, 600))
    model = polylogit.train(
        scores[:1000], scores[:1000, 0] < 1.5, terms=[{"x1": 1}], lambda_=1, validate=False
    )
    local.import_model(model.to_json(), "wide")
    watch = Watch(settings)
    watch.observe(Store(settings).get("wide"), scores[1000:].T, np.zeros(3000, int), list("abcd") * 750)
    watch.flush()
    found = local.monitor("wide", ["X500"])
    assert (found.alarms, found.features[0].feature, len(found.features)) == ([], "x500", 600)
    assert (len(found.features[0].series), found.features[-1].series) == (4, None)
    assert "not validated" in found.notes[1]
    with pytest.raises(InvalidInput, match="'x601' is not one of"):
        local.monitor("wide", ["x601"])


@pytest.mark.parametrize("imported", [False, True], ids=["with its plot's parts", "imported"])
def test_a_format_1_version_is_watched_as_far_as_its_file_allows(settings, imported):
    fixture, local = TESTS / "store/fixtures/format-1/line", Local(settings)
    if imported:
        local.import_model((fixture / "1.json").read_bytes(), "line")
    else:
        shutil.copytree(fixture, settings.models_dir / "line")
    model, watch = Store(settings).get("line:1"), Watch(settings)
    trained = np.load(fixture / "1.parts.npy")[1:].astype(float)
    scores = trained[:, np.random.default_rng(0).integers(trained.shape[1], size=1600)]
    scores[0, 1::4] += 2 * trained[0].std()
    watch.observe(model, scores, np.zeros(1600, int), list("abcd") * 400)
    watch.flush()
    found = local.monitor("line:1")
    assert [(a.feature, a.site) for a in found.alarms if a.feature] == [(model.stored.features[0], "b")]
    assert ("only each score's mean and deviation" in found.notes[0]) == imported


def test_a_baseline_that_does_not_fit_together_is_refused(trained):
    document = json.loads(trained)
    document["baseline"]["ties"].pop()
    with pytest.raises(InvalidInput, match="different lengths"):
        StoredModel.check(document)
