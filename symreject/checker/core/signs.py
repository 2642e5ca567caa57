"""Deciding statements about normal forms: by inspection where that is enough, and otherwise through z3."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx
from sympy.core.relational import Relational

from symreject.checker.core import smt
from symreject.checker.core.facts import facts_of, facts_of_pair
from symreject.checker.core.probes import Probes
from symreject.checker.core.ring import Atom, Polynomial, Ratio, Ring, factors, has_real_root, times
from symreject.checker.core.rule import Unproved
from symreject.checker.core.script import ANY, SIGNS_OF, Clause, Comparison, Script, atoms_in
from symreject.formula.abstract import Abstract
from symreject.formula.balls import Evaluator, NoValue, sign
from symreject.formula.trees import relation

# How much z3 is told: the hypotheses, also facts about each call, also facts about pairs of calls.
_HYPOTHESES, _FACTS, _PAIRS = range(3)
_MOST_PAIRED_CALLS, _MOST_ELIMINATED_DEGREE = 9, 100
_CONNECTIVES = {sp.And: "and", sp.Or: "or", sp.Not: "not", sp.Implies: "=>", sp.Equivalent: "=", sp.ITE: "ite"}
DECLARED_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<=", "nonzero": "!="}


def declared_signs(node: sp.Expr) -> frozenset[int]:
    """The signs that a symbol, a datum or a named function may have by its declaration."""
    if isinstance(node, Abstract):
        kind = "" if any(node.orders) else node.kind.replace("density", "nonnegative")
    elif node.is_Atom or isinstance(node, sp.Indexed):
        kind = next((k for k in ("positive", "negative", *DECLARED_SIGNS) if getattr(node, f"is_{k}")), "")
    else:
        kind = ""
    return SIGNS_OF[DECLARED_SIGNS[kind]] if kind else ANY


def declared_comparisons(symbol: sp.Expr) -> list[sp.Basic]:
    """The declared sign as a statement, if there is one."""
    return [relation(symbol, sign) for sign, allowed in SIGNS_OF.items() if allowed == declared_signs(symbol)]


def _product(left: frozenset[int], right: frozenset[int], power: int = 1) -> frozenset[int]:
    return frozenset(a * b ** (2 - power % 2) for a in left for b in right)


def _with_arguments(atoms: list[Atom]) -> list[Atom]:
    inner = list(dict.fromkeys(inner for atom in atoms for arg in atom.args for inner in arg.atoms))
    return [*atoms, *_with_arguments(inner)] if inner else atoms


class _Equation(NamedTuple):
    """atom × coefficient = value, with a coefficient that is not zero."""

    atom: Atom
    coefficient: Ratio
    value: Ratio


class Signs:
    """The hypotheses in normal form, and what follows from them. A subclass supplies the normal form."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.clauses: list[Clause] = []
        self.calls: dict[sp.Expr, Ratio] = {}
        # Signs that are known without asking z3.
        self.evident: list[Comparison] = []
        self._equations: list[_Equation] = []
        self._facts: dict[sp.Basic, Clause] = {}
        self._balls: dict[Atom, arb | None] = {}
        self._answers: dict[Any, bool] = {}
        self._probes = Probes(ring.atoms, self.clauses)

    def __call__(self, expr: sp.Expr) -> Ratio:
        raise NotImplementedError

    def settled(self, expr: sp.Expr, less: sp.Expr = sp.S.Zero) -> Ratio:
        raise NotImplementedError

    def note(self, call: sp.Expr, value: Ratio) -> Ratio:
        """Remember a call, so that z3 can be told about it."""
        self.calls.setdefault(call, value)
        return value

    def assume(self, statement: sp.Basic) -> None:
        clause = self.clause(statement)
        self.clauses.append(clause)
        self._answers = {question: True for question, answer in self._answers.items() if answer}
        if isinstance(clause, Comparison):
            self.evident.append(clause)
            if clause.signs == {0}:
                self._solve(self._modulo_equations(clause.value))

    def clause(self, statement: sp.Basic) -> Clause:
        """The statement in normal form. A part that has none becomes an unknown truth value."""
        if statement is sp.true or statement is sp.false:
            return bool(statement)
        if statement.func in _CONNECTIVES:
            head, parts = _CONNECTIVES[statement.func], [self.clause(part) for part in statement.args]
            if head in ("and", "or"):
                if any(part is (head == "or") for part in parts):
                    return head == "or"
                parts = [part for part in parts if not isinstance(part, bool)]
                return [head, *parts] if len(parts) > 1 else parts[0] if parts else head == "and"
            return [head, *parts]
        if not isinstance(statement, Relational):
            return None
        left, right = statement.args
        if {left, right} & {sp.oo, -sp.oo}:
            ranks = [(side is sp.oo) - (side is -sp.oo) for side in statement.args]
            finite = all(side in (sp.oo, -sp.oo) or not side.has(sp.Limit, sp.oo, -sp.oo) for side in statement.args)
            return max(-1, min(1, ranks[0] - ranks[1])) in SIGNS_OF[statement.rel_op] if finite else None
        if left.is_Add and right.is_Add and not left.is_Matrix and len(shared := {*left.args} & {*right.args}) > 2:
            # Long sums of fractions are costly to bring to one denominator.
            left, right = (sp.Add(*(term for term in side.args if term not in shared)) for side in (left, right))
        try:
            return self._comparison(self.settled(left, right), SIGNS_OF[statement.rel_op])
        except Unproved:
            return None

    def _comparison(self, value: Ratio, wanted: frozenset[int]) -> Clause:
        """The sign of a quotient is that of a product, from which factors of known sign are dropped."""
        if (constant := value.constant) is not None:
            return sign(constant) in wanted
        if self._equations and self._modulo_equations(value) == 0:
            return 0 in wanted
        possible, rest = self._inspect(value)
        if possible <= wanted or not possible & wanted:
            return possible <= wanted
        return Comparison(rest, wanted)

    def evident_signs(self, value: Ratio) -> frozenset[int]:
        """The signs that are left possible by inspection alone."""
        return self._inspect(value)[0]

    def _inspect(self, value: Ratio) -> tuple[frozenset[int], Ratio]:
        (constant, above), (divisor, below) = factors(value.top), factors(value.bottom)
        possible, rest = frozenset((sign(constant * divisor),)), value.top * 0 + sign(constant * divisor)
        for position, (factor, k) in enumerate([*above, *below]):
            signs = self._signs_of_factor(factor) - ({0} if position >= len(above) else set())
            possible, power = _product(possible, signs, k), _product(frozenset((1,)), signs, k)
            rest = rest * min(power) if len(power) == 1 else times(rest, factor ** (2 - k % 2))
        return possible or ANY, Ratio(self.ring, rest)

    def _signs_of_factor(self, factor: Polynomial) -> frozenset[int]:
        atoms = self.ring.atoms_of(factor)
        if all(self.ball(atom) is not None for atom in atoms):
            for bits in (100, 3000):
                try:
                    with ctx.workprec(bits):
                        return frozenset((sign(Evaluator({})(self.ring.expression(factor))),))
                except NoValue:
                    continue
        terms = []
        for exponents, coefficient in factor.terms():
            term = frozenset((sign(coefficient),))
            for atom, k in self.ring.powers(exponents):
                term = _product(term, atom.signs, k)
            terms.append(term)
        signs = frozenset().union(*terms)
        signs = (
            ANY if signs >= {-1, 1} and len(terms) > 1 else signs - ({0} if any(0 not in t for t in terms) else set())
        )
        if signs == ANY and len(atoms) == 1 and not has_real_root(factor):
            signs = frozenset((sign(factor.leading_coefficient()),))
        for stated, allowed in self.evident:
            if stated.top == factor or stated.top == -factor:
                signs &= allowed if stated.top == factor else frozenset(-s for s in allowed)
        if len(atoms) == 1 and factor == self.ring.variable(atoms[0]) and signs:
            atoms[0].signs = signs
        return signs or ANY

    def ball(self, atom: Atom) -> arb | None:
        """A ball around the atom's variable, if it is a constant that can be evaluated."""
        if atom not in self._balls and atom.expr.free_symbols:
            self._balls[atom] = None
        if atom not in self._balls:
            try:
                with ctx.workprec(100):
                    self._balls[atom] = Evaluator({}).ball(atom.expr)
            except NoValue:
                self._balls[atom] = None
        return self._balls[atom]

    def _solve(self, zero: Ratio) -> None:
        for atom in zero.atoms:
            coefficient = self.coefficient(zero, atom)
            if coefficient and atom.power is None and self.shows(coefficient, "!="):
                variable = Ratio(self.ring, self.ring.variable(atom))
                self._equations.append(
                    _Equation(atom, coefficient, coefficient * variable - Ratio(self.ring, zero.top))
                )
                return

    def coefficient(self, zero: Ratio, atom: Atom) -> Ratio | None:
        """The coefficient of the atom in the numerator, if it is linear there."""
        if atom.scale != 1 or zero.top.degrees()[-1 - atom.index] != 1:
            return None
        return Ratio(self.ring, zero.top.derivative(f"v{atom.index}"))

    def _modulo_equations(self, value: Ratio) -> Ratio:
        """A polynomial that is zero exactly where the value is, without the atoms that the equations fix."""
        top = value.top
        for atom, coefficient, solved in self._equations:
            degree, variable = top.degrees()[-1 - atom.index], self.ring.variable(atom)
            if 0 < degree <= _MOST_ELIMINATED_DEGREE and atom.scale == 1:
                rest, top, scale = top, top * 0, top * 0 + 1
                for k in range(degree, -1, -1):
                    part, rest = divmod(rest, variable**k)
                    top, scale = times(top, solved.top) + times(part, scale), times(scale, coefficient.top)
        return Ratio(self.ring, top)

    def shows(self, value: Ratio, comparison: str) -> bool:
        """Whether `value comparison 0` follows, with little effort."""
        return self.follows(self._comparison(value, SIGNS_OF[comparison]), "quick")

    def decides(self, statement: sp.Basic, effort: str = "quick") -> bool:
        """Whether the statement follows."""
        if (statement, effort) not in self._answers:
            self._answers[statement, effort] = self.follows(self.clause(statement), effort)
        return self._answers[statement, effort]

    def follows(self, goal: Clause, effort: str) -> bool:
        if goal is True or (effort == "quick" and (goal is False or goal is None)):
            return goal is True
        seeds = atoms_in(goal) or self.ring.atoms
        if any(atom.args or not atom.expr.is_Atom for atom in seeds) or effort == "full":
            if self._probes.contradict(goal):
                return False
            plans = [(_FACTS, "quick"), (_PAIRS, effort)]
        else:
            plans = [(_HYPOTHESES, "quick")]
        if effort == "full" and any(atom.label is sp.floor for atom in atoms_in(goal)):
            plans.append((_FACTS, "integer"))
        scripts = ((self.script([["not", goal]], seeds, detail), plan) for detail, plan in plans)
        problems = ((script.text(integers=plan == "integer"), plan) for script, plan in scripts)
        return any(smt.solve(problem, plan)[0] == "unsat" for problem, plan in problems)

    def script(self, clauses: list[Clause], seeds: Any, detail: int = _PAIRS) -> Script:
        """The clauses, with every hypothesis and fact that is linked to the seeds by shared atoms."""
        clauses, atoms, calls = list(clauses), dict.fromkeys(seeds), []
        reach: Any = _with_arguments if detail >= _FACTS else list
        waiting = [(clause, reach(atoms_in(clause))) for clause in self.clauses]
        size = -1
        while size != len(atoms):
            size = len(atoms)
            atoms |= dict.fromkeys(_with_arguments(list(atoms)))
            linked = [clause for clause, inside in waiting if not inside or not atoms.keys().isdisjoint(inside)]
            waiting = [(clause, inside) for clause, inside in waiting if inside and atoms.keys().isdisjoint(inside)]
            for call, value in list(self.calls.items()) if detail >= _FACTS else ():
                if call not in calls and (inside := value.atoms) and atoms.keys() >= set(inside):
                    calls.append(call)
                    linked += map(self._fact, facts_of(call))
            clauses += linked
            atoms |= dict.fromkeys(atom for clause in linked for atom in atoms_in(clause))
        if detail >= _PAIRS:
            for first, second in combinations(calls[:_MOST_PAIRED_CALLS], 2):
                clauses += map(self._fact, facts_of_pair(first, second))
            clauses += self._congruences(list(atoms))
        return Script(self.ring, clauses, self.ball, thorough=detail >= _PAIRS)

    def _fact(self, statement: sp.Basic) -> Clause:
        if statement not in self._facts:
            # Putting a fact in normal form may ask for signs, and so for this same fact.
            self._facts[statement] = True
            self._facts[statement] = self.clause(statement)
        return self._facts[statement]

    def _congruences(self, atoms: list[Atom]) -> Iterator[Clause]:
        zero = SIGNS_OF["=="]
        for one, other in combinations([atom for atom in atoms if atom.args and atom.power is None], 2):
            alike = (one.label, one.inner, len(one.args)) == (other.label, other.inner, len(other.args))
            if alike and one.label not in (sp.exp, sp.log):
                same = [self._comparison(a - b, zero) for a, b in zip(one.args, other.args, strict=True)]
                bottoms = (Ratio(self.ring, arg.bottom) for arg in (*one.args, *other.args))
                same += [self._comparison(bottom, SIGNS_OF["!="]) for bottom in bottoms]
                if not any(part is False for part in same):
                    yield ["=>", ["and", True, *same], Comparison(self.ring.value(one) - self.ring.value(other), zero)]
