"""Training on files read in pieces, on this machine and on a real Dask cluster."""

import pickle
import subprocess
import sys
from contextlib import ExitStack

import dask.dataframe
import numpy as np
import polars as pl
import pytest
from distributed import Client

import polylogit
from polylogit.errors import InvalidInput, Unavailable
from polylogit.model.training import cluster
from tests.examples import with_sites
from tests.running import free_port

ROWS = 240_000
FIXED = {"degree": 4, "lambda_": 1}


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr("polylogit.tables.source.LARGE_FILE_BYTES", 100)


@pytest.fixture(scope="module")
def frame():
    """Sorted by label, with a gap, an overload code and a level that only one part has."""
    columns, labels = with_sites(ROWS)
    gap, overload = np.flatnonzero(labels)[[5, 9]]
    columns["a"][gap], columns["b"][overload], columns["site"][77] = np.nan, 9.91e37, "east"
    return pl.DataFrame(columns | {"result": np.where(labels, "PASS", "FAIL")}).sort("result")


@pytest.fixture(scope="module")
def files(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for number, piece in enumerate(frame.iter_slices(ROWS // 8)):
        piece.write_parquet(folder / f"{number}.parquet")
    return folder / "*.parquet"


@pytest.fixture(scope="module")
def whole(frame):
    return polylogit.train(frame, **FIXED)


@pytest.fixture(scope="module")
def scheduler():
    """Its address, and its two workers."""
    address, dask = f"tcp://127.0.0.1:{(port := free_port())}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, *local, "--no-nanny", "--nthreads", "1"]
    with ExitStack() as stack:
        processes = []
        for command in ([*dask, "scheduler", "--port", str(port), *local], worker, worker):
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        yield address, processes[1:]


def assert_same(model, whole):
    assert model.card.training.cost == pytest.approx(whole.card.training.cost, abs=1e-9)
    assert (model.card.training.rows, model.card.categories) == (ROWS - 2, whole.card.categories)
    assert model.stored.scale[0] == pytest.approx(whole.stored.scale[0], rel=1e-12)
    assert model.stored.envelope.good.high == whole.stored.envelope.good.high


def test_files_in_pieces_give_the_model_of_the_whole(files, whole):
    assert_same(polylogit.train(files, **FIXED), whole)


def test_a_dask_frame_gives_the_model_of_the_whole(frame, whole):
    parts = dask.dataframe.from_dict(frame.to_dict(as_series=False), npartitions=3)
    assert_same(polylogit.train(parts, **FIXED), whole)


def test_workers_send_back_sums_and_samples_and_never_all_rows(files, whole, scheduler, monkeypatch):
    add, sizes = cluster._add, []

    def measured(*arguments):
        total = add(*arguments)
        sizes.append(len(pickle.dumps(total)))
        return total

    monkeypatch.setattr(cluster, "_add", measured)
    monkeypatch.setattr("polylogit.tables.readers.parquet.pl", None)  # This process cannot read a row itself.
    assert_same(polylogit.train(files, scheduler=scheduler[0], validate=False, **FIXED), whole)
    assert max(sizes) < ROWS * 3 * 8 / 2


def test_training_outlives_a_killed_worker(files, whole, scheduler):
    address, (worker, _) = scheduler

    def progress(fraction):
        if fraction > 0.4:
            worker.kill()

    assert_same(polylogit.train(files, scheduler=address, progress=progress, **FIXED), whole)
    assert worker.wait(5) < 0


def test_an_absent_scheduler_is_named(files, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(Unavailable, match="Dask scheduler at"):
        polylogit.train(files, scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_a_pattern_that_matches_nothing_is_named(tmp_path):
    with pytest.raises(InvalidInput, match="No file matches"):
        polylogit.train(tmp_path / "*.csv")


def test_the_files_own_warnings_are_told_once_each_and_bounded(tmp_path):
    rows = [f"{row * 0.37:.2f},{'PASS' if row % 3 else 'FAIL'}\n" for row in range(40)]
    for at in range(1, 31):
        text = "".join(["Final test\nvdd,result\n", *rows[:at], "\n", *rows[at:]])
        (tmp_path / f"{at:02}.csv").write_text(text)
    warnings = polylogit.train(tmp_path / "*.csv", degree=1, lambda_=1).card.warnings
    assert "01.csv, 02.csv, 03.csv and 27 more: Skipped row 1 above the table." in warnings
    assert "02.csv: Skipped row 5 (empty)." in warnings
    assert "The files gave 21 more warnings." in warnings


@pytest.mark.parametrize(
    "source", [str, lambda root: root / "*" / "*", lambda root: sorted(root.glob("*/*"))]
)
def test_folders_named_key_and_value_give_columns(frame, tmp_path, source):
    some, root = frame.sample(900, seed=1).filter(pl.col("site") != "east"), tmp_path / "line=3"
    some.to_pandas().to_parquet(root, partition_cols=["site"])
    (root / "_SUCCESS").touch()
    model, whole = polylogit.train(source(root), **FIXED), polylogit.train(some, **FIXED)
    assert (model.card.features, model.card.categories) == (["a", "b", "site"], whole.card.categories)
    west = model.predict(next(root.glob("site=west/*"))).probability
    assert west == pytest.approx(whole.predict(some.filter(site="west")).probability, abs=1e-5)


def test_a_large_file_takes_its_labels_apart(frame, tmp_path):
    some = frame.sample(500, seed=1)
    some.drop("result").write_csv(tmp_path / "parts.csv")
    model = polylogit.train(tmp_path / "parts.csv", some["result"].to_list(), **FIXED)
    assert model.card.weights == pytest.approx(polylogit.train(some, **FIXED).card.weights)
