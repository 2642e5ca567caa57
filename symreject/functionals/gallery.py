"""Well-known functionals, each defined in the public vocabulary."""

from typing import Any

import sympy as sp

from symreject.errors import InputError
from symreject.formula.nodes import Indicator
from symreject.functionals.vocabulary import E, X, argmin, quantile, quantities, root

_HALF = sp.S.Half

mean = E(X)
variance = E((X - mean) ** 2)
median = quantile(_HALF)
mad = quantile(_HALF, of=abs(X - median))
"""The median absolute deviation, without a factor for consistency."""
gini = E(abs(X - X.draw(2))) / (2 * mean)


def _ends(share: Any) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    (share,) = quantities([share], "the share")
    if share.is_number and not 0 < share < _HALF:
        raise InputError(f"the share cut from each end must lie between 0 and 1/2, not {share}")
    return share, quantile(share), quantile(1 - share)


def trimmed_mean(share: Any) -> sp.Expr:
    """The mean after the share is cut from each end."""
    share, low, high = _ends(share)
    return winsorised_mean(share) / (1 - 2 * share) - share * (low + high) / (1 - 2 * share)


def winsorised_mean(share: Any) -> sp.Expr:
    """The mean after the share at each end is moved in to the quantile."""
    _, low, high = _ends(share)
    return E(sp.Max(low, sp.Min(X, high)))


def expected_shortfall(p: Any) -> sp.Expr:
    """The mean of the upper tail beyond the p-quantile, in the form that also holds for laws with atoms."""
    (p,) = quantities([p], "the probability")
    return quantile(p) + E(sp.Max(X - quantile(p), 0)) / (1 - p)


def huber_location(k: Any) -> sp.Expr:
    (k,), t = quantities([k], "k"), sp.Dummy("theta", real=True)
    if k.is_positive is False:
        raise InputError(f"Huber's k must be positive, not {k}")
    return root(E(sp.Max(-k, sp.Min(k, X - t))), t)


def covariance(first: int = 1, second: int = 2) -> sp.Expr:
    """Of two coordinates."""
    return E((X[first] - E(X[first])) * (X[second] - E(X[second])))


correlation = covariance(1, 2) / sp.sqrt(covariance(1, 1) * covariance(2, 2))
slope = covariance(1, 2) / covariance(1, 1)
"""Of the least-squares line of X[2] on X[1]."""

_POSITIVE, _NEGATIVE = X.draw(group=1), X.draw(group=2)
auc = E(Indicator(_POSITIVE > _NEGATIVE) + Indicator(_POSITIVE >= _NEGATIVE)) / 2
"""The area under the ROC curve of a score that is large in group 1. A tie counts one half."""


def tpr_at_fpr(fpr: Any) -> sp.Expr:
    """The share of group 1 whose score exceeds the threshold that this share of group 2 exceeds."""
    (fpr,) = quantities([fpr], "the false positive rate")
    return E(X > quantile(1 - fpr, group=2), group=1)


def maximum_likelihood(log_density: Any, parameters: Any, *, where: Any = ()) -> Any:
    """The parameters that maximise the expected log density, which is a formula in X."""
    return argmin(-E(log_density), parameters, where=where)
