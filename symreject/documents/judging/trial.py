"""Putting one form of a step to the checker, under what the document assumes and under what it may take for granted."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.core.context import Context
from symreject.checker.verdict import Verdict
from symreject.documents.context.facts import Rule
from symreject.documents.context.knowledge import View
from symreject.documents.context.moments import standard_moments
from symreject.documents.judging import cues
from symreject.documents.judging.claims import BRANCHING, ask, checkable, glance, involved
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning import algebra, vectors
from symreject.documents.meaning.invented import EITHER_SIGN
from symreject.formula.expectation import Covariance, Independent, Moment, Random, is_random_name
from symreject.formula.nodes import Integral
from symreject.formula.records import is_integer
from symreject.formula.trees import all_of, relation, subterms

#: A step may compute for this many times the limit on one call of the checker.
CALLS_PER_STEP = 1.5
OUT_OF_TIME = "the time ran out; a longer timeout may settle it"
_OPERATORS = (Integral, sp.Limit, sp.Sum, sp.Product)
_RANGE_SENSITIVE = (*BRANCHING, *_OPERATORS, sp.Abs, sp.log, sp.gamma, sp.beta, sp.factorial, sp.binomial)


@dataclass(frozen=True)
class Outcome:
    """The checker's verdict on one form."""

    form: Form
    verdict: Verdict
    #: What had to be assumed beyond the document's words.
    provisos: tuple[sp.Basic, ...] = ()
    #: Whether the form was turned away at one point, so that the checker has not been asked.
    screened: bool = False

    @property
    def holds(self) -> bool:
        return self.verdict.status in ("proved", "supported")

    @property
    def fails(self) -> bool:
        return self.screened or self.verdict.status == "refuted"

    @property
    def timed_out(self) -> bool:
        return self.verdict.status == "undecided" and "time limit" in self.verdict.reason


@dataclass
class Trial:
    """The calls of the checker for one step, within a budget of time."""

    view: View
    timeout: float
    #: Statements from the rows above.
    premises: tuple[sp.Basic, ...] = ()
    #: Whether some form looked true at a glance, though the checker could not show it.
    plausible: bool = False
    _deadline: float = 0.0
    _assumptions: dict[tuple[object, ...], list[sp.Basic]] = field(default_factory=dict)
    _verdicts: dict[tuple[object, ...], Verdict] = field(default_factory=dict)
    _involved: dict[Form, frozenset[sp.Basic]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        """Start a new budget."""
        self._deadline = time.process_time() + CALLS_PER_STEP * self.timeout

    @property
    def has_time(self) -> bool:
        return time.process_time() < self._deadline

    def under(self, form: Form, sign: str, provisos: Sequence[sp.Basic] = (), share: float = 1.0) -> Outcome:
        """The verdict under the document's assumptions and these further ones, in a share of the usual time."""
        assumptions = (*self._assumed(form, this_section=True), *self.premises, *provisos)
        key = (form.left, sign, form.right, assumptions)
        if key not in self._verdicts:
            if not self.has_time:
                return Outcome(form, Verdict("undecided", OUT_OF_TIME))
            self._verdicts[key] = ask(form, sign, assumptions, self.view.notation, share * self.timeout)
        return Outcome(form, self._verdicts[key], tuple(provisos))

    def glance(self, form: Form, provisos: Sequence[sp.Basic] | None = None, sign: str = "==") -> bool | None:
        """Whether a form seems to hold, under the customary provisos unless others are given."""
        provisos = self.customary(form, positive=sign != "==") if provisos is None else provisos
        assumptions = (*self._assumed(form, this_section=True), *self.premises, *provisos)
        return glance(form, sign, assumptions, self.view.notation)

    def involved(self, form: Form) -> frozenset[sp.Basic]:
        """The names that have a part in the failure of a form."""
        if form not in self._involved:
            assumptions = (*self._assumed(form, this_section=True), *self.customary(form))
            self._involved[form] = involved(form, assumptions, self.view.notation)
        return self._involved[form]

    def decide(self, form: Form, sign: str) -> Outcome:
        """Like `confirm`, but sparing the checker a form that is plainly false, and hurrying a doubtful one."""
        looks_true = self.glance(form, sign=sign)
        if looks_true is False:
            return Outcome(form, Verdict("undecided", "it is no identity"), screened=True)
        outcome = self.confirm(form, sign, 1.0 if looks_true else 0.25 if form.imbalance else 0.5)
        if looks_true and not (outcome.holds or outcome.fails):
            outcome = self._in_a_small_case(form) or outcome
        self.plausible |= bool(looks_true) and not (outcome.holds or outcome.fails)
        return outcome

    def _in_a_small_case(self, form: Form) -> Outcome | None:
        """Support for an equation that is too hard for the checker with sums and matrices of any size."""
        if not (vectors.sizes(form.left, form.right) or vectors.lengths(form.left, form.right)) or self.plausible:
            return None
        provisos = tuple(self.customary(form))
        assumptions = (*self._assumed(form, this_section=True), *provisos)
        outcome = Outcome(
            form, ask(form, "==", assumptions, self.view.notation, self.timeout / 2, small=True), provisos
        )
        return outcome if outcome.holds else None

    def confirm(self, form: Form, sign: str, share: float = 1.0) -> Outcome:
        """The verdict as stated or, if the form does not hold so, under what authors leave unsaid."""
        provisos = self.customary(form, positive=sign != "==") if _nested(form) or sign == "==" else []
        stated = self.under(form, sign, share=share / 2 if provisos else share)
        counts = vectors.lengths(form.left, form.right).keys()
        if stated.holds or not provisos or (stated.timed_out and sp.Tuple(*provisos).free_symbols <= counts):
            return stated
        generous = self.under(form, sign, provisos, share / 2)
        return generous if generous.holds or generous.fails else stated

    def counterexample(self, form: Form) -> Outcome:
        """The checker's verdict on a form that was screened out, in the ranges that the author is likely to mean."""
        sizes = [is_integer(name) for name in sorted(form.names, key=str) if name.is_Symbol and name.name in ("n", "N")]
        likely = [*self.customary(form, positive=True), *sizes]
        return self.under(form, "==", likely if self.glance(form, likely) is False else self.customary(form))

    def customary(self, form: Form, *, positive: bool = False) -> list[sp.Basic]:
        """Ranges from earlier sections, positive parameters, symmetric matrices and independent variables."""
        unknowns = sorted(form.names, key=str)
        provisos = self._assumed(form, this_section=False)
        provisos += [relation(symbol, ">") for symbol in self._unplaced(form)] * (positive or _is_range_sensitive(form))
        square = (each for each in unknowns if isinstance(each, sp.MatrixSymbol) and each.rows == each.cols)
        provisos += [sp.Eq(matrix.T, matrix, evaluate=False) for matrix in square]
        random = [each for each in unknowns if isinstance(each, sp.Basic) and each.has(Random)]
        # An author who keeps a covariance in the result has not taken it for 0.
        kept = (set(each.args) for each in form.right.atoms(Covariance))
        correlated = cues.denies_independence(self.view.notation) or any(
            len(pair) > 1 and all(map(is_random_name, pair)) for pair in kept
        )
        likely = [*standard_moments(random)] or cues.speaks_of_independence(self.view.notation)
        if random and sp.Tuple(form.left, form.right).has(Moment) and likely and not correlated:
            provisos += [Independent(*random)] if len(random) > 1 or isinstance(random[0], sp.IndexedBase) else []
        stated = self._assumed(form, this_section=True)
        return [proviso for proviso in provisos if proviso not in stated and proviso is not sp.true]

    def other_ranges(self, form: Form) -> Iterator[list[sp.Basic]]:
        """The less usual ranges in which a step must fail too before it is called wrong."""
        if not _is_range_sensitive(form):
            return
        symbols = self._unplaced(form)
        yield [all_of(relation(s, ">"), relation(s, "<", 1)) for s in symbols]
        yield [relation(s, ">", 1) for s in symbols]
        yield [all_of(relation(s, ">"), is_integer(s)) for s in symbols]
        nodes = list(subterms(form.left, form.right))
        bases = [n.args[0] for n in nodes if isinstance(n, sp.Abs) or (n.is_Pow and not n.exp.is_integer)]
        bases = [base for base in bases if base.free_symbols and base.free_symbols <= set(symbols)]
        for base in bases[:4]:
            for factor in (
                each.as_base_exp()[0]
                for each in sp.Mul.make_args(
                    base.factor() if base.is_polynomial() and sp.count_ops(base) < 12 else base
                )
            ):
                yield from ([relation(factor, sign)] for sign in "><" if factor.free_symbols)

    def _unplaced(self, form: Form) -> list[sp.Basic]:
        """The symbols that the document does not allow to be negative in so many words."""
        symbols = {each for each in form.names if type(each) is sp.Symbol and each.name != EITHER_SIGN}
        for assumption in self.view.assumptions(symbols):
            bounds = [s for s in assumption.statements if isinstance(s, sp.Lt | sp.Le | sp.Gt | sp.Ge)]
            signed = any((s.gts.is_nonpositive or s.lts.is_negative) for s in bounds)
            if assumption.origin.section == self.view.section and (signed or not assumption.statements):
                symbols -= assumption.about
        return sorted(symbols, key=str)

    def _assumed(self, form: Form, *, this_section: bool) -> list[sp.Basic]:
        """The assumptions about a form's names, with its rules applied to them too."""
        key = (form.names, form.rules, this_section)
        if key not in self._assumptions:
            self._assumptions[key] = self._gathered(*key)
        return list(self._assumptions[key])

    def _gathered(self, present: frozenset[sp.Basic], rules: tuple[Rule, ...], this_section: bool) -> list[sp.Basic]:
        found = self.view.assumptions(present | {rule.head for rule in rules})
        statements = [s for a in found if self.view.vouches_for(a.origin) == this_section for s in a.statements]
        kept = []
        for statement in statements + self.view.knowledge.given * this_section:
            with suppress(*algebra.REFUSALS):
                for rule in rules:
                    statement = rule.restated(statement)
                if set(algebra.unknowns(statement)) & present and not statement.has(sp.Indexed, sp.MatrixSymbol):
                    kept.append(checkable(statement))
        if this_section:
            kept += standard_moments(present)
            symmetric = (m for m in sorted(present, key=str) if isinstance(m, sp.MatrixSymbol) and m.rows == m.cols)
            kept += [sp.Eq(m.T, m, evaluate=False) for m in symmetric if m.name in self.view.notation.symmetric]
        return list(_consistent(tuple(dict.fromkeys(kept))))


@lru_cache(maxsize=1024)
def _consistent(statements: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """The statements without the oldest, as far as those belong to a case that the newer ones rule out."""
    bounds = [each for each in statements if each.is_Relational and not each.has(sp.MatrixSymbol, Random, AppliedUndef)]
    if len(bounds) > 1 and Context(bounds).proves(sp.false):
        return _consistent(statements[1:])
    return statements


def _nested(form: Form) -> bool:
    left, right = form.unknowns
    return left <= right or right <= left


def _is_range_sensitive(form: Form) -> bool:
    return any(
        isinstance(node, (*_RANGE_SENSITIVE, sp.asin, sp.acos, sp.atan)) or (node.is_Pow and not node.exp.is_integer)
        for node in subterms(form.left, form.right)
    )
