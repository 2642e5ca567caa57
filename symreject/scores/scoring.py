"""Costs matched to a scikit-learn classifier's classes, and the mean cost as a scorer."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreject.errors import InputError, brief
from symreject.reject.costs import Costs
from symreject.scores import arguments
from symreject.scores.arguments import Floats, Indices
from symreject.scores.extras import needing_scikit_learn
from symreject.scores.search import loss_table

with needing_scikit_learn("cost_scorer"):
    from sklearn.pipeline import Pipeline
    from sklearn.utils import assert_all_finite, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets


@dataclass(frozen=True)
class _CostScorer:
    costs: Costs | float
    positive: Any

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        classes = np.asarray(estimator.classes_)
        losses = ordered_losses(*costs_for(self.costs, classes, self.positive))
        actions = _action_indices(estimator, X)
        if actions.max() >= len(losses):
            raise InputError("the estimator rejects rows, but these costs have no reject cost")
        truth = class_indices(classes, checked_targets(y))
        arguments.require_length(truth, "labels", len(actions), "rows")
        weights = None if sample_weight is None else arguments.weights(sample_weight, len(truth))
        return -float(np.average(losses[actions, truth], weights=weights))


def cost_scorer(costs: Costs | float, *, positive: Any = None) -> _CostScorer:
    """A `scoring=` for scikit-learn: minus the mean cost of any classifier, pipeline or search."""
    # A search would turn a later error into a score of NaN.
    if isinstance(costs, Costs) and costs.by_name and (positive is None or not isinstance(positive, Hashable)):
        raise InputError(f"fn and fp need positive= to be one of the classes, not {brief(positive)}")
    loss_table(_as_costs(costs, 2))
    return _CostScorer(costs, positive)


def _as_costs(costs: Any, classes: int) -> Costs:
    if isinstance(costs, Real):
        return Costs.zero_one(classes, reject=costs)
    if not isinstance(costs, Costs):
        raise InputError(f"costs must be a Costs or the cost of rejecting, not {brief(costs)}")
    # Costs remember what they derive, and `fit` must leave its parameters untouched.
    return copy(costs)


def _action_indices(estimator: Any, X: Any) -> Indices:
    """For each row the index of its class, or one past the last for a rejection."""
    if isinstance(estimator, Pipeline):
        return _action_indices(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    if hasattr(estimator, "best_estimator_"):
        return _action_indices(estimator.best_estimator_, X)
    if hasattr(estimator, "predict_action"):
        return estimator.predict_action(X)
    return class_indices(np.asarray(estimator.classes_), estimator.predict(X))


def checked_targets(y: Any) -> NDArray[Any]:
    """`y` as a column of class labels."""
    if y is None:
        raise InputError("RejectClassifier requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return y


def class_indices(classes: NDArray[Any], y: NDArray[Any]) -> Indices:
    """The position of each label of `y` among `classes`."""
    indices = np.full(len(y), -1, np.intp)
    for position, label in enumerate(classes):
        indices[y == label] = position
    if (indices < 0).any():
        stray = brief(y.item(np.argmin(indices)))
        raise InputError(f"the label {stray} is not one of the estimator's classes, {classes.tolist()}")
    return indices


def costs_for(costs: Costs | float, classes: NDArray[Any], positive: Any) -> tuple[Costs, int]:
    """The costs for these classes, and the index of the class that is their group 1."""
    labels = classes.tolist()
    if len(labels) < 2:
        raise InputError(f"two classes or more are needed, but y has {len(labels)} class: {labels}")
    costs = _as_costs(costs, len(labels))
    if costs.classes != len(labels):
        only_binary = "Only binary classification is supported by these costs. " * (costs.classes == 2)
        raise InputError(f"{only_binary}The costs are for {costs.classes} classes, but y has {len(labels)}.")
    if not costs.by_name:
        return costs, 0
    if not isinstance(positive, Hashable) or positive not in labels:
        raise InputError(f"fn and fp need positive= to be one of the classes {labels}, not {brief(positive)}")
    return costs, labels.index(positive)


def ordered_losses(costs: Costs, first: int) -> Floats:
    """`losses[action, class]` in the order of `classes_`."""
    losses = loss_table(costs)
    return losses if first == 0 else losses[[1, 0, 2][: len(losses)], ::-1]
