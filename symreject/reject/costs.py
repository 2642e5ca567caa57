"""Costs of decisions, and the thresholds on the posterior that follow from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, Self

import sympy as sp

from symreject.checker.verdict import Verdict
from symreject.errors import InputError, brief, whole_number
from symreject.formula.reading import as_list, read, read_all, statements
from symreject.reject.crossings import REJECT, Crossings, error_is_too_cheap

_CELL_NAMES = {(0, 0): "tp", (0, 1): "fp", (1, 0): "fn", (1, 1): "tn"}
_SECONDS_FOR_A_SIGN = 5.0
_MOST_CLASSES = 200
_ROUNDING = 1e-6
_DIABETES = {
    "a": (50, 25, -200, -400),
    "b": (50, 25, -100, -200),
    "c": (50, 25, -50, -100),
    "d": (50, 25, -25, -50),
    "e": (100, 50, -25, -50),
    "f": (200, 100, -25, -50),
    "g": (400, 200, -25, -50),
}


class Costs(Crossings):
    """What each decision costs, given the truth. Group 1 is the positive class.

    A cost is a number (a float means its shortest decimal), a formula or text, and may be negative.
    Without `reject`, nothing is ever rejected. Symbolic costs are taken to make sense (an error costs
    more than a correct decision), and `assumptions` lists what that adds to `assume`.

    >>> Costs(fn=100, fp=50, tn=-25, tp=-50, reject=12.5).thresholds
    (3/10, 3/8)
    """

    matrix: sp.ImmutableMatrix
    """`matrix[decided, true]`, counted from 0."""
    reject: sp.Expr | None
    assumptions: tuple[sp.Basic, ...]
    by_name: bool
    """Whether the costs were given as fn and fp, rather than as a matrix."""

    def __init__(
        self, *, fn: Any, fp: Any, tn: Any = 0, tp: Any = 0, reject: Any = None, assume: Iterable[Any] = ()
    ) -> None:
        self._define([[tp, fp], [fn, tn]], reject, assume, by_name=True)

    @classmethod
    def from_matrix(cls, matrix: Any, *, reject: Any = None, assume: Iterable[Any] = ()) -> Self:
        """Costs for any number of classes, from `matrix[decided][true]`."""
        costs = cls.__new__(cls)
        costs._define(_square_rows(matrix), reject, assume, by_name=False)
        return costs

    @classmethod
    def zero_one(cls, classes: int = 2, *, reject: Any = None, assume: Iterable[Any] = ()) -> Self:
        """Chow's costs: 0 for a correct decision and 1 for any error."""
        size = whole_number(classes, "classes", 2, _MOST_CLASSES)
        return cls.from_matrix(sp.ones(size) - sp.eye(size), reject=reject, assume=assume)

    @classmethod
    def diabetes_cases(cls) -> dict[str, Self]:
        """The cases "a" to "g" of the diabetes experiment: Table 1 of Santos-Pereira and Pires (2005)."""
        return {case: cls(fn=fn, fp=fp, tn=tn, tp=tp, reject=12.5) for case, (fn, fp, tn, tp) in _DIABETES.items()}

    def _define(self, rows: list[list[Any]], reject: Any, assume: Iterable[Any], *, by_name: bool) -> None:
        self.by_name = by_name
        size = len(rows)
        given = {self._name(i, j): rows[i][j] for i, j in product(range(size), repeat=2)}
        if reject is not None and not (isinstance(reject, float | sp.Expr) and reject == math.inf):
            given["reject"] = reject
        values, self.assumptions = _read_costs(given, assume)
        self.matrix = sp.ImmutableMatrix(size, size, values[: size * size])
        self.reject = values[-1] if "reject" in given else None
        if self.assumptions and "contradict" in self._verify("0 < 1").reason:
            raise InputError(f"the assumptions contradict each other: {list(self.assumptions)}")
        self._require_errors_to_cost_more()

    def _name(self, decided: int, true: int) -> str:
        return _CELL_NAMES[decided, true] if self.by_name else f"matrix[{decided}][{true}]"

    def _require_errors_to_cost_more(self) -> None:
        # Among three classes or more, confusing two of them may well be free.
        exceeds = sp.Gt if self.classes == 2 else sp.Ge
        for decided, true in product(range(self.classes), repeat=2):
            error, correct = self.matrix[decided, true], self.matrix[true, true]
            if decided != true and not self._assume(exceeds(error, correct)):
                raise error_is_too_cheap(self._name(decided, true), error, self._name(true, true), correct)
        if self.classes == 2:
            self._assume(self.fp > self.tp)
            self._assume(self.fn > self.tn)

    def _assume(self, relation: sp.Basic) -> bool:
        """Add `relation` to the assumptions if it is open. Tell whether it now holds."""
        known = self._truth(relation)
        if known is None:
            self.assumptions += (relation,)
        return known is not False

    def _truth(self, relation: sp.Basic) -> bool | None:
        """Whether the assumptions imply `relation` or its negation; None if neither is known."""
        if relation in (sp.true, sp.false):
            return bool(relation)
        if self._verify(relation):
            return True
        return False if self._verify(~relation) else None

    def _verify(self, claim: Any) -> Verdict:
        # Numeric costs never come here, and so never load the checker.
        from symreject.checker.verify import verify

        return verify(claim, self.assumptions, timeout=_SECONDS_FOR_A_SIGN, suggest=False)

    def __repr__(self) -> str:
        options = [] if self.reject is None else [f"reject={self.reject}"]
        if self.assumptions:
            options.append(f"assume={[str(fact) for fact in self.assumptions]}")
        if self.by_name:
            cells = f"fn={self.fn}, fp={self.fp}, tn={self.tn}, tp={self.tp}"
            return f"Costs({', '.join([cells, *options])})"
        return f"Costs.from_matrix({', '.join([str(self.matrix.tolist()), *options])})"

    def _tabulated(self) -> list[tuple[str, Any]]:
        cells = product(range(self.classes), repeat=2)
        facts = [(self._name(i, j), self.matrix[i, j]) for i, j in cells]
        return facts + [("reject", self.reject)] * (self.reject is not None)

    def _repr_latex_(self) -> str:
        from symreject.typesetting.notebook import display_facts

        return display_facts(self._tabulated(), self.assumptions)

    def _identity(self) -> tuple[Any, ...]:
        return self.matrix, self.reject, self.assumptions, self.by_name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Costs) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    @property
    def classes(self) -> int:
        """The number of classes."""
        return self.matrix.rows

    @cached_property
    def table(self) -> sp.ImmutableMatrix:
        """The matrix, with a last row for rejecting if that is an option."""
        if self.reject is None:
            return self.matrix
        return self.matrix.col_join(sp.ImmutableMatrix([[self.reject] * self.classes]))

    def conditional_risks(self, posteriors: Any) -> tuple[sp.Expr, ...]:
        """The expected cost of deciding each class. With two classes, P(G1|x) alone will do."""
        return tuple(self.matrix * sp.Matrix(self._probabilities(posteriors, "posteriors")))

    def risk(self, rates: Any, priors: Any) -> sp.Expr:
        """The expected cost of a rule with `rates[decided][true]`; a last row holds the reject rates.

        With two classes, `rates` may be a mapping with the keys tpr, fpr, fnr, tnr, rp and rn.
        """
        if isinstance(rates, Mapping):
            rates = _rates_by_name(rates)
        listed = rates.tolist() if isinstance(rates, sp.MatrixBase) else as_list(rates)
        rows = [self._per_class(as_list(row), "each row of rates") for row in listed]
        if self.reject is None and len(rows) > self.classes and all(rate == 0 for rate in rows[-1]):
            rows.pop()
        if not self.classes <= len(rows) <= self.table.rows:
            raise InputError(f"these costs allow {self.table.rows} decisions, but rates has {len(rows)} rows")
        weights = self._probabilities(priors, "priors")
        cells = product(range(len(rows)), range(self.classes))
        return sp.Add(*(weights[j] * self.table[i, j] * rows[i][j] for i, j in cells))

    def _per_class(self, values: Any, what: str) -> list[sp.Expr]:
        if isinstance(values, str) or not isinstance(values, Iterable):
            (first,) = self._read([values], what)
            found = [first, 1 - first]
        else:
            found = self._read(list(values), what)
        if len(found) != self.classes:
            raise InputError(f"{what} needs one value for each of {self.classes} classes, but is {brief(values)}")
        for value in found:
            if value.is_number and not 0 <= value <= 1:
                raise InputError(f"{what} must lie between 0 and 1, but one is {value}")
        return found

    def _probabilities(self, values: Any, what: str) -> list[sp.Expr]:
        found = self._per_class(values, what)
        total = sp.Add(*found)
        if total.is_number and abs(total - 1) > _ROUNDING:
            raise InputError(f"the {what} must sum to 1, but {found} sum to {total}")
        return found

    def _read(self, values: Sequence[Any], what: str) -> list[sp.Expr]:
        formulas = read_all([_quantity(what, value) for value in values], self.table.free_symbols)
        return [formula.expr for formula in formulas]

    # The rest is for two classes, where p = P(G1|x).

    def _cell(self, decided: int, true: int) -> sp.Expr:
        if self.classes != 2:
            raise InputError(f"thresholds, fn and fp need two classes, and these costs have {self.classes}")
        if decided == REJECT and self.reject is None:
            raise InputError("these costs have no reject option: give reject=")
        return self.table[decided, true]

    _INFINITY = sp.oo
    _larger, _smaller, _simplified = staticmethod(sp.Max), staticmethod(sp.Min), staticmethod(sp.cancel)

    @property
    def activation(self) -> sp.Basic:
        """The condition under which some posterior is rejected; `true` or `false` when that is known."""
        return sp.S(self._activation)

    @property
    def odds_thresholds(self) -> tuple[sp.Expr, sp.Expr]:
        """`thresholds` on the scale of the posterior odds p/(1 - p)."""
        return self.ratio_thresholds(sp.S.Half)

    def ratio_thresholds(self, priors: Any) -> tuple[sp.Expr, sp.Expr]:
        """`thresholds` on the scale of the likelihood ratio f1/f2. They are also slopes of the ROC curve."""
        lower, upper = self.thresholds
        return self.likelihood_ratio(lower, priors), self.likelihood_ratio(upper, priors)

    def likelihood_ratio(self, posterior: Any, priors: Any) -> sp.Expr:
        """The f1/f2 at which p equals `posterior`: oo from 1 up, and negative (never met) below 0."""
        first, second = self._probabilities(priors, "priors")
        if first == 0 or second == 0:
            raise InputError(f"the priors must be positive, not {brief(priors)}")
        if isinstance(posterior, sp.Expr) and posterior in (-sp.oo, sp.oo):
            return sp.oo if posterior > 0 else -sp.oo
        (p,) = self._read([posterior], "the posterior")
        if self._truth(p >= 1):
            return sp.oo
        top, bottom = (p, 1) if p.has(sp.Min, sp.Max) else sp.fraction(sp.together(p))
        ratio = second / first * top / (bottom - top)
        return ratio if self._truth(p < 1) else sp.Piecewise((ratio, p < 1), (sp.oo, True))


def _quantity(name: str, source: Any) -> Any:
    """`source`, once it is known to be a finite real quantity."""
    try:
        value = read(source).expr
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    if not isinstance(value, sp.Expr) or value.is_Matrix or value is sp.nan or value.is_real is False:
        raise InputError(f"{name} must be a finite real number or formula, not {brief(source)}")
    return source


def _read_costs(given: dict[str, Any], assume: Any) -> tuple[list[sp.Expr], tuple[sp.Basic, ...]]:
    formulas = read_all([*(_quantity(name, cost) for name, cost in given.items()), *as_list(assume)])
    costs, facts = formulas[: len(given)], formulas[len(given) :]
    inherited = [fact for cost in costs for fact in (*cost.domain, *cost.assumptions)]
    assumptions = dict.fromkeys([*statements(facts, "an assumption"), *inherited])
    return [cost.expr for cost in costs], tuple(assumptions)


def _square_rows(matrix: Any) -> list[list[Any]]:
    listed = matrix.tolist() if isinstance(matrix, sp.MatrixBase) else matrix
    try:
        rows = [[] if isinstance(row, str) else list(row) for row in listed]
    except TypeError:
        rows = []
    if len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        raise InputError(f"a cost matrix is square, with a row for each of 2 classes or more; got {brief(matrix)}")
    return rows


def _rates_by_name(rates: Mapping[str, Any]) -> list[list[Any]]:
    named = {"rp": 0, "rn": 0, **rates}
    layout = [["tpr", "fpr"], ["fnr", "tnr"], ["rp", "rn"]]
    if set(named) != {name for row in layout for name in row}:
        raise InputError(f"rates needs tpr, fpr, fnr and tnr, and may have rp and rn; got {list(rates)}")
    return [[named[name] for name in row] for row in layout]
