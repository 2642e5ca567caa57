"""The normal form: a formula as a rational function of atoms, equal to it wherever it is defined."""

import operator
from contextlib import suppress
from functools import cache, lru_cache, reduce
from typing import Any

import sympy as sp
from flint import ctx, fmpq

from symreject.checker.core import exponentials
from symreject.checker.core.identities import IDENTITIES, binomial_doubts
from symreject.checker.core.ring import Ratio, Ring, product
from symreject.checker.core.rule import Unproved
from symreject.checker.core.script import SIGNS_OF, Comparison
from symreject.checker.core.signs import Signs, declared_signs
from symreject.formula.abstract import Abstract, as_abstract
from symreject.formula.balls import Evaluator, NoValue, as_rational, exact
from symreject.formula.expectation import Moment
from symreject.formula.pieces import BRANCHING, branches
from symreject.formula.records import RECORDS
from symreject.formula.special import Phi
from symreject.formula.trees import build, comparisons, negation, scope_of, substitute, subterms

_LARGEST_EVALUATED = 1000
_NOT_REAL = (sp.IndexedBase, sp.Float, *map(type, (sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I)))


@cache
def _bound_variable(depth: int, position: int, is_integer: bool) -> sp.Dummy:
    return sp.Dummy(f"b{depth}_{position}", real=True, integer=is_integer or None)


def _is_scalar(node: sp.Basic) -> bool:
    return isinstance(node, sp.Expr) and not node.is_Matrix and not isinstance(node, _NOT_REAL)


class Algebra(Signs):
    """Normal forms under a set of hypotheses, which decide the signs that logs, roots and cases depend on.

    `definitions` gives symbols that the hypotheses fix in terms of the others, and `whole` the integer ones.
    """

    def __init__(self, definitions: dict[sp.Symbol, sp.Expr], whole: frozenset[sp.Symbol] = frozenset()) -> None:
        super().__init__(Ring())
        self.definitions, self.whole = definitions, whole
        self._known: dict[sp.Basic, Ratio] = {}
        self._revision = 0
        self._under_way: set[sp.Expr] = set()

    def __call__(self, expr: sp.Expr) -> Ratio:
        if expr not in self._known:
            self._known[expr] = self._normal_form(expr)
        return self._known[expr]

    def settled(self, expr: sp.Expr, less: sp.Expr = sp.S.Zero) -> Ratio:
        """The normal form of a difference, found again if the atoms changed (exp(x) may now be exp(x/2)**2)."""
        value = self(expr) - self(less)
        if self._revision != self.ring.revision and value != 0:
            self._revision = self.ring.revision
            self._known.clear()
            value = self(expr) - self(less)
        return value

    def need_nonzero(self, value: Ratio) -> None:
        if value == 0:
            raise Unproved("a logarithm or a negative power of zero")

    def atom(self, expr: sp.Expr, label: Any, args: tuple = (), inner: tuple = (), **fields: Any) -> Ratio:
        """The value of the atom with this label and these arguments, which is made if it is new."""
        known = (atom for atom in self.ring.labelled(label) if atom.args == args and atom.inner == inner)
        return self.ring.value(next(known, None) or self.ring.add(expr, label=label, args=args, inner=inner, **fields))

    def _normal_form(self, expr: sp.Expr) -> Ratio:
        if expr.is_Rational:
            return self.ring.number(exact(expr))
        if not _is_scalar(expr):
            raise Unproved(f"{expr} is not an exact real number")
        if expr.is_Add:
            return reduce(operator.add, map(self, expr.args))
        if expr.is_Mul:
            return product(self.ring, list(map(self, expr.args)))
        if expr is sp.E:
            return exponentials.exponential(self.ring.number(1), self)
        if expr in self.definitions:
            return self(self.definitions[expr])
        if expr.is_Pow:
            return exponentials.power(expr, self)
        if expr.func in RECORDS:
            return self._function(expr)
        if isinstance(expr, sp.Abs):
            return exponentials.root(self(expr.args[0]), fmpq(1), self)
        if isinstance(expr, BRANCHING):
            return self._cases(expr)
        if isinstance(expr, sp.floor | sp.ceiling):
            turn = 1 if isinstance(expr, sp.floor) else -1
            return self._floor(self(expr.args[0]) * turn) * turn
        return self._opaque(as_abstract(expr))

    def _function(self, call: sp.Expr) -> Ratio:
        head, args = call.func, tuple(map(self, call.args))
        if head in (sp.exp, sp.log):
            normal_form = exponentials.exponential if head is sp.exp else exponentials.logarithm
            return self.note(call, normal_form(args[0], self))
        meaning = RECORDS[head].meaning
        equal = meaning(*call.args) if meaning else None
        if equal is None and any(arg.constant is not None for arg in args):
            # SymPy knows the values at special points, such as Γ(1/2).
            plain = [z if a.constant is None else a.expression() for a, z in zip(args, call.args, strict=True)]
            if all(abs(z) <= _LARGEST_EVALUATED for z in plain if z.is_Rational) and build(head, *plain) != call:
                equal = build(head, *plain)
        # An identity looks at the calls met so far, which may lead back to this very call.
        if equal is None and head in IDENTITIES and call not in self._under_way:
            self._under_way.add(call)
            try:
                if (equal := IDENTITIES[head](self, *call.args)) is not None:
                    return self.note(call, self(equal))
            finally:
                self._under_way.remove(call)
        if equal is not None:
            return self.note(call, self(equal)) if meaning is None else self(equal)
        fields: dict[str, Any] = {}
        if head is sp.sin:
            fields = {"degree": 2, "power": -(self(sp.cos(*call.args, evaluate=False)) ** 2) + 1}
        elif head is sp.binomial:
            fields = {"doubt": self._first_undecided(binomial_doubts(*call.args))}
        elif head is Phi or (head is sp.gamma and self.shows(args[0], ">")):
            fields = {"signs": exponentials.POSITIVE}
        value = self.atom(call, head, args, **fields)
        if head is Phi and call not in self.calls:
            self.evident.append(Comparison(value - 1, SIGNS_OF["<"]))
        return self.note(call, value)

    def _first_undecided(self, tests: Any) -> sp.Basic | None:
        return next((test for test in tests if not self.decides(test) and not self.decides(negation(test))), None)

    def _cases(self, node: sp.Expr) -> Ratio:
        for value, condition in branches(node):
            if self.decides(condition):
                return self(value)
            if not self.decides(negation(condition)):
                doubt = self._first_undecided(comparisons(condition))
                return self.note(node, self.atom(node, node, doubt=doubt, is_integer=bool(node.is_integer)))
        raise Unproved("no case of a piecewise formula applies")

    def _floor(self, z: Ratio) -> Ratio:
        whole = self.ring.number(0)
        for coefficient, piece in z.terms():
            if piece.is_integer and (piece == 1 or coefficient.q == 1):
                whole += piece * coefficient.floor()
        rest = z - whole
        if rest.constant is not None:
            return whole
        call = build(sp.floor, rest.expression())
        if not call.free_symbols:
            with suppress(NoValue), ctx.workprec(100):
                if (known := Evaluator({}).ball(call)).is_exact():
                    return whole + exact(as_rational(known))
        return whole + self.note(call, self.atom(call, sp.floor, (rest,), is_integer=True))

    def _opaque(self, node: sp.Expr) -> Ratio:
        """A term of which nothing is known, except that equal arguments give equal values."""
        facts: dict[str, Any] = {
            "signs": declared_signs(node),
            "is_integer": node in self.whole or bool(node.is_integer),
        }
        if isinstance(node, Abstract | sp.Indexed):
            label = node.args[:3] if isinstance(node, Abstract) else node.base
            arguments = node.arguments if isinstance(node, Abstract) else node.indices
            return self.atom(node, label, tuple(map(self, arguments)), **facts)
        scope = scope_of(node)
        # Renaming the variable of a derivative makes a new `Subs`, and so on for ever.
        if isinstance(node, sp.Subs) or (scope is None and not isinstance(node, Moment)):
            return self.atom(node, node, **facts)
        # A sign inside it may call for a fact that mentions the node itself.
        if node in self._under_way:
            return self.atom(node, node)
        self._under_way.add(node)
        try:
            inside, outside, extra = self._parts(node)
            shape = tuple(None if _is_scalar(part) else part for part in (*inside, *outside))
            inner, args = (tuple(self(p) for p in parts if _is_scalar(p)) for parts in (inside, outside))
            return self.atom(node, (node.func, shape, extra), args, inner)
        except Unproved:
            return self.atom(node, node)
        finally:
            self._under_way.remove(node)

    def _parts(self, node: sp.Expr) -> tuple[tuple, tuple, Any]:
        """What lies inside and outside a binder, with the bound variables under standard names."""
        scope = scope_of(node)
        if scope is None:
            return node.args, (), None
        # The depth of the binders within keeps an inner variable apart from an outer one.
        depth = _binder_depth(scope.inside)
        whole = isinstance(node, sp.Sum | sp.Product)
        inside = substitute(scope.inside, {v: _bound_variable(depth, i, whole) for i, v in enumerate(scope.variables)})
        side = node.args[3] if isinstance(node, sp.Limit) else None
        return tuple(inside) if isinstance(inside, sp.Tuple) else (inside,), scope.outside, side


@lru_cache(maxsize=4096)
def _binder_depth(expr: sp.Basic) -> int:
    scopes = (scope_of(node) for node in subterms(expr))
    return max((1 + _binder_depth(scope.inside) for scope in scopes if scope), default=0)
