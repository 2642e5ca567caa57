"""Steps that become equations once they are put another way: a proportionality, and the root of an equation."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.context.facts import Proportion, RootOf
from symreject.documents.context.plan import Chain
from symreject.documents.judging import substitution
from symreject.documents.judging.substitution import Form
from symreject.documents.meaning import algebra, vectors

_VANISHES = re.compile(r"vanish|\bzero\b|first.order condition|stationary point|\bsolv|\bsetting|score equation", re.I)
_EXTREME = re.compile(r"(min|max)imi[sz]|(min|max)imum|optim|\bmle\b", re.I)


def as_ratios(chain: Chain, step: Form) -> Iterator[Form]:
    """Forms that are identities if the sides are proportional in the variable, where that is known, as in p(v | y)."""
    head = chain.expr(0)
    if not isinstance(head, AppliedUndef) or algebra.is_matrix(step.left):
        return
    count = head.name.partition("(")[2].partition("|")[0].count(",") + 1
    variables = frozenset(symbol for arg in head.args[:count] for symbol in arg.free_symbols)
    if not variables or not all(isinstance(variable, sp.Symbol) for variable in variables):
        return
    rule = Proportion(head, head, replace(chain.origin, stamp=-1, text="proportionality"), variables)
    # A name whose definition was not substituted could hide the variable.
    whole = (substitution.unfolded(form, chain.view) for form in substitution.forms(step, chain.view, 2)[0])
    for form in substitution.distinct(whole):
        if variables <= form.unknowns[0] & form.unknowns[1] and (ratios := form.using(rule)):
            yield ratios


def as_roots(chain: Chain, step: Form) -> Iterator[Form]:
    """Forms of `name = formula` that are identities if it is where a derivative just above is 0."""
    name, view = step.left, chain.view
    if (
        not isinstance(name, sp.Symbol | sp.MatrixSymbol)
        or step.right.has(name)
        or name.is_Matrix != step.right.is_Matrix
    ):
        return
    if not (_VANISHES.search(chain.cue) or _EXTREME.search(chain.cue)):
        return
    letter, above = view.notation.name_of(name).letter, chain.above
    for _ in range(3):
        if above is None:
            return
        for slope, variable in _slopes(above, letter, extreme=bool(_EXTREME.search(chain.cue))):
            origin = replace(above.origin, text=f"it is meant as a root of the derivative at {above.origin.place}")
            rule = RootOf(name, slope, replace(origin, guessed=True), frozenset([variable]))
            if form := step.using(rule):
                yield from substitution.distinct([form, substitution.unfolded(form, view)])
        above = above.above


def _slopes(chain: Chain, letter: str, *, extreme: bool) -> Iterator[tuple[sp.Basic, sp.Basic]]:
    """The first derivative that a chain works out or, for an extreme, that of the function which it gives."""
    head, formula = chain.expr(0), chain.expr(-1)
    formula = chain.expr(-2) if formula == 0 else formula
    if head is None or formula is None or formula == head:
        return
    is_call = isinstance(head, AppliedUndef)
    if isinstance(head, sp.Derivative):
        variables = head.variables if head.derivative_count == 1 else ()
    elif isinstance(head, vectors.Gradient):
        variables = head.args[:1]
    else:
        primes = head.name.count("'") if is_call else None
        variables = head.args if primes == 1 or (primes == 0 and extreme) else ()
    for variable in variables:
        if variable in formula.free_symbols and chain.view.notation.name_of(variable).letter == letter:
            with suppress(*algebra.REFUSALS):
                yield sp.Derivative(formula, variable) if is_call and "'" not in head.name else formula, variable
