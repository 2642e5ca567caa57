"""The checks can fail: no step of the central proofs survives a slip."""

import time
from dataclasses import replace
from importlib import import_module

import pytest
import sympy as sp

import symreject as sr
from symreject.formula.reading import read
from symreject.formula.trees import substitute, subterms

PROOFS = ["roc_binormal", "roc_slope", "if_centres", "if_theoretical_error", "if_empirical_error"]


def derivations(proof):
    for name, found in vars(import_module(f"symreject.proofs.{proof}")).items():
        for part in found if isinstance(found, list | tuple) else [found]:
            if isinstance(part, sr.Derivation) and not name.startswith("_"):
                yield name, part


def slips(line):
    """A sign, a factor, a dropped term and swapped priors. In a statement they go into one comparison."""
    if not isinstance(line, sp.Expr):
        bounds = [
            part for part in subterms(line) if part.is_Relational and {"x", "x1"} & {*map(str, part.free_symbols)}
        ]
        for comparison in bounds[:1]:
            for wrong in slips(comparison.rhs):
                yield substitute(line, {comparison: comparison.func(comparison.lhs, wrong, evaluate=False)})
        return
    yield from (-line, 2 * line) if line != 0 else (sp.S.One,)
    if line.is_Add:
        yield line - line.args[-1]
    for prior in (symbol for symbol in line.free_symbols if symbol.name == "pi1"):
        yield substitute(line, {prior: 1 - prior})


def is_no_slip(derivation, right, wrong):
    """Whether the altered line is still true, as when a line that is really 0 is doubled. Judged by SymPy."""
    if not isinstance(right, sp.Expr):
        return False
    gap = derivation.unfold(read(wrong - right)).expr
    point = {symbol: sp.Rational(3 + i, 11) for i, symbol in enumerate(sorted(gap.free_symbols, key=str))}
    size = abs(sp.N(gap.subs(point), 30))
    return bool(size.is_Number and size < 1e-20)


@pytest.mark.parametrize("proof", PROOFS)
def test_no_altered_step_is_proved(proof):
    tried = 0
    for name, derivation in derivations(proof):
        for before, step in zip(derivation.lines, derivation.steps, strict=False):
            start = time.perf_counter()
            assert replace(derivation, first=before, steps=(step,)).verify(timeout=300, cross_check=False), name
            # Long enough for the same proof to go through again, however busy the machine is.
            patience = 2 * (time.perf_counter() - start) + 0.2
            for wrong in slips(step.formula.expr):
                altered = replace(derivation, first=before, steps=(replace(step, formula=read(wrong)),))
                tried += 1
                if altered.verify(timeout=patience, cross_check=False):
                    assert is_no_slip(derivation, step.formula.expr, wrong), (name, wrong)
    assert tried >= 4
