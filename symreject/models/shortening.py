"""Short forms of derived formulas. They are proposals: the checker proves each equal to what it came from."""

from collections.abc import Iterable

import sympy as sp

from symreject.formula.nodes import Binder
from symreject.formula.special import PhiInv
from symreject.formula.trees import map_children

# Past this size, factoring costs more time than the shorter form is worth.
_MOST_OPERATIONS = 120


def shortened(expr: sp.Expr, keep: Iterable[sp.Expr] = ()) -> sp.Expr:
    """`expr` with each argument of a function in its shortest form. The sums in `keep` stay whole."""
    whole, done = [part for part in keep if part.is_Add], {}

    def visit(node: sp.Basic) -> sp.Basic:
        if node not in done:
            done[node] = (
                node if isinstance(node, Binder) or node in whole else _undone(map_children(node, argument(node)))
            )
        return done[node]

    def argument(parent: sp.Basic) -> object:
        plain = parent.is_Add or parent.is_Mul or not isinstance(parent, sp.Function | sp.Pow) or parent.is_Piecewise
        return visit if plain else lambda child: _shortest(visit(child), whole)

    result = visit(expr)
    return _shortest(result, whole) if result.is_Pow or result.is_Mul else result


def _undone(node: sp.Basic) -> sp.Basic:
    """A function of its own inverse. Every base that is met here is positive."""
    if isinstance(node, sp.log) and isinstance(node.args[0], sp.exp):
        return node.args[0].exp
    if isinstance(node, PhiInv) and (1 - node.args[0]).is_Atom and node.args[0].is_Add:
        return -PhiInv(1 - node.args[0])
    if node.is_Pow and node.base.has(sp.Pow) and node.exp.free_symbols:
        return min(node, sp.powdenest(sp.expand_power_base(node, force=True), force=True), key=sp.count_ops)
    return node


def _shortest(expr: sp.Expr, whole: list[sp.Expr]) -> sp.Expr:
    if expr.is_Atom or expr in whole or not isinstance(expr, sp.Expr):
        return expr
    hidden: dict[sp.Expr, sp.Dummy] = {}

    def hide(node: sp.Expr) -> sp.Expr:
        if node.is_Atom:
            return node
        if node not in whole and (node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)):
            return node.func(*map(hide, node.args))
        return hidden.setdefault(node, sp.Dummy())

    rational = hide(expr)
    if sp.count_ops(rational) > _MOST_OPERATIONS or not rational.has(sp.Add):
        return expr
    shown, forms = {dummy: node for node, dummy in hidden.items()}, [rational, sp.factor(rational)]
    if hidden and rational.is_polynomial(*shown):
        terms = sp.Poly(rational, *shown).terms()
        forms.insert(1, sp.Add(*(sp.factor(c) * sp.Mul(*map(sp.Pow, shown, powers)) for powers, c in terms)))
    return min((form.xreplace(shown) for form in forms), key=sp.count_ops)
