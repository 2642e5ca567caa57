"""Concrete cases of a claim about any function, data, law or matrix, in which to look for a counterexample."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle, islice, product
from random import Random as Generator
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.evidence import Point
from symreject.checker.small_data import NoInstance, Sizes, WrittenOut
from symreject.checker.small_laws import PARITIES, FiniteLaw, is_understood
from symreject.errors import LimitError
from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.expectation import Independent, Moment, Random
from symreject.formula.indexed import Always
from symreject.formula.special import phi
from symreject.formula.trees import relation, scope_of, substitute, subterms

# In a counterexample, the key of the outcomes' probabilities. Each random variable is the list of its values.
PROBABILITIES = sp.Symbol("probabilities")
# The sizes to aim at, each with the variant of law, matrix and function.
_PLANS = ((3, 0), (2, 1), (1, 0), (2, 2), (0, 0), (3, 1), (4, 0), (1, 2), (7, 0), (13, 0))
_MOST_SIZES = 12
_LEAST_BOUND, _MOST_BOUND, _LONG = 3, 2000, 200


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


def _function(call: Abstract, degree: int, centre: dict[sp.Symbol, sp.Expr], *, decaying: bool) -> sp.Lambda:
    zs = sp.symbols(f"z1:{len(call.arguments) + 1}" if len(call.arguments) > 1 else "z,", real=True)
    if call.kind == "density":
        scales = [sp.Dummy("s", positive=True) for _ in zs]
        return sp.Lambda(
            zs, sp.Mul(*(phi((z - sp.Dummy("m", real=True)) / s) / s for z, s in zip(zs, scales, strict=True)))
        )
    body = _polynomial(tuple(z - c for z, c in zip(zs, centre, strict=False)) or zs, degree)
    if call.kind:
        margin = 0 if call.kind.startswith("non") else sp.Dummy("c", positive=True)
        body = (1 if call.kind in ("positive", "nonnegative") else -1) * (body**2 + margin)
    return sp.Lambda(zs, body * sp.Mul(*map(phi, zs)) if decaying else body)


def _centre(call: Abstract, statements: sp.Tuple) -> dict[sp.Symbol, sp.Expr]:
    """The one point at which the function is used, if so. Around it, its derivatives are plain coefficients."""
    calls = [c for c in map(as_abstract, subterms(statements)) if isinstance(c, Abstract) and c.name == call.name]
    point = sp.Tuple(*call.arguments)
    bound = {v for node in subterms(statements) if (scope := scope_of(node)) for v in scope.variables}
    is_fixed = all(c.arguments == call.arguments for c in calls) and not point.has(Abstract, AppliedUndef, *bound)
    return {sp.Dummy("c", real=True): z for z in point} if is_fixed else {}


def with_functions(instance: Instance) -> Iterator[Instance]:
    """Polynomials with open coefficients, and the same times a normal density so that integrals converge."""
    nodes = list(subterms(instance.claim, *instance.hypotheses))
    calls = {call.name: (node, call) for node in nodes if isinstance(call := as_abstract(node), Abstract)}
    if not calls:
        yield instance
        return
    centres = {name: _centre(call, sp.Tuple(instance.claim, *instance.hypotheses)) for name, (_, call) in calls.items()}
    centred = [relation(c, "==", z) for centre in centres.values() for c, z in centre.items()]
    improper = any(node in (sp.oo, -sp.oo) for node in nodes)
    for degree, decaying in [(1, True), (2, False), (2, True)] if improper else [(2, False), (4, False), (1, True)]:
        chosen = {name: _function(call, degree, centres[name], decaying=decaying) for name, (_, call) in calls.items()}
        shown = {
            sp.Function(n, real=True) if node is call else node.func: chosen[n] for n, (node, call) in calls.items()
        }
        yield instance.changed(partial(instantiate, functions=chosen), shown, *centred)


def with_orders(claim: sp.Basic, hypotheses: tuple[sp.Basic, ...]) -> Iterator[Instance]:
    """Small values for the orders of derivatives and the powers of matrices, which can then be worked out."""
    counts = [count for node in claim.atoms(sp.Derivative) for _, count in node.variable_count]
    counts += [node.exp for node in claim.atoms(sp.MatPow)]
    orders = sorted(sp.Tuple(*counts).free_symbols & claim.free_symbols, key=str)
    for values in islice(product(map(sp.Integer, (2, 3, 1, 0)), repeat=len(orders)), _MOST_SIZES if orders else 0):
        chosen = dict(zip(orders, values, strict=True))
        if Point(chosen).is_as_declared:
            yield Instance(claim, hypotheses).changed(partial(substitute, mapping=chosen), chosen)


def _with_data(sizes: Sizes, size: int, variant: int) -> Instance:
    generator = Generator(3 * size + variant)
    for values in islice(sizes.near(size, generator), _MOST_SIZES):
        # SymPy refuses an entry that lies outside its matrix.
        with suppress(NoInstance, IndexError):
            written = WrittenOut(sizes, values, generator, variant)
            return Instance(written.claim, written.hypotheses, written.choices())
    raise NoInstance


def _with_law(instance: Instance, variant: int) -> Instance:
    if not sp.Tuple(instance.claim, *instance.hypotheses).has(Random, Moment):
        return instance
    law = FiniteLaw(instance.claim, instance.hypotheses, variant)
    masses, values = law.listed()

    def listed(choice: Any) -> Any:
        if isinstance(choice, list):
            return list(map(listed, choice))
        return values.pop(choice, [sp.S.Zero] * len(masses)) if isinstance(choice, Random) else choice

    choices = {name: listed(choice) for name, choice in instance.choices.items()}
    return Instance(law.claim, law.hypotheses, choices | values | {PROBABILITIES: masses})


def instances(claim: sp.Basic, hypotheses: tuple[sp.Basic, ...]) -> Iterator[Instance]:
    """The concrete cases to try, the likeliest to fail first."""
    general, whole = Instance(claim, hypotheses), sp.Tuple(claim, *hypotheses)
    variables = (v for node in whole.atoms(sp.Derivative) for v, _ in node.variable_count)
    if not is_understood(whole) or not all(v.is_Symbol or isinstance(v, sp.Indexed) for v in variables):
        return
    if ordered := list(with_orders(claim, hypotheses)):
        yield from (
            replace(case, choices=each.choices | case.choices)
            for each in ordered
            for case in islice(instances(each.claim, each.hypotheses), 1)
        )
        return
    sizes = Sizes(claim, hypotheses)
    has_data = bool(sizes.sizes) or whole.has(sp.Indexed, sp.MatrixSymbol, Always)
    if not (has_data or whole.has(Random, Moment)):
        yield from with_functions(general)
        return
    has_variants = whole.has(Random, sp.MatrixSymbol, Abstract, AppliedUndef) or bool(sizes.counts or sizes.subscripts)
    plans = [(size * has_data, variant * has_variants) for size, variant in _PLANS]
    if whole.has(Independent):
        plans.insert(4, (3 * has_data, PARITIES))
    # A bound by a number, such as 25, may fail only for data longer than that, or than its exponential.
    numbers = [abs(node) for node in subterms(claim) if node.is_Rational and _LEAST_BOUND <= abs(node) <= _MOST_BOUND]
    if numbers and has_data and not has_variants and not isinstance(claim, sp.Eq):
        plans.append((max(3 * int(max(numbers)) // 2, _LONG), 0))
    seen = set()
    for size, variant in dict.fromkeys(plans):
        with suppress(NoInstance, LimitError):
            case = _with_data(sizes, size, variant) if has_data else general
            key = (variant, *(choice for choice in case.choices.values() if isinstance(choice, sp.Basic)))
            if key not in seen:
                seen.add(key)
                yield next(islice(cycle(with_functions(_with_law(case, variant))), variant, None))
