import os
import subprocess
import sys

from polylogit.jobs.lifeline import is_orphan


def test_a_process_whose_parent_runs_is_no_orphan():
    assert not is_orphan(os.getppid())


def test_a_parent_s_end_is_seen_where_its_number_is_still_given_as_on_windows(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as parent:
        pass
    monkeypatch.setattr(os, "getppid", lambda: parent.pid)
    assert is_orphan(parent.pid)
