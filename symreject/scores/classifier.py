"""A scikit-learn classifier that may decline to decide."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from symreject.errors import InputError, brief
from symreject.reject.costs import Costs
from symreject.scores import arguments
from symreject.scores.arguments import Floats, Indices, Mask
from symreject.scores.extras import needing_scikit_learn
from symreject.scores.labels import Labels
from symreject.scores.roc import EmpiricalROC
from symreject.scores.rule import POSITIVE, REJECT
from symreject.scores.sample import Sample
from symreject.scores.thresholds import FittedThresholds, plan_search

with needing_scikit_learn("RejectClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator
    from sklearn.mixture import GaussianMixture
    from sklearn.model_selection import check_cv, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils import check_array, get_tags
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_is_fitted

    from symreject.scores.scoring import (
        checked_targets,
        class_indices,
        cost_scorer,
        costs_for,
        ordered_losses,
    )

# Conditional risks that differ by less than this, relative to the costs, are a tie.
_ROUNDING = 1e-15


def _has_probabilities(model: "RejectClassifier") -> bool:
    if hasattr(model, "method_"):
        return model.method_ == "chow"
    gives_them = model.calibration is not None or hasattr(model.estimator, "predict_proba")
    return gives_them and model.method != "roc"


class _DensityScores(BaseEstimator):
    """A density whose `score_samples` is called `predict`, as `cross_val_predict` needs."""

    def __init__(self, density: Any) -> None:
        self.density = density

    def fit(self, X: Any, y: Any) -> Self:
        self.density_ = clone(self.density).fit(X)
        return self

    def predict(self, X: Any) -> Floats:
        return self.density_.score_samples(X)


class RejectClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Wrap a classifier so that each row gets the cheapest action: a class, or rejection.

    Parameters
    ----------
    estimator
        Any scikit-learn classifier.
    costs
        A `Costs`. Given as fn and fp it needs `positive`; a matrix follows `classes_`.
        A number is the cost of rejecting when any error costs 1.
    positive
        The label that fn and fp refer to.
    reject_label
        What `predict` gives for rejected rows. With None it gives their cheapest class.
    method
        "chow" takes the predicted probabilities as true. "roc", for two classes, fits both thresholds
        to held-out scores. "auto" is "chow" if there are probabilities; without them it is "roc" for
        two classes, and "chow" after sigmoid calibration for more.
    cv
        The folds that give held-out scores, or "prefit" if `estimator` was fitted on other rows.
    calibration
        "sigmoid" or "isotonic", to calibrate the probabilities first.
    atypical
        The share of rows like the training ones to reject for lying where the density is lowest.
    density
        For `atypical`: an estimator with `score_samples`. By default, a normal mixture with a
        component for each class, on standardised features.

    Attributes
    ----------
    classes_, estimator_, method_
        The labels, the fitted classifier, and the method in use.
    thresholds_
        With "roc", the `FittedThresholds`; otherwise None.
    density_, density_level_
        With `atypical`, the fitted density and the score below which a row is atypical.
    """

    def __init__(
        self,
        estimator: Any,
        costs: Costs | float,
        *,
        positive: Any = None,
        reject_label: Any = None,
        method: str = "auto",
        cv: Any = 5,
        calibration: str | None = None,
        atypical: float | None = None,
        density: Any = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.positive = positive
        self.reject_label = reject_label
        self.method = method
        self.cv = cv
        self.calibration = calibration
        self.atypical = atypical
        self.density = density

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit to `X` of shape (rows, features) and `y` of shape (rows,).

        `params` go to the estimator's `fit`; a `sample_weight` among them also weighs the thresholds.
        """
        arguments.choice(self.method, "method", ("auto", "chow", "roc"))
        arguments.choice(self.calibration, "calibration", (None, "sigmoid", "isotonic"))
        if not (hasattr(self.estimator, "predict_proba") or hasattr(self.estimator, "decision_function")):
            raise InputError(f"{brief(self.estimator)} has neither predict_proba nor decision_function")
        y = checked_targets(y)
        estimator = self.estimator
        if self._is_prefit:
            check_is_fitted(estimator)
            estimator = FrozenEstimator(estimator)
        frozen = isinstance(estimator, FrozenEstimator)
        self.classes_ = np.asarray(estimator.classes_) if frozen else np.unique(y)
        truth = class_indices(self.classes_, y)
        costs, self._first = costs_for(self.costs, self.classes_, self.positive)
        self._losses = ordered_losses(costs, self._first)
        self._check_rejection(costs)
        self.method_, calibration = self._resolve_method()
        if calibration is not None:
            estimator = CalibratedClassifierCV(estimator, method=calibration, cv=self._folds, ensemble=False)
        self.estimator_ = clone(estimator).fit(X, y, **params)
        self.thresholds_ = None
        if self.method_ == "roc":
            scores = self._held_out_scores(X, y, params, frozen=frozen)
            sample = Sample.of(self._labels(truth), scores, params.get("sample_weight"))
            self.thresholds_ = FittedThresholds(EmpiricalROC(sample), plan_search(costs, "roc"))
            self._forced = self.thresholds_.without_rejection().rule
        self.density_: Any = None
        if self.atypical is not None:
            self.density_, self.density_level_ = self._fit_density(X, y)
        return self

    @property
    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    @property
    def _folds(self) -> Any:
        return None if self._is_prefit else self.cv

    def _check_rejection(self, costs: Costs) -> None:
        if not isinstance(self.reject_label, Hashable):
            raise InputError(f"reject_label must be a single label, not {brief(self.reject_label)}")
        if self.density is not None and not hasattr(self.density, "score_samples"):
            raise InputError(f"density must be an estimator with score_samples, not {brief(self.density)}")
        if self.reject_label is not None and self.reject_label in self.classes_.tolist():
            raise InputError(f"reject_label {brief(self.reject_label)} is one of the classes")
        if self.atypical is not None and costs.reject is None:
            raise InputError("atypical rows are rejected, so the costs need a reject cost")

    def _resolve_method(self) -> tuple[str, str | None]:
        """The method and the calibration to use."""
        binary = len(self.classes_) == 2
        if self.method == "roc" and not binary:
            raise InputError(f"Only binary classification is supported by method='roc'; y has {self.classes_}")
        if self.calibration is not None or hasattr(self.estimator, "predict_proba"):
            return "roc" if self.method == "roc" else "chow", self.calibration
        if self.method == "chow":
            raise InputError(
                f"Chow's method needs probabilities, which {brief(self.estimator)} does not give. "
                "Set calibration='sigmoid', or method='roc'."
            )
        return ("roc", None) if binary else ("chow", "sigmoid")

    def _labels(self, truth: Indices) -> Labels:
        if truth.min() == truth.max():
            raise InputError("method='roc' needs rows of both classes")
        positive, negative = self.classes_[[self._first, 1 - self._first]]
        return Labels(truth == self._first, str(positive), str(negative))

    @property
    def _response(self) -> str:
        # Probabilities that have rounded to 0 or 1 lose the order that a decision function keeps.
        return "decision_function" if hasattr(self.estimator_, "decision_function") else "predict_proba"

    def _towards_positive(self, response: Floats) -> Floats:
        if response.ndim == 2:
            return response[:, self._first]
        # A decision function of two classes speaks for classes_[1].
        return response if self._first == 1 else -response

    def _scores(self, X: Any) -> Floats:
        scores = self._towards_positive(getattr(self.estimator_, self._response)(X))
        return arguments.numbers(scores, "the estimator's scores")

    def _held_out_scores(self, X: Any, y: NDArray[Any], params: dict[str, Any], *, frozen: bool) -> Floats:
        if frozen:
            return self._scores(X)
        response = cross_val_predict(self.estimator_, X, y, cv=self.cv, method=self._response, params=params)
        return self._towards_positive(response)

    def _fit_density(self, X: Any, y: NDArray[Any]) -> tuple[Any, float]:
        share = float(arguments.share(self.atypical, "atypical"))
        density = self.density
        if density is None:
            X = check_array(X)
            density = make_pipeline(StandardScaler(), GaussianMixture(len(self.classes_), random_state=0))
        # A density flatters the rows that it was fitted to, so the level comes from held-out ones.
        held_out = cross_val_predict(_DensityScores(density), X, y, cv=check_cv(self._folds, y, classifier=True))
        return clone(density).fit(X), float(np.quantile(held_out, share))

    def _decide(self, X: Any) -> tuple[Indices, Mask]:
        """The index of each row's cheapest class, and whether the row is too ambiguous to get it."""
        check_is_fitted(self, "density_")
        if self.thresholds_ is not None:
            scores = self._scores(X)
            best = np.where(self._forced.actions(scores) == POSITIVE, self._first, 1 - self._first)
            return best, self.thresholds_.rule.actions(scores) == REJECT
        # A row for each action, since NumPy is slow along a short last axis.
        risks = self._losses @ self.estimator_.predict_proba(X).T
        least = risks.min(axis=0)
        if np.isnan(least).any():
            raise InputError(f"the estimator gives NaN for row {np.argmax(np.isnan(least))}")
        # Ties go to group 1, then to the lowest index; a tie with rejecting is accepted.
        of_classes, rounding = risks[: len(self.classes_)], _ROUNDING * abs(self._losses).max()
        cheapest = of_classes.min(axis=0)
        best = np.where(risks[self._first] <= cheapest + rounding, self._first, of_classes.argmin(axis=0))
        return best, cheapest > least + rounding

    def ambiguous(self, X: Any) -> Mask:
        """The rows for which rejecting is cheaper than any class."""
        return self._decide(X)[1]

    def outlying(self, X: Any) -> Mask:
        """The atypical rows. It needs `atypical`."""
        check_is_fitted(self, "density_")
        if self.density_ is None:
            raise InputError("no density was fitted: set atypical= to the share of rows to flag")
        return self.density_.score_samples(check_array(X) if self.density is None else X) < self.density_level_

    def predict_action(self, X: Any) -> Indices:
        """For each row the index of its class in `classes_`, or `len(classes_)` if it is rejected."""
        best, rejected = self._decide(X)
        if self.density_ is not None:
            rejected |= self.outlying(X)
        return np.where(rejected, len(self.classes_), best)

    def rejected(self, X: Any) -> Mask:
        """The rows that are ambiguous or atypical, as a mask of shape (rows,)."""
        return self.predict_action(X) == len(self.classes_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's cheapest class, or `reject_label`, if there is one, for a rejected row."""
        if self.reject_label is None:
            best = self._decide(X)[0]
            return self.classes_[best]
        actions = self.predict_action(X)
        kinds = {self.classes_.dtype.kind, np.asarray(self.reject_label).dtype.kind}
        # NumPy would turn numeric classes into text to match a label that is text.
        alike = len(kinds) == 1 or kinds <= set("iuf")
        labels = np.array([*self.classes_.tolist(), self.reject_label], None if alike else object)
        return labels[actions]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """The probabilities behind Chow's method, of shape (rows, classes). The ROC method has none."""
        check_is_fitted(self, "density_")
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean cost, so that a grid search finds the least risk."""
        check_is_fitted(self, "density_")
        return cost_scorer(self.costs, positive=self.positive)(self, X, y, sample_weight)

    @property
    def n_features_in_(self) -> int:
        """The number of features seen in `fit`."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the features seen in `fit`, if they had names."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.method != "roc" and getattr(self.costs, "classes", None) != 2
        if self.atypical is None:
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags
