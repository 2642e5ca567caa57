"""One unknown of a system of equations or of a global minimiser."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.formula.abstract import Abstract
from symreject.formula.expectation import Moment
from symreject.formula.nodes import Binder, Integral
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.sharing import with_shared_sums
from symreject.formula.slopes import slope
from symreject.formula.trees import any_of, comparisons, conjuncts, map_children, relation, substitute, subterms

# Larger equations slow every proof down and help none.
_MOST_TERMS_IN_FACTS = 100


class Problem(sp.Atom):
    """A concrete goal with its region, unknowns and landmarks, as a function of `parameters`.

    It is an atom, so that SymPy does not walk through it at each of the many places where a solution is used.
    """

    __slots__ = ("content",)

    def __new__(cls, content: sp.Tuple) -> "Problem":
        problem = super().__new__(cls)
        problem.content = content
        return problem

    def _hashable_content(self) -> tuple[sp.Tuple]:
        return (self.content,)

    def __getnewargs__(self) -> tuple[sp.Tuple]:
        return (self.content,)

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.content)

    def _sympyrepr(self, printer: Any) -> str:
        return f"Problem({printer._print(self.content)})"

    def sort_key(self, order: Any = None) -> tuple:
        return self.class_key(), (1, (_text(self),)), sp.S.One.sort_key(), sp.S.One

    goal = property(lambda self: self.content[0])
    region = property(lambda self: self.content[1])
    unknowns = property(lambda self: tuple(self.content[2]))
    landmarks = property(lambda self: tuple(self.content[3]))
    parameters = property(lambda self: tuple(self.content[4]))
    minimises = property(lambda self: not isinstance(self.goal, sp.Tuple))


class Solution(Binder):
    """The unknown at `index`, counted from 0, at the one point of an open region that meets a goal.

    The goal is a `Tuple` of expressions that must all be 0, or one expression that must be least. Without
    exactly one such point there is no value. The search for it is numerical, and starts from the `landmarks`:
    numbers on the scale of the unknowns, which are no part of the meaning.
    """

    @classmethod
    def of(
        cls, goal: sp.Basic, unknowns: Iterable[sp.Symbol], region: sp.Basic = sp.true, landmarks: Iterable = ()
    ) -> tuple["Solution", ...]:
        """A node for each unknown."""
        bound, marks = sp.Tuple(*unknowns), sp.Tuple(*landmarks)
        if sp.Tuple(goal, region, marks).has(Moment, Abstract, AppliedUndef):
            inside, outside = sp.Tuple(goal, region), marks
        else:
            (inside, outside), bound = _sealed(sp.Tuple(goal, region, bound, marks)), sp.Tuple()
        count = len(bound or inside.unknowns)
        return tuple(cls(inside, bound, sp.Integer(i), outside) for i in range(count))

    @cached_property
    def _content(self) -> sp.Tuple:
        inside, bound, _, outside = self.args
        if not isinstance(inside, Problem):
            return sp.Tuple(*inside, bound, outside)
        return substitute(inside.content[:4], dict(zip(inside.parameters, outside, strict=True)))

    goal = property(lambda self: self._content[0])
    region = property(lambda self: self._content[1])
    unknowns = property(lambda self: tuple(self._content[2]))
    landmarks = property(lambda self: tuple(self._content[3]))
    index = property(lambda self: int(self.args[2]))

    @property
    def sealed(self) -> tuple[Problem, sp.Tuple]:
        """The problem, and the values of its parameters."""
        return (self.args[0], self.args[3]) if isinstance(self.args[0], Problem) else _sealed(self._content)

    @property
    def minimises(self) -> bool:
        return not isinstance(self.goal, sp.Tuple)

    @property
    def siblings(self) -> tuple["Solution", ...]:
        """The nodes of all the unknowns, this one included."""
        return tuple(self.func(*self.args[:2], sp.Integer(i), self.args[3]) for i in range(len(self.unknowns)))

    @property
    def equations(self) -> tuple[sp.Expr, ...]:
        """What is 0 at the solution, in the unknowns: for a minimiser off any kink, the gradient."""
        return _gradient(self.goal, self.unknowns) if self.minimises else tuple(self.goal)

    def at_solution(self, expr: sp.Basic) -> sp.Basic:
        """An expression in the unknowns, at their values."""
        return substitute(expr, dict(zip(self.unknowns, self.siblings, strict=True)))

    def enclose(self, evaluator: Any) -> Any:
        from symreject.formula.solving import enclose_solution

        return enclose_solution(*self.sealed, evaluator)[self.index]

    def facts(self) -> list[sp.Basic]:
        """It lies in its region and, where the goal is smooth, solves its equations."""
        known = list(conjuncts(self.region))
        # To work out an integral or a case that ends at the solution, the checker would ask for these facts again.
        if (
            not self.goal.has(Moment, Abstract, Integral, sp.Piecewise)
            and _is_short(self.goal)
            and _is_short(*self.equations)
        ):
            on_a_kink = [relation(gap, "==") for gap in self._switches()] if self.minimises else []
            known += [any_of(relation(equation, "=="), *on_a_kink) for equation in self.equations]
        return [self.at_solution(fact) for fact in known]

    def regularity(self) -> list[tuple[str, str, sp.Basic | None]]:
        """What the implicit function theorem needs."""
        self._refuse_expectations()
        off = [("off a jump", "the goal is smooth at the solution", relation(gap, "!=")) for gap in self._switches()]
        regular = ("nonsingular Jacobian", "of the equations", relation(self._jacobian().det("berkowitz"), "!="))
        needs = [(kind, text, self.at_solution(statement)) for kind, text, statement in (*off, regular)]
        return [("uniqueness", "the solution is unique, and stays so nearby", None), *needs]

    def _switches(self) -> list[sp.Expr]:
        cases = [case for node in subterms(self.goal) if isinstance(node, BRANCHING) for case in branches(node)]
        gaps = (switch.lhs - switch.rhs for _, condition in cases for switch in comparisons(condition))
        return [gap for gap in dict.fromkeys(gaps) if gap.has(*self.unknowns)]

    def _jacobian(self) -> sp.Matrix:
        return sp.Matrix([_gradient(equation, self.unknowns) for equation in self.equations])

    def _refuse_expectations(self) -> None:
        if self.goal.has(Moment):
            raise NotImplementedError("differentiate a functional at a law, as sr.value(T, at=law).result")

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        self._refuse_expectations()
        # Cramer's rule.
        jacobian, moved = self._jacobian(), self._jacobian()
        moved[:, self.index] = sp.Matrix([-slope(equation, symbol) for equation in self.equations])
        entries = {sp.Dummy(): self.at_solution(entry) for entry in (*moved, *jacobian)}
        size, names, entries = len(self.unknowns), list(entries), with_shared_sums(entries)
        above, below = (sp.Matrix(size, size, half).det("laplace") for half in (names[: size**2], names[size**2 :]))
        return (above / below).xreplace(entries)

    def _sympystr(self, printer: Any) -> str:
        parts = [self.goal, sp.Tuple(*self.unknowns), *([] if self.region is sp.true else [self.region])]
        return f"{'argmin' if self.minimises else 'solve'}({printer.stringify(parts, ', ')})[{self.index}]"

    def _latex(self, printer: Any) -> str:
        unknowns = ", ".join(map(printer._print, self.unknowns))
        under = unknowns if self.region is sp.true else printer._print(self.region)
        if self.minimises:
            whole = rf"\operatorname*{{arg\,min}}_{{{under}}} {printer._print(self.goal)}"
        else:
            whole = rf"({unknowns}) : " + r",\ ".join(f"{printer._print(equation)} = 0" for equation in self.goal)
        return rf"\left[{whole}\right]_{{{self.index + 1}}}"


def _is_short(*formulas: sp.Basic) -> bool:
    return len([*subterms(*formulas)]) <= _MOST_TERMS_IN_FACTS


_text = lru_cache(maxsize=256)(str)


@lru_cache(maxsize=256)
def _sealed(content: sp.Tuple) -> tuple[Problem, sp.Tuple]:
    """Each symbol, and each inner root or integral that does not move with the unknowns, becomes a parameter."""
    free = content.free_symbols - {*content[2]}
    values: dict[sp.Basic, sp.Dummy] = {}

    def seal(node: sp.Basic) -> sp.Basic:
        if node in free or (isinstance(node, Binder) and node.free_symbols <= free):
            return values.setdefault(node, sp.Dummy("parameter", dummy_index=len(values), real=True))
        return map_children(node, seal)

    return Problem(sp.Tuple(*seal(content), sp.Tuple(*values.values()))), sp.Tuple(*values)


@lru_cache(maxsize=1024)
def _gradient(expr: sp.Expr, unknowns: tuple[sp.Symbol, ...]) -> tuple[sp.Expr, ...]:
    return tuple(slope(expr, unknown) for unknown in unknowns)
