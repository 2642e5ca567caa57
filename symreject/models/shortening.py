"""Short forms of derived formulas. They are proposals: the checker proves each equal to what it came from."""

from functools import cache, lru_cache

import sympy as sp

from symreject.formula.nodes import Binder
from symreject.formula.special import PhiInv, logit
from symreject.formula.trees import map_children, relation, transform
from symreject.laws.numbers import approximate, truth

# Past this size, factoring costs more time than the shorter form is worth.
_MOST_OPERATIONS = 120


def is_logarithm(term: sp.Expr) -> bool:
    """Whether it is a rational multiple of a log or a logit."""
    return isinstance(term.as_coeff_Mul()[1], sp.log | logit)


def joined_logs(total: sp.Expr) -> sp.Expr:
    """A sum, with its whole multiples of the logarithms of fractions as one."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(total)]
    plain = [
        (k, f) for k, f in terms if isinstance(f, sp.log) and f.args[0].is_Rational and k.is_Integer and abs(k) < 9
    ]
    return total - sp.Add(*(k * f for k, f in plain)) + sp.log(sp.Mul(*(f.args[0] ** k for k, f in plain)))


def with_odds(expr: sp.Expr) -> sp.Expr:
    """exp(k logit(u)) as a power of u/(1 - u), for a rational k."""

    def change(node: sp.Basic) -> sp.Basic:
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(node.exp)] if isinstance(node, sp.exp) else []
        logits = [(k, call) for k, call in terms if isinstance(call, logit)]
        if not logits:
            return node
        odds = sp.Mul(*((call.args[0] / (1 - call.args[0])) ** k for k, call in logits))
        return odds * sp.exp(node.exp - sp.Add(*(k * call for k, call in logits)))

    return expr if expr.has(Binder) else transform(expr, change)


@lru_cache(maxsize=1024)
def shortened(expr: sp.Expr) -> sp.Expr:
    """`expr` with each argument of a function in its shortest form."""

    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        # Equality of two inverse hyperbolic sines, as in Student's law, is slow to prove unless they are the same.
        if isinstance(node, Binder | logit | sp.asinh) or _is_sum_of_logs(node):
            return node
        is_call = isinstance(node, sp.Function | sp.Pow) and not node.is_Piecewise
        return _undone(map_children(node, lambda child: _shortest(visit(child)) if is_call else visit(child)))

    return _shortest(visit(expr))


def _is_sum_of_logs(node: sp.Basic) -> bool:
    return node.is_Add and all(map(is_logarithm, node.args))


def _undone(node: sp.Basic) -> sp.Basic:
    """A function of its own inverse. Every base that is met here is positive."""
    if isinstance(node, sp.log):
        grown, rest = sp.sift(sp.Mul.make_args(node.args[0]), lambda f: isinstance(f, sp.exp), binary=True)
        return sp.Add(*(f.exp for f in grown)) + sp.log(sp.Mul(*rest)) if grown else node
    if isinstance(node, sp.exp) and node.exp.is_Mul:
        power, call = node.exp.as_independent(sp.log, as_Add=False)
        return call.args[0] ** power if isinstance(call, sp.log) else node
    if isinstance(node, sp.floor | sp.ceiling) and not node.free_symbols:
        nearest = sp.floor(approximate(node.args[0], 100) + sp.S.Half)
        side = -1 if isinstance(node, sp.floor) else 1
        return nearest + side * int(bool(truth(relation(side * (node.args[0] - nearest), ">"))))
    if isinstance(node, PhiInv) and (1 - node.args[0]).is_Atom and node.args[0].is_Add:
        return -PhiInv(1 - node.args[0])
    if node.is_Pow and isinstance(node.base, sp.exp):
        return sp.exp(node.base.exp * node.exp)
    if node.is_Pow and not node.exp.is_Integer:
        factors = sp.Mul.make_args(node.base)
        roots, rest = sp.sift(
            factors, lambda f: f.is_Pow and (f.exp * node.exp).is_Integer and not f.exp.is_Integer, binary=True
        )
        return sp.Mul(*(f.base ** (f.exp * node.exp) for f in roots)) * sp.Mul(*rest) ** node.exp
    return node


@lru_cache(maxsize=4096)
def _shortest(expr: sp.Expr) -> sp.Expr:
    if expr.is_Atom or _is_sum_of_logs(expr) or not isinstance(expr, sp.Expr) or (expr.has(Binder) and expr.is_number):
        return expr
    hidden: dict[sp.Expr, sp.Dummy] = {}

    def hide(node: sp.Expr) -> sp.Expr:
        if node.is_Atom:
            return node
        if not _is_sum_of_logs(node) and (node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)):
            return node.func(*map(hide, node.args))
        return hidden.setdefault(node, _mask(len(hidden)))

    forms = _forms(hide(expr), tuple(hidden.values()))
    shown = {mask: node for node, mask in hidden.items()}
    if expr.has(Binder) and len(forms) > 1:
        # Counting the operations in an implicit boundary would take long, and tell nothing.
        return min(forms, key=_length).xreplace(shown)
    return min((form.xreplace(shown) for form in forms), key=_length) if len(forms) > 1 else expr


def _length(form: sp.Expr) -> int:
    """A fraction inside a denominator reads worse than its operations suggest."""
    denominators = [p.base for p in form.atoms(sp.Pow) if p.exp == -1 and p.base.is_Add]
    nested = (f for total in denominators for f in total.args if f.is_Pow and f.exp.is_Integer and f.exp < 0)
    return sp.count_ops(form) + 2 * len(list(nested))


@cache
def _mask(number: int) -> sp.Dummy:
    return sp.Dummy()


@lru_cache(maxsize=1024)
def _forms(rational: sp.Expr, masks: tuple[sp.Dummy, ...]) -> list[sp.Expr]:
    """As it is, collected by the masks, factored, and with a minus sign moved into a sum."""
    if not rational.has(sp.Add) or sp.count_ops(rational) > _MOST_OPERATIONS:
        return [rational]
    forms = [rational]
    if masks and rational.is_polynomial(*masks):
        terms = sp.Poly(rational, *masks).terms()
        forms.append(sp.Add(*(_factored(c) * sp.Mul(*map(sp.Pow, masks, powers)) for powers, c in terms)))
    forms.append(_factored(rational))
    sums = [factor for factor in sp.Mul.make_args(rational) if factor.is_Add]
    if rational.is_Mul and sums and rational.could_extract_minus_sign():
        forms.append(sp.Mul(-sums[0], -rational / sums[0]))
    return list(dict.fromkeys(forms))


def _factored(rational: sp.Expr) -> sp.Expr:
    """`sympy.factor`, which is spared a sum in which no symbol is shared or squared."""
    symbols = [node for node in sp.preorder_traversal(rational) if node.is_Symbol]
    is_plain = len(symbols) == len({*symbols}) and not any(p.exp != -1 or p.base.is_Add for p in rational.atoms(sp.Pow))
    return sp.factor_terms(rational) if is_plain else sp.factor(rational)
