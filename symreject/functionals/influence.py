"""The value of a functional at a law, and its influence function."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import sympy as sp

from symreject.checker.core.functional.terms import expanded
from symreject.derivation.chain import Derivation
from symreject.errors import InputError, brief
from symreject.formula.observations import Prior, counting_number
from symreject.formula.populations import At, Contaminated
from symreject.formula.reading import as_list
from symreject.formula.trees import relation
from symreject.functionals.crosschecks import estimators_of_influence, estimators_of_value
from symreject.functionals.deriving import Request, contaminated, observations_of
from symreject.functionals.presentation import Names
from symreject.laws.numbers import truth


def influence(
    functional: Any,
    x: Any,
    *,
    at: Any = None,
    order: int = 1,
    group: Any = None,
    within: bool = False,
    assume: Any = (),
) -> Derivation:
    """The first or second derivative at ε = 0 of the functional at (1 - ε)·F + ε·(the point mass at x).

    F is `at`: a `Model`, a law, or a list of coordinates; without it, any law. For vector observations x is a list.
    `group` is the class of the added point, or a dictionary of its probabilities. With `within`, only the law of
    that class is contaminated, and the priors stay as they are.
    """
    if not isinstance(order, Integral) or order not in (1, 2) or isinstance(order, bool):
        raise InputError(f"order is 1 or 2, not {brief(order)}")
    request, law = _contamination(functional, at, assume, None, x, group, within)
    subject = "the influence function" if order == 1 else "the second-order influence function"
    derivation = request.derivation(At, law, int(order), subject)
    return derivation.checked_by(*estimators_of_influence(request, law, int(order)))


def value(
    functional: Any,
    at: Any = None,
    *,
    epsilon: Any = None,
    x: Any = None,
    group: Any = None,
    within: bool = False,
    assume: Any = (),
) -> Derivation:
    """The functional at a law; given `epsilon` and `x`, exactly at the law contaminated as in `influence`."""
    if at is None and x is not None:
        raise InputError("an exact contamination needs a law: give `at`, which may be an AbstractLaw")
    if (epsilon is None) != (x is None) or (x is None and (group is not None or within)):
        raise InputError("a contamination needs both its share `epsilon` and its point `x`")
    if x is None:
        request = Request.read([functional], at, assume)
        law = request.setting.population
    else:
        request, law = _contamination(functional, at, assume, epsilon, x, group, within)
    return request.derivation(At, law, 0, "the value of the functional").checked_by(*estimators_of_value(request, law))


def _contamination(
    functional: Any, at: Any, assume: Any, epsilon: Any, x: Any, group: Any, within: bool
) -> tuple[Request, Contaminated]:
    point = as_list(x)
    given = [] if group is None else group.items() if isinstance(group, Mapping) else [(group, 1)]
    shares = {counting_number(key, "group"): share for key, share in given}
    groups = list(shares)
    if within and len(groups) != 1:
        raise InputError("within=True needs the one group whose law is contaminated, as in group=2")
    request = Request.read([functional], at, assume, [0 if epsilon is None else epsilon, *point, *shares.values()])
    size, *numbers = request.numbers
    shares = dict(zip(groups, numbers[len(point) :], strict=True))
    _check_point(request, x, len(point), shares)
    bounds = [relation(share, ">=") for share in shares.values()]
    if epsilon is None:
        size = Names(*request.functionals, *numbers, request.setting.population).fresh("epsilon")
    else:
        bounds += [relation(size, ">="), relation(size, "<", 1)]
    if any(truth(bound) is False for bound in bounds) or (shares and expanded(sum(shares.values())) != 1):
        raise InputError(f"epsilon must lie in [0, 1) and a point's groups have probability 1; got {epsilon}, {group}")
    request = replace(request, assumptions=(*request.assumptions, *(b for b in bounds if b.free_symbols)))
    return request, contaminated(request, size, numbers[: len(point)], shares, bool(within))


def _check_point(request: Request, x: Any, length: int, shares: dict[int, sp.Expr]) -> None:
    ingredients = request.setting.ingredients
    needed = len(ingredients[0].coordinates) if ingredients else max(request.dimension, 1)
    if length < needed or (length > needed and (ingredients or not request.dimension)):
        raise InputError(f"the point must have {needed} coordinate(s), not {brief(x)}")
    groups = request.setting.groups
    if groups and not {*shares} <= {*groups}:
        raise InputError(f"the model has groups 1 to {groups[-1]}, not {max(shares)}")
    if shares and ingredients and not groups:
        raise InputError("group= needs classes: give a Model as `at`")
    (functional,) = request.functionals
    labelled = [o.source for o in observations_of([functional])] + list(functional.atoms(Prior))
    if not shares and any(part.group and not part.clean for part in labelled):
        raise InputError("the result depends on the class of the added point: give it, as in group=1")
