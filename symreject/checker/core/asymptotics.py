"""How the special functions behave at ∞ and at the edges of their domains (Abramowitz and Stegun, 6 and 26)."""

from typing import TYPE_CHECKING

import sympy as sp

from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract, known_partial
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Integral
from symreject.formula.pieces import BRANCHING, STEPPED
from symreject.formula.rare import falling
from symreject.formula.records import RECORDS
from symreject.formula.special import BetaI, GammaP, Phi, PhiInv, phi
from symreject.formula.trees import at_point, substitute, subterms

if TYPE_CHECKING:
    from symreject.checker.core.expansions import Near

# Some function that is bounded near the point, and one that tends to 0. No formula may hold either twice.
BOUNDED, VANISHING = sp.Dummy("bounded", real=True), sp.Dummy("vanishing", real=True)
_MOST_UNDER_AN_INTEGRAL = 5


def smooth_at(call: sp.Expr, centres: dict[sp.Symbol, sp.Expr]) -> list[sp.Basic]:
    """What Taylor's theorem needs of a call whose moving arguments are the given symbols."""
    if any(centre in (sp.oo, -sp.oo) for centre in centres.values()):
        raise Unproved(f"no rule gives {call.func.__name__} at infinity")
    if isinstance(call, Abstract | Integral):
        return list(domain(call))
    for position, argument in enumerate(call.args):
        if argument in centres:
            known_partial(call, position)
    return [substitute(need, centres) for need in (*domain(call), *RECORDS[call.func].smooth(*call.args))]


def near_an_edge(call: sp.Expr, near: "Near") -> sp.Expr | None:
    """An equal formula near the point that is closer to having an expansion, or None for Taylor's theorem."""
    if isinstance(call, Integral):
        return _integral(call, near)
    if isinstance(call, Abstract):
        return None
    *fixed, z = call.args
    if isinstance(call, sp.binomial):
        n, k = call.args
        if not all(near.sign(w + 1) > 0 for w in (n, k, n - k)):
            raise Unproved("a binomial coefficient meets a pole of the gamma function")
        return sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1))
    meaning = RECORDS[call.func].meaning
    if meaning and not isinstance(call, sp.loggamma):
        if not all(map(near.holds, RECORDS[call.func].domain(*call.args))):
            raise Unproved(f"{call.func.__name__} is outside its domain")
        return meaning(*call.args)
    if any(map(near.moves, fixed)):
        return None
    if isinstance(call, sp.sin | sp.cos):
        return BOUNDED if near.is_unsettled(z) else None
    if isinstance(call, GammaP | BetaI) and not all(near.sign(shape) > 0 for shape in fixed):
        return None
    centre = near.limit(z)
    if centre in (sp.oo, -sp.oo):
        return _far_out(call, sp.sign(centre), near.order)
    if isinstance(call, sp.uppergamma) and near.sign(centre) == 0 and fixed[0] == 0:
        terms = [(-1) ** k / (sp.factorial(k + 1) * (k + 1)) for k in range(near.order)]
        return z * _series(terms, z) - sp.log(z) - sp.EulerGamma
    if isinstance(call, sp.uppergamma) and near.sign(centre) == 0 and near.sign(fixed[0]) > 0:
        return sp.gamma(*fixed) * (1 - GammaP(*call.args))
    if call.func in (sp.gamma, sp.loggamma, sp.polygamma, GammaP, BetaI, PhiInv) and near.sign(centre) == 0:
        return _near_zero(call, near.order) if call.func in (sp.gamma, sp.polygamma) or near.sign(z) > 0 else None
    if isinstance(call, BetaI | PhiInv) and near.sign(centre - 1) == 0:
        return -PhiInv(1 - z) if isinstance(call, PhiInv) else 1 - BetaI(*fixed[::-1], 1 - z)
    return None


def _series(coefficients: list[sp.Expr], small: sp.Expr) -> sp.Expr:
    return sp.Add(*(c * small**k for k, c in enumerate([*coefficients, BOUNDED])))


def _far_out(call: sp.Expr, side: int, order: int) -> sp.Expr | None:
    a, z, ks = call.args[0], call.args[-1], range(order)
    if isinstance(call, Phi):
        return (1 + side) / 2 - phi(z) / z * _series([(-1) ** k * sp.factorial2(2 * k - 1) for k in ks], z**-2)
    if isinstance(call, sp.atan):
        return side * sp.pi / 2 - sp.atan(1 / z)
    if side < 0:
        return None
    if isinstance(call, sp.gamma):
        return sp.exp(sp.loggamma(z), evaluate=False)
    if isinstance(call, sp.loggamma) or (isinstance(call, sp.polygamma) and a.is_Integer and a >= 0):
        # Stirling's series may be differentiated term by term.
        w, times = sp.Dummy(positive=True), 0 if isinstance(call, sp.loggamma) else a + 1
        stirling = (w - sp.S.Half) * sp.log(w) - w + sp.log(2 * sp.pi) / 2
        stirling += sum(sp.bernoulli(2 * k) / (2 * k * (2 * k - 1) * w ** (2 * k - 1)) for k in ks[1:])
        return substitute(sp.expand_mul(stirling.diff((w, times))) + BOUNDED / w ** (2 * order - 1 + times), {w: z})
    if isinstance(call, GammaP | sp.uppergamma):
        tail = z ** (a - 1) * sp.exp(-z) * _series([falling(a - 1, k) for k in ks], 1 / z)
        return 1 - tail / sp.gamma(a) if isinstance(call, GammaP) else tail
    return 1 + BOUNDED * 2**-z if isinstance(call, sp.zeta) and len(call.args) == 1 else None


def _near_zero(call: sp.Expr, order: int) -> sp.Expr | None:
    a, z = call.args[0], call.args[-1]
    if isinstance(call, sp.gamma | sp.loggamma):
        return sp.gamma(z + 1) / z if isinstance(call, sp.gamma) else sp.loggamma(z + 1) - sp.log(z)
    if isinstance(call, sp.polygamma):
        return sp.polygamma(a, z + 1) + sp.factorial(a) / (-z) ** (a + 1) if a.is_Integer and a >= 0 else None
    if isinstance(call, PhiInv):
        size = -2 * sp.log(z)
        return -sp.sqrt(size - sp.log(2 * sp.pi * size) + BOUNDED * sp.log(size) / size)
    if isinstance(call, GammaP):
        return z**a / sp.gamma(a) * _series([(-1) ** k / (sp.factorial(k) * (a + k)) for k in range(order)], z)
    b = call.args[1]
    terms = [falling(k - b, k) / (sp.factorial(k) * (a + k)) for k in range(order)]
    return z**a * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b)) * _series(terms, z)


def _integral(node: Integral, near: "Near") -> sp.Expr | None:
    """If only the ends move, Taylor's theorem applies to an integrand that is smooth everywhere."""
    if near.moves(node.body):
        return _in_a_parameter(node, near)
    ends = [near.limit(end) if near.moves(end) else end for end in node.args[2:]]
    if is_abstract(node.body) and any(
        new != old and new.is_infinite for new, old in zip(ends, node.args[2:], strict=True)
    ):
        return near.context.reduce(Integral(node.body, node.variable, *ends)) + VANISHING
    if any(need.has(node.variable) for need in domain(node.body)) or node.body.has(*BRANCHING, *STEPPED):
        raise Unproved("an integrand may not be smooth")
    return None


def _in_a_parameter(node: Integral, near: "Near") -> sp.Expr:
    """Taylor's theorem, with derivatives by Leibniz's rule. The remainder needs one more to exist at the point."""
    x, point, orders = near.x, near.point, range(near.order + 1)
    if point.is_infinite or near.order > _MOST_UNDER_AN_INTEGRAL or node.has(BOUNDED, VANISHING):
        raise Unproved("no rule takes this limit under an integral sign")
    if any(near.moves(part) for part in node.atoms(*BRANCHING, *STEPPED)):
        raise Unproved("an integral may jump with its parameter")
    if not (_is_smooth_on_a_bounded_range(node, near) or _is_weighted(node, x)):
        raise Unproved("the mass of an integrand may escape to an end")
    slopes = [at_point(sp.Derivative(node, (x, j)) if j else node, [x], [point]) for j in orders]
    near.context.require_value(*slopes)
    return _series([near.context.reduce(slope) / sp.factorial(j) for j, slope in enumerate(slopes[:-1])], x - point)


def _is_smooth_on_a_bounded_range(node: Integral, near: "Near") -> bool:
    needs = (need for need in domain(node.body) if need.has(node.variable) or near.moves(need))
    return not (any(end.is_infinite for end in node.args[2:]) or next(needs, None) is not None)


def _is_weighted(node: Integral, x: sp.Symbol) -> bool:
    """Whether it is like K(u) f(a + x u), for which Leibniz's rule asks only that the functions be tame enough."""
    weight, moving = node.body.as_independent(x, as_Add=False)
    is_inside = all(isinstance(n, Abstract) or n.is_Mul for n in subterms(moving, closed=lambda n: not n.is_Mul))
    is_linear = is_inside and all(z.is_polynomial(x) for call in moving.atoms(Abstract) for z in call.arguments)
    return is_linear and any(call.has(node.variable) for call in weight.atoms(Abstract, phi, sp.exp))
