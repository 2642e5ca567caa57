"""Whether a change that mends a step shows a slip, or only a property that the author relies on."""

import re

import sympy as sp
from sympy.core.function import AppliedUndef

from symreject.documents.judging import cues
from symreject.documents.judging.change import Change, raised_letter
from symreject.documents.judging.freedom import is_tied
from symreject.documents.judging.links import Link
from symreject.documents.judging.substitution import Form
from symreject.documents.source.vocabulary import NEVER_BINARY, is_letter
from symreject.formula.expectation import Moment, Random

_COMMUTING = re.compile(r"commut|diagonal|eigen|spectral|identity matrix|square root|orthogonal|projection")
_OFTEN_BINARY = {*"ABDIRTWZ", "delta", "Delta"}
_BINARY = re.compile(
    r"bernoulli|binary|indicator|idempotent|dummy|projection|zero otherwise|\(0\)|"
    r"records? whether|\bcoded|\bmask|\bspin"
)


def _has_square_matrix(form: Form) -> bool:
    """Whether a matrix is multiplied by itself, or by its transpose, in a form that has no inverse."""
    products = sp.Tuple(form.left, form.right).atoms(sp.MatMul, sp.MatPow)
    squares = (each for each in form.names if isinstance(each, sp.MatrixSymbol) and each.rows == each.cols)
    repeated = any(each.count(matrix) > 1 or isinstance(each, sp.MatPow) for matrix in squares for each in products)
    return repeated and not any(each.has(sp.Inverse) for each in products)


def is_of_a_parameter(link: Link, side: int, change: Change) -> bool:
    if change.kind in ("exponent", "square"):
        changed = {raised_letter(link.tokens[side], change)}
    else:
        changed = (
            set(filter(is_letter, change.texts)) if change.kind == "letter" and change.start == change.end else {""}
        )
    return {text.lstrip("\\") for text in changed} <= NEVER_BINARY - link.chain.view.notation.peculiar


def _is_number(name: sp.Basic) -> bool:
    return isinstance(name, sp.Basic) and not name.has(Random, sp.MatrixSymbol)


def is_telling(link: Link, side: int, change: Change, wrong: Form, mended: Form) -> bool:
    """Whether a step could hardly be this change away from an identity for any other reason than a slip."""
    chain, words = link.chain, link.chain.view.notation.words
    if change.kind == "zero" and (cues.is_loose(chain) or wrong.imbalance):
        return False
    of_a_matrix = _has_square_matrix(wrong) and not is_of_a_parameter(link, side, change)
    if change.kind in ("exponent", "square", "letter") and of_a_matrix:
        return False  # It may be idempotent, or a generalised inverse.
    if wrong.may_lack_inverse:
        return not re.search(r"involut|own inverse|self.inverse", words)
    averages = {*chain.view.notation.means, *chain.view.notation.conditional}
    if changed := {call for call in _calls(wrong) ^ _calls(mended) if call.func not in averages}:
        # f(-x) = f(x) may be a symmetry, and p(1) = p(0) a fact.
        arguments = {argument for call in _calls(wrong) for argument in call.args}
        mirrored = any(-argument in arguments for call in changed for argument in call.args)
        return change.kind == "sign" and not (mirrored or re.search(r"symmetr|\beven\b|periodic", words))
    match change.kind:
        case "complement":  # A chance may be a half, or the other of two.
            return not (wrong.imbalance or is_tied(link, wrong))
        case "whole":  # What is 0, or wanted up to a constant, may be scaled at will.
            return not (chain.has_zero or cues.is_conditional(chain) or cues.may_be_approximate(chain))
        case "order" | "transpose":  # A step that only swaps two matrices says that they commute.
            commuting = change.kind == "order" and (mended.left == mended.right or _COMMUTING.search(words))
            return not (wrong.imbalance or commuting or is_tied(link, wrong))
        case "limit":  # The term that is left out may be 0.
            general = _calls(wrong) or sp.Tuple(wrong.left, wrong.right).has(sp.Indexed)
            return not general and link.trial.glance(wrong) is False
        case "letter":
            return _is_wrong_letter(link, side, change, wrong, mended)
        case "exponent" | "square" | "bracket":
            return _is_wrong_power(link, raised_letter(link.tokens[side], change).lstrip("\\"), wrong)
    return True


def _calls(form: Form) -> set[sp.Basic]:
    return form.left.atoms(AppliedUndef) | form.right.atoms(AppliedUndef)


def _is_wrong_letter(link: Link, side: int, change: Change, wrong: Form, mended: Form) -> bool:
    """Two letters may be equal, or one may be 1. But a substitution would have replaced it everywhere."""
    partial = mended.imbalance == 0 and mended.unknowns[0] <= wrong.unknowns[0] & wrong.unknowns[1]
    old, new = (
        [text.lstrip("\\") for text in texts if is_letter(text)]
        for texts in ((token.text for token in link.tokens[side][change.start : change.end]), change.texts)
    )
    others = {link.chain.view.notation.name_of(name).letter for name in wrong.names if not _is_number(name)}
    other_index = bool(old) and old[:1] == new[:1] and not wrong.right.has(Moment)
    of_numbers = not {*old, *new} & others or not sp.Tuple(wrong.left, wrong.right).has(Moment, sp.MatrixSymbol)
    replaces = (change.end > change.start and bool(change.texts)) or wrong.imbalance == 0
    vanishes = any(each.is_number for each in (mended.left, mended.right))
    return partial and (other_index or of_numbers) and replaces and not vanishes and not is_tied(link, wrong)


def _is_wrong_power(link: Link, letter: str, wrong: Form) -> bool:
    """x^2 is x for a variable that is 0 or 1, and odd moments may vanish."""
    sides, view = sp.Tuple(wrong.left, wrong.right), link.chain.view
    if letter in NEVER_BINARY:
        return True
    if sides.has(Moment) and (letter in _OFTEN_BINARY or not all(wrong.unknowns)):
        return False
    statements = (statement for each in view.assumptions(wrong.names) for statement in each.statements)
    binary = _BINARY.search(view.notation.words) or any(isinstance(each, sp.Or) for each in statements)
    of_a_unit = any(view.notation.name_of(name).subscripts for name in wrong.names)
    return not (binary and (of_a_unit or sides.has(Moment, sp.MatrixSymbol)))
