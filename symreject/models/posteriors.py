"""Posterior probabilities, in a form that neither overflows nor gives 0/0 far from the classes."""

from typing import Any

import sympy as sp

from symreject.derivation.chain import Derivation
from symreject.errors import InputError
from symreject.formula.abstract import Abstract
from symreject.formula.trees import substitute
from symreject.laws.exponents import in_exponentials
from symreject.laws.numbers import truth
from symreject.models.setting import Setting, chain
from symreject.models.spaces import Move


def posterior(setting: Setting, point: Any, index: int) -> Derivation:
    """Bayes' theorem for one class at an observation."""
    space = setting.space
    place = dict(zip(space.coordinates, point if isinstance(point, sp.Tuple) else [point], strict=True))
    first = substitute(setting.posteriors[index], place)
    inside = [substitute(fact, place) for fact in space.holds_point]
    if first is sp.nan or any(truth(fact) is False for fact in inside):
        raise InputError(f"no class can give the observation {point}, so it has no posterior")
    moves = []
    if not any(density.has(sp.Piecewise, Abstract) or density.is_Add for density in space.densities):
        parts = zip(setting.priors, space.densities, strict=True)
        own_prior, own = setting.priors[index], space.densities[index]
        others = [prior / own_prior * _ratio(f / own) for j, (prior, f) in enumerate(parts) if j != index]
        moves.append(Move(substitute(1 / (1 + sp.Add(*others)), place), (), "dividing through"))
    assumptions = (*setting.model.assumptions, *(fact for fact in inside if not truth(fact)))
    return chain(first, moves, assumptions, f"The posterior of group {index + 1}")


def _ratio(ratio: sp.Expr) -> sp.Expr:
    """A ratio of densities with its exponentials as one, whose exponent has its common terms cancelled."""
    factors = sp.Mul.make_args(in_exponentials(ratio))
    exponent = sp.Add(*(factor.exp for factor in factors if isinstance(factor, sp.exp)))
    shortest = min(sp.factor(exponent), sp.expand(exponent, log=False), exponent, key=sp.count_ops)
    return sp.Mul(*(factor for factor in factors if not isinstance(factor, sp.exp))) * sp.exp(shortest)
