"""The truth of one comparison along an interval, from a margin that has its sign and is monotone."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from symreject.checker.core.constants import certain
from symreject.checker.core.context import Context
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_continuous
from symreject.formula.balls import NoValue
from symreject.formula.domains import domain
from symreject.formula.nodes import Root
from symreject.formula.special import Phi, logit, phi
from symreject.formula.trees import all_of, negation, relation, substitute, transform
from symreject.laws.law import within
from symreject.laws.numbers import approximate, truth
from symreject.laws.zeros import point_between, sign_changes

_SEARCHED = "the likelihood ratio turns and meets the level only at the roots found (checked numerically)"


class Margin(NamedTuple):
    """A proposal: between the two ends, the sides of a comparison differ by `scale` × (exp(`value`) - 1), where the
    scale is positive and the value rises (`direction` 1) or falls (-1).

    exp(`power` × value) may be simpler than the value itself.
    """

    value: sp.Expr
    scale: sp.Expr
    lower: sp.Expr
    upper: sp.Expr
    direction: int
    power: sp.Expr = sp.S.One


class Run(NamedTuple):
    """A proposal that a comparison holds, or fails, at all points strictly between `lower` and `upper`."""

    lower: sp.Expr
    upper: sp.Expr
    holds: bool
    margin: Margin | None = None

    def moved(self, mapping: Mapping[sp.Basic, sp.Basic]) -> "Run":
        if self.margin is None:
            return self
        value, scale = (substitute(part, mapping) for part in self.margin[:2])
        return self._replace(margin=self.margin._replace(value=value, scale=scale))

    def meets(self, other: "Run") -> bool:
        """Whether `other` goes on from this run, with the same margin and the opposite truth."""
        same = self.margin is not None and self.margin == other.margin
        return same and self.upper == other.lower and self.holds != other.holds


def between(context: Context, t: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> Context:
    """The context for lower < t < upper."""
    return context.assuming(*within(t, lower, upper))


def about(context: Context, *formulas: sp.Basic) -> Context:
    """Only the hypotheses that are short, or mention no symbol but those of the formulas. Proofs are quicker there."""
    symbols = sp.Tuple(*formulas).free_symbols
    return context.with_only(h for h in context.hypotheses if h.free_symbols <= symbols or _is_short(h))


def _is_short(hypothesis: sp.Basic) -> bool:
    return hypothesis.is_Relational and not hypothesis.has(sp.Function, Root) and sp.count_ops(hypothesis) < 4


def live_branch(expr: sp.Expr, context: Context) -> sp.Expr:
    """The branch of a formula in cases that applies in this context."""
    for value, condition in expr.args if isinstance(expr, sp.Piecewise) else ():
        if negation(condition) in context.hypotheses:
            continue
        if condition in context.hypotheses or context.algebra.decides(condition):
            return live_branch(value, context)
        if not context.algebra.decides(negation(condition)):
            break
    return expr


def is_defined(context: Context, expr: sp.Basic) -> bool:
    """Whether the formula has a value. Most needs are plain from their form, which is far quicker than a proof."""
    return all(_is_plain(context, need) or context.proves(need) for need in domain(expr))


def _is_plain(context: Context, need: sp.Basic) -> bool:
    if isinstance(need, sp.Or):
        return any(_is_plain(context, part) for part in need.args if isinstance(part, sp.Gt))
    return isinstance(need, sp.Ne | sp.Gt | sp.Ge) and need.rhs == 0 and _is_positive(context, need.lhs)


def _is_positive(context: Context, expr: sp.Expr) -> bool:
    """Wherever it is defined. Taking it apart spares z3 the roots and exponentials."""
    if expr.func in (sp.exp, sp.cosh, phi, Phi) or (expr.is_Atom and expr.is_positive):
        return True
    parts = expr.args if expr.is_Add or expr.is_Mul else expr.args[: expr.is_Pow]
    if parts and all(_is_positive(context, part) for part in parts):
        return True
    is_easy = _is_short(relation(expr, ">")) or (len(expr.free_symbols) == 1 and expr.is_polynomial())
    return not expr.is_Rational and bool(is_easy) and context.algebra.decides(relation(expr, ">"))


def require_margin(context: Context, comparison: Relational, value: sp.Expr, scale: sp.Expr) -> None:
    """Show that the comparison holds exactly when the value is positive, or zero if it allows equality."""
    if comparison.rel_op not in ("<", "<=", ">", ">="):
        raise Unproved("only an inequality has a margin")
    _require_with_a_share(context, relation(scale, ">"), comparison.lhs)
    _require_plainly(
        context, relation(comparison.gts - comparison.lts, "==", scale * (sp.exp(value, evaluate=False) - 1))
    )


def prove_run(context: Context, comparison: Relational, run: Run, t: sp.Symbol) -> bool:
    """Prove a run that lies within the ends of its margin. Tell whether that went by the margin's sign at an end."""
    claim, margin = comparison if run.holds else negation(comparison), run.margin
    if margin is None:
        between(context, t, run.lower, run.upper).require(claim)
        return False
    cell, side = (margin.lower, margin.upper), 1 if run.holds else -1
    needs = [need for need in domain(margin.value) if not need.has(t)]
    fixed, everywhere = about(context, margin.value.diff(t), *cell), True
    for need in needs:
        # At u = 0 and u = 1 the margin has no value.
        if not context.proves(need):
            _on_a_cell(fixed.assuming(negation(need)), t, cell, lambda at: _require_with_a_share(at, claim, claim.lhs))
            context, everywhere = context.assuming(need), False
    if not everywhere and context.algebra.decides(sp.false):
        return False
    _on_a_cell(fixed.assuming(*needs), t, cell, lambda inside: require_margin(inside, comparison, *margin[:2]))
    anchor = run.lower if side * margin.direction > 0 else run.upper
    if is_root_of(anchor, margin, t) or (
        not anchor.is_infinite and has_sign(context, substitute(margin.value, {t: anchor}), side, "=", margin.power)
    ):
        require_monotone(fixed, margin.value, t, cell, margin.direction)
        return everywhere
    if not has_sign(between(context, t, run.lower, run.upper), margin.value, side, ""):
        _require_sign_by_search(context, side * margin.value, t, run.lower, run.upper)
    return False


def truth_at(context: Context, comparison: Relational, margin: Margin, point: sp.Expr, t: sp.Symbol) -> bool | None:
    """The truth of the comparison at a point strictly between the margin's ends, if its sign there is known."""
    value, allows_zero = substitute(margin.value, {t: point}), "=" in comparison.rel_op
    for side in (1, -1):
        if has_sign(context, value, side, "=" * (allows_zero == (side > 0))):
            needs = [need for need in domain(margin.value) if not need.has(t)]
            context.require(all_of(*needs))
            fixed = about(context, margin.value.diff(t)).assuming(*needs)
            _on_a_cell(fixed, t, margin[2:4], lambda inside: require_margin(inside, comparison, *margin[:2]))
            return side > 0
    return None


def _on_a_cell(context: Context, t: sp.Symbol, cell: tuple, check: Callable[[Context], Any]) -> Any:
    """Run the check on a slightly wider interval with simple ends and, if it fails there, on the cell itself."""
    wider = tuple(_rounded_outwards(context, end, side) for end, side in zip(cell, (-1, 1), strict=True))
    if wider != cell:
        with suppress(Unproved), context.attempt():
            return check(between(context, t, *wider))
    return check(between(context, t, *cell))


def _require_plainly(context: Context, statement: sp.Basic) -> None:
    if not (is_defined(context, statement) and context.establishes(statement)):
        raise Unproved(f"could not show that {statement}")


def _require_with_a_share(context: Context, claim: sp.Basic, posterior: sp.Expr) -> None:
    """Prove a claim from a posterior's lying between 0 and 1, without the formula that z3 would choke on."""
    claim, posterior = (transform(part, lambda node: live_branch(node, context)) for part in (claim, posterior))
    for factor in sp.Mul.make_args(posterior):
        if factor.is_Pow and factor.exp == -1 and factor.base.is_Add and is_defined(context, claim):
            own, share = posterior / factor, sp.Dummy("p", positive=True)
            if all(_is_positive(context, part) for part in (own, factor.base - own)):
                plain = substitute(claim, {factor: share / own})
                if about(context, plain).assuming(share < 1).algebra.decides(plain):
                    return
    _require_plainly(context, claim)


def _rounded_outwards(context: Context, end: sp.Expr, side: int) -> sp.Expr:
    """A short fraction beyond an irrational number, which makes for a simpler hypothesis."""
    if end.free_symbols or end.is_Rational or end.is_infinite:
        return end
    rounded = side * sp.ceiling(side * approximate(end) * 1024) / 1024
    return rounded if certain(relation(side * (rounded - end), ">=")) else end


def is_root_of(point: sp.Expr, margin: Margin, t: sp.Symbol) -> bool:
    """Whether the point is by definition where the margin changes sign."""
    return isinstance(point, Root) and (point.at(t), point.lower, point.upper) == (margin.value, *margin[2:4])


def has_sign(context: Context, value: sp.Expr, side: int, or_zero: str, power: sp.Expr = sp.S.One) -> bool:
    """Whether the value is defined, and on that side of 0 or, if `or_zero` is "=", at 0."""
    sign = (">" if side > 0 else "<") + or_zero
    if (known := certain(relation(value, sign))) is not None:
        return known
    if not is_defined(context, value):
        return False
    # A case that holds an implicit number is stated in logarithms.
    if any(h.has(Root) for h in context.hypotheses) and context.algebra.decides(relation(value, sign)):
        return True
    is_usable = is_defined(context, power) and context.proves(relation(power, ">"))
    grown = _exponential(value, power if is_usable else sp.S.One)
    if or_zero and context.algebra.clause(relation(grown, "==", 1)) is True:
        return True
    return context.proves(relation(grown, sign, 1)) or context.proves(relation(value, sign))


def _exponential(value: sp.Expr, power: sp.Expr = sp.S.One) -> sp.Expr:
    """exp(power × value) where the value is defined, with its logarithms undone: their normal form is slow."""
    factors, rest = [], []
    for term in sp.Add.make_args(value):
        weight, call = term.as_independent(sp.log, logit, as_Add=False)
        if isinstance(call, sp.log | logit) and (weight * power).is_Rational:
            inside = call.args[0] if isinstance(call, sp.log) else call.args[0] / (1 - call.args[0])
            factors.append(sp.Pow(inside, weight * power, evaluate=False))
        else:
            rest.append(term)
    return sp.Mul(*factors, sp.exp(power * sp.Add(*rest), evaluate=False), evaluate=False)


def require_monotone(context: Context, expr: sp.Expr, t: sp.Symbol, cell: tuple, direction: int) -> None:
    """Show that a function is continuous wherever it is defined, and strictly monotone on the open cell."""
    if abs(direction) != 1 or not is_continuous(expr, t):
        raise Unproved(f"{expr} may jump")
    moving, inside = expr.as_independent(t, as_Add=True)[1], between(context, t, *cell)

    def derivative(around: Context) -> sp.Expr:
        around.require(all_of(*domain(moving)))
        return around.reduce(sp.Derivative(moving, t))

    slope = direction * _on_a_cell(context, t, cell, derivative)
    if slope.has(sp.Derivative):
        raise Unproved(f"{moving} may have no derivative")
    context.cite("the mean value theorem")
    if sp.Tuple(slope, *cell).free_symbols - {t}:
        inside.require(relation(slope, ">"))
    elif sp.Tuple(*cell).has(Root) or not inside.algebra.decides(relation(slope, ">")):
        _require_sign_by_search(context, slope, t, *cell)


def _require_sign_by_search(context: Context, expr: sp.Expr, t: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> None:
    """A function with numbers for parameters is positive on an interval, given that the search misses no zero."""
    if sp.Tuple(expr, lower, upper).free_symbols - {t} or not is_continuous(expr, t):
        raise Unproved(f"could not show that {expr} > 0")
    try:
        zeros = sign_changes(expr, t, lower, upper)
    except NoValue as error:
        raise Unproved(str(error)) from error
    if zeros or not truth(relation(substitute(expr, {t: point_between(lower, upper)}), ">")):
        raise Unproved(f"{expr} is not positive throughout")
    context.state("uniqueness", _SEARCHED)


def hints(context: Context, margin: Margin, t: sp.Symbol) -> Iterator[sp.Basic]:
    """The signs of the margin at its ends and of its constant part. A case gives them in terms of exponentials."""
    at_ends = (substitute(margin.value, {t: end}) for end in (margin.lower, margin.upper) if not end.is_infinite)
    for value in dict.fromkeys([*at_ends, margin.value.as_independent(t, as_Add=True)[0]]):
        if is_defined(context, value):
            grown = _exponential(value)
            sign = next((s for s in (">", "<", ">=", "<=") if context.algebra.decides(relation(grown, s, 1))), None)
            yield sp.true if sign is None else relation(value, sign)
