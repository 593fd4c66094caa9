import pytest

from polylogit.schemas.options import FileOptions, TrainOptions
from polylogit.tables.readers.files import read_table
from polylogit.tables.roles.plan import make_plan


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as an upload: a file with no suffix."""
    path = tmp_path_factory.mktemp("uploads") / "upload"

    def read(content, expected=(), max_bytes=2**30, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, FileOptions(**options), max_bytes=max_bytes, expected=expected)

    return read


@pytest.fixture(scope="session")
def cells():
    """A table as plain columns, with None at each gap."""
    return lambda table: {
        name: [table.column_at(place).value(row) for row in range(table.rows)]
        for place, name in enumerate(table.names)
    }


@pytest.fixture(scope="session")
def plan():
    def plan(table, labels=None, impute=False, max_features=2000, **options):
        return make_plan(table, labels, TrainOptions(**options), impute=impute, max_features=max_features)

    return plan
