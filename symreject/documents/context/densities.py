"""What is customary about laws: named densities, F_X and M_X, marginals, and expectations written as sums."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Custom
from symreject.documents.context.named_laws import WrittenLaw, named_law, vector_normal_density
from symreject.documents.meaning import algebra
from symreject.documents.meaning.invented import is_unstated
from symreject.documents.meaning.notation import Kind, Notation
from symreject.formula.expectation import Expectation, Moment, Random, Variance
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import relation, scope_of

#: The letters of a density's variables and of its conditions, each with the argument in its place.
Slots = list[tuple[str, sp.Basic]]


@dataclass
class Densities:
    """The laws of one section. Each public method gives the customary formulas of one kind for a term."""

    notation: Notation
    #: The laws that the section gives to each random variable, or to "Y|X".
    laws: dict[str, set[WrittenLaw]] = field(default_factory=lambda: defaultdict(set))

    def named(self, term: sp.Basic) -> Iterator[Custom]:
        """N(x; m, v), its integral over a range that is left out, and f_X(x) for an X of a named law."""
        if isinstance(term, Integral) and (is_unstated(term.upper) or term.lower is -sp.oo):
            for call in term.body.atoms(AppliedUndef):
                if (law := self._law_of(call)) and call.args[0] == term.variable:
                    low, high = law.law.support
                    high = high if is_unstated(term.upper) or term.upper is sp.oo else term.upper
                    yield Custom(Integral(term.body, term.variable, low, high), "the integral is over the support")
        if not isinstance(term, AppliedUndef):
            return
        name = self.notation.name_of(term.func)
        if name.key in ("N", "Ncal") and len(term.args) == 3 and algebra.is_matrix(term.args[0]):
            yield Custom(vector_normal_density(*term.args), f"{name.latex} is the normal density")
        elif law := self._law_of(term):
            text = f"{name.latex} is the density of {law.law}"
            yield Custom(law.law.density(term.args[0]), text)
            yield Custom(law.law.pdf(term.args[0]), f"{text}, and 0 off its support")

    def _law_of(self, call: AppliedUndef) -> WrittenLaw | None:
        name = self.notation.name_of(call.func)
        if (variable := self._variable_of(call)) is not None:
            return self.only_law(self.notation.name_of(variable).key)
        return named_law(name, call.args[1:], self.notation.words) if re.search(r"\([^,]*[;|]", call.name) else None

    def only_law(self, variable: str) -> WrittenLaw | None:
        """The law of a variable, unless the section gives it none or several."""
        laws = self.laws.get(variable, set())
        return next(iter(laws)) if len(laws) == 1 else None

    def _variable_of(self, call: sp.Basic, letters: tuple[str, ...] = ("f", "p")) -> Random | None:
        """The X of f_X(x), or of P(X = x)."""
        if not isinstance(call, AppliedUndef):
            return None
        if "f" in letters and re.fullmatch(r"P\w*\(=\)", call.name):
            return call.args[0] if isinstance(call.args[0], Random) else None
        name = self.notation.name_of(call.func)
        if name.letter not in letters or len(name.subscripts) != 1 or len(call.args) != 1 or "^" in call.name:
            return None
        subject = name.subscripts[0].args[0].name if name.subscripts[0].args else name
        is_variable = subject.letter.isupper() and not name.primes and not name.marks
        return Random(self.notation.claim(subject.key, Kind.RANDOM, subject)) if is_variable else None

    def of_variable(self, term: sp.Basic) -> Iterator[Custom]:
        """F_X(x) is a probability, M_X(t) an expectation, and P(X = x) a value of f_X."""
        words, latex = self.notation.words, self.notation.name_of(term.func).latex
        if (variable := self._variable_of(term, ("F",))) and re.search(r"distribution function|cdf", words):
            chance = Expectation(Indicator(relation(variable, "<=", term.args[0])))
            yield Custom(chance, f"{latex} is the distribution function")
            if (density := self._density_of(variable)) and "density" in words:
                point = sp.Symbol("outcome", real=True)
                area = Integral(density(point), point, -sp.oo, term.args[0])
                yield Custom(area, f"{latex} is the integral of the density")
        elif (variable := self._variable_of(term, ("M",))) and re.search(r"moment.generating|mgf", words):
            yield Custom(Expectation(sp.exp(term.args[0] * variable)), f"{latex} is the moment-generating function")
        elif len(term.args) == 2 and "mass function" in words and (variable := self._variable_of(term)):
            mass = self._density_of(variable)
            yield from [Custom(mass(term.args[1]), f"{mass} is the mass function")] if mass else []

    def _density_of(self, variable: Random) -> sp.FunctionClass | None:
        """The function f_X, if the section has it."""
        text = f"f_{self.notation.name_of(variable).key}"
        return sp.Function(text) if self.notation.kind_of(text) is Kind.FUNCTION else None

    def moment(self, term: sp.Basic) -> Iterator[Custom]:
        """The mean and variance of a variable with a named law, and the chance that it is beyond a point."""
        if given := re.fullmatch(r"(E|Var)\[(\w+) \| \]\(?\)?", getattr(term, "name", "")):
            law = self.only_law(f"{given[2]}|{','.join(map(str, term.args))}")
            if law is not None:
                yield Custom(law.mean if given[1] == "E" else law.variance, f"{given[2]} then has the law {law.law}")
        if not isinstance(term, Moment) or len(term.args) != 1 or len(term.atoms(Random)) != 1:
            return
        (variable,), subject = term.atoms(Random), term.args[0]
        name, entries = self.notation.name_of(variable), subject.atoms(sp.Indexed)
        law = self.only_law(name.stem if entries else name.key)
        if law is None or subject.has(Moment, sp.Sum, sp.Product) or len(entries) > 1:
            return
        # A parameter with a law of its own makes this one conditional.
        parameters = sp.Tuple(*law.parameters)
        if parameters.has(sp.Indexed) or any(str(each) in self.laws for each in parameters.free_symbols):
            return
        text, point = f"{name.latex} has the law {law.law}", sp.Symbol("outcome", real=True)
        variable = entries.pop() if entries else variable
        if isinstance(subject, Indicator):
            if (chance := law.chance(subject.args[0], variable)) is not None:
                yield Custom(chance, text)
        elif not (body := algebra.put(subject, {variable: point})).has(Random):
            mean = law.expectation(body, point)
            yield Custom(law.expectation(body**2, point) - mean**2 if isinstance(term, Variance) else mean, text)

    def conditional(self, term: sp.Basic) -> Iterator[Custom]:
        """p(x | y) is p(x, y) / p(y), and p(y, x) is p(x, y)."""
        subjects, conditions = _slots(term)
        if conditions:
            ratio = self._density(term, subjects + conditions) / self._density(term, conditions)
            yield Custom(ratio, "the definition of a conditional density")
        elif subjects and (joint := self._density(term, subjects)) != term:
            yield Custom(joint, "a joint density has its variables in any order")

    def _density(self, like: sp.Basic, subjects: Slots, conditions: Slots | None = None) -> sp.Basic:
        if not subjects:
            return sp.S.One
        parts = [sorted(subjects, key=str), *([conditions] if conditions else [])]
        signature = "|".join(",".join(letter for letter, _ in part) for part in parts)
        name = self.notation.claim(f"{like.name[0]}({signature})", Kind.FUNCTION, self.notation.name_of(like.func))
        return sp.Function(name)(*(argument for part in parts for _, argument in part))

    def integrated(self, term: sp.Basic) -> Iterator[Custom]:
        """A density summed or integrated over all values gives a marginal, and with a weight an expectation."""
        scope = scope_of(term) if isinstance(term, Integral | sp.Sum) else None
        if scope is None or not (is_unstated(scope.outside[1]) or scope.outside[1] is sp.oo):
            return
        low, index = scope.outside[0], scope.variables[0]
        whole = is_unstated(scope.outside[1]) or low is -sp.oo
        points = [index, *(entry for entry in scope.inside.atoms(sp.Indexed) if entry.indices == (index,))]
        for density in sp.Mul.make_args(scope.inside) if whole or low == 0 else ():
            weight, (subjects, conditions) = scope.inside / density, _slots(density)
            others = [slot for slot in subjects if slot[1] not in points]
            if len(others) == len(subjects) - 1 and not weight.has(index):
                marginal = self._density(density, others, conditions)
                yield Custom(weight * marginal, "a density is summed over all values", whole)
            elif (variable := self._variable_of(density)) and density.args[-1] in points:
                body = algebra.put(weight, {density.args[-1]: variable})
                if not body.has(index):
                    yield Custom(Expectation(body), f"the range holds all values of {variable}", whole)


def _slots(term: sp.Basic) -> tuple[Slots, Slots]:
    """The variables and the conditions of a density such as p(x, y | z). Anything else has none."""
    found = re.fullmatch(r"[pq]\(((?:\w+,)*\w+)(?:\|((?:\w+,)*\w+))?\)", getattr(term, "name", ""))
    if not (found and isinstance(term, AppliedUndef)):
        return [], []
    subjects, conditions = found[1].split(","), found[2].split(",") if found[2] else []
    if len(subjects + conditions) != len(term.args):
        return [], []
    slots = list(zip(subjects + conditions, term.args, strict=True))
    return slots[: len(subjects)], slots[len(subjects) :]
