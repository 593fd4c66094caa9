"""polylogit as a scikit-learn classifier, for pipelines and searches."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polylogit.core.arrays import Matrix
from polylogit.core.loss import sigmoid
from polylogit.errors import InvalidInput, needs_extra
from polylogit.library import train
from polylogit.schemas.base import Label
from polylogit.schemas.options import FileOptions
from polylogit.tables.cells import is_data_frame
from polylogit.tables.roles.labels import key, pair_among
from polylogit.tables.source import table_from

with needs_extra("sklearn", "The scikit-learn classifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


class PolylogitClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes the options of `polylogit.train`, where None is the default. `model_` is the fitted `Model`.

    The good class is `accept_label`; or else that of an understood pair such as PASS and FAIL; or else the
    last of `classes_`, which scikit-learn calls positive.
    """

    def __init__(
        self,
        *,
        accept_label: Label | None = None,
        features: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep: Sequence[str] | None = None,
        optional: Sequence[str] | None = None,
        id: str | None = None,
        group: str | None = None,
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
    ) -> None:
        for name, value in list(locals().items()):
            if name != "self":
                setattr(self, name, value)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        X = self._checked(X, reset=True)
        if y is None:
            raise InvalidInput("The classifier requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if type_of_target(labels, input_name="y", raise_unknown=True) != "binary":
            raise InvalidInput(
                "Only binary classification is supported. Give y two classes, not continuous values."
            )
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InvalidInput("Training needs good and bad parts, and y has only one class.")
        options = self.get_params()
        self.accept_index_ = _good_class(self.classes_.tolist(), options.pop("accept_label"))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and not weights.any():
            raise InvalidInput("Every sample weight is zero; give some parts a weight above it.")
        good, bad = self.classes_[[self.accept_index_, 1 - self.accept_index_]].tolist()
        self.model_ = train(
            X, self.classes_[codes], accept_label=good, reject_label=bad, sample_weight=weights, **options
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The good class where the model's policy accepts. A part in review gets the bad class."""
        check_is_fitted(self)
        accepted = self.model_.predict(self._checked(X)).decision == "accept"
        classes: NDArray[Any] = self.classes_[np.where(accepted, self.accept_index_, 1 - self.accept_index_)]
        return classes

    @np.errstate(all="ignore")
    def predict_proba(self, X: Any) -> Matrix:
        """The bare model's probabilities, with no checks. A gap counts as the feature's median."""
        check_is_fitted(self)
        predictor = self.model_.predictor
        scores = self.model_.scores_in(table_from(self._checked(X), FileOptions()))
        scores = np.where(np.isfinite(scores), scores, predictor.rules.envelope.medians[:, None])
        log_odds = predictor.polynomial.log_odds(scores) * (1 if self.accept_index_ else -1)
        return np.column_stack([sigmoid(-log_odds), sigmoid(log_odds)])

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """A data frame stays one, so that its columns get their roles."""
        if is_data_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        scores = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        return dict(zip(self._names(scores.shape[1]), scores.T, strict=True))

    def _names(self, count: int) -> Sequence[str]:
        """Columns go by name, since `select` and `ignore` may leave some of them out."""
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        given = self.get_params()["features"]
        return (
            given
            if given is not None and len(given) == count
            else [f"x{place + 1}" for place in range(count)]
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")  # `lambda_` would pass for a fitted attribute.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.allow_nan = False, True
        return tags


def _good_class(classes: list[Any], accept_label: Label | None) -> int:
    keys = list(map(key, classes))
    if accept_label is not None:
        if key(accept_label) not in keys:
            raise InvalidInput(
                f"accept_label is {accept_label!r}, and the classes are {classes}; give one of those."
            )
        return keys.index(key(accept_label))
    pair = pair_among(dict.fromkeys(classes, 1))
    return 0 if pair and keys[0] in pair[0] else 1
