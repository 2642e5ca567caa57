"""Moments of influence functions: the mean, which is 0, and asymptotic variances."""

from typing import Any

from symreject.derivation.chain import Derivation
from symreject.formula.populations import Efficiency, InfluenceMoment, OfLaw
from symreject.functionals.crosschecks import estimators_of_moment
from symreject.functionals.deriving import Request


def mean_influence(functional: Any, at: Any = None, *, assume: Any = ()) -> Derivation:
    """E[IF(X)], over the point and its group. It is worked out, not assumed, to be 0."""
    return _derived(InfluenceMoment, [functional], at, assume, "the mean of the influence function")


def asymptotic_variance(functional: Any, at: Any = None, *, assume: Any = ()) -> Derivation:
    """E[IF(X)²]: given consistency, the limit of n times the variance of the estimate from n independent rows."""
    return _derived(InfluenceMoment, [functional, functional], at, assume, "the asymptotic variance")


def asymptotic_covariance(first: Any, second: Any, at: Any = None, *, assume: Any = ()) -> Derivation:
    """E[IF(X; first)·IF(X; second)]."""
    return _derived(InfluenceMoment, [first, second], at, assume, "the asymptotic covariance")


def efficiency(functional: Any, reference: Any, at: Any = None, *, assume: Any = ()) -> Derivation:
    """The asymptotic variance of `reference` over that of `functional`, which should estimate the same quantity."""
    return _derived(Efficiency, [functional, reference], at, assume, "the relative efficiency")


def _derived(kind: type[OfLaw], functionals: list[Any], at: Any, assume: Any, subject: str) -> Derivation:
    request = Request.read(functionals, at, assume)
    if len(functionals) > 1:
        request.require_root_n()
    derivation = request.derivation(kind, request.setting.population, 0, subject)
    return derivation.checked_by(*estimators_of_moment(request, kind))
