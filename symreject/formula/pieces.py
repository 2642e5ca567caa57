"""Formulas with jumps and kinks, taken apart into smooth branches."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import permutations

import sympy as sp
from sympy.core.relational import Relational

from symreject.formula.expectation import Moment
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.special import phi
from symreject.formula.trees import all_of, build, negation, relation, scope_of, substitute, subterms

BRANCHING = (sp.Piecewise, Indicator, sp.Abs, sp.sign, sp.Max, sp.Min, sp.Heaviside, sp.KroneckerDelta)
STEPPED = (sp.floor, sp.ceiling)
_KINKS = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Heaviside)

Proves = Callable[[sp.Basic], bool]
Branch = tuple[sp.Expr, sp.Basic]


def branches(node: sp.Expr) -> list[Branch]:
    """A node of `BRANCHING` as (value, condition) pairs, of which the first that holds applies."""
    if isinstance(node, sp.Piecewise):
        return [tuple(pair) for pair in node.args]
    first, *rest = node.args
    zero, one = sp.S.Zero, sp.S.One
    if isinstance(node, Indicator):
        return [(one, first), (zero, sp.true)]
    if isinstance(node, sp.KroneckerDelta):
        return [(one, relation(first, "==", rest[0])), (zero, sp.true)]
    if isinstance(node, sp.Abs):
        return [(first, relation(first, ">=")), (-first, sp.true)]
    if isinstance(node, sp.sign | sp.Heaviside):
        below, middle = (-one, zero) if isinstance(node, sp.sign) else (zero, rest[0] if rest else one / 2)
        return [(one, relation(first, ">")), (below, relation(first, "<")), (middle, sp.true)]
    sign = ">=" if isinstance(node, sp.Max) else "<="
    return [
        (value, all_of(*(relation(value, sign, later) for later in node.args[i + 1 :])))
        for i, value in enumerate(node.args)
    ]


def exclusive_branches(node: sp.Expr) -> Iterator[Branch]:
    """Like `branches`, with each condition also ruling out the earlier ones."""
    earlier: list[sp.Basic] = []
    for value, condition in branches(node):
        yield value, all_of(*earlier, condition)
        earlier.append(negation(condition))


def moves_a_jump(body: sp.Expr, variable: sp.Symbol, parameter: sp.Symbol) -> bool:
    """Whether `body` may jump or kink at a value of `variable` that depends on `parameter`."""
    return any(
        {variable, parameter} <= switch.free_symbols
        for node in subterms(body)
        if isinstance(node, BRANCHING + STEPPED)
        for switch in ([node] if isinstance(node, STEPPED) else [c for _, c in branches(node)])
    )


def known_to_sympy(statement: sp.Basic) -> bool:
    """Whether the declarations of the symbols already give a comparison."""
    return statement.func(*statement.args) is sp.true if statement.args else statement is sp.true


@lru_cache(maxsize=4096)
def _switches(expr: sp.Basic, variable: sp.Symbol) -> list[sp.Basic]:
    """The comparisons and kinks that depend on the variable, the innermost first. Those under a binder are left."""
    if variable not in expr.free_symbols or scope_of(expr) or isinstance(expr, Moment):
        return []
    inner = [switch for arg in expr.args for switch in _switches(arg, variable)]
    return [*inner, expr] if isinstance(expr, (Relational, *_KINKS)) else inner


def smooth_pieces(
    body: sp.Expr, variable: sp.Symbol, proves: Proves = known_to_sympy
) -> list[tuple[sp.Expr, list[sp.Expr], list[sp.Expr]]] | None:
    """`body`, off finitely many points, as a sum of pieces (smooth value, lower bounds, upper bounds).

    A piece counts where the variable is above all its lower bounds and below all its upper ones. None if some
    switch is not linear in the variable with a slope whose sign `proves` can tell.
    """
    if any(isinstance(node, STEPPED) and variable in node.free_symbols for node in subterms(body)):
        return None
    switches = _switches(body, variable)
    if not switches:
        return [(body, [], [])]
    innermost = switches[0]
    if not isinstance(innermost, Relational):
        return smooth_pieces(substitute(body, {innermost: build(sp.Piecewise, *branches(innermost))}), variable, proves)
    gap = innermost.lhs - innermost.rhs
    if not gap.is_polynomial(variable) or variable in (slope := gap.diff(variable)).free_symbols:
        return None
    rising = proves(relation(slope, ">"))
    if not (rising or proves(relation(slope, "<"))):
        return None
    cut = sp.expand_mul(-substitute(gap, {variable: 0}) / slope, deep=False)
    pieces = []
    for above in (False, True):
        truth = innermost.func(1 if above == rising else -1, 0)
        decided = substitute(body, {innermost: truth})
        inner = None if decided == body else smooth_pieces(decided, variable, proves)
        if inner is None:
            return None
        pieces += [(v, [*lows, cut], highs) if above else (v, lows, [*highs, cut]) for v, lows, highs in inner]
    return [
        (value, lows, highs)
        for value, lows, highs in pieces
        if value != 0 and not any(lo == hi or proves(relation(lo, ">=", hi)) for lo in lows for hi in highs)
    ]


def extreme(head: type, values: list[sp.Expr], proves: Proves = known_to_sympy) -> sp.Expr:
    """`Max` or `Min` of the values, less those that are known not to matter."""
    sign, never = (">=", -sp.oo) if head is sp.Max else ("<=", sp.oo)
    if -never in values:
        return -never
    kept: list[sp.Expr] = []
    for value in dict.fromkeys(values):
        if value != never and not any(proves(relation(other, sign, value)) for other in kept):
            kept = [other for other in kept if not proves(relation(value, sign, other))] + [value]
    return never if not kept else kept[0] if len(kept) == 1 else build(head, *kept)


def _as_limits(integral: Integral, proves: Proves) -> list[sp.Expr] | None:
    pieces = smooth_pieces(integral.body, integral.variable, proves)
    if pieces is None:
        return None

    def clamp(end: sp.Expr, lows: list[sp.Expr], highs: list[sp.Expr]) -> sp.Expr:
        return extreme(sp.Max, [*lows, extreme(sp.Min, [end, *highs], proves)], proves)

    return [
        Integral(value, integral.variable, *(clamp(end, lows, highs) for end in integral.args[2:]))
        for value, lows, highs in pieces
    ]


def split_integral(integral: Integral, proves: Proves = known_to_sympy) -> sp.Expr | None:
    """The same number as a sum of integrals of smooth functions: jumps and kinks become limits."""
    parts = _as_limits(integral, proves)
    return None if parts is None else sp.Add(*parts)


def smooth_integrals(integral: Integral, proves: Proves) -> list[Integral]:
    """The terms of `split_integral`, whose ranges do not overlap, or the integral itself if it does not split."""
    parts = _as_limits(integral, proves)
    return [integral] if parts is None else [part for part in parts if part != 0]


def with_indicators(body: sp.Expr, variable: sp.Symbol, canonical: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """`body` as a sum of smooth terms times indicators of the form 1{gap > 0}, with each gap made `canonical`."""
    switches = _switches(body, variable)
    if not switches:
        return body
    switch = switches[0]

    def positive(gap: sp.Expr) -> sp.Basic:
        return relation(canonical(gap).as_content_primitive()[1], ">")

    if not isinstance(switch, Relational):
        cases = branches(switch)
        if len(cases) == 2:
            # At a kink both formulas agree, so either may be given the strict inequality.
            (first, test), (second, _) = cases
            gap = (test.lhs - test.rhs) * (1 if test.rel_op == ">=" else -1)
            if canonical(gap).could_extract_minus_sign():
                first, second, gap = second, first, -gap
            cases = [(first, positive(gap)), (second, sp.true)]
        return with_indicators(substitute(body, {switch: build(sp.Piecewise, *cases)}), variable, canonical)
    above, below = (Indicator(positive(gap)) for gap in (switch.lhs - switch.rhs, switch.rhs - switch.lhs))
    true, false = (substitute(body, {switch: truth}) for truth in (sp.true, sp.false))
    if body in (true, false):
        return body
    true, false = (with_indicators(case, variable, canonical) for case in (true, false))
    on, off = (false, true) if switch.rel_op in ("<=", ">=", "==") else (true, false)
    weight = {">": above, "<=": above, "<": below, ">=": below}.get(switch.rel_op, above + below)
    return weight * on + (1 - weight) * off


def compared_in_logs(
    body: sp.Expr, variable: sp.Symbol, proves: Proves, simplified: Callable[[sp.Expr], sp.Expr]
) -> sp.Expr:
    """`body`, with each switch between two positive exponentials, such as densities, put on their logarithms."""
    for switch in _switches(body, variable):
        if not isinstance(switch, Relational):
            written_out = build(sp.Piecewise, *branches(switch))
            changed = compared_in_logs(written_out, variable, proves, simplified)
            body = body if changed == written_out else substitute(body, {switch: changed})
        elif (gap := switch.lhs - switch.rhs).is_Add and len(gap.args) == 2 and gap.has(sp.exp, phi):
            for more, less in permutations(gap.args):
                if proves(relation(more, ">")) and proves(relation(less, "<")):
                    logs = simplified(sp.log(more, evaluate=False) - sp.log(-less, evaluate=False))
                    body = substitute(body, {switch: relation(logs, switch.rel_op)})
    return body
