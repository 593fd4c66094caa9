import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def lot(line):
    """The generated line, with serial numbers."""
    frame = pl.DataFrame(line.to_dict("list"))
    return frame.insert_column(0, pl.Series("serial", [f"SN{row:04}" for row in range(len(frame))]))


@pytest.fixture(scope="session")
def assert_same(lot, train):
    whole = train(lot)

    def assert_same(model):
        assert (model.card.features, model.card.training.rows) == (["vdd", "idd"], len(lot))
        np.testing.assert_allclose(model.card.weights, whole.card.weights, rtol=1e-9)

    return assert_same


@pytest.fixture
def in_pieces(monkeypatch):
    """Every file counts as large."""
    monkeypatch.setattr("polylogit.tables.source.LARGE_FILE_BYTES", 10)
