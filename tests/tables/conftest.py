from functools import partial

import numpy as np
import pandas as pd
import pytest

import polylogit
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


@pytest.fixture(scope="session")
def line():
    """Generated parts that fail when `idd` is high."""
    random = np.random.default_rng(0)
    vdd, idd = random.normal(1.8, 0.03, 400).round(3), random.normal(42, 3, 400).round(2)
    result = np.where(idd + random.normal(0, 0.5, 400) < 45, "PASS", "FAIL")
    return pd.DataFrame({"vdd": vdd, "idd": idd, "result": result})


@pytest.fixture(scope="session")
def train():
    return partial(polylogit.train, degree=1, lambda_=1, validate=False)
