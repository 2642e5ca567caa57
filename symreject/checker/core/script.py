"""Clauses over the ring's atoms, written out in SMT-LIB."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from symreject.checker.core.ring import Atom, Polynomial, Ratio, Ring
from symreject.formula.balls import as_rational, exact

ANY = frozenset((-1, 0, 1))
SIGNS_OF = {
    sign: frozenset(signs)
    for sign, signs in {"<": [-1], "<=": [-1, 0], "==": [0], "!=": [-1, 1], ">=": [0, 1], ">": [1]}.items()
}
_OPERATORS = {signs: {"==": "=", "!=": "distinct"}.get(sign, sign) for sign, signs in SIGNS_OF.items()}
# A comparison beyond these sizes is left out, as an unknown truth value: z3 would not come back from it.
_MOST_POWER, _MOST_DEGREE, _MOST_TERMS = 16, 32, 600


class Comparison(NamedTuple):
    """The sign of a polynomial is one of `signs`."""

    value: Ratio
    signs: frozenset[int]


# A comparison, True, False, None for an unknown truth value, or a list: a connective and its clauses.
Clause = Any


def _comparisons(clause: Clause) -> Iterator[Comparison]:
    if isinstance(clause, Comparison):
        yield clause
    elif isinstance(clause, list):
        for part in clause[1:]:
            yield from _comparisons(part)


def atoms_in(clause: Clause) -> list[Atom]:
    return list(dict.fromkeys(atom for comparison in _comparisons(clause) for atom in comparison.value.atoms))


def _number(value: fmpq) -> str:
    size = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
    return f"(- {size})" if value < 0 else size


class Script:
    """A problem for z3. Every point that meets the clauses gives it a solution, so "unsat" can be trusted."""

    def __init__(
        self, ring: Ring, clauses: list[Clause], ball: Callable[[Atom], arb | None], *, thorough: bool
    ) -> None:
        self.ring, self._ball = ring, ball
        # A higher power of a constant is a new constant, known only by its bounds.
        self._most_constant_degree = 20 if thorough else 4
        self.atoms: dict[Atom, None] = {}
        self._declared: dict[str, str] = {}
        self._assertions: list[str] = []
        for clause in clauses:
            if clause is not True:
                self._assertions.append(self._clause(clause))

    def text(self, *, integers: bool = False) -> str:
        whole = [f"(is_int v{a.index})" for a in self.atoms if integers and a.is_integer and a.scale == 1]
        declarations = "".join(f"(declare-const {name} {sort})" for name, sort in sorted(self._declared.items()))
        return declarations + "".join(f"(assert {line})" for line in dict.fromkeys(self._assertions + whole))

    def _clause(self, clause: Clause) -> str:
        if isinstance(clause, bool):
            return str(clause).lower()
        if isinstance(clause, list):
            return f"({clause[0]} {' '.join(map(self._clause, clause[1:]))})"
        polynomial = clause and self._polynomial(clause.value.top)
        if not polynomial:
            self._declared[name := f"unknown{len(self._declared)}"] = "Bool"
            return name
        if clause.value.is_integer:
            self._assertions.append(f"(or (<= {polynomial} (- 1.0)) (= {polynomial} 0.0) (>= {polynomial} 1.0))")
        return f"({_OPERATORS[clause.signs]} {polynomial} 0.0)"

    def _polynomial(self, polynomial: Polynomial) -> str | None:
        if len(polynomial) > _MOST_TERMS:
            return None
        terms = []
        for exponents, coefficient in polynomial.terms():
            names = [name for atom, k in self.ring.powers(exponents) for name in self._power(atom, k)]
            if len(names) > _MOST_DEGREE:
                return None
            terms.append(f"(* {_number(coefficient)} {' '.join(names)})" if names else _number(coefficient))
        return f"(+ 0.0 {' '.join(terms)})" if terms else "0.0"

    def _power(self, atom: Atom, k: int) -> list[str]:
        if k > self._most_constant_degree and self._ball(atom) is not None:
            self._declare(name := f"v{atom.index}to{k}", atom, k)
            return [name]
        name = f"v{atom.index}"
        if atom not in self.atoms:
            self.atoms[atom] = None
            self._declare(name, atom, 1)
            if atom.signs != ANY:
                self._assertions.append(f"({_OPERATORS[atom.signs]} {name} 0.0)")
            if atom.is_integer:
                self._assertions.append(f"(or (<= {name} (- 1.0)) (= {name} 0.0) (>= {name} 1.0))")
            if atom.power is not None and (defining := self._polynomial(self.ring.defining(atom))):
                self._assertions.append(f"(= {defining} 0.0)")
        if k <= _MOST_POWER or self._ball(atom) is not None:
            return [name] * k
        # A high power becomes a number of its own, with the same sign and on the same side of 1.
        self._declared[high := f"{name}to{k}"] = "Real"
        size = name if k % 2 else f"(* {name} {name})"
        self._assertions += [
            f"(= ({order} {high} {level}) ({order} {size} {level}))" for order in "<>" for level in ("0.0", "1.0")
        ]
        return [high]

    def _declare(self, name: str, atom: Atom, k: int) -> None:
        self._declared[name] = "Real"
        ball = self._ball(atom)
        if ball is not None:
            with ctx.workprec(40):
                ball = ball**k if atom.scale == 1 else ball ** arb(fmpq(k, atom.scale))
                ends = ball.lower(), ball.upper()
            if ball.is_finite() and all(abs(end.man_exp()[1]) < 2000 for end in ends):
                low, high = (_number(exact(as_rational(end))) for end in ends)
                self._assertions.append(f"(and (<= {low} {name}) (<= {name} {high}))")
