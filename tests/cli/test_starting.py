import pytest
from typer.testing import CliRunner

from polylogit.api import server
from polylogit.cli.service import commands


@pytest.mark.parametrize(
    ("variable", "ports"), [("tcp://10.0.0.7:80", [8000]), ("9001", [9001]), ("0", []), ("http", [])]
)
def test_the_address_that_kubernetes_sets_is_not_taken_for_a_port(monkeypatch, tmp_path, variable, ports):
    served = []
    monkeypatch.setattr(server, "check_address", lambda *address: None)
    monkeypatch.setattr(server, "run", lambda settings, host, port, *rest: served.append(port))
    CliRunner().invoke(commands, ["serve", "--models-dir", str(tmp_path)], env={"POLYLOGIT_PORT": variable})
    assert served == ports
