"""From hypotheses to normal forms. Each equation that fixes a symbol is used to remove that symbol."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.algebra import Algebra
from symreject.checker.core.script import Comparison
from symreject.checker.core.signs import declared_comparisons
from symreject.formula.pieces import BRANCHING
from symreject.formula.trees import subterms


def algebra_under(hypotheses: tuple[sp.Basic, ...]) -> Algebra:
    floors = (h for h in hypotheses if isinstance(h, sp.Eq) and isinstance(h.lhs, sp.floor))
    whole = frozenset(h.rhs for h in floors if h.rhs.is_Symbol and h.lhs.args[0] == h.rhs)
    # The signs in a hypothesis are decided by those before it, so the plain ones go first.
    ordered = sorted(hypotheses, key=_intricacy)
    definitions: dict[sp.Symbol, sp.Expr] = {}
    while True:
        algebra = Algebra(dict(definitions), whole)
        for hypothesis in [*(fact for s in definitions for fact in declared_comparisons(s)), *ordered]:
            # Under a root a symbol is rescaled, and can then no longer be solved for.
            if _has_root(hypothesis) and next(_solved_symbols(algebra), None):
                break
            algebra.assume(hypothesis)
        solved = next(_solved_symbols(algebra), None)
        if solved is None:
            return algebra
        definitions[solved[0]] = solved[1]


def _intricacy(statement: sp.Basic) -> tuple[int, bool]:
    def is_rational(node: sp.Basic) -> bool:
        return not (isinstance(node, (sp.Function, *BRANCHING)) or (node.is_Pow and not node.exp.is_Integer))

    return sum(not is_rational(node) for node in subterms(statement)), not isinstance(statement, Relational)


def _has_root(statement: sp.Basic) -> bool:
    return any(node.is_Pow and not node.exp.is_Integer and not node.base.is_number for node in subterms(statement))


def _solved_symbols(algebra: Algebra) -> Iterator[tuple[sp.Symbol, sp.Expr]]:
    for clause in algebra.clauses:
        if isinstance(clause, Comparison) and clause.signs == {0}:
            atoms = clause.value.atoms
            for atom in sorted(atoms, key=lambda atom: (not atom.expr.is_Dummy, atom.is_integer)):
                others = {s for other in atoms if other is not atom for s in other.expr.free_symbols}
                if type(atom.expr) in (sp.Symbol, sp.Dummy) and atom.expr not in others and atom.power is None:
                    coefficient = algebra.coefficient(clause.value, atom)
                    # An atom that was met before a symbol was removed may still mention it.
                    if coefficient and not others & algebra.definitions.keys() and algebra.shows(coefficient, "!="):
                        value = algebra.ring.value(atom) - clause.value / coefficient
                        if value.is_integer or not atom.is_integer:
                            yield atom.expr, value.expression()
