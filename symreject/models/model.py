"""`Model`: classes with their laws and priors, and all that follows from them."""

import numbers
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import sympy as sp

from symreject.checker.core.roc_curves import TwoDraws
from symreject.checker.search import context_for
from symreject.derivation.chain import Derivation
from symreject.errors import InputError
from symreject.formula.meaning import is_statement
from symreject.formula.reading import as_list, read_all, statements
from symreject.formula.trees import comparisons, conjuncts, relation, substitute
from symreject.laws.abstract import AbstractLaw
from symreject.laws.convert import read_laws
from symreject.laws.events import SpaceWhere
from symreject.laws.mixture import Mixture
from symreject.laws.numbers import truth
from symreject.laws.pairs import chance_below
from symreject.laws.weights import positive, summing_to_one
from symreject.models import roc
from symreject.models.posteriors import posterior
from symreject.models.rules import RejectRule
from symreject.models.setting import Setting, chain, unused_symbol
from symreject.models.spaces import Move, Term
from symreject.models.stretches import stretches
from symreject.models.tradeoff import best_threshold, chow_costs, density_level
from symreject.models.vectors import NormalPair


class Model:
    """Two or more classes. Groups are numbered from 1, and group 1 is the positive one.

    `laws` holds `sympy.stats` variables, or a `Density`, `Mixture` or `AbstractLaw` for each class. `priors` are
    equal unless given. Positive priors and valid parameters are assumed, along with `assume`.

    >>> from sympy.stats import Normal
    >>> Model([Normal("X1", 0, 1), Normal("X2", 2, 1)]).tpr(0.5).result
    Phi(1)
    """

    def __init__(self, laws: Iterable[Any], priors: Iterable[Any] | None = None, *, assume: Any = ()) -> None:
        sources = as_list(laws)
        if len(sources) < 2 or isinstance(laws, str | Mapping):
            raise InputError(f"a model needs a list of laws, one for each of two classes or more; got {laws!r:.80}")
        shares = [sp.Rational(1, len(sources))] * len(sources) if priors is None else as_list(priors)
        if len(shares) != len(sources) or isinstance(priors, Mapping):
            raise InputError(f"priors needs a list with one value for each of {len(sources)} classes; got {priors!r}")
        self.laws, formulas = read_laws(sources, [*shares, *as_list(assume)])
        self.priors, on_the_sum = summing_to_one([formula.expr for formula in formulas[: len(shares)]], "priors")
        self._stated = [
            part for fact in statements(formulas[len(shares) :], "an assumption") for part in conjuncts(fact)
        ]
        valid = [fact for law in self.laws for fact in law.assumptions]
        facts = dict.fromkeys([*self._stated, *valid, *positive(self.priors, "priors"), *on_the_sum])
        self.assumptions = tuple(fact for fact in facts if not truth(fact))
        self._settings: dict[Any, Setting] = {}
        self.refuse_contradictions(self.assumptions)
        self._assume_distinct_means()

    def refuse_contradictions(self, facts: tuple[sp.Basic, ...]) -> None:
        if any(truth(fact) is False for fact in facts) or (
            facts and context_for(facts).algebra.decides(sp.false, "full")
        ):
            raise InputError(f"the assumptions contradict each other: {', '.join(map(str, facts))}")

    def _assume_distinct_means(self) -> None:
        space = self.setting().space if self.laws[0].dim != 1 else None
        if isinstance(space, NormalPair) and space.distance is not None and space.distance.free_symbols:
            apart = relation(space.distance**2, ">")
            self.assumptions += () if self.context.proves(apart) else (apart,)

    @cached_property
    def context(self) -> Any:
        """The checker's view of the assumptions."""
        return context_for(self.assumptions)

    @cached_property
    def mixture(self) -> Mixture:
        """The law of an observation of unknown class."""
        return Mixture(self.laws, self.priors)

    @cached_property
    def free_symbols(self) -> set[sp.Symbol]:
        """The symbolic parameters, priors included."""
        return sp.Tuple(*self.priors).free_symbols.union(*(law.free_symbols for law in self.laws))

    def subs(self, values: Mapping[Any, Any]) -> "Model":
        """The model with values in the place of parameters, which are given as symbols or by name."""
        if not isinstance(values, Mapping):
            raise InputError(f"subs takes a dictionary from parameters to values, not {values!r:.60}")
        mapping = dict(zip(self.read(*values), self.read(*values.values()), strict=True))
        if unknown := [key for key in mapping if key not in self.free_symbols]:
            raise InputError(f"{unknown[0]} is not a parameter of {self}")
        laws = [law.subs(mapping) for law in self.laws]
        priors, stated = ([substitute(part, mapping) for part in parts] for parts in (self.priors, self._stated))
        if sp.false in stated:
            raise InputError(f"{mapping} breaks the assumption {self._stated[stated.index(sp.false)]}")
        return Model(laws, priors, assume=stated)

    def with_priors(self, priors: Iterable[Any] | None) -> "Model":
        """The same classes with other priors."""
        return Model(self.laws, priors, assume=self._stated)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, assume=self._stated), (self.laws, self.priors)

    def __repr__(self) -> str:
        stated = f", assume={self._stated}" if self._stated else ""
        return f"Model({list(self.laws)}, priors={list(self.priors)}{stated})"

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_facts

        parts = enumerate(zip(self.priors, self.setting().space.densities, strict=True), 1)
        rows = [row for j, (prior, f) in parts for row in ((f"prior of group {j}", prior), ("density", f))]
        return display_facts(rows, self.assumptions)

    # Reading arguments

    def read(self, *sources: Any) -> list[sp.Basic]:
        """Formulas whose names mean this model's symbols."""
        own = sorted(self.free_symbols | sp.Tuple(*self.assumptions).free_symbols, key=str)
        return [formula.expr for formula in read_all([*own, *sources])[len(own) :]]

    def share(self, source: Any, name: str, *, strictly: bool = False) -> tuple[sp.Expr, tuple[sp.Basic, ...]]:
        """An argument that must lie between 0 and 1, with the assumptions that say so if it has symbols."""
        (value,) = self.read(source)
        if is_statement(value) or not isinstance(value, sp.Expr) or value.is_Matrix:
            raise InputError(f"{name} must be a number or a formula, not {source!r:.60}")
        bounds = [relation(value, sign + ("" if strictly else "="), end) for sign, end in ((">", 0), ("<", 1))]
        if not value.free_symbols and not all(map(truth, bounds)):
            raise InputError(f"{name} must lie {'strictly ' * strictly}between 0 and 1, but is {source}")
        facts = tuple(bounds) if value.free_symbols else ()
        if value.free_symbols & sp.Tuple(*self.assumptions).free_symbols:
            self.refuse_contradictions((*self.assumptions, *facts))
        return value, facts

    def index(self, group: Any, name: str = "group") -> int:
        """The place, counted from 0, of a group."""
        if isinstance(group, bool) or not isinstance(group, numbers.Integral) or not 1 <= int(group) <= len(self.laws):
            raise InputError(f"{name} is a number from 1 to {len(self.laws)}, not {group!r}")
        return int(group) - 1

    def unused_symbol(self, name: str, *formulas: sp.Basic) -> sp.Symbol:
        return unused_symbol(name, self._names(*formulas))

    def _names(self, *formulas: sp.Basic) -> frozenset[str]:
        return frozenset(map(str, self.free_symbols | sp.Tuple(*self.assumptions, *formulas).free_symbols))

    def setting(self, *formulas: sp.Basic, point: Any = None) -> Setting:
        """This model, with a name for the observation that none of the formulas uses."""
        taken, first = self._names(*formulas), self.laws[0]
        if point is None and (first.dim == 1 or isinstance(first, AbstractLaw)):
            point = unused_symbol("x", taken)
        elif point is None:
            point = sp.Tuple(*(unused_symbol(f"x{i + 1}", taken) for i in range(first.dim)))
        key = point, unused_symbol("z", taken)
        if key not in self._settings:
            self._settings[key] = Setting(self, point, taken | {*map(str, point.free_symbols)})
        return self._settings[key]

    def _point(self, source: Any) -> Any:
        """An observation: one formula, or one for each coordinate."""
        vector = isinstance(self.setting().point, sp.Tuple)
        parts = self.read(*(list(source) if isinstance(source, sp.MatrixBase) else as_list(source)))
        size = self.laws[0].dim if vector else 1
        if len(parts) != size or any(is_statement(p) or not isinstance(p, sp.Expr) or p.is_infinite for p in parts):
            raise InputError(
                f"an observation of this model is {size} finite number(s) or formula(s), not {source!r:.60}"
            )
        return sp.Tuple(*parts) if vector else parts[0]

    def _two_classes(self, what: str, *formulas: sp.Basic) -> Setting:
        if len(self.laws) != 2:
            raise InputError(f"{what} needs two classes, and this model has {len(self.laws)}")
        return self.setting(*formulas)

    # Posteriors and regions

    def posterior(self, x: Any = "x", group: int = 1) -> Derivation:
        """P(group | x). In several dimensions `x` is a list of coordinates."""
        return posterior(self.setting(), self._point(x), self.index(group))

    def region(self, u: Any, x: Any = None) -> Derivation:
        """The observations with P(G1|x) > u. The result is a statement about `x`, or about x1, x2, ..."""
        u, facts = self.share(u, "u")
        point = None if x is None else self._point(x)
        names = [] if point is None else list(point) if isinstance(point, sp.Tuple) else [point]
        if not all(name.is_Symbol for name in names) or len({*map(str, names)} - self._names(u)) != len(names):
            raise InputError(f"x must be a symbol that is not a parameter or the threshold, not {x!r}")
        setting = self.setting(u, point=point)
        question = roc.rate_question(setting, u, 0, facts)
        return setting.region(question.terms[0].event, question, "The region sent to group 1")

    def intervals(self, u: Any) -> list[tuple[sp.Expr, sp.Expr]]:
        """The same region on the line, as the ends of its intervals from left to right."""
        u, facts = self.share(u, "u")
        setting = self.setting(u)
        question = roc.rate_question(setting, u, 0, facts)
        event = question.terms[0].event
        found = stretches(setting.space, {True: event, False: event.negated}, question)
        return [(lower, upper) for lower, upper, inside in found if inside]

    def probability(self, event: Any, group: int = 1) -> Derivation:
        """The probability in one class of a statement about x, such as "x > t" or "a < x <= b"."""
        setting = self.setting()
        statement = self.read(*setting.space.coordinates, event)[-1]
        if not is_statement(statement) or not statement.free_symbols & {*setting.space.coordinates}:
            raise InputError(f"the event must be a statement about {setting.point}, not {event!r:.60}")
        turned = {part: part.reversed for part in comparisons(statement) if part.rhs == setting.point}
        question = setting.question([Term(sp.S.One, self.index(group), substitute(statement, turned))], [], [])
        return setting.total(question, f"A probability in group {group}")

    # ROC curves

    def _rate(self, u: Any, index: int, title: str, *, above: bool) -> Derivation:
        u, facts = self.share(u, "u")
        setting = self._two_classes(f"the {title}", u)
        return setting.total(roc.rate_question(setting, u, index, facts, above=above), f"The {title}")

    def tpr(self, u: Any) -> Derivation:
        """The probability in group 1 that P(G1|x) > u."""
        return self._rate(u, 0, "true positive rate", above=True)

    def fpr(self, u: Any) -> Derivation:
        """The probability in group 2 that P(G1|x) > u."""
        return self._rate(u, 1, "false positive rate", above=True)

    def fnr(self, u: Any) -> Derivation:
        """1 - TPR, in a form that keeps its digits when it is small."""
        return self._rate(u, 0, "false negative rate", above=False)

    def tnr(self, u: Any) -> Derivation:
        """1 - FPR, in a form that keeps its digits when it is small."""
        return self._rate(u, 1, "true negative rate", above=False)

    def atom(self, u: Any, group: int = 1) -> Derivation:
        """The probability in one class that P(G1|x) is exactly u."""
        u, facts = self.share(u, "u")
        setting = self._two_classes("an atom", u)
        return setting.total(roc.atom_question(setting, u, self.index(group), facts), "An atom of the posterior")

    def atoms(self) -> list[roc.Atom]:
        """The values that P(G1|x) takes with positive probability."""
        return roc.atoms(self._two_classes("an atom"))

    @cached_property
    def _range(self) -> tuple[sp.Expr, sp.Expr]:
        return roc.posterior_range(self._two_classes("the range of the posterior"))

    u_min = property(lambda self: self._range[0], doc="The infimum of P(G1|x).")
    u_max = property(lambda self: self._range[1], doc="The supremum of P(G1|x).")

    def roc_slope(self, u: Any) -> Derivation:
        """dTPR/dFPR at the threshold u; at an atom, the slope of the chord. NaN where the curve stands still."""
        u, facts = self.share(u, "u", strictly=True)
        return roc.slope(self._two_classes("an ROC curve", u), u, facts)

    def roc(self, fpr: Any) -> Derivation:
        """The true positive rate at a given false positive rate, with chords across the jumps."""
        rate, facts = self.share(fpr, "fpr", strictly=True)
        return roc.curve(self._two_classes("an ROC curve", rate), rate, 0, facts, "The ROC curve")

    def auc(self, max_fpr: Any = 1) -> Derivation:
        """The area under the ROC curve of the posterior, up to the false positive rate `max_fpr`."""
        rate, facts = (sp.S.One, ()) if self.read(max_fpr) == [1] else self.share(max_fpr, "max_fpr", strictly=True)
        return roc.curve(self._two_classes("an ROC curve", rate), rate, 1, facts, "The area under the ROC curve")

    def concordance(self) -> Derivation:
        """The chance that a draw from group 1 exceeds one from group 2: the AUC of x itself as the score."""
        setting, (first, second) = self._two_classes("concordance"), self.laws[:2]
        if first.dim != 1 or first.discrete:
            raise InputError("concordance needs two densities on the line")
        x, y = setting.point, self.unused_symbol("y", setting.point)
        node, known = SpaceWhere((first.pdf(x) * second.pdf(y), x > y), sp.Tuple(x, y)), chance_below(second, first)
        value = roc.beyond(first, second, y) if known is None else known
        derivation = chain(node, [Move(value, TwoDraws(node, (first, second)), "")], self.assumptions, "Concordance")
        return derivation.checked_by(setting.simulation.of_roc(x, sp.S.One, 1))

    # Reject rules

    def reject_rule(self, costs: Any, *, density_level: Any = None) -> RejectRule:
        """The Bayes rule for `costs`. With `density_level`, an x of lower density is first set aside as atypical."""
        return RejectRule(self, costs, density_level)

    def chow_rule(self, t: Any, *, density_level: Any = None) -> RejectRule:
        """Chow's rule: take the most probable class if its posterior is at least 1 - t, and otherwise reject."""
        return self.reject_rule(chow_costs(self, t), density_level=density_level)

    def best_rule(self, *, reject: Any = None, error: Any = None) -> RejectRule:
        """Chow's rule with the least error rate for a reject rate of at most `reject`, or the other way round."""
        return self.chow_rule(best_threshold(self, reject, error))

    def density_level(self, share: Any) -> sp.Expr:
        """The density below which this share of all cases lies, for `density_level=`."""
        return density_level(self, share)
