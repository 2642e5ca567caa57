"""The rule that works out a functional's value, its influence function, or a moment of that function."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symreject.checker.core.constants import certain
from symreject.checker.core.context import Context
from symreject.checker.core.functional.evaluation import Evaluation
from symreject.checker.core.functional.moments import influence_moment
from symreject.checker.core.functional.motion import Calculus, Point, at_the_model
from symreject.checker.core.functional.parts import THROUGHOUT, Need, Parts
from symreject.checker.core.functional.terms import standard_arguments, unfolded, unfolder
from symreject.checker.core.functional.variates import Guide, operators_in
from symreject.checker.core.rule import Rule, Unproved
from symreject.checker.core.smoothness import is_abstract
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.nodes import Binder, Indicator
from symreject.formula.populations import At, Contaminated, Efficiency, InfluenceMoment, OfLaw, Population
from symreject.formula.sharing import with_shared_sums
from symreject.formula.trees import relation, shown, substitute

EXISTS = "{0} exists"


@dataclass(frozen=True)
class Working:
    """A result in the symbols of its parts, with all that it rests on."""

    result: sp.Expr
    definitions: dict[sp.Symbol, sp.Expr]
    needs: tuple[Need, ...]
    rules: tuple[str, ...]
    # Closed forms that are yet to be checked, as (hypotheses, identity).
    borrowed: tuple[tuple[tuple[sp.Basic, ...], sp.Basic], ...]
    # The value of each functional, and of moments that dropped out. All must exist.
    values: tuple[sp.Expr, ...]
    parts: Parts


def derivative_at_zero(functional: sp.Expr, law: Contaminated, order: int) -> sp.Expr:
    """The definition of an influence function."""
    return sp.Subs(sp.Derivative(At.of([functional], law), (law.epsilon, order), evaluate=False), law.epsilon, 0)


@lru_cache(maxsize=256)
def work_out(node: OfLaw, order: int, assumptions: tuple[sp.Basic, ...], guide: Guide) -> Working:
    """The node, or for an order of 1 or 2 its derivative in ε at 0."""
    _require_well_posed(node, order)
    parts = Parts(assumptions)
    calculus, law = Calculus(parts), node.law
    values = [parts.fold(functional) for functional in node.functionals]
    required = list(parts.definitions)
    if isinstance(node, InfluenceMoment):
        result = influence_moment(calculus, node.functionals)
    elif isinstance(node, Efficiency):
        above, below = (influence_moment(calculus, variance.functionals) for variance in node.variances)
        result, required = above / below, [*required, *parts.among(sp.Tuple(above, below))]
    elif order:
        (result,), law = calculus.influences(values, Point(law.point, law.shares, law.within), order), law.law
    else:
        result = values[0]
    if law != Population():
        return _evaluated(Evaluation(calculus, law, guide), result, values, required)
    parts.needs |= dict.fromkeys(_definedness(values, result))
    definitions = {s: d if s in parts.systems else at_the_model(d) for s, d in parts.definitions.items()}
    return Working(result, definitions, tuple(parts.needs), tuple(calculus.rules), (), tuple(values), parts)


def _require_well_posed(node: OfLaw, order: int) -> None:
    law = node.law
    if order:
        is_path = type(node) is At and isinstance(law, Contaminated) and law.epsilon.is_Symbol
        if (
            order not in (1, 2)
            or not is_path
            or law.epsilon in sp.Tuple(*node.functionals, law.law, *law.args[2:]).free_symbols
        ):
            raise Unproved("an influence function is a first or second derivative in the share of the point alone")
    elif isinstance(law, Contaminated) and (type(node) is not At or not law.law.args):
        raise Unproved("a contaminated law must be specified, and gives values only")


def _evaluated(at_law: Evaluation, result: sp.Expr, values: list[sp.Expr], required: list[sp.Symbol]) -> Working:
    """The working at a given law. The `required` parts must exist there."""
    parts, integration = at_law.parts, at_law.integration
    values, result = [at_law(value) for value in values], at_law(result)
    # Integrals under a concrete law answer for themselves, by having a value.
    is_concrete = not is_abstract(integration.law)
    needs = [_at_law(need, at_law) for need in list(parts.needs) if not (is_concrete and need.kind == "integrability")]
    at_law.require(required)
    write = unfolder(at_law.definitions)
    shown_anyway = operators_in(write(result))
    moments = [m for m in integration.required if m.has(Binder, sp.Piecewise) and write(m) not in shown_anyway]
    needs += _definedness([*map(write, values), *moments], write(result))
    needs += [_existence(m) for m in moments if m.has(Binder) and not certain(relation(write(m), "<", sp.oo))]
    needs += [Need("integrability", "{0}", (bound,), bound) for bound in integration.bounds]
    needs = [need for need in (*needs, *integration.needs) if need.statement is not sp.true]
    rules = (*at_law.calculus.rules, *["the table of distribution functions"] * integration.uses_the_table)
    definitions = with_shared_sums(at_law.definitions)
    return Working(result, definitions, tuple(needs), rules, tuple(integration.borrowed), (*values, *moments), parts)


def _definedness(values: list[sp.Expr], result: sp.Expr) -> list[Need]:
    """What the values need and the result does not show, as the influence of log(mean) hides that mean > 0."""
    hidden = (need for value in values for need in domain(value) if need not in domain(result))
    return [Need("definedness", "{0}", (need,), need) for need in dict.fromkeys(hidden)]


def _existence(operator: sp.Expr) -> Need:
    if is_abstract(operator):
        return Need("integrability", "each expectation in the functional exists")
    return Need("integrability", EXISTS, (operator,))


def _at_law(need: Need, at_law: Evaluation) -> Need:
    if need.text == THROUGHOUT and not at_law.integration.law.has(Abstract):
        statement = at_law(need.terms[0])
        if not at_law.integration.holds_throughout(statement):
            raise Unproved(f"the integrand may jump, as it is not known that {THROUGHOUT.format(shown(statement))}")
        return need._replace(statement=sp.true)
    if need.statement is None:
        return need
    statement = at_law(need.statement)
    shows_itself = need.terms == (need.statement,) and statement is not sp.false
    return need._replace(terms=(statement,) if shows_itself else need.terms, statement=statement)


@lru_cache(maxsize=256)
def is_rearranged(first: sp.Expr, second: sp.Expr) -> bool:
    """Whether two formulas are equal by algebra alone. Splitting on each indicator is the last resort."""
    gap = standard_arguments(first - second)
    steps = {step: sp.Dummy(real=True) for step in gap.atoms(Indicator)}
    return gap == 0 or any(Context().proves(relation(form, "==")) for form in (substitute(gap, steps), gap))


@dataclass(frozen=True)
class FunctionalCalculus(Rule):
    """Expectations are linear in the law, their jumps follow Leibniz's rule, and their roots are implicit functions.

    `proposal` is the result as it should read, with the parts in `named` left as symbols.
    """

    name = "the calculus of functionals"
    node: OfLaw
    order: int
    assumptions: tuple[sp.Basic, ...]
    guide: Guide
    proposal: sp.Expr
    # Pairs of a part and the symbol that readers know it by.
    named: tuple[tuple[sp.Symbol, sp.Symbol], ...]

    def conclude(self, context: Context) -> sp.Basic:
        if not all(map(context.proves, self.assumptions)):
            raise Unproved("the assumptions of the working do not hold")
        working, names = work_out(self.node, self.order, self.assumptions, self.guide), dict(self.named)
        for hypotheses, identity in working.borrowed:
            working_context = context.with_only([*working.parts.proves.hypotheses, *hypotheses])
            if not working_context.establishes(identity):
                raise Unproved(f"could not show that {shown(identity)}")
        others = {symbol: value for symbol, value in working.definitions.items() if symbol not in names}
        if not is_rearranged(unfolded(working.result, others), self.proposal):
            raise Unproved("the proposal is not the result")
        for need in working.needs:
            self._meet(need, working, others, context)
        for rule in working.rules:
            context.cite(rule)
        first = derivative_at_zero(self.node.functionals[0], self.node.law, self.order) if self.order else self.node
        named = {symbol: unfolded(value, others) for symbol, value in working.definitions.items() if symbol in names}
        return relation(first, "==", unfolded(self.proposal, named))

    def _meet(self, need: Need, working: Working, others: dict, context: Context) -> None:
        """Prove a condition, or list it. One about concrete terms may be listed only if it is also assumed."""
        if need.statement is not None:
            statement = unfolded(need.statement, working.definitions)
            if certain(statement) or (statement not in context.hypotheses and working.parts.proves(need.statement)):
                return
            if not is_abstract(statement) and not context.establishes(statement):
                raise Unproved(f"could not show that {shown(need.statement)}")
        names = dict(self.named)
        # An unknown is known by its name, even where it has a closed form.
        unknowns = {symbol: sp.Symbol(symbol.name) for symbol in working.parts.systems if symbol not in names}
        written = others if need.statement is not None else {}
        terms = (substitute(unfolded(term, written), unknowns | names) for term in need.terms)
        context.state(need.kind, need.text.format(*map(shown, terms)))
