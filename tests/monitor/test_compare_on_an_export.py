from pathlib import Path

from polylogit.cli.local import Local
from polylogit.settings import Settings

DATA = Path(__file__).parents[2] / "data"


def test_a_version_that_learnt_from_the_recorded_parts_is_said_to_be_flattered(tmp_path):
    local = Local(Settings(models_dir=tmp_path / "models"))
    local.train(DATA / "history.csv", name="line", degree=2, lambda_=1)
    local.decide("line", DATA / "new_lot.csv")
    local.outcomes("line", DATA / "new_lot.csv")
    local.train(DATA / "history.csv", name="line", degree=3, lambda_=1)
    local.export_decisions(tmp_path / "export.csv", model="line")
    local.train([DATA / "history.csv", tmp_path / "export.csv"], name="line", degree=3, lambda_=1)
    assert ["flatter" in " ".join(local.compare(model).warnings) for model in ("line:2", "line:3")] == [
        False,
        True,
    ]
