"""`train`, with each of its options spelt out for editors and `help`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from polylogit.model.model import Model
from polylogit.model.training.pipeline import train_on
from polylogit.schemas.base import Label
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.settings import default_settings
from polylogit.tables.shapes.files import with_verdicts


def train(
    scores: Any,
    labels: ArrayLike | None = None,
    *,
    name: str | None = None,
    verdicts: Any = None,
    label: str | None = None,
    id: str | None = None,
    accept_label: Label | Sequence[Label] | None = None,
    reject_label: Label | Sequence[Label] | None = None,
    features: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    optional: Sequence[str] | None = None,
    group: str | ArrayLike | None = None,
    sample_weight: str | ArrayLike | None = None,
    basis: Literal["auto", "polynomial", "piecewise"] | None = None,
    select: int | None = None,
    degree: int | Literal["auto"] | None = None,
    lambda_: float | Literal["auto"] | None = None,
    terms: list[dict[str, int]] | None = None,
    scaling: Literal["standard", "none"] | None = None,
    solver: Literal["auto", "tnc", "gradient_descent"] | None = None,
    learning_rate: float | None = None,
    iterations: int | None = None,
    initial_weights: ArrayLike | None = None,
    initial_intercept: float | None = None,
    validate: bool | None = None,
    policy: Mapping[str, Any] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    shape: Literal["wide", "long"] | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
    **api_options: Any,
) -> Model:
    """Learn from past parts: arrays, lists, a data frame, or files and folders.

    The options are those of `POST /train`, and None leaves one at its default. `api_options` takes them as
    the API spells them, such as `**{"lambda": 1}`.

    `verdicts` is a second file or frame, whose verdicts are joined to the parts. Large files, and a Dask data
    frame, are read piece by piece: on the workers of `scheduler` if there is one.
    `progress` is told the fraction done.
    """
    given = {option: value for option, value in locals().items() if option in _OPTIONS and value is not None}
    options = TrainOptions.check(given | api_options)
    return train_on(
        with_verdicts(scores, verdicts),
        labels,
        options,
        Policy().changed(options.policy),
        default_settings(),
        progress,
        scheduler,
    )


_OPTIONS = {*TrainOptions.model_fields, "validate"}
