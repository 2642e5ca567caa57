"""Proposing closed forms of sums, by taking a term apart into powers, gamma functions and a rational rest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, permutations

import sympy as sp

from symreject.checker.core.context import Context
from symreject.checker.core.rule import Rule
from symreject.checker.core.summation import SERIES, StandardSeries, Telescoping
from symreject.formula.decay import as_gammas
from symreject.formula.rare import falling
from symreject.formula.trees import substitute

_MOST_DEGREE, _MOST_LEFT_OUT = 24, 60


@dataclass
class _Term:
    """rest × Π base**(slope k + offset) × Π Γ(argument)**power."""

    k: sp.Symbol
    rest: sp.Expr = sp.S.One
    powers: list[tuple[sp.Expr, sp.Expr, sp.Expr]] = field(default_factory=list)
    gammas: Counter = field(default_factory=Counter)

    def times(self, expr: sp.Expr, power: sp.Expr = sp.S.One) -> "_Term":
        for factor in sp.Mul.make_args(expr):
            base, exponent = factor.as_base_exp()
            exponent *= power
            if isinstance(base, sp.exp):
                self.times(base, exponent)
            elif self.k in exponent.free_symbols and self.k not in base.free_symbols:
                slope = sp.expand_mul(exponent.diff(self.k))
                self.powers.append((base, slope, substitute(exponent, {self.k: 0})))
            elif exponent.is_Integer and (gammas := as_gammas(base)):
                for argument, count in gammas:
                    self.gammas[sp.expand_mul(argument)] += count * int(exponent)
            else:
                self.rest *= base**exponent
        return self

    def arguments(self, slope: int, sign: int) -> list[sp.Expr]:
        """The offsets of the gamma functions with this slope, above (1) or below (-1) the line."""
        found = [(z - slope * self.k, count * sign) for z, count in self.gammas.items() if z.coeff(self.k) == slope]
        return [offset for offset, count in found for _ in range(count)]

    def ratio(self, sign: int = 0) -> sp.Expr:
        """What the powers gain at each step: all of them, or those whose exponents rise (1) or fall (-1)."""
        chosen = [(b, s) for b, s, _ in self.powers if not sign or (sign < 0) == bool(s.is_Integer and s < 0)]
        return sp.Mul(*(base ** (slope * (sign or 1)) for base, slope in chosen))

    def without_powers(self) -> sp.Expr:
        """The rest and the gamma functions, with those whose arguments differ by whole numbers cancelled."""
        total, classes = self.rest, dict[sp.Expr, list[sp.Expr]]()
        for z, count in self.gammas.items():
            number, symbolic = z.as_coeff_Add()
            classes.setdefault(symbolic + number % 1, []).extend([z] if count else [])
        for members in classes.values():
            for z in members:
                least = min(members, key=lambda other: other.as_coeff_Add()[0])
                total *= (sp.gamma(least) * falling(z - 1, z - least)) ** self.gammas[z]
        return total


def _differences(polynomial: sp.Expr, k: sp.Symbol, origin: sp.Expr) -> list[sp.Expr] | None:
    """The coefficients of a polynomial in the falling powers of k - origin, or None if it is not one."""
    constant, moving = polynomial.as_independent(k, as_Add=False)
    if not moving.is_polynomial(k) and moving.is_rational_function(k):
        moving = sp.cancel(moving)
    if not moving.is_polynomial(k) or (degree := _degree(moving, k)) > _MOST_DEGREE:
        return None
    values, found = [sp.expand(moving.xreplace({k: origin + m})) for m in range(degree + 1)], []
    for j in range(degree + 1):
        found.append(constant * values[0] / sp.factorial(j))
        values = [after - before for before, after in pairwise(values)]
    return found


def _degree(polynomial: sp.Expr, k: sp.Symbol) -> int:
    if polynomial == k or k not in polynomial.free_symbols:
        return int(polynomial == k)
    if polynomial.is_Pow:
        return int(polynomial.exp) * _degree(polynomial.base, k)
    return (max if polynomial.is_Add else sum)(_degree(part, k) for part in polynomial.args)


def _poles(term: _Term) -> list[tuple[sp.Expr, sp.Expr]]:
    """(c, s) for each factor (k + c)**-s of the rest."""
    found = []
    for factor in sp.Mul.make_args(term.rest):
        base, exponent = factor.as_base_exp()
        slope = base.diff(term.k) if term.k in base.free_symbols and not exponent.is_positive else sp.S.Zero
        if slope.is_Rational and slope != 0 and term.k not in exponent.free_symbols:
            found.append((base.xreplace({term.k: 0}) / slope, -exponent))
    return found


def _candidates(term: _Term, low: sp.Expr, high: sp.Expr) -> Iterator[tuple[str, tuple, sp.Expr]]:
    """Known series with their parameters and origins, judged by the gamma functions."""
    z, poles = term.ratio(), _poles(term)
    ups, downs, back_ups, back_downs = (term.arguments(*kind) for kind in ((1, 1), (1, -1), (-1, 1), (-1, -1)))
    # A pole 1/(k + 1) beside 1/k! belongs to the factorial.
    starts = [1 - offset - sum(c - offset in (0, 1, 2) for c, _ in poles) for offset in downs]
    if high is not sp.oo:
        for origin in starts:
            for end, *others in permutations(back_downs) if back_downs else ():
                n = end - 1 - origin
                if (len(downs), len(others), len(ups), len(back_ups)) == (1, 0, 0, 0):
                    yield "the binomial theorem", (n, term.ratio(1), term.ratio(-1)), origin
                if (len(downs), len(others), len(ups), len(back_ups)) == (1, 0, 1, 1):
                    yield "the beta-binomial sum", (n, ups[0] + origin, back_ups[0] - origin - n), origin
        for (first, second), ends in (
            (p, q) for p in permutations(downs) for q in permutations(back_downs) if len(p) == 2
        ):
            if len(ends) == 2:
                origin = 1 - first
                n = ends[0] - 1 - origin
                yield "Vandermonde's identity", (n, ends[1] - 1 - origin, second - 1 + origin + n), origin
    elif (doubled := term.arguments(2, -1)) and doubled[0].is_Integer:
        yield "the series of cosh and sinh", (z, (doubled[0] - 1) % 2), -((doubled[0] - 1) // 2)
    elif len(downs) == 1 and not ups and not back_downs:
        yield "the exponential series", (z,), starts[0]
    elif len(downs) == len(ups) == 1:
        yield "the negative binomial series", (ups[0] + starts[0], z), starts[0]
        # A pole 1/(k + c) beside Γ(k + c + 1) belongs to the gamma function.
        yield from (("the negative binomial series", (c + starts[0], z), starts[0]) for c, _ in poles if c + 1 in ups)
        yield "the negative binomial series", (sp.S.One, z), low
    elif len(downs) == len(back_downs) == 1:
        yield "Newton's binomial series", (back_downs[0] - 1 - starts[0], z), starts[0]
    elif not poles:
        yield "the negative binomial series", (sp.S.One, z), low
    else:
        if term.powers:
            yield "the logarithmic series", (z,), 1 - poles[0][0]
        offset, s = poles[0]
        origin = 1 - offset if offset.is_Integer else low
        yield "the alternating zeta series" if z == -1 else "the zeta series", (s, origin + offset), origin


def _standard(node: sp.Sum, term: _Term) -> Iterator[Rule]:
    k, low, high = node.limits[0]
    for name, parameters, origin in _candidates(term, low, high):
        series, skipped = SERIES[name](*parameters), low - origin
        if not (skipped.is_Integer and 0 <= skipped <= _MOST_LEFT_OUT):
            continue
        quotient = _Term(k, term.rest, [], term.gammas.copy()).times(series.term(k - origin), -sp.S.One)
        weight = quotient.without_powers()
        # The powers are read where the known series has exponent 0, which is right also for a base of 0.
        for base, slope, offset in term.powers:
            falls = name == "the binomial theorem" and slope.is_Integer and slope < 0
            place = origin + (series.last if falls else -1 if name == "the logarithmic series" else 0)
            weight *= base ** sp.expand_mul(slope * place + offset)
        if name.endswith("zeta series"):
            weight = weight.xreplace({k: origin})
        if (weights := _differences(weight, k, origin)) is not None:
            yield StandardSeries(node, name, parameters, origin, tuple(weights))


def _antidifferences(body: sp.Expr, term: _Term, low: sp.Expr) -> Iterator[sp.Expr]:
    k, z = term.k, term.ratio()
    if (weights := _differences(term.without_powers(), k, sp.S.Zero)) is not None and k not in z.free_symbols:
        if z == 1 and not term.powers:
            yield sp.Add(*(w * falling(k, j + 1) / (j + 1) for j, w in enumerate(weights)))
            return
        # Solve z G(k + 1) - G(k) = weight(k) from the highest falling power down.
        total = coefficient = sp.S.Zero
        for j in reversed(range(len(weights))):
            coefficient = (weights[j] - z * (j + 1) * coefficient) / (z - 1)
            total += coefficient * falling(k, j)
        yield total * sp.Mul(*(base ** (slope * k + offset) for base, slope, offset in term.powers))
    elif isinstance(wave := term.rest.as_independent(k, as_Add=False)[1], sp.sin | sp.cos) and not term.gammas:
        # As for a geometric sum, whose ratio is here z exp(i step).
        step = wave.args[0].diff(k)
        before = wave.func(wave.args[0] - step)
        yield body / wave * (z * before - wave) / (1 - 2 * z * sp.cos(step) + z**2)
    elif body.is_rational_function(k):
        parts = [_of_fraction(part, k, low) for part in sp.Add.make_args(sp.apart(body, k))]
        if None not in parts:
            yield sp.Add(*parts)
    elif isinstance(body, sp.log) and (slope := body.args[0].diff(k)).is_Rational and slope != 0:
        place = body.args[0] / abs(slope)
        yield k * sp.log(abs(slope)) + (sp.loggamma(place) if slope > 0 else -sp.loggamma(place + 1))
    elif body.is_Add and len(body.args) == 2:
        yield from (-part for part in body.args if sp.expand(substitute(-part, {k: k + 1}) + part - body) == 0)
    elif any(k in argument.free_symbols for argument in term.gammas) or term.powers:
        yield from _gosper(body, term)


def _of_fraction(part: sp.Expr, k: sp.Symbol, low: sp.Expr) -> sp.Expr | None:
    term = _Term(k).times(part)
    if part.is_polynomial(k):
        return next(_antidifferences(part, term, low), None)
    poles = _poles(term)
    if len(poles) != 1:
        return None
    offset, s = poles[0]
    scale = sp.cancel(part * (k + offset) ** s) / sp.factorial(s - 1)
    if (low + offset).is_positive or not offset.could_extract_minus_sign():
        return scale * (-1) ** (s - 1) * sp.polygamma(s - 1, k + offset)
    return scale * sp.polygamma(s - 1, 1 - offset - k)


def _gosper(body: sp.Expr, term: _Term) -> Iterator[sp.Expr]:
    """Gosper's algorithm. The quotient of consecutive terms is found here, since SymPy's way is slow."""
    from sympy.concrete.gosper import gosper_normal

    k = term.k
    step = _Term(k, substitute(term.rest, {k: k + 1}) / term.rest)
    for argument, count in term.gammas.items():
        step.gammas[argument.xreplace({k: k + 1})] += count
        step.gammas[argument] -= count
    quotient = step.without_powers() * term.ratio()
    if k in term.ratio().free_symbols or not quotient.is_rational_function(k) or len(quotient.free_symbols) > 4:
        return
    above, below, extra = (part.as_expr() for part in gosper_normal(*sp.cancel(quotient).as_numer_denom(), k))
    below = below.xreplace({k: k - 1})
    unknowns = sp.symbols(f"c:{_degree(extra, k) + 2}", cls=sp.Dummy)
    trial = sp.Add(*(c * k**j for j, c in enumerate(unknowns)))
    for values in sp.linsolve(
        sp.Poly(above * trial.xreplace({k: k + 1}) - below * trial - extra, k).coeffs(), unknowns
    ):
        solved = trial.xreplace(dict(zip(unknowns, values, strict=True))).xreplace(dict.fromkeys(unknowns, 0))
        yield sp.factor(below * solved / extra * term.rest) * (body / term.rest)


def propose(context: Context, node: sp.Sum) -> Iterator[Rule]:
    """Rules that may give a single sum in closed form."""
    if len(node.limits) > 1 or any(node.variables[0] in inner.free_symbols for inner in node.function.atoms(sp.Sum)):
        return
    k, low, high = node.limits[0]
    term = _Term(k).times(node.function)
    if not any(k in slope.free_symbols for _, slope, _ in term.powers):
        yield from _standard(node, term)
    if high is not sp.oo:
        yield from (Telescoping(node, guess) for guess in _antidifferences(node.function, term, low))
