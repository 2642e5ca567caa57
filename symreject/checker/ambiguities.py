"""Text whose author may have meant something else. A verdict on it stands only if it does under both readings.

Only names that nobody declared are in doubt, so a declaration settles it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.checker.conventions import for_every_index, running_in, subscripts_of
from symreject.checker.core.theorem import Problem
from symreject.checker.verdict import Verdict
from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.domains import OPERATORS
from symreject.formula.expectation import Expectation, Independent, Moment, Random, name_of, random_variables
from symreject.formula.indexed import Always
from symreject.formula.reading import Formula, as_list, declarations
from symreject.formula.trees import conjuncts, scope_of, substitute, subterms, transform

_CONSTANT_LETTERS, _CONSTANT_CAPITALS, _VARIABLE_LETTERS = {*"abck"}, {*"ABCKLMNT"}, {*"stuxyz"}
_a, _b = sp.Dummy("a", real=True), sp.Dummy("b", real=True)
_CUSTOMARY = {
    ("B", 2): ("beta", sp.Lambda((_a, _b), sp.beta(_a, _b))),
    ("C", 2): ("binomial", sp.Lambda((_a, _b), sp.binomial(_a, _b))),
    ("psi", 1): ("digamma", sp.Lambda(_a, sp.polygamma(0, _a))),
}
_PREMISE = "a premise is about one point, entry or outcome, so pass it as an assumption or in where= if it is about all"
Change = Callable[[sp.Basic], sp.Basic]


class Reading(NamedTuple):
    """How it may have been meant, and how to say so. With no `change`, the checker has no way to read it so."""

    change: Change | None
    advice: str
    # Whether it is a special case of the literal reading, and so cannot undo a proof.
    is_narrower: bool = True


def declared_names(formulas: Iterable[Formula], symbols: Any) -> set[str]:
    """The names in `symbols`, and in the formulas that did not come as text."""
    listed = as_list(symbols, split=True)
    objects = [*(f.expr for f in formulas if f.text is None), *(s for s in listed if not isinstance(s, str))]
    return {*declarations(objects), *(s for s in listed if isinstance(s, str))}


def unless_ambiguous(
    verdict: Verdict, problem: Problem, declared: set[str], decide: Callable[[Problem], Verdict]
) -> Verdict:
    """The verdict, or "undecided" if another likely reading does not share it."""
    if verdict.status not in ("proved", "refuted"):
        return verdict
    rivals = list(_with_premise_assumed(problem, declared))
    if verdict and not all(unless_ambiguous(verdict, rival, declared, decide) for rival in rivals):
        return _held_back(verdict, _PREMISE)
    answers = (unless_ambiguous(decide(rival), rival, declared, decide).status for rival in rivals)
    if rivals and not verdict and "refuted" not in answers:
        return _held_back(verdict, _PREMISE)
    readings = [r for r in _readings(problem, declared) if not (verdict and r.is_narrower)]
    changes = [reading.change for reading in readings if reading.change]
    if len(changes) == len(readings) and (not changes or decide(_reread(problem, changes)).status == verdict.status):
        return verdict
    return _held_back(verdict, "; ".join(dict.fromkeys(reading.advice for reading in readings)))


def _held_back(verdict: Verdict, advice: str) -> Verdict:
    literally = "it holds" if verdict else f"it is {verdict.reason}"
    return Verdict("undecided", f"this can be read in two ways: {advice}. Taken literally, {literally}")


def _with_premise_assumed(problem: Problem, declared: set[str]) -> Iterator[Problem]:
    """Each direction of an implication with its premise as an assumption, if that changes what one of them means."""
    claim = problem.claim
    pairs = [claim.args] if isinstance(claim, sp.Implies) else permutations(claim.args, 2)
    if isinstance(claim, sp.Implies | sp.Equivalent) and claim.has(*OPERATORS, Abstract, AppliedUndef, sp.Indexed):
        rivals = [
            Problem(then, for_every_index([*problem.assumptions, *conjuncts(premise)], [then]), problem.domain)
            for premise, then in pairs
        ]
        if subscripts_of(claim) or random_variables(claim) or any(any(_readings(r, declared)) for r in rivals):
            yield from rivals


def _reread(problem: Problem, changes: list[Change]) -> Problem:
    for change in changes:
        problem = Problem(change(problem.claim), (*map(change, problem.assumptions),), (*map(change, problem.domain),))
    return replace(problem, assumptions=for_every_index(problem.assumptions, [problem.claim]))


def _readings(problem: Problem, declared: set[str]) -> Iterator[Reading]:
    nodes = list(subterms(problem.claim, *problem.assumptions))
    names = [n for n in nodes if type(n) in (sp.Symbol, Random) and n.name not in declared]
    calls = [c for c in map(as_abstract, nodes) if isinstance(c, Abstract) and c.name not in declared]
    yield from _of_euler(problem, nodes, names)
    yield from _of_subscripts(problem, names)
    yield from _of_dependence(problem, names)
    yield from _of_randomness(problem, nodes, names, declared)
    yield from _of_functions(problem, calls)


def _renaming(mapping: dict[sp.Basic, sp.Basic]) -> Change:
    return partial(substitute, mapping=mapping, capture=True)


def _of_euler(problem: Problem, nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    for e in (name for name in names if name.name == "e"):
        is_base = any(n.args[0] == e for n in nodes if isinstance(n, sp.log) or (n.is_Pow and not n.exp.is_Integer))
        if is_base and not any(e in getattr(side, "args", ()) for side in problem.assumptions):
            yield Reading(_renaming({e: sp.E}), "e is an ordinary name, so write exp(x) for the exponential")


def _of_subscripts(problem: Problem, names: list[sp.Symbol]) -> Iterator[Reading]:
    """The x_i of a sum over i."""
    indices = {i.name: i for i in running_in(problem.claim, *problem.assumptions)}
    for name in names if indices else ():
        stem, _, suffix = name.name.partition("_")
        letters = [suffix] if suffix in indices else list(suffix)
        if letters and all(letter in indices for letter in letters):
            base = sp.IndexedBase(Random(stem)) if isinstance(name, Random) else sp.IndexedBase(stem, real=True)
            entry = base[tuple(indices[letter] for letter in letters)]
            yield Reading(_renaming({name: entry}), f"{name} is one name, so write {entry} for data", False)


def _moved_by_operators(claim: sp.Basic) -> Iterator[tuple[sp.Basic, set[sp.Basic]]]:
    """The body of each derivative and binder, with its variables."""
    for node in subterms(claim):
        if isinstance(node, sp.Derivative):
            yield node.expr, set(dict(node.variable_count))
        elif scope := scope_of(node):
            yield scope.inside, set(scope.variables)


def _of_dependence(problem: Problem, names: list[sp.Symbol]) -> Iterator[Reading]:
    """The assumption y = x², or r[i] = y[i] - b x[i], where its subject is differentiated or integrated."""
    for left, right in (a.args for a in problem.assumptions if isinstance(a, sp.Eq) and not a.has(Always)):
        for subject, meaning in [(left, right), *([(right, left)] if right.is_Symbol and left.args else [])]:
            if len(own := _named(subject)) != 1 or subject.has(sp.Sum) or (name := own.pop()) not in names:
                continue
            moved = (moving for body, moving in _moved_by_operators(problem.claim) if body.has(name))
            hidden = _named(meaning) - subject.free_symbols
            if not meaning.has(name) and any(name not in moving and moving & hidden for moving in moved):
                advice = (
                    f"an assumption leaves {subject} constant, so write it out or use where= if it follows {meaning}"
                )
                yield Reading(_renaming({name: meaning}) if subject == name else None, advice, False)


def _named(expr: sp.Basic) -> set[sp.Basic]:
    """Its symbols and the names of its data, without the subscripts."""
    if isinstance(expr, sp.Indexed) or expr.is_Symbol:
        return {name_of(expr)}
    scope = scope_of(expr)
    return set().union(*map(_named, expr.args)).difference(scope.variables if scope else ())


def _of_randomness(
    problem: Problem, nodes: list[sp.Basic], names: list[sp.Symbol], declared: set[str]
) -> Iterator[Reading]:
    """The u of Var(u), the N of E(X/N) = E(X)/N, and a capital that reaches a moment through a definition."""
    averages = [node for node in nodes if isinstance(node, Moment | Independent)]
    if not averages:
        return
    outside = set(subterms(problem.claim, closed=lambda node: isinstance(node, Moment)))
    alone = {name_of(arg) for node in averages for arg in node.args}
    equations = [a for a in problem.assumptions if isinstance(a, sp.Eq) and random_variables(a)]
    is_by_case = not any(isinstance(node, Random) and node.name in declared for node in nodes)
    among = _named(sp.Tuple(*averages, *equations)) if is_by_case else set()
    for name in names:
        if isinstance(name, Random):
            if name.name in _CONSTANT_CAPITALS and name in random_variables(problem.claim):
                advice = f"{name} is taken as random, so list it in symbols= if it is a constant"
                yield Reading(_renaming({name: sp.Symbol(name.name, real=True)}), advice)
        elif name in (among if name.name[0].isupper() else alone) - outside and name.name not in _CONSTANT_LETTERS:
            data = [node for node in nodes if isinstance(node, sp.IndexedBase) and node.label == name]
            random = {data[0]: sp.IndexedBase(Random(name.name))} if data else {name: Random(name.name)}
            advice = f"{name} is taken as a constant, so declare it with sr.Random if it is random"
            yield Reading(_renaming(random), advice, False)


def _of_functions(problem: Problem, calls: list[Abstract]) -> Iterator[Reading]:
    """Names that custom gives a meaning, and assumptions such as f(x) >= 0 that may be about every x."""
    of_one_argument = {call.name for call in calls if len(call.arguments) == 1}
    for call in calls:
        if customary := _CUSTOMARY.get((call.name, len(call.arguments))):
            advice = f"{call.name} is any function, so write {customary[0]} for that one"
            yield Reading(partial(instantiate, functions={call.name: customary[1]}), advice)
        elif call.name.lower() in ("v", "sd", "se") and random_variables(call):
            yield Reading(None, f"{call.name} is any function, so write it with Var")
        elif call.name == "E" and len(call.arguments) == 1:
            yield Reading(_as_means, "nothing in E(...) is random, so write random variables with a capital")
        elif len(call.arguments) == 1 and call.name.islower() and call.name.capitalize() in of_one_argument:
            slope = sp.Lambda(_a, Abstract(call.name.capitalize(), "", [1], _a))
            advice = f"nothing says that {call.name} is the derivative of {call.name.capitalize()}, so use where="
            yield Reading(partial(instantiate, functions={call.name: slope}), advice)
    for assumption in problem.assumptions if calls and not any(a.has(Always) for a in problem.assumptions) else ():
        if (x := _general_variable(assumption, problem.claim, calls)) is not None:
            advice = "define a function with where=, or declare its sign as in sympy.Function('f', positive=True)"
            yield Reading(None, f"an assumption is about one {x} and not every {x}, so {advice}")


def _as_means(statement: sp.Basic) -> sp.Basic:
    def mean(node: sp.Basic) -> sp.Basic:
        return Expectation(*node.args) if isinstance(node, AppliedUndef) and node.name == "E" else node

    averaged = transform(statement, mean)
    plain = (s for node in averaged.atoms(Expectation) for s in node.free_symbols if type(s) is sp.Symbol)
    return substitute(averaged, {s: Random(s.name) for s in plain if s.name not in _CONSTANT_LETTERS})


def _general_variable(assumption: sp.Basic, claim: sp.Basic, calls: list[Abstract]) -> sp.Symbol | None:
    """The x of an assumption about f(x), if the claim depends on f elsewhere than at that x."""
    own = [call for call in map(as_abstract, subterms(assumption)) if call in calls]
    used = [c for c in map(as_abstract, subterms(claim)) if c in calls and c.name in {call.name for call in own}]
    arguments = sp.Tuple(*(z for call in own for z in call.arguments)).free_symbols & assumption.free_symbols
    for x in sorted((z for z in arguments if z.is_Symbol and used), key=str):
        ties_functions = len({call.name for call in own}) > 1 and not assumption.has(sp.Derivative)
        is_identity = isinstance(assumption, sp.Eq) and (ties_functions or all(s.has(x) for s in assumption.args))
        is_bound = any((scope := scope_of(node)) and x in scope.variables for node in subterms(claim))
        is_elsewhere = (x.name in _VARIABLE_LETTERS or not claim.has(x)) and any(x not in c.arguments for c in used)
        if is_bound or is_elsewhere or (is_identity and (claim.has(sp.Derivative) or any(any(c.orders) for c in used))):
            return x
    return None
