"""What a user asks to compile or export, read and checked."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.errors import InputError, LimitError, brief
from symreject.formula.abstract import Abstract
from symreject.formula.domains import domain
from symreject.formula.expectation import Moment
from symreject.formula.meaning import is_statement
from symreject.formula.nodes import Indicator
from symreject.formula.reading import Formula, as_list, read_all, statements
from symreject.formula.syntax import parse
from symreject.formula.trees import conjuncts, negation, relation, substitute, subterms
from symreject.kernels import cache as disk
from symreject.kernels.encoding import packed
from symreject.kernels.graph import Node, argument
from symreject.kernels.lowering import is_algebraic, size_of
from symreject.kernels.stable.guards import breach, loose_domain

# NumPy allows a ufunc this many arguments and outputs together.
MOST_OPERANDS = 64
MOST_PARTS = 20_000
_SECONDS_FOR_DERIVED_STEPS = 2
_ABSTRACT = (Abstract, AppliedUndef, Moment)
_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<=", "nonzero": "!="}
# FLINT's working precision is shared by all threads.
in_balls = threading.RLock()


@dataclass(frozen=True)
class Request:
    """Formulas in some arguments, wanted only where the conditions hold."""

    formulas: tuple[sp.Expr, ...]
    symbols: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Basic, ...]
    # Whether the formulas came as a list, so that the results do.
    several: bool
    # The formulas as their author wrote them.
    texts: tuple[str | None, ...]

    @property
    def arguments(self) -> list[Node]:
        """The inputs of the graphs."""
        return [argument(symbol.name) for symbol in self.symbols]

    def forms(self, *, slopes: bool = False) -> bytes:
        """The stable forms, packed, from the disk cache or from a search."""

        def search() -> bytes:
            from symreject.kernels.stable.forms import stable_forms

            with in_balls:
                return packed(stable_forms(self.formulas, self.symbols, self.conditions, slopes=slopes))

        parts = (sp.Tuple(*part) for part in (self.formulas, self.symbols, self.conditions))
        return disk.remembered(f"forms {slopes} {disk.digest_of(sp.Tuple(*parts))}", search)

    def gradient(self, names: Sequence[Any]) -> Request:
        """The request for the derivatives of each formula in the named arguments, or in all."""
        real = {s: sp.Symbol(s.name, **{**s.assumptions0, "real": True}) for s in self.symbols}
        by_name = {symbol.name: symbol for symbol in real.values()}
        asked = [s.name if isinstance(s, sp.Symbol) else s for given in names for s in as_list(given, split=True)]
        if unknown := [name for name in asked if not isinstance(name, str) or name not in by_name]:
            raise InputError(f"{brief(unknown[0])} is not an argument; they are {', '.join(by_name)}")
        variables = [by_name[name] for name in asked] or list(by_name.values())
        _refuse_too_many(len(real), len(variables) * len(self.formulas))
        formulas = [substitute(formula, real) for formula in self.formulas]
        slopes = tuple(formula.diff(variable) for formula in formulas for variable in variables)
        lost = [need for formula in formulas for need in loose_domain(formula)]
        conditions = (*(substitute(condition, real) for condition in self.conditions), *lost)
        _refuse_too_large(slopes)
        return replace(
            self,
            formulas=slopes,
            symbols=tuple(real.values()),
            conditions=conditions,
            several=True,
            texts=(None,) * len(slopes),
        )


def read_request(formula: Any, arguments: Any, assume: Any) -> Request:
    """Check the arguments of `compile` or `export`."""
    several = isinstance(formula, list | tuple | sp.Tuple | sp.MatrixBase)
    sources, declared = list(formula) if several else [formula], _declared(arguments)
    if not sources:
        raise InputError("there is no formula to compile: the list is empty")
    _refuse_too_many(len(declared), len(sources))
    _refuse_repeated(declared)
    for source in sources:
        _refuse_rule(source)
        _refuse_refuted(source)
    read = read_all([*sources, *as_list(assume)], declared)
    formulas, assumed = read[: len(sources)], statements(read[len(sources) :], "an assumption")
    exprs = [_quantity(formula) for formula in formulas]
    parts = [*exprs, *assumed, *(part for formula in formulas for part in (*formula.assumptions, *formula.domain))]
    symbols = _symbols(declared, parts)
    _refuse_missing([*exprs, *assumed], symbols)
    inherited = [part for f in formulas for whole in (*f.assumptions, *_erased(f)) for part in conjuncts(whole)]
    conditions = [*_declarations(symbols), *assumed, *(c for c in inherited if _can_be_tested(c, symbols))]
    conditions = [condition for condition in conditions if condition is not sp.true]
    _refuse_too_large(exprs)
    if assumed or any(formula.assumptions for formula in formulas):
        _refuse_contradiction(conditions)
    return Request(tuple(exprs), symbols, tuple(dict.fromkeys(conditions)), several, tuple(f.text for f in formulas))


def _declared(arguments: Any) -> list[Any]:
    if isinstance(arguments, set | frozenset | Mapping):
        raise InputError(f"the arguments need an order: give a list, not {brief(arguments)}")
    declared = as_list(arguments, split=True)
    for item in declared:
        if not isinstance(item, sp.Symbol) and not (isinstance(item, str) and item.isidentifier()):
            raise InputError(f"an argument is a symbol or a name, not {brief(item)}")
    return declared


def _refuse_repeated(declared: list[Any]) -> None:
    names = [getattr(item, "name", item) for item in declared]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the argument {repeated[0]} is listed twice")


def _refuse_too_many(arguments: int, outputs: int) -> None:
    if arguments + outputs > MOST_OPERANDS:
        raise LimitError(f"{arguments} arguments and {outputs} outputs are more than {MOST_OPERANDS} in all")


def _refuse_too_large(exprs: Sequence[sp.Expr]) -> None:
    if size_of(*exprs) > MOST_PARTS:
        raise LimitError(f"the formula has more than {MOST_PARTS} distinct parts")


def _refuse_rule(source: Any) -> None:
    if hasattr(source, "regions") and hasattr(source, "risk"):
        raise InputError("a reject rule is no formula: pass rule.risk(), rule.rate(...) or its model's posterior(x)")


def _refuse_refuted(source: Any) -> None:
    if not isinstance(source, sp.Basic) and hasattr(source, "steps") and hasattr(source, "verify"):
        from symreject.checker.core.rule import Rule

        # The steps of models and functionals come with their rules. They can take long to prove, but not to refute.
        is_derived = all(any(isinstance(support, Rule) for support in step.by) for step in source.steps)
        verdict = source.verify(cross_check=False, **({"timeout": _SECONDS_FOR_DERIVED_STEPS} if is_derived else {}))
        if verdict.status == "refuted":
            raise InputError(f"a refuted derivation has no kernel or export: {verdict}")


def follows(statement: sp.Basic, conditions: Sequence[sp.Basic]) -> bool:
    """Whether the algebraic conditions are seen to imply a statement."""
    from symreject.checker.search import context_for

    return context_for([*filter(is_algebraic, conditions)]).proves(statement)


def _refuse_contradiction(conditions: list[sp.Basic]) -> None:
    if sp.false in conditions or follows(sp.false, conditions):
        raise InputError(f"the assumptions contradict each other: {', '.join(map(str, conditions))}")


def _quantity(formula: Formula) -> sp.Expr:
    expr = Indicator(formula.expr) if is_statement(formula.expr) else formula.expr
    if not isinstance(expr, sp.Expr) or expr.is_Matrix:
        raise InputError(f"cannot compile {formula!s:.80}: it is not a number; give the entries as a list")
    if (abstract := next((part for part in subterms(expr) if isinstance(part, _ABSTRACT)), None)) is not None:
        raise InputError(f"cannot compile {abstract!s:.80}: it is abstract; put in a particular function or law first")
    if expr.has(sp.I) or expr in (sp.nan, sp.zoo):
        raise InputError(f"cannot compile {formula!s:.80}: it is not a real formula")
    return expr


def _symbols(declared: list[Any], parts: list[sp.Basic]) -> tuple[sp.Symbol, ...]:
    """The declared arguments as the symbols that the formulas use for them."""
    used = {s.name: s for part in parts for s in part.free_symbols if type(s) is sp.Symbol}

    def symbol(item: Any) -> sp.Symbol:
        if not isinstance(item, str):
            return used.get(item.name, item) if type(item) is sp.Symbol else item
        # Formula text spells Greek letters out.
        spelt = item if item in used or item.isascii() else parse(item).text
        return used.get(spelt, sp.Symbol(item, real=True))

    return tuple(map(symbol, declared))


def _refuse_missing(parts: list[sp.Basic], symbols: tuple[sp.Symbol, ...]) -> None:
    if missing := sorted({str(s) for part in parts for s in part.free_symbols - set(symbols)}):
        listed = ", ".join(map(str, symbols)) or "none"
        raise InputError(f"{', '.join(missing)} must be among the arguments, which are: {listed}")


def _erased(formula: Formula) -> list[sp.Basic]:
    """What the formula needs as it was written, and no longer shows: x >= 0 for the text sqrt(x)**2."""
    shown = {part for need in domain(formula.expr) for part in _simplest(need)}
    lost = [part for need in formula.domain if is_algebraic(need) for part in _simplest(need) if part not in shown]
    return [need if isinstance(need, sp.Ne) else negation(breach(need)) for need in lost]


def _simplest(need: sp.Basic) -> list[sp.Basic]:
    """That a product of powers is not 0, as that none of their bases is; nothing for a sign that is plain to see."""
    if isinstance(need, sp.Ne) and need.rhs == 0:
        bases = (
            factor.base if factor.is_Pow and factor.exp.is_number else factor for factor in need.lhs.as_coeff_mul()[1]
        )
        return [relation(base, "!=") for base in bases if not base.is_number]
    return [] if isinstance(need, sp.Ge | sp.Gt) and (need.lhs - need.rhs).is_nonnegative else [need]


def _can_be_tested(condition: sp.Basic, symbols: tuple[sp.Symbol, ...]) -> bool:
    """An assumption about an abstract law, or about a symbol that is no argument, says nothing of a call."""
    return condition.free_symbols <= set(symbols) and not condition.has(*_ABSTRACT)


def _declarations(symbols: tuple[sp.Symbol, ...]) -> Iterator[sp.Basic]:
    """What the symbols were declared to be, as statements that SymPy has not already decided."""
    for symbol in symbols:
        if symbol.is_real is False:
            raise InputError(f"the argument {symbol} is declared not to be real, and kernels take real numbers")
        fact = next((fact for fact in _SIGNS if symbol.assumptions0.get(fact)), None)
        if fact:
            yield relation(symbol, _SIGNS[fact])
        if symbol.is_integer:
            yield relation(sp.floor(symbol, evaluate=False), "==", symbol)
