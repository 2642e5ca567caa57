"""One record for each function: all that the checker, the evaluator and the printers know about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import acb, arb, ctx

from symreject.formula.special import BetaI, GammaP, GammaQ, Phi, PhiInv, logit, phi
from symreject.formula.trees import all_of, any_of, build, relation

_LARGE_SHAPE, _MOST_CANCELLED_BITS = 64, 5000
# Below this Arb takes seconds over ζ and Γ(a, x), and cannot be interrupted.
_FAR_NEGATIVE = -(10**6)

Statements = Callable[..., Iterable[sp.Basic]]


def _nothing(*args: sp.Expr) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Record:
    """What is known of one function. Each callable takes the function's arguments."""

    head: type
    latex: str
    # On real balls. Outside the domain it gives a ball that is not finite.
    enclosure: Callable[..., arb]
    # On complex balls, for functions that are meromorphic in all their arguments.
    meromorphic: Callable[..., acb] | None = None
    # Where the value is real and finite; the function is continuous there.
    domain: Statements = _nothing
    # What differentiability needs beyond the domain.
    smooth: Statements = _nothing
    # The derivative in the last argument. SymPy's is used for its own functions.
    derivative: Callable[..., sp.Expr] | None = None
    # The same value in more basic functions, on the whole domain.
    meaning: Callable[..., sp.Expr] | None = None
    # True on the whole domain. The first argument is the value.
    facts: Statements = _nothing
    # 1 or -1 if strictly increasing or decreasing in the last argument, on the whole domain.
    monotone: int = 0
    # For our own functions: the same value in SymPy's functions, and the name in scipy.special.
    in_sympy: Callable[..., sp.Expr] | None = None
    scipy: str = ""
    aliases: tuple[str, ...] = ()

    def partial(self, args: tuple[sp.Expr, ...], position: int) -> sp.Expr:
        """The derivative in the argument at `position`, counted from 0."""
        if self.derivative is None or position != len(args) - 1:
            raise sp.core.function.ArgumentIndexError(self.head(*args), position + 1)
        return self.derivative(*args)


def is_integer(z: sp.Expr) -> sp.Basic:
    """The statement that z is a whole number."""
    return sp.true if z.is_integer else relation(build(sp.floor, z), "==", z)


def _off_poles(z: sp.Expr) -> list[sp.Basic]:
    fraction = sp.false if z.is_integer else relation(build(sp.floor, z), "!=", z)
    return [any_of(relation(z, ">"), fraction)]


def _between(low: int, z: sp.Expr, high: int, sign: str = "<") -> list[sp.Basic]:
    return [relation(low, sign, z), relation(z, sign, high)]


def same_sign(a: sp.Expr, b: sp.Expr) -> sp.Basic:
    """The statement that both are negative, both zero or both positive."""
    return any_of(*(all_of(relation(a, sign), relation(b, sign)) for sign in ("<", "==", ">")))


def _if(premise: sp.Basic, conclusion: sp.Basic) -> sp.Basic:
    return build(sp.Implies, premise, conclusion)


def _elementary(head: type, method: str = "", **fields: Any) -> Record:
    """A function that FLINT has under the name `method` and LaTeX under its own name."""
    name = head.__name__

    def call(ball: Any) -> Any:
        return getattr(ball, method or name)()

    entire = call if fields.pop("entire", False) else None
    return Record(head, fields.pop("latex", "\\" + name), call, entire, **fields)


def _normal_cdf(z: Any) -> Any:
    # The minus stays inside erfc, which keeps the lower tail.
    return (-z / arb(2).sqrt()).erfc() / 2


def _normal_density(z: Any) -> Any:
    return (-z * z / 2).exp() / (2 * arb.pi()).sqrt()


def _binomial(n: Any, k: Any) -> Any:
    # With a whole k it is a polynomial in n, also where Γ(n + 1) has a pole.
    if k.is_exact() and k.is_integer():
        return (n - k + 1).rising(k) * (k + 1).rgamma() if k >= 0 else arb(0)
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _polygamma(order: arb, z: arb) -> arb:
    return acb(z).polygamma(order).real if order.is_integer() and order >= 0 else arb("nan")


def _lambert(z: arb, branch: int | arb = 0) -> arb:
    return z.lambertw(0) if branch == 0 else z.lambertw(-1) if branch == -1 else arb("nan")


def _gamma_cdf(a: arb, x: arb) -> arb:
    """For a large shape a little above x, Arb's lower function has no correct digit. Its upper one has."""
    if 0 < x < a and a > _LARGE_SHAPE:
        # The first term of the series is a lower bound, so at most this many bits cancel.
        lost = ((a + 1).lgamma() + x - a * x.log()) / arb(2).log()
        if lost < _MOST_CANCELLED_BITS:
            with ctx.workprec(ctx.prec + 10 + int(float(lost))):
                return 1 - x.gamma_upper(a, regularized=1)
    return x.gamma_lower(a, regularized=1)


def beta_cdf(a: Any, b: Any, x: Any) -> Any:
    """Of real or complex balls. Arb's own way to an argument near 1 can take a second."""
    if x.real > 0.75 and (x * (a + b) - a).real > 0:
        return 1 - (1 - x).beta_lower(b, a, regularized=1)
    return x.beta_lower(a, b, regularized=1)


def _gamma_density(a: sp.Expr, x: sp.Expr) -> sp.Expr:
    return x ** (a - 1) * sp.exp(-x) / sp.gamma(a)


def _shape_and_point(a: sp.Expr, x: sp.Expr) -> list[sp.Basic]:
    return [relation(a, ">"), relation(x, ">=")]


def _last_positive(*args: sp.Expr) -> list[sp.Basic]:
    return [relation(args[-1], ">")]


def _inside_unit(z: sp.Expr) -> list[sp.Basic]:
    return _between(-1, z, 1)


_exp, _log, _root2 = sp.exp, sp.log, sp.sqrt(2)

_NORMAL = [
    Record(
        Phi,
        r"\Phi",
        _normal_cdf,
        _normal_cdf,
        derivative=phi,
        facts=lambda v, z: [*_between(0, v, 1), same_sign(v - sp.S.Half, z)],
        monotone=1,
        in_sympy=lambda z: sp.erfc(-z / _root2) / 2,
        scipy="ndtr",
    ),
    Record(
        phi,
        r"\varphi",
        _normal_density,
        _normal_density,
        derivative=lambda z: -z * phi(z),
        meaning=lambda z: _exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi),
        in_sympy=lambda z: _exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi),
        aliases=("varphi",),
    ),
    Record(
        PhiInv,
        r"\Phi^{-1}",
        lambda p: -(2 * p).erfcinv() * arb(2).sqrt(),
        domain=lambda p: _between(0, p, 1),
        derivative=lambda p: 1 / phi(PhiInv(p)),
        facts=lambda v, p: [same_sign(v, p - sp.S.Half)],
        monotone=1,
        in_sympy=lambda p: -_root2 * sp.erfcinv(2 * p),
        scipy="ndtri",
        aliases=("probit", "Phi_inv"),
    ),
    _elementary(
        sp.erf,
        entire=True,
        latex=r"\operatorname{erf}",
        meaning=lambda z: 2 * Phi(_root2 * z) - 1,
        monotone=1,
    ),
    _elementary(
        sp.erfc,
        entire=True,
        latex=r"\operatorname{erfc}",
        meaning=lambda z: 2 * Phi(-_root2 * z),
        monotone=-1,
    ),
    _elementary(
        sp.erfinv,
        latex=r"\operatorname{erf}^{-1}",
        domain=_inside_unit,
        meaning=lambda y: PhiInv((1 + y) / 2) / _root2,
        monotone=1,
    ),
    _elementary(
        sp.erfcinv,
        latex=r"\operatorname{erfc}^{-1}",
        domain=lambda y: _between(0, y, 2),
        meaning=lambda y: -PhiInv(y / 2) / _root2,
        monotone=-1,
    ),
]

_EXPONENTIAL = [
    _elementary(
        sp.exp,
        entire=True,
        facts=lambda v, z: [
            relation(v, ">"),
            same_sign(v - 1, z),
            any_of(relation(z, "=="), all_of(relation(v, ">", 1 + z), relation(v * (1 - z), "<", 1))),
        ],
        monotone=1,
    ),
    _elementary(
        sp.log,
        domain=_last_positive,
        facts=lambda v, z: [
            same_sign(v, z - 1),
            any_of(relation(z, "==", 1), all_of(relation(v, "<", z - 1), relation(v * z, ">", z - 1))),
        ],
        monotone=1,
        aliases=("ln",),
    ),
    Record(
        logit,
        r"\operatorname{logit}",
        lambda p: p.log() - (-p).log1p(),
        domain=lambda p: _between(0, p, 1),
        derivative=lambda p: 1 / (p * (1 - p)),
        meaning=lambda p: _log(p) - _log(1 - p),
        monotone=1,
        in_sympy=lambda p: _log(p / (1 - p)),
        scipy="logit",
    ),
    _elementary(sp.sinh, entire=True, meaning=lambda z: (_exp(z) - _exp(-z)) / 2, monotone=1),
    _elementary(sp.cosh, entire=True, meaning=lambda z: (_exp(z) + _exp(-z)) / 2),
    _elementary(sp.tanh, entire=True, meaning=lambda z: 1 - 2 / (_exp(2 * z) + 1), monotone=1),
    _elementary(
        sp.coth,
        entire=True,
        domain=lambda z: [relation(z, "!=")],
        meaning=lambda z: 1 + 2 / (_exp(2 * z) - 1),
    ),
    _elementary(sp.sech, entire=True, latex=r"\operatorname{sech}", meaning=lambda z: 1 / sp.cosh(z)),
    _elementary(
        sp.csch,
        entire=True,
        latex=r"\operatorname{csch}",
        domain=lambda z: [relation(z, "!=")],
        meaning=lambda z: 1 / sp.sinh(z),
    ),
    _elementary(
        sp.asinh,
        latex=r"\operatorname{arsinh}",
        meaning=lambda z: _log(z + sp.sqrt(z**2 + 1)),
        monotone=1,
        aliases=("arsinh", "arcsinh"),
    ),
    _elementary(
        sp.acosh,
        latex=r"\operatorname{arcosh}",
        domain=lambda z: [relation(z, ">=", 1)],
        smooth=lambda z: [relation(z, ">", 1)],
        meaning=lambda z: _log(z + sp.sqrt(z**2 - 1)),
        monotone=1,
        aliases=("arcosh", "arccosh"),
    ),
    _elementary(
        sp.atanh,
        latex=r"\operatorname{artanh}",
        domain=_inside_unit,
        meaning=lambda z: (_log(1 + z) - _log(1 - z)) / 2,
        monotone=1,
        aliases=("artanh", "arctanh"),
    ),
    Record(
        sp.LambertW,
        "W",
        _lambert,
        domain=lambda z, branch=0: [
            relation(z, ">=", -_exp(-1)),
            any_of(relation(branch, "=="), all_of(relation(branch, "==", -1), relation(z, "<"))),
        ],
        smooth=lambda z, branch=0: [relation(z, ">", -_exp(-1)), relation(z, "!=")],
        facts=lambda v, z, branch=0: [
            relation(v * _exp(v), "==", z),
            any_of(relation(branch, "!="), relation(v, ">=", -1)),
            any_of(relation(branch, "=="), relation(v, "<=", -1)),
        ],
    ),
]

_TRIGONOMETRIC = [
    _elementary(
        sp.sin,
        entire=True,
        facts=lambda v, z: [
            *_between(-1, v, 1, "<="),
            same_sign(z - v, z),
            same_sign(z + v, z),
            _if(all_of(relation(z, ">"), relation(z, "<", sp.pi)), relation(v, ">")),
            _if(all_of(relation(z, "<"), relation(z, ">", -sp.pi)), relation(v, "<")),
        ],
    ),
    _elementary(
        sp.cos,
        entire=True,
        facts=lambda v, z: [
            *_between(-1, v, 1, "<="),
            relation(v, ">=", 1 - z**2 / 2),
            _if(relation(4 * z**2, "<", sp.pi**2), relation(v, ">")),
        ],
    ),
    *(
        _elementary(
            head,
            entire=True,
            domain=lambda z, below=below: [relation(below(z), "!=")],
            meaning=lambda z, above=above, below=below: above(z) / below(z),
        )
        for head, above, below in [
            (sp.tan, sp.sin, sp.cos),
            (sp.cot, sp.cos, sp.sin),
            (sp.sec, lambda z: 1, sp.cos),
            (sp.csc, lambda z: 1, sp.sin),
        ]
    ),
    _elementary(
        sp.atan,
        latex=r"\arctan",
        facts=lambda v, z: [relation(4 * v**2, "<", sp.pi**2), same_sign(v, z), same_sign(z - v, z)],
        monotone=1,
        aliases=("arctan",),
    ),
    _elementary(
        sp.asin,
        latex=r"\arcsin",
        domain=lambda z: _between(-1, z, 1, "<="),
        smooth=_inside_unit,
        meaning=lambda z: 2 * sp.atan(z / (1 + sp.sqrt(1 - z**2))),
        monotone=1,
        aliases=("arcsin",),
    ),
    _elementary(
        sp.acos,
        latex=r"\arccos",
        domain=lambda z: _between(-1, z, 1, "<="),
        smooth=_inside_unit,
        meaning=lambda z: sp.pi / 2 - sp.asin(z),
        monotone=-1,
        aliases=("arccos",),
    ),
]

_GAMMA = [
    _elementary(
        sp.gamma,
        entire=True,
        latex=r"\Gamma",
        domain=_off_poles,
        facts=lambda v, z: [relation(v, "!="), _if(relation(z, ">"), relation(v, ">", sp.Rational(22, 25)))],
        aliases=("Gamma",),
    ),
    _elementary(
        sp.loggamma,
        "lgamma",
        latex=r"\log\Gamma",
        domain=_last_positive,
        meaning=lambda z: _log(sp.gamma(z)),
        aliases=("lgamma",),
    ),
    Record(
        sp.factorial,
        "!",
        lambda n: (n + 1).gamma(),
        lambda n: (n + 1).gamma(),
        domain=lambda n: _off_poles(n + 1),
        meaning=lambda n: sp.gamma(n + 1),
    ),
    # Its meaning in gamma functions holds only where they have no pole, so the checker decides on that.
    Record(
        sp.binomial,
        r"\binom",
        _binomial,
        domain=lambda n, k: [any_of(*_off_poles(n + 1), is_integer(k))],
        smooth=lambda n, k: [relation(z, ">", -1) for z in (n, k, n - k)],
        aliases=("binom", "choose"),
    ),
    Record(
        sp.beta,
        r"\mathrm{B}",
        lambda a, b: a.gamma() * b.gamma() / (a + b).gamma(),
        lambda a, b: a.gamma() * b.gamma() / (a + b).gamma(),
        domain=lambda a, b: [*_off_poles(a), *_off_poles(b), *_off_poles(a + b)],
        meaning=lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
        aliases=("Beta",),
    ),
    Record(
        sp.polygamma,
        r"\psi",
        _polygamma,
        domain=lambda order, z: _off_poles(z),
        facts=lambda v, order, z: _polygamma_bounds(v, order, z),
    ),
    Record(
        sp.harmonic,
        "H",
        lambda n, power=1: (n + 1).digamma() + arb.const_euler() if power == 1 else arb("nan"),
        domain=lambda n, power=1: _off_poles(n + 1),
        meaning=lambda n, power=1: sp.polygamma(0, n + 1) + sp.EulerGamma if power == 1 else None,
    ),
    Record(
        GammaP,
        "P",
        _gamma_cdf,
        domain=_shape_and_point,
        smooth=_last_positive,
        derivative=_gamma_density,
        facts=lambda v, a, x: [relation(v, "<", 1), same_sign(v, x)],
        monotone=1,
        in_sympy=lambda a, x: sp.lowergamma(a, x) / sp.gamma(a),
        scipy="gammainc",
    ),
    Record(
        GammaQ,
        "Q",
        lambda a, x: x.gamma_upper(a, regularized=1),
        domain=_shape_and_point,
        smooth=_last_positive,
        derivative=lambda a, x: -_gamma_density(a, x),
        meaning=lambda a, x: 1 - GammaP(a, x),
        monotone=-1,
        in_sympy=lambda a, x: sp.uppergamma(a, x) / sp.gamma(a),
        scipy="gammaincc",
    ),
    Record(
        sp.lowergamma,
        r"\gamma",
        lambda a, x: x.gamma_lower(a),
        domain=_shape_and_point,
        smooth=_last_positive,
        meaning=lambda a, x: sp.gamma(a) * GammaP(a, x),
        monotone=1,
    ),
    # Also defined for a <= 0, where it has no meaning in GammaP.
    Record(
        sp.uppergamma,
        r"\Gamma",
        lambda a, x: arb("nan") if a < _FAR_NEGATIVE else x.gamma_upper(a),
        domain=lambda a, x: [any_of(relation(x, ">"), all_of(*_shape_and_point(a, x)))],
        smooth=_last_positive,
        facts=lambda v, a, x: [relation(v, ">")],
        monotone=-1,
    ),
    Record(
        BetaI,
        "I",
        beta_cdf,
        domain=lambda a, b, x: [relation(a, ">"), relation(b, ">"), *_between(0, x, 1, "<=")],
        smooth=lambda a, b, x: _between(0, x, 1),
        derivative=lambda a, b, x: x ** (a - 1) * (1 - x) ** (b - 1) / sp.beta(a, b),
        facts=lambda v, a, b, x: [same_sign(v, x), same_sign(1 - v, 1 - x)],
        monotone=1,
        in_sympy=lambda a, b, x: sp.betainc_regularized(a, b, 0, x),
        scipy="betainc",
    ),
    Record(
        sp.zeta,
        r"\zeta",
        lambda s: arb("nan") if s < _FAR_NEGATIVE else s.zeta(),
        domain=lambda s: [relation(s, "!=", 1)],
    ),
]


def _polygamma_bounds(value: sp.Expr, order: sp.Expr, z: sp.Expr) -> list[sp.Basic]:
    """For z > 0, the first terms of the asymptotic series bracket the function."""
    if order == 0:
        size, low, high = -value, 1 / (2 * z) - _log(z), 1 / z - _log(z)
    elif order.is_Integer and order > 0:
        lead, last = sp.factorial(order - 1) / z**order, sp.factorial(order) / z ** (order + 1)
        size, low, high = (-1) ** (order + 1) * value, lead + last / 2, lead + last
    else:
        return []
    return [_if(relation(z, ">"), all_of(relation(low, "<", size), relation(size, "<", high)))]


RECORDS: dict[type, Record] = {r.head: r for r in (*_NORMAL, *_EXPONENTIAL, *_TRIGONOMETRIC, *_GAMMA)}
