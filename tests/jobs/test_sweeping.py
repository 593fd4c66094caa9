"""Old jobs and abandoned uploads are cleared away, and live ones never are."""

import shutil
import time

import pytest

from polylogit.jobs import records as records_module
from polylogit.jobs.records import Records
from polylogit.jobs.workspace import Workspace, clear_abandoned, workspaces
from polylogit.settings import Settings


@pytest.fixture
def settings(tmp_path):
    return Settings(models_dir=tmp_path)


@pytest.fixture
def eight_days_on(monkeypatch):
    later = time.time() + 8 * 24 * 3600
    return lambda: monkeypatch.setattr(time, "time", lambda: later)


def ended_job(settings):
    with Workspace(settings) as workspace:
        return Records(settings).cancel(Records(settings).create(workspace.id).id).id


def kept(settings):
    Records(settings).clear_old()
    return [job.id for job in Records(settings).page(100, 0).jobs]


def test_a_job_is_kept_for_a_week_or_as_long_as_it_runs(settings, eight_days_on):
    old = ended_job(settings)
    with Workspace(settings) as running:
        Records(settings).create(running.id)
        assert kept(settings) == [running.id, old]
        eight_days_on()
        assert kept(settings) == [running.id]
    assert not any(settings.state_dir.rglob(f"{old}*"))


def test_only_the_newest_jobs_are_kept(settings, monkeypatch):
    monkeypatch.setattr(records_module, "KEPT_JOBS", 2)
    _, second, third = (ended_job(settings) for _ in range(3))
    assert kept(settings) == [third, second]


def test_an_upload_goes_once_its_owner_has(settings, eight_days_on):
    with Workspace(settings) as live:
        shutil.copytree(live.folder, workspaces(settings) / (live.id[:14] + "0" * 10))
        (stray := workspaces(settings) / ".DS_Store").touch()
        eight_days_on()
        clear_abandoned(settings)
        assert set(workspaces(settings).iterdir()) == {live.folder, stray}
