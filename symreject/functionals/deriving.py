"""The common path from a functional and a law to a `Derivation`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from symreject.checker.core.constants import certain
from symreject.checker.core.functional.motion import Calculus
from symreject.checker.core.functional.parts import Need, Parts, quantile_form
from symreject.checker.core.functional.rule import FunctionalCalculus, Working, derivative_at_zero, work_out
from symreject.checker.core.functional.terms import unfolded
from symreject.checker.core.rule import Unproved
from symreject.checker.core.smoothness import is_abstract
from symreject.derivation.chain import Derivation, derive
from symreject.errors import InputError
from symreject.formula.expectation import Random
from symreject.formula.observations import DensityAt, Observation, observations_in
from symreject.formula.populations import Contaminated, OfLaw
from symreject.formula.reading import Formula, as_list, read_all, statements
from symreject.formula.solution import Solution
from symreject.formula.trees import conjuncts, relation, substitute, subterms, transform
from symreject.functionals.existence import check_existence
from symreject.functionals.presentation import Names, Presentation, implicit_values, with_cuts_named
from symreject.functionals.restating import FunctionalDerivation
from symreject.functionals.setting import Setting
from symreject.functionals.vocabulary import constant, quantities, refuse_other_variables, spelt_out
from symreject.models.arguments import refuse_contradictions


@dataclass(frozen=True)
class Request:
    """What the user gave, with its symbols matched by name."""

    functionals: tuple[sp.Expr, ...]
    numbers: tuple[sp.Expr, ...]
    setting: Setting
    assumptions: tuple[sp.Basic, ...]

    @classmethod
    def read(cls, functionals: Sequence[Any], at: Any, assume: Any, numbers: Sequence[Any] = ()) -> "Request":
        setting = Setting.of(at)
        for functional in functionals:
            if isinstance(functional, list | tuple):
                raise InputError(f"give one functional at a time, not a sequence of {len(functional)}")
        own = [constant(transform(f, spelt_out), "a functional") for f in quantities(functionals, "a functional")]
        parameters = sorted(setting.population.free_symbols, key=str)
        quantities(numbers, "a point or a share")
        matched = read_all([*own, *numbers, *parameters, *as_list(assume)])
        exprs, given = [f.expr for f in matched], matched[len(own) + len(numbers) + len(parameters) :]
        renamed = {a: b for a, b in zip(parameters, exprs[len(own) + len(numbers) :], strict=False) if a != b}
        setting = setting.mapped(renamed) if renamed else setting
        own, values = exprs[: len(own)], exprs[len(own) : len(own) + len(numbers)]
        _check_observations(own, values)
        facts = [*setting.assumptions, *statements(given, "an assumption"), *_levels(own)]
        facts = [part for fact in facts for part in conjuncts(fact)]
        refuse_contradictions(facts if given else [fact for fact in facts if not fact.free_symbols])
        return cls(tuple(own), tuple(values), setting, tuple(dict.fromkeys(f for f in facts if f.free_symbols)))

    @property
    def dimension(self) -> int:
        """The highest coordinate that the functionals mention; 0 for a scalar observation."""
        return max((observation.coordinate for observation in observations_of(self.functionals)), default=0)

    def require_root_n(self) -> None:
        """Refuse functionals whose error is not the mean of the rows' influences."""
        written = sp.Tuple(*self.functionals).atoms(DensityAt)
        for density in (*written, *_densities_in_gradients(self.functionals, self.assumptions)):
            if not density.observation.source.clean:
                raise InputError(
                    f"this rests on an estimate of the density {density}, which converges more slowly than 1/sqrt(n), "
                    "so its influence function gives no variance"
                )

    def working(self, node: OfLaw, order: int = 0) -> Working:
        try:
            return work_out(node, order, self.assumptions, self.setting)
        except Unproved as error:
            raise InputError(f"cannot derive this: {error}") from error

    def derivation(self, kind: type[OfLaw], law: sp.Basic, order: int, subject: str) -> Derivation:
        """The node of this kind, or its derivative, against what the core makes of it. `subject` says what it is."""
        node = kind.of(self.functionals, law)
        working = self.working(node, order)
        check_existence(working, self.setting, subject)
        presentation, at_a_law = Presentation(working), bool(self.setting.ingredients)
        pool = Names(node, *self.assumptions)
        names = pool.each(presentation.wanted_names(at_a_law))
        parts = {names[s]: substitute(value, names) for s, value in presentation.definitions().items()}
        shared = {} if at_a_law else {working.definitions[s]: name for s, name in names.items()}
        symbols, definitions = _named_functionals(self.functionals, pool, shared, at_a_law)
        first = derivative_at_zero(symbols[0], law, order) if order else kind.of(symbols, law)
        rule = FunctionalCalculus(node, order, self.assumptions, self.setting, presentation.line, tuple(names.items()))
        open_needs = (need.statement for need in working.needs if _is_open(need, working))
        assumed = dict.fromkeys([*self.assumptions, *(presentation.statement(need, names) for need in open_needs)])
        written = {"line": substitute(presentation.line, names), "assumed": sp.Tuple(*assumed)}
        parts = with_cuts_named(parts | written, {*names.values()}, pool)
        line, given = parts.pop("line"), parts.pop("assumed")
        # What a functional needs of its expectations is a question about this law, which the working has answered.
        bare = {name: Formula(meaning) for name, meaning in definitions.items() if at_a_law}
        start = derive(first, list(given), where=_in_order(definitions | parts) | bare, title=subject.capitalize())
        return FunctionalDerivation.of(start.equals(line, by=rule))


@lru_cache(maxsize=256)
def _densities_in_gradients(functionals: tuple[sp.Expr, ...], assumptions: tuple[sp.Basic, ...]) -> list[DensityAt]:
    """Those in the equations of a minimiser whose objective jumps, unless a second draw smooths them."""
    if not sp.Tuple(*functionals).has(Solution):
        return []
    parts = Parts(assumptions)
    try:
        parts.fold(sp.Tuple(*functionals))
        minimised = [
            system for system in dict.fromkeys(parts.systems.values()) if not isinstance(system.goal, sp.Tuple)
        ]
        gradients = sp.Tuple(*(e for system in minimised for e in Calculus(parts).equations(system)))
    except Unproved as error:
        raise InputError(f"cannot derive this: {error}") from error
    known = {symbol: value for symbol, value in parts.definitions.items() if symbol not in parts.systems}
    found = sorted(unfolded(gradients, known).atoms(DensityAt), key=sp.default_sort_key)
    return [node for node in found if all(o.source == node.observation.source for o in observations_in(node.point))]


def observations_of(functionals: Sequence[sp.Expr]) -> set[Observation]:
    whole = sp.Tuple(*functionals)
    return whole.atoms(Observation) | {node.observation for node in whole.atoms(DensityAt)}


def contaminated(
    request: Request, epsilon: sp.Expr, point: Sequence[sp.Expr], shares: dict[int, sp.Expr], within: bool
) -> Contaminated:
    pairs = sp.Tuple(*(sp.Tuple(group, share) for group, share in shares.items()))
    return Contaminated(request.setting.population, epsilon, sp.Tuple(*point), pairs, sp.Integer(within))


def _check_observations(functionals: list[sp.Expr], numbers: list[sp.Expr]) -> None:
    for functional in functionals:
        if functional.is_infinite:
            raise InputError(f"a functional is a finite number, not {functional}")
        refuse_other_variables(functional)
    if len({bool(observation.coordinate) for observation in observations_of(functionals)}) > 1:
        raise InputError("a functional speaks of X as a scalar, or of its coordinates X[1], X[2], ..., not of both")
    for number in numbers:
        if number.has(Random, sp.oo, -sp.oo) or is_abstract(number):
            raise InputError(f"a point or a share is a finite number or a formula in symbols, not {number}")


def _levels(functionals: list[sp.Expr]) -> list[sp.Basic]:
    """A quantile exists only for a probability between 0 and 1."""
    forms = (quantile_form(node) for node in subterms(*functionals))
    levels = [form[1] for form in forms if form and not is_abstract(form[1])]
    return [relation(p, sign, end) for p in levels if not p.atoms(sp.Dummy) for sign, end in ((">", 0), ("<", 1))]


def _is_open(need: Need, working: Working) -> bool:
    """Whether a condition narrows the values of the symbols, so that the result must carry it as an assumption."""
    if need.statement is None or (need.kind in ("continuity", "positive mass") and is_abstract(need.statement)):
        return False
    written = unfolded(need.statement, working.definitions)
    return not (certain(written) or working.parts.proves(need.statement))


def _named_functionals(
    functionals: Sequence[sp.Expr], pool: Names, shared: dict[sp.Expr, sp.Symbol], capital: bool
) -> tuple[list[sp.Symbol], dict[sp.Symbol, sp.Expr]]:
    """A symbol for each functional, with definitions in which each root is written once."""
    roots = implicit_values(functionals)
    names = {node: shared[node] for node in roots if node in shared}
    names |= pool.each(
        {n: name[0].upper() + name[1:] if capital else name for n, name in roots.items() if n not in names}
    )
    wanted = {f: name for f, name in zip(functionals, "TS", strict=False) if f not in names}
    names |= pool.each(wanted if len({*functionals}) > 1 else dict.fromkeys(wanted, "T"))
    definitions = {
        name: substitute(node, {inner: symbol for inner, symbol in names.items() if inner in roots and inner != node})
        for node, name in names.items()
    }
    return [names[functional] for functional in functionals], definitions


def _in_order(definitions: dict[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    """Each after those that it uses."""
    ordered: dict[sp.Symbol, sp.Expr] = {}

    def place(name: sp.Symbol) -> None:
        if name not in ordered:
            for other in (other for other in definitions if other in definitions[name].free_symbols):
                place(other)
            ordered[name] = definitions[name]

    for name in definitions:
        place(name)
    return ordered
