"""Recognising a term as an entry of the table of standard integrals."""

from collections.abc import Iterator

import sympy as sp

from symreject.checker.core.cases import sign_of
from symreject.checker.core.integral_rules import Standard
from symreject.checker.integration.terms import Term, Terms, is_count, tidy
from symreject.formula.nodes import Integral
from symreject.formula.special import Phi

Match = tuple[str, tuple, tuple]


def table_rules(node: Integral, term: Term, terms: Terms) -> Iterator[Standard]:
    matchers = {(0, sp.oo): _half_line, (0, 1): _unit_interval, (-sp.oo, sp.oo): _whole_line}
    for entry, parameters, orders in matchers.get(node.args[2:], lambda *_: ())(term, terms):
        if all(map(is_count, map(sp.S, orders))):
            yield Standard(node, entry, tuple(tidy(sp.S(p)) for p in parameters), tuple(map(int, orders)))


def _unit_interval(term: Term, terms: Terms) -> Iterator[Match]:
    x = terms.x
    rest, logs = term.power(1 - x) + term.power(x - 1), (sp.log(x), sp.log(1 - x))
    if term.exponent == 0 and not term.without(x, 1 - x, x - 1, *logs).powers and term.without(x).powers:
        yield "beta", (term.power(x) + 1, rest + 1), tuple(map(term.power, logs))


def _half_line(term: Term, terms: Terms) -> Iterator[Match]:
    x = terms.x
    a, logs, others = term.power(x) + 1, term.power(sp.log(x)), term.without(x, sp.log(x)).powers
    rates = terms.monomials(-term.exponent)
    if not others and rates and len(rates) == 1:
        ((k, rate),) = rates.items()
        yield "gamma", (a, rate, k), (logs,)
    if not others and rates and rates.keys() == {1, -1} and (m := a - sp.S.Half).is_Integer and logs == 0:
        yield "inverse Gaussian", (rates[1], rates[-1]), (max(m, 0), max(-m, 0))
    if term.exponent == -(x**2) / 2 and (lines := _probits(term, terms)) and len(lines) == 1 and lines[0][0] == 0:
        yield "wedge", (lines[0][1],), ()
    for wave in others:
        line = terms.linear(wave.args[0]) if isinstance(wave, sp.sin) and a == 0 else None
        if line and line[0] == 0:
            yield "Dirichlet", (sign_of(terms.context, line[1]) * line[1],), ()
        line = terms.linear(wave.args[0]) if isinstance(wave, sp.cos) and rates and rates.keys() == {2} else None
        if line and rates and line[0] == 0 and a == 1:
            yield "half a normal wave", (line[1], rates[2]), ()
    sums = [base for base in others if base.is_Add]
    if len(sums) != 1 or others.keys() - {sums[0], sp.log(sums[0])}:
        return
    parts = terms.monomials(sums[0])
    if term.exponent == 0 and parts and len(parts) == 2 and 0 in parts:
        k = next(k for k in parts if k != 0)
        yield "beta prime", (a, -others[sums[0]], parts[0] / parts[k], k), (logs, term.power(sp.log(sums[0])))
    growth = next(iter(sums[0].atoms(sp.exp)), None)
    if growth and sums[0] - growth in (1, -1) and others[sums[0]] == -1 and term.exponent == 0:
        yield "eta" if sums[0] == growth + 1 else "zeta", (a, growth.args[0] / x), ()


def _probits(term: Term, terms: Terms) -> list[list[sp.Expr]] | None:
    """The intercept and slope of each Φ, if the term has no other factor."""
    if not all(isinstance(base, Phi) and is_count(k) for base, k in term.powers.items()):
        return None
    lines = [_line(base.args[0], terms) for base, k in term.powers.items() for _ in range(k)]
    return [line for line in lines if line] if all(lines) else None


def _line(z: sp.Expr, terms: Terms) -> list[sp.Expr] | None:
    parts = terms.monomials(z)
    return [parts.get(k, sp.S.Zero) for k in (0, 1)] if parts and parts.keys() <= {0, 1} else None


def _whole_line(term: Term, terms: Terms) -> Iterator[Match]:
    is_normal = term.exponent == -(terms.x**2) / 2
    lines = _probits(term, terms) if is_normal else None
    if lines and len(lines) == 1:
        yield "probit", tuple(lines[0][::-1]), ()
    if lines and len(lines) == 2 and lines[0][0] == lines[1][0] == 0:
        yield "orthant", (lines[0][1], lines[1][1]), ()
    wave = next((base for base, k in term.powers.items() if isinstance(base, sp.sin | sp.cos) and k == 1), None)
    if wave is None or not (line := _line(wave.args[0], terms)):
        return
    phase, others = line[0] - int(isinstance(wave, sp.sin)) * sp.pi / 2, term.without(wave).powers
    if is_normal and not others:
        yield "normal wave", (line[1], phase), ()
    if (
        term.exponent == 0
        and list(others.values()) == [-1]
        and len(c := terms.polynomial(next(iter(others))) or []) == 3
    ):
        turn = terms.linear(wave.args[0]) and sign_of(terms.context, line[1])
        if turn and c[1] == 0:
            yield "Cauchy wave", (turn * line[1], turn * phase, c[0] / c[2]), ()
