"""The other ways in which text with undeclared names may have been meant."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from sympy.core.alphabets import greeks
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symreject.checker.conventions import running_in, sizes_in, subscripts_of
from symreject.checker.core.theorem import Problem
from symreject.formula.abstract import Abstract, as_abstract, instantiate
from symreject.formula.expectation import Expectation, Independent, Moment, Random, name_of, random_variables
from symreject.formula.indexed import Always
from symreject.formula.nodes import Indicator, Integral
from symreject.formula.trees import all_of, moved_by, relation, scope_of, substitute, subterms, transform

_CONSTANT_LETTERS, _CONSTANT_CAPITALS, _VARIABLE_LETTERS = {*"abck"}, {*"ABCKLMNT"}, {*"stuxyz"}
_RANDOM_CAPITALS, _PROCESS_CAPITALS, _FUNCTION_LETTERS = {*"UVWXYZ"}, {*"BNUWXYZ"}, {*"fgFG"}
_ERRORS, _ERRORS_AS_TERMS = {"e", "eps", "epsilon", "varepsilon", "err", "error", "noise"}, {*"uvwz", "eta", "xi"}
_SUBSCRIPTED = re.compile(r"([^_]+(?=_)|[A-Za-z](?=[ijk]+$)|[A-Za-z]+(?=[0-9]+$))_?([^_]+)")
_a, _b = sp.Dummy("a", real=True), sp.Dummy("b", real=True)
_CUSTOMARY = {
    ("B", 2): ("beta", sp.Lambda((_a, _b), sp.beta(_a, _b))),
    ("C", 2): ("binomial", sp.Lambda((_a, _b), sp.binomial(_a, _b))),
    ("psi", 1): ("digamma", sp.Lambda(_a, sp.polygamma(0, _a))),
    ("Psi", 1): ("digamma", sp.Lambda(_a, sp.polygamma(0, _a))),
    ("delta", 2): ("KroneckerDelta", sp.Lambda((_a, _b), sp.KroneckerDelta(_a, _b))),
}
_UNSUPPORTED = {
    ("O", 1): "state an order as a limit or a bound",
    ("o", 1): "state an order as a limit or a bound",
    ("N", 2): "give a law with sympy.stats",
    ("P", 1): "write a probability as P(X = x)",
}
Change = Callable[[sp.Basic], sp.Basic]


class Reading(NamedTuple):
    """How it may have been meant, and how to say so. With no `change`, the checker has no way to read it so."""

    change: Change | None
    advice: str
    # Whether it is a special case of the literal reading, and so cannot undo a proof.
    is_narrower: bool = True


def other_readings(problem: Problem, declared: set[str]) -> Iterator[Reading]:
    """One for each name or assumption in doubt."""
    nodes = list(subterms(problem.claim, *problem.assumptions))
    names = [n for n in nodes if type(n) in (sp.Symbol, Random) and n.name not in declared]
    yield from _of_euler(problem, nodes, names)
    yield from _of_subscripts(problem, nodes, names)
    yield from _of_bars(problem, nodes, names)
    yield from _of_dependence(problem, names)
    yield from _of_bare_functions(nodes, names)
    yield from _of_matrices(nodes, names)
    yield from _of_randomness(problem, nodes, names, declared)
    yield from _of_processes(problem, _calls(problem, declared))
    yield from _of_functions(_calls(problem, declared))
    yield from _of_laws(problem)
    yield from of_extent(problem, declared)


def _calls(problem: Problem, declared: set[str]) -> list[Abstract]:
    nodes = map(as_abstract, subterms(problem.claim, *problem.assumptions))
    return [call for call in nodes if isinstance(call, Abstract) and call.name not in declared]


def _renaming(mapping: dict[sp.Basic, sp.Basic]) -> Change:
    return partial(substitute, mapping=mapping, capture=True)


def _of_euler(problem: Problem, nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    for e in (name for name in names if name.name == "e"):
        is_base = any(n.args[0] == e for n in nodes if isinstance(n, sp.log) or (n.is_Pow and not n.exp.is_Integer))
        is_value = isinstance(problem.claim, sp.Eq) and problem.claim.free_symbols == {e}
        if (is_base or is_value) and not any(e in getattr(side, "args", ()) for side in problem.assumptions):
            yield Reading(_renaming({e: sp.E}), "e is an ordinary name, so write exp(x) for the exponential")


def _of_subscripts(problem: Problem, nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    """The x_i or xi of a sum over i, the a_n of a limit in n, and x_1 beside x_i or x[i]."""
    limits = (node.args[1] for node in nodes if isinstance(node, sp.Limit) and str(node.args[1]) in "ijkmn")
    indices = {i.name: i for i in (*running_in(*nodes), *limits)}
    parts = {name: found.group(1, 2) for name in names if (found := _SUBSCRIPTED.fullmatch(name.name))}
    data = {node.name: node for node in nodes if isinstance(node, sp.IndexedBase)}
    numbered = {stem for stem, suffix in parts.values() if suffix.isdigit()}
    lettered = {stem for name, (stem, suffix) in parts.items() if suffix == "i" and not problem.claim.has(name)}
    for name, (stem, suffix) in parts.items():
        if suffix.isdigit():
            place = [sp.Integer(suffix)] * (stem in lettered or stem in data)
        elif suffix in ("i", "j") and stem in numbered & lettered:
            place = [indices.get(suffix, sp.Symbol(suffix, real=True))]
        elif data and "_" not in name.name:
            # Whoever writes y[i] means the Greek letter by xi.
            place = []
        else:
            letters = [suffix] if suffix in indices else list(suffix)
            place = [indices[letter] for letter in letters] if indices.keys() >= {*letters} else []
        if place:
            base = sp.IndexedBase(Random(stem)) if isinstance(name, Random) else sp.IndexedBase(stem, real=True)
            entry = data.get(stem, base)[tuple(place)]
            yield Reading(_renaming({name: entry}), f"{name} is one name, so write {entry} for data", False)


def _of_bars(problem: Problem, nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    """An x_bar or xbar beside x[i], which no assumption defines."""
    data = {node.name: node for node in nodes if isinstance(node, sp.IndexedBase)}
    i, n = sp.Dummy("i", integer=True), min(sizes_in(*nodes), key=str, default=sp.Symbol("n", real=True))
    for name in names:
        stem = name.name.removesuffix("bar").removesuffix("_")
        is_defined = any(a.has(name) and a.has(sp.Sum) for a in problem.assumptions if isinstance(a, sp.Eq))
        if name.name.endswith("bar") and stem in data and not is_defined:
            mean = sp.Sum(data[stem][i], (i, 1, n)) / n
            advice = f"{name} is any number, so assume {name} = Sum({stem}[i], (i, 1, {n}))/{n}"
            yield Reading(_renaming({name: mean}), advice)


def _of_bare_functions(nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    """The y of Derivative(y, x), and the f of an integral over an x that its integrand lacks."""
    found: dict[sp.Basic, sp.Basic] = {}
    for node in (node for node in nodes if isinstance(node, sp.Derivative | Integral)):
        for body, variables in moved_by(node):
            x = min(variables, key=str)
            for name in (n for n in names if type(n) is sp.Symbol and body.has(n) and not body.has(*variables)):
                is_bare = isinstance(node, sp.Derivative) and body == name and name.name not in _CONSTANT_LETTERS
                if (is_bare or _stem(name) in _FUNCTION_LETTERS) and x.is_Symbol:
                    found.setdefault(name, x)
    for name, x in found.items():
        call = sp.Function(name.name, real=True)(x)
        yield Reading(_renaming({name: call}), f"{name} is a constant, so write {call} for a function", False)


def _of_matrices(nodes: list[sp.Basic], names: list[sp.Symbol]) -> Iterator[Reading]:
    """A capital that multiplies or is compared with a matrix, but was not declared as one."""
    joins = (n for n in nodes if isinstance(n, sp.MatMul | Relational) and any(arg.is_Matrix for arg in n.args))
    factors = {factor for node in joins for arg in node.args for factor in sp.Mul.make_args(arg)}
    sizes = sp.Tuple(*(size for node in nodes if node.is_Matrix for size in node.shape)).free_symbols
    for name in names:
        if name in factors - sizes and name.name[0].isupper() and name.name != "N":
            how = "write eye(n) for the identity" if name.name == "I" else "declare it in symbols= if it is a matrix"
            yield Reading(None, f"{name} is taken as a number, so {how}", False)


def _of_dependence(problem: Problem, names: list[sp.Symbol]) -> Iterator[Reading]:
    """The assumption y = x², or r[i] = y[i] - b x[i], where its subject is differentiated, summed or integrated."""
    defined = list(_definitions(problem, names))
    operators = [found for node in subterms(problem.claim) for found in moved_by(node)]
    for name, subject, meaning in defined:
        others = {other: value for other, side, value in defined if other == side != name and not value.has(name)}
        for _ in others:
            meaning = substitute(meaning, others)
        hidden = (_named(meaning) | subscripts_of(meaning)) - subject.free_symbols
        moved = (_named(sp.Tuple(*variables)) for body, variables in operators if body.has(name))
        if not meaning.has(name) and any(name not in moving and moving & hidden for moving in moved):
            advice = f"an assumption leaves {subject} constant, so write it out or use where= if it follows {meaning}"
            yield Reading(_renaming({name: meaning}) if subject == name else None, advice, False)


def _definitions(problem: Problem, names: list[sp.Symbol]) -> Iterator[tuple[sp.Basic, sp.Basic, sp.Basic]]:
    """Each equation with one name on a side: that name, that side, and the other."""
    for left, right in (a.args for a in problem.assumptions if isinstance(a, sp.Eq) and not a.has(Always)):
        for subject, meaning in [(left, right), *([(right, left)] if right.is_Symbol and left.args else [])]:
            own = _named(subject)
            # A matrix has to be declared, so that settles nothing.
            if len(own) == 1 and not subject.has(sp.Sum) and ((name := own.pop()) in names or name.is_Matrix):
                yield name, subject, meaning


def _named(expr: sp.Basic) -> set[sp.Basic]:
    """Its symbols and the names of its data, without the subscripts."""
    if isinstance(expr, sp.Indexed | sp.MatrixSymbol) or expr.is_Symbol:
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
    outside = set(subterms(problem.claim, closed=lambda node: isinstance(node, Moment | Independent)))
    alone = {name_of(arg) for node in averages for arg in node.args}
    equations = [a for a in problem.assumptions if isinstance(a, sp.Eq) and random_variables(a)]
    is_by_case = not any(isinstance(node, Random) and node.name in declared for node in nodes)
    among = {name for name in _named(sp.Tuple(*averages, *equations)) if str(name)[0].isupper()}
    doubted = (alone | _noises(problem, [*averages, *equations]) | (among if is_by_case else set())) - outside
    doubted |= {name for name in among if _stem(name) in _RANDOM_CAPITALS}
    if any(isinstance(node, Random) and node.name.islower() for node in nodes):
        doubted |= {name for name in _named(sp.Tuple(*averages)) if _stem(name).upper() in _RANDOM_CAPITALS} - outside
    doubted |= {a.lhs for a in equations} & _named(sp.Tuple(*averages))
    # Whoever assumes Var(b) = v, or b = Y/x, does not take b for a constant.
    given = {name_of(arg) for node in sp.Tuple(*problem.assumptions).atoms(Moment) for arg in node.args}
    lettered = _CONSTANT_LETTERS - {str(name) for name in (*given, *(a.lhs for a in equations))}
    constants = _constant_capitals(problem.claim, names, alone)
    for name in names:
        if isinstance(name, Random):
            if name in constants:
                advice = f"{name} is taken as random, so list it in symbols= if it is a constant"
                yield Reading(_renaming({name: sp.Symbol(name.name, real=True)}), advice)
        elif name in doubted and name.name not in lettered:
            data = [node for node in nodes if isinstance(node, sp.IndexedBase) and node.label == name]
            random = {data[0]: sp.IndexedBase(Random(name.name))} if data else {name: Random(name.name)}
            advice = f"{name} is taken as a constant, so if it is random, declare all the random names with sr.Random"
            yield Reading(_renaming(random), advice, False)


def _constant_capitals(claim: sp.Basic, names: list[sp.Symbol], alone: set[sp.Basic]) -> set[sp.Basic]:
    """The N of E(X/N) = E(X)/N, which stands outside a moment, and the C of Var(X + C), which has none of its own."""
    capitals = [name for name in names if isinstance(name, Random)]
    others = {name for name in capitals if _stem(name) not in _RANDOM_CAPITALS}
    usual = {name for name in others if _stem(name) in _CONSTANT_CAPITALS or _stem(name).lower() in greeks}
    outside = {*random_variables(claim)}
    return usual & outside if len(others) == len(capitals) else others & outside | usual - alone


def _noises(problem: Problem, places: list[sp.Basic]) -> set[sp.Basic]:
    """The e of Var(Y + e[1]): a customary name for an error or an estimate, which nothing treats as a number."""
    args = sp.Tuple(*(arg for node in places for arg in node.args))
    sums = [node for node in subterms(args) if node.is_Add]
    # An error is added, so the u of X - u is a centre or a threshold.
    shifted = [node for node in sums if node.has(Random) and not _is_centred(node)]
    terms = sp.Tuple(*(term for node in shifted for term in node.args if not term.has(Random)))
    weights = [node for node in sums if sp.S.One in node.args and not node.has(Random)]
    found = {name for name in _named(args) if _stem(name) in _ERRORS or str(name).endswith(("hat", "tilde"))}
    fixed = sp.Tuple(*(node for node in places if isinstance(node, Moment) and not node.has(Random)))
    found |= {name for name in _named(fixed) if _stem(name) in ("x", "y", "z")}
    found |= {name for name in _named(terms) if _stem(name) in _ERRORS_AS_TERMS}
    plain = [a for a in problem.assumptions if not a.has(Moment, Independent, Random)]
    return found - _named(sp.Tuple(*plain, *weights, *args.atoms(Relational)))


def _is_centred(total: sp.Add) -> bool:
    return len(total.args) == 2 and any(isinstance(a, Random) and (-b).is_Symbol for a, b in permutations(total.args))


def _stem(name: sp.Basic) -> str:
    return str(name).partition("_")[0].rstrip("0123456789")


def _of_processes(problem: Problem, calls: list[Abstract]) -> Iterator[Reading]:
    """The Y(1) of a potential outcome and the W(t) of a process, which stand only inside moments."""
    inside = {*map(as_abstract, subterms(*sp.Tuple(problem.claim, *problem.assumptions).atoms(Moment, Independent)))}
    outside = {*map(as_abstract, subterms(problem.claim, closed=lambda node: isinstance(node, Moment | Independent)))}
    for call in calls:
        if call in inside - outside and _stem(sp.Symbol(call.name)) in _PROCESS_CAPITALS and not call.has(Random):
            yield Reading(None, f"{call} is a constant, so write {call.name}[...] if it is random", False)


def _of_laws(problem: Problem) -> Iterator[Reading]:
    """P(X > t) = exp(-t), or E(X^k) = k!, where the claim has other moments."""
    if problem.claim.atoms(Moment) <= sp.Tuple(*problem.assumptions).atoms(Moment):
        return
    for assumption in (a for a in problem.assumptions if isinstance(a, Relational)):
        for moment, value in permutations(assumption.args):
            if isinstance(moment, Expectation) and not value.has(Moment):
                body = moment.args[0]
                place = body.exp if isinstance(body, sp.Pow | sp.exp) else sp.Tuple(*body.atoms(Indicator))
                for x in sorted(place.free_symbols & value.free_symbols - subscripts_of(moment), key=str):
                    if x.is_Symbol and (x.name in _VARIABLE_LETTERS or x.name in "kn"):
                        yield Reading(None, f"an assumption is about one {x}, so give a law with sympy.stats")


def _of_functions(calls: list[Abstract]) -> Iterator[Reading]:
    """Names that custom gives a meaning."""
    of_one_argument = {call.name for call in calls if len(call.arguments) == 1}
    for call in calls:
        if customary := _CUSTOMARY.get((call.name, len(call.arguments))):
            advice = f"{call.name} is any function, so write {customary[0]} for that one"
            yield Reading(partial(instantiate, functions={call.name: customary[1]}), advice)
        elif instead := _UNSUPPORTED.get((call.name, len(call.arguments))):
            yield Reading(None, f"{call.name} is any function, so {instead}")
        elif call.name.lower() in ("v", "sd", "se", "cv", "mse") and any(str(n)[0].isupper() for n in _named(call)):
            yield Reading(None, f"{call.name} is any function, so write it with Var")
        elif call.name == "E" and len(call.arguments) == 1:
            yield Reading(_as_means, "nothing in E(...) is random, so write random variables with a capital")
        elif len(call.arguments) == 1 and call.name.islower() and call.name.capitalize() in of_one_argument:
            slope = sp.Lambda(_a, Abstract(call.name.capitalize(), "", [1], _a))
            advice = f"nothing says that {call.name} is the derivative of {call.name.capitalize()}, so use where="
            yield Reading(partial(instantiate, functions={call.name: slope}), advice)


def of_extent(problem: Problem, declared: set[str]) -> Iterator[Reading]:
    """Assumptions that may be about every x: f(x) >= 0, or a x + b >= 0 beside an integral over x."""
    claim, calls = problem.claim, _calls(problem, declared)
    ranges = {v: scope.outside for scope in map(scope_of, subterms(claim)) if scope for v in scope.variables}
    bound = {v for v in ranges.keys() - claim.free_symbols if str(v) not in declared}
    for assumption in () if any(a.has(Always) for a in problem.assumptions) else problem.assumptions:
        if calls and (x := _general_variable(assumption, claim, calls)) is not None:
            advice = "assume what makes it hold, or state a sign as in 'f(x) > 0 for all x'"
            yield Reading(None, f"an assumption is about one {x} and not every {x}, so {advice}")
        elif isinstance(assumption, Relational) and not assumption.has(sp.Indexed):
            for x in sorted(bound & assumption.free_symbols, key=str):
                advice = f"an assumption is about one {x} and not every {x}, so assume what makes it hold"
                if any(side.has(x) and side.free_symbols & claim.free_symbols for side in assumption.args):
                    yield Reading(None, advice, not isinstance(assumption, sp.Eq))
                elif x in assumption.args and assumption.rel_op not in ("==", "!="):
                    ends = [end for end in ranges[x] if end.free_symbols]
                    closed = relation(assumption.lhs, assumption.rel_op[0] + "=", assumption.rhs)
                    at_ends = all_of(*(substitute(closed, {x: end}) for end in ends))
                    yield from [Reading(_renaming({assumption: at_ends}), advice)] if ends else ()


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
        is_identity = isinstance(assumption, sp.Eq) and (
            ties_functions or assumption.has(Integral, sp.Sum) or all(s.has(x) for s in assumption.args)
        )
        is_bound = any((scope := scope_of(node)) and x in scope.variables for node in subterms(claim))
        is_elsewhere = (x.name in _VARIABLE_LETTERS or not claim.has(x)) and any(x not in c.arguments for c in used)
        is_moved = claim.has(sp.Derivative) or any(any(c.orders) or x not in c.arguments for c in used)
        if is_bound or is_elsewhere or (is_identity and is_moved):
            return x
    return None
