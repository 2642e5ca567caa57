"""Concrete cases of a claim about any function, data, law or matrix, in which to look for a counterexample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import sympy as sp

from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.special import phi
from symreject.formula.trees import subterms


@dataclass(frozen=True)
class Instance:
    """A claim and its hypotheses after some choices. `Dummy` symbols in the choices are left for the search."""

    claim: sp.Basic
    hypotheses: tuple[sp.Basic, ...]
    # What a counterexample should show, such as f: Lambda(z, a + b z).
    choices: dict = field(default_factory=dict)

    def changed(self, change: Callable[[sp.Basic], sp.Basic], choices: dict, *extra: sp.Basic) -> "Instance":
        """The instance after `change` is applied to each statement, with further choices and hypotheses."""
        hypotheses = (*map(change, self.hypotheses), *extra)
        return replace(self, claim=change(self.claim), hypotheses=hypotheses, choices=self.choices | choices)


def _polynomial(arguments: tuple[sp.Symbol, ...], degree: int) -> sp.Expr:
    powers = (k for k in product(range(degree + 1), repeat=len(arguments)) if sum(k) <= degree)
    return sp.Add(*(sp.Dummy("a", real=True) * sp.Mul(*map(sp.Pow, arguments, k)) for k in powers))


def _function(call: Abstract, degree: int, *, decaying: bool) -> sp.Lambda:
    zs = sp.symbols(f"z1:{len(call.arguments) + 1}" if len(call.arguments) > 1 else "z,", real=True)
    if call.kind == "density":
        scales = [sp.Dummy("s", positive=True) for _ in zs]
        return sp.Lambda(
            zs, sp.Mul(*(phi((z - sp.Dummy("m", real=True)) / s) / s for z, s in zip(zs, scales, strict=True)))
        )
    body = _polynomial(zs, degree)
    if call.kind:
        margin = 0 if call.kind.startswith("non") else sp.Dummy("c", positive=True)
        body = (1 if call.kind in ("positive", "nonnegative") else -1) * (body**2 + margin)
    return sp.Lambda(zs, body * sp.Mul(*map(phi, zs)) if decaying else body)


def with_functions(instance: Instance) -> Iterator[Instance]:
    """Polynomials with open coefficients, and the same times a normal density so that integrals converge."""
    nodes = list(subterms(instance.claim, *instance.hypotheses))
    calls = {call.name: (node, call) for node in nodes if isinstance(call := as_abstract(node), Abstract)}
    if not calls:
        yield instance
        return
    improper = any(node in (sp.oo, -sp.oo) for node in nodes)
    for degree, decaying in [(1, True), (2, False), (2, True)] if improper else [(2, False), (4, False), (1, True)]:
        chosen = {name: _function(call, degree, decaying=decaying) for name, (_, call) in calls.items()}
        shown = {
            sp.Function(n, real=True) if node is call else node.func: chosen[n] for n, (node, call) in calls.items()
        }
        yield instance.changed(lambda statement, chosen=chosen: instantiate(statement, chosen), shown)


def instances(claim: sp.Basic, hypotheses: tuple[sp.Basic, ...]) -> Iterator[Instance]:
    """The concrete cases to try, the simplest first."""
    yield from with_functions(Instance(claim, hypotheses))
