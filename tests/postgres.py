"""A PostgreSQL server that a test starts for itself, on loopback."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest

from tests.running import free_port

USER, PASSWORD = "keeper", "never-shown"
_FOLDERS = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
INITDB = shutil.which("initdb", path=os.pathsep.join(_FOLDERS))


class Postgres:
    def __enter__(self):
        self._driver = pytest.importorskip("psycopg", reason='the "postgres" extra is not installed')
        if INITDB is None:
            pytest.skip("PostgreSQL is not installed")
        self.port, self._numbers = free_port(), count()
        self._folder = Path(tempfile.mkdtemp(prefix="polylogit-postgres-"))
        self._account = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._account:
            shutil.chown(self._folder, self._account)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--no-locale", f"--username={USER}"
        )
        self.start()
        return self

    def __exit__(self, *error):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    @property
    def pid(self):
        return int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def new_database(self):
        """Its address."""
        name, server = f"record{next(self._numbers)}", f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}"
        with self._driver.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments, check=True):
        command = [Path(INITDB).with_name(program), *arguments, "--pgdata=data"]
        subprocess.run(command, cwd=self._folder, user=self._account, check=check, capture_output=True)
