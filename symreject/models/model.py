"""`Model`: classes with their laws and priors, and all that follows from them."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import sympy as sp

from symreject.checker.search import context_for
from symreject.derivation.chain import Derivation
from symreject.errors import InputError, brief
from symreject.formula.meaning import is_statement
from symreject.formula.reading import as_list, statements
from symreject.formula.trees import all_of, comparisons, conjuncts, relation, substitute
from symreject.laws.convert import read_laws
from symreject.laws.mixture import Mixture
from symreject.laws.numbers import truth
from symreject.laws.weights import positive, summing_to_one
from symreject.models import areas, roc
from symreject.models.arguments import group_index, names_in, read_for, read_number, read_share, refuse_contradictions
from symreject.models.posteriors import posterior
from symreject.models.rules import RejectRule
from symreject.models.setting import Setting, setting_for
from symreject.models.spaces import Term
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
            raise InputError(f"a model needs a list of laws, one for each of two classes or more; got {brief(laws)}")
        shares = [sp.Rational(1, len(sources))] * len(sources) if priors is None else as_list(priors)
        if len(shares) != len(sources) or isinstance(priors, Mapping):
            raise InputError(
                f"priors needs a list with one value for each of {len(sources)} classes; got {brief(priors)}"
            )
        self.laws, formulas = read_laws(sources, [*shares, *as_list(assume)])
        self.priors, on_the_sum = summing_to_one([formula.expr for formula in formulas[: len(shares)]], "priors")
        self._stated = [
            part for fact in statements(formulas[len(shares) :], "an assumption") for part in conjuncts(fact)
        ]
        valid = [fact for law in self.laws for fact in law.assumptions]
        facts = dict.fromkeys([*self._stated, *valid, *positive(self.priors, "priors"), *on_the_sum])
        self.assumptions = tuple(fact for fact in facts if not truth(fact))
        refuse_contradictions(self.assumptions)
        self._assume_distinct_means()

    def _assume_distinct_means(self) -> None:
        space = setting_for(self).space if self.laws[0].dim != 1 else None
        if isinstance(space, NormalPair) and space.distance is not None and space.distance.free_symbols:
            apart = relation(space.distance**2, ">")
            self.assumptions += () if context_for(self.assumptions).proves(apart) else (apart,)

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
            raise InputError(f"subs takes a dictionary from parameters to values, not {brief(values)}")
        mapping = dict(zip(read_for(self, *values), read_for(self, *values.values()), strict=True))
        if unknown := [key for key in mapping if key not in self.free_symbols]:
            raise InputError(f"{unknown[0]} is not a parameter of {self}")
        mapping = {key: read_number(self, value, f"the value of {key}") for key, value in mapping.items()}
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

    def _tabulated(self) -> list[tuple[str, Any]]:
        space, kind = setting_for(self).space, "mass function" if self.laws[0].discrete else "density"
        parts = enumerate(zip(self.priors, space.densities, strict=True), 1)
        rows = [row for j, (prior, f) in parts for row in ((f"prior of group {j}", prior), (kind, f))]
        return rows + [("support", all_of(*space.holds_point))] * bool(space.holds_point)

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_facts

        return display_facts(self._tabulated(), self.assumptions)

    def _point(self, source: Any) -> Any:
        """An observation: one formula, or one for each coordinate."""
        vector = isinstance(setting_for(self).point, sp.Tuple)
        given = list(source) if isinstance(source, sp.MatrixBase) else as_list(source)
        parts = [read_number(self, part, "an observation") for part in given]
        size = self.laws[0].dim if vector else 1
        if len(parts) != size:
            raise InputError(
                f"an observation of this model is {size} finite number(s) or formula(s), not {brief(source)}"
            )
        return sp.Tuple(*parts) if vector else parts[0]

    def _two_classes(self, what: str, *formulas: sp.Basic) -> Setting:
        if len(self.laws) != 2:
            raise InputError(f"{what} needs two classes, and this model has {len(self.laws)}")
        return setting_for(self, *formulas)

    # Posteriors and regions

    def posterior(self, x: Any = "x", group: int = 1) -> Derivation:
        """P(group | x). In several dimensions `x` is a list of coordinates."""
        return posterior(setting_for(self), self._point(x), group_index(self, group))

    def region(self, u: Any, x: Any = None) -> Derivation:
        """The observations with P(G1|x) > u. The result is a statement about `x`, or about x1, x2, ..."""
        u, facts = read_share(self, u, "u")
        point = None if x is None else self._point(x)
        names = [] if point is None else list(point) if isinstance(point, sp.Tuple) else [point]
        if not all(name.is_Symbol for name in names) or len({*map(str, names)} - names_in(self, u)) != len(names):
            raise InputError(f"x must be a symbol that is not a parameter or the threshold, not {brief(x)}")
        setting = setting_for(self, u, point=point)
        question = roc.rate_question(setting, u, 0, facts)
        return setting.region(question.terms[0].event, question, "The region sent to group 1")

    def intervals(self, u: Any) -> list[tuple[sp.Expr, sp.Expr]]:
        """The same region on the line, as the ends of its intervals from left to right."""
        u, facts = read_share(self, u, "u")
        setting = setting_for(self, u)
        question = roc.rate_question(setting, u, 0, facts)
        event = question.terms[0].event
        found = stretches(setting.space, {True: event, False: event.negated}, question)
        return [(lower, upper) for lower, upper, inside in found if inside]

    def probability(self, event: Any, group: int = 1) -> Derivation:
        """The probability in one class of a statement about x, such as "x > t" or "a < x <= b"."""
        setting = setting_for(self)
        statement = read_for(self, *setting.space.coordinates, event)[-1]
        if not is_statement(statement) or not statement.free_symbols & {*setting.space.coordinates}:
            raise InputError(f"the event must be a statement about {setting.point}, not {brief(event)}")
        turned = {part: part.reversed for part in comparisons(statement) if part.rhs == setting.point}
        question = setting.question([Term(sp.S.One, group_index(self, group), substitute(statement, turned))], [], [])
        return setting.total(question, f"A probability in group {group}")

    # ROC curves

    def _rate(self, u: Any, index: int, title: str, *, above: bool) -> Derivation:
        u, facts = read_share(self, u, "u")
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
        u, facts = read_share(self, u, "u")
        setting = self._two_classes("an atom", u)
        return setting.total(roc.atom_question(setting, u, group_index(self, group), facts), "An atom of the posterior")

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
        u, facts = read_share(self, u, "u", strictly=True)
        return roc.slope(self._two_classes("an ROC curve", u), u, facts)

    def roc(self, fpr: Any) -> Derivation:
        """The true positive rate at a false positive rate strictly between 0 and 1, with chords across the jumps."""
        rate, facts = read_share(self, fpr, "fpr", strictly=True)
        return areas.curve(self._two_classes("an ROC curve", rate), rate, 0, facts, "The ROC curve")

    def auc(self, max_fpr: Any = 1) -> Derivation:
        """The area under the ROC curve of the posterior, up to the false positive rate `max_fpr`."""
        rate, facts = (
            (sp.S.One, ()) if read_for(self, max_fpr) == [1] else read_share(self, max_fpr, "max_fpr", strictly=True)
        )
        return areas.curve(self._two_classes("an ROC curve", rate), rate, 1, facts, "The area under the ROC curve")

    def concordance(self) -> Derivation:
        """The chance that a draw from group 1 exceeds one from group 2: the AUC of x itself as the score."""
        return areas.concordance(self._two_classes("concordance"))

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
