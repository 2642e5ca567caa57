"""`derive`: a chain of lines that is checked, typeset and compiled as one object."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symreject.checker.ambiguities import declared_names
from symreject.checker.stats import from_stats, variables_in, with_laws
from symreject.checker.verdict import Verdict
from symreject.checker.verify import DEFAULT_TIMEOUT, calling_place, check_support, check_timeout
from symreject.derivation.definitions import check_definitions, matrix_names, unfolded
from symreject.derivation.estimators import Estimator
from symreject.errors import InputError, brief
from symreject.formula.meaning import is_statement
from symreject.formula.reading import (
    Formula,
    as_list,
    declarations,
    random_names,
    read,
    read_all,
    signed_functions,
    statements,
)
from symreject.formula.syntax import parse
from symreject.formula.trees import chained, link, shown


@dataclass(frozen=True)
class Step:
    """A line of a derivation, with its relation to the line before: one of = <= < >= > => <=>."""

    relation: str
    formula: Formula
    by: tuple[Any, ...] = ()
    reason: str = ""
    label: str = ""
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """A first line and the steps from it. Each method returns a new derivation; only `verify` checks anything."""

    first: Formula
    steps: tuple[Step, ...] = ()
    given: tuple[Formula, ...] = ()
    named: tuple[tuple[Formula, Formula], ...] = ()
    symbols: tuple[Any, ...] = ()
    title: str = ""
    estimators: tuple[Estimator, ...] = ()
    file: str | None = None
    line: int | None = None
    _verdicts: dict[tuple[float, bool], Verdict] = field(default_factory=dict, init=False)

    def equals(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a line that equals the last. `by` cites earlier results; `reason` is for readers and proves nothing."""
        return self._then("<=>" if is_statement(self.first.expr) else "=", formula, by, reason, label)

    def at_most(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a line after ≤."""
        return self._then("<=", formula, by, reason, label)

    def less_than(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a line after <."""
        return self._then("<", formula, by, reason, label)

    def at_least(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a line after ≥."""
        return self._then(">=", formula, by, reason, label)

    def greater_than(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a line after >."""
        return self._then(">", formula, by, reason, label)

    def implies(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a statement that follows from the last."""
        return self._then("=>", formula, by, reason, label)

    def iff(self, formula: Any, *, by: Any = (), reason: str = "", label: str = "") -> "Derivation":
        """Add a statement that is equivalent to the last."""
        return self._then("<=>", formula, by, reason, label)

    def assuming(self, *assumptions: Any) -> "Derivation":
        """Add assumptions, which hold for all the steps."""
        sources = [part for whole in assumptions for part in as_list(whole)]
        known, added = self._declaring(signed_functions(sources))._reading(sources)
        statements(added, "an assumption")
        return replace(known, given=(*known.given, *added))

    def where(self, definitions: Mapping[Any, Any]) -> "Derivation":
        """Name parts, as in `{"m": "u/(1 - u)"}` or `{"g(t)": "t^2"}`. A part may use the names before it."""
        objects = [formula.expr for formula in (*self.lines, *self.given) if formula.text is None]
        return self._declaring(matrix_names(definitions, [*self.symbols, *objects]))._naming(definitions)

    def titled(self, title: str) -> "Derivation":
        """Give it the title that reports and documents show."""
        return replace(self, title=_words(title, "a title"))

    def checked_by(self, *estimators: Estimator) -> "Derivation":
        """Cross-check the result against these estimates of the first line, in place of the generic ones."""
        for estimator in estimators:
            if not isinstance(estimator, Estimator):
                raise InputError(f"checked_by takes sr.Estimator objects, not {brief(estimator)}")
        return replace(self, estimators=(*self.estimators, *estimators))

    @property
    def lines(self) -> tuple[Formula, ...]:
        """The lines as written, with named parts folded."""
        return self.first, *(step.formula for step in self.steps)

    @property
    def definitions(self) -> dict[sp.Expr, Formula]:
        """The meaning of each named part."""
        return {name.expr: meaning for name, meaning in self.named}

    @cached_property
    def assumptions(self) -> tuple[sp.Basic, ...]:
        """All that is assumed, as SymPy statements, including what derivations used as lines assume."""
        inherited = [a for formula in (*self.lines, *self.definitions.values()) for a in formula.assumptions]
        own = statements(map(self.unfold, self.given), "an assumption")
        return tuple(dict.fromkeys([*own, *inherited]))

    @cached_property
    def result(self) -> sp.Basic:
        """The last line as a SymPy expression, with named parts written out."""
        return self.unfold(self.lines[-1]).expr

    @property
    def relation(self) -> str:
        """The sign between the first line and the last."""
        return chained([step.relation for step in self.steps] or ["<=>" if is_statement(self.first.expr) else "="])

    @cached_property
    def claim(self) -> sp.Basic:
        """The first line against the last."""
        return link(self.unfold(self.first).expr, self.relation, self.result)

    def unfold(self, formula: Formula) -> Formula:
        """The formula with this derivation's named parts written out."""
        whole = unfolded(formula, self.definitions)
        averaged = with_laws(whole, self.symbols)
        if averaged is whole:
            return whole
        # The parameters of a law may be named parts too.
        return unfolded(replace(averaged, form=None, text=None, named=()), self.definitions)

    def verify(self, *, timeout: float = DEFAULT_TIMEOUT, cross_check: bool = True) -> Verdict:
        """Check each step and the whole, then cross-check the result. `timeout` is in seconds for each of these."""
        from symreject.derivation.checking import check_chain, cross_checked

        check_timeout(timeout)
        if (timeout, cross_check) not in self._verdicts:
            plain = self.verify(timeout=timeout, cross_check=False) if cross_check else check_chain(self, timeout)
            self._verdicts[timeout, cross_check] = cross_checked(self, plain, timeout) if cross_check else plain
        return self._verdicts[timeout, cross_check]

    def _then(self, relation: str, source: Any, by: Any, reason: str, label: str) -> "Derivation":
        known, (formula,) = self._reading([source])
        joins_statements = relation in ("=>", "<=>")
        for line in (known.lines[-1], formula):
            if is_statement(line.expr) != joins_statements or not (joins_statements or isinstance(line.expr, sp.Expr)):
                kinds = "statements, such as x > 0" if joins_statements else "quantities"
                raise InputError(f"{relation} joins {kinds}, and {line} is not one")
        step = Step(
            relation, formula, check_support(by), _words(reason, "reason"), _words(label, "label"), *calling_place()
        )
        longer = replace(known, steps=(*known.steps, step))
        chained(step.relation for step in longer.steps)
        return longer

    def _declaring(self, symbols: Iterable[Any]) -> "Derivation":
        new = [symbol for symbol in symbols if symbol not in self.symbols]
        return replace(self, symbols=(*self.symbols, *new))._read_again([])[0] if new else self

    def _naming(self, definitions: Mapping[Any, Any]) -> "Derivation":
        known, added = self._reading([part for pair in definitions.items() for part in pair])
        named = [*known.named, *zip(added[::2], added[1::2], strict=True)]
        check_definitions(named)
        return replace(known, named=tuple(named))

    @property
    def _formulas(self) -> tuple[Formula, ...]:
        return *self.lines, *self.given, *(part for pair in self.named for part in pair)

    def _reading(self, sources: list[Any]) -> tuple["Derivation", list[Formula]]:
        """Read more formulas. If they declare a name or show it to be random, earlier text is read again."""
        if laws := [variable for variable in variables_in(sources) if variable not in self.symbols]:
            return replace(self, symbols=(*self.symbols, *laws))._reading(sources)
        sources = [source if isinstance(source, str) else read(from_stats(source)) for source in sources]
        names = declarations(dict.fromkeys(p for f in self._formulas for p in f.named or (f.expr, *f.domain)))
        declared = declarations(source.expr for source in sources if isinstance(source, Formula))
        random = random_names(parse(source) for source in sources if isinstance(source, str))
        unsettled = {name for name, variable in random.items() if names.get(name) != variable}
        if declared.items() <= names.items() and unsettled <= declared_names(self._formulas, self.symbols):
            return self, read_all(sources, [*self.symbols, *names.values()])
        return self._read_again(sources)

    def _read_again(self, sources: list[Any]) -> tuple["Derivation", list[Formula]]:
        again = iter(read_all([*(formula.text or formula for formula in self._formulas), *sources], self.symbols))
        known = replace(
            self,
            first=next(again),
            steps=tuple(replace(step, formula=next(again)) for step in self.steps),
            given=tuple(next(again) for _ in self.given),
            named=tuple((next(again), next(again)) for _ in self.named),
        )
        return known, list(again)

    def __repr__(self) -> str:
        rows = [f"  {self.first}", *(f"{step.relation} {step.formula}" for step in self.steps)]
        rows += [f"where {name} = {meaning}" for name, meaning in self.named]
        return "\n".join(rows + [f"assuming {f.text or shown(f.expr)}" for f in self.given])

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_derivation

        return display_derivation(self)


def _words(text: Any, role: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"{role} must be text, not {brief(text)}")
    return text


def derive(
    first: Any, assume: Any = (), *, where: Mapping[Any, Any] | None = None, symbols: Any = (), title: str = ""
) -> Derivation:
    """Start a derivation at a quantity or a statement.

    `assume` holds statements, `where` names parts, and `symbols` declares names that appear only in text.
    """
    assume = as_list(assume)
    declared = (*as_list(symbols, split=True), *signed_functions(assume))
    objects = [source for source in (first, *assume) if isinstance(source, sp.Basic)]
    declared += variables_in(objects)
    declared += () if where is None else tuple(matrix_names(where, [*declared, *objects]))
    start, *given = read_all(map(from_stats, [first, *assume]), declared)
    statements(given, "an assumption")
    file, line = calling_place()
    derivation = Derivation(
        start, given=tuple(given), symbols=declared, title=_words(title, "a title"), file=file, line=line
    )
    return derivation if where is None else derivation._naming(where)
