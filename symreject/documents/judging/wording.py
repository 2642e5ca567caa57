"""Findings about a step in the words and notation that its author reads."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy.printing.str import StrPrinter

from symreject.documents.context.facts import Proportion
from symreject.documents.judging.links import Link
from symreject.documents.judging.mending import Mend
from symreject.documents.judging.substitution import Form
from symreject.documents.judging.trial import Outcome
from symreject.documents.meaning.algebra import bound_variables, rewritten, unknowns
from symreject.documents.meaning.notation import Kind, Notation
from symreject.documents.meaning.shapes import is_capital
from symreject.documents.meaning.unsized import mistakable
from symreject.documents.results import DocumentStep, StepStatus
from symreject.documents.source.tokens import UnreadableError
from symreject.documents.syntax.grammar import Choices
from symreject.documents.syntax.parser import parse
from symreject.formula.expectation import Moment, Random

_OTHER_READINGS = {
    "function": "if the bracket after {} is read the other way, as a factor or as an argument",
    "base 2": "if {} has the base 2",
    "base 10": "if {} has the base 10",
    "slash": "if the slash before {} reaches differently",
    "sum": "if {} covers the terms after it",
    "sum over index": "if {} covers the terms after it",
}


class _Plain(StrPrinter):
    """Prints without the marks that keep the checker's names apart."""

    def _print_Symbol(self, symbol: sp.Basic) -> str:
        return symbol.name.rstrip("_")

    _print_MatrixSymbol = _print_Symbol

    def _print_Function(self, call: sp.Basic) -> str:
        name, _, signature = call.func.__name__.partition("(")
        marks = [mark for mark in signature if mark in ",;|=<>"]
        if len(marks) != len(call.args) - 1:
            return super()._print_Function(call).replace("_(", "(", 1)
        arguments = (
            self._print(arg) + (f"{mark} " if mark in ",;)" else f" {mark} ")
            for arg, mark in zip(call.args, [*marks, ")"], strict=True)
        )
        return f"{name.rstrip('_')}({''.join(arguments).strip()}"


def step(link: Link, status: StepStatus, reason: str, outcome: Outcome | None = None) -> DocumentStep:
    """The result for a link."""
    try:
        shown = link.written()
    except UnreadableError:
        shown = None
    sign = {r"\propto": "∝", r"\approx": "≈"}.get(link.sign.text, link.relation.replace("==", "="))
    return DocumentStep(
        link.sign.file,
        link.sign.line,
        link.source,
        status,
        reason,
        reading=" ".join(f"{_Plain().doprint(shown.left)} {sign} {_Plain().doprint(shown.right)}".split())
        if shown
        else "",
        verdict=outcome.verdict if outcome else None,
        uses=tuple(dict.fromkeys(str(rule.origin) for rule in outcome.form.rules if not isinstance(rule, Proportion)))
        if outcome
        else (),
        in_chain=len(link.chain.clause.signs) > 1,
    )


def holding(link: Link) -> DocumentStep:
    """A step that holds. It is proved only if the text supports all that the proof took."""
    outcome, chain = link.success, link.chain
    if outcome is None:
        return undecided(link, "")
    origins = [rule.origin for rule in outcome.form.rules]
    if chain.is_goal and (later := [origin.place for origin in origins if origin.stamp > chain.origin.stamp]):
        return step(link, "condition", f"this is the statement to be proved, and agrees with {later[0]}", outcome)
    provisos = [f"if {origin.text}" for origin in origins if origin.guessed]
    earlier = (origin for origin in origins if 0 <= origin.section < chain.view.section)
    provisos += [f"if {origin.text} from an earlier section still applies" for origin in earlier]
    provisos += ["if " + ", ".join(map(_statement, outcome.provisos))] * bool(outcome.provisos)
    provisos += _taken_for_granted(link, outcome.form)
    provisos += [
        _OTHER_READINGS.get(kind, "in another reading of {}").format(text) for kind, text in sorted(link.other_way)
    ]
    if provisos:
        return step(
            link, "supported", f"it holds {' and '.join(dict.fromkeys(provisos))}, which the text does not say", outcome
        )
    reason = "it follows from the row above" if link.trial.premises else outcome.verdict.reason
    return step(link, outcome.verdict.status, reason, outcome)


def _taken_for_granted(link: Link, form: Form) -> Iterator[str]:
    """What the reading assumed of names that the prose describes, and what solving an equation divided by."""
    notation = link.chain.view.notation
    varies = bound_variables(form.left) | bound_variables(form.right)
    for unknown in sorted(form.names, key=str):
        name = notation.name_of(unknown)
        if name.stem in notation.complex:
            yield f"if {name.latex} is real"
        if name.stem in notation.varying and varies and unknown.is_Symbol is True:
            yield f"if {name.latex} is constant"
    if names := _matrices_read_as_numbers(link, form):
        yield f"if {', '.join(names)} " + ("are numbers, not matrices" if names[1:] else "is a number, not a matrix")
    yield from (f"if {name} is not random" for name in _maybe_random(link, form))
    yield from (f"if {_Plain().doprint(divisor)} is not 0" for divisor in link.doubtful_divisors(form))


def _matrices_read_as_numbers(link: Link, form: Form) -> list[str]:
    """They are sought in the sides as they are written, since reading them may have cancelled them."""
    notation = link.chain.view.notation
    suspects = notation.called_matrices | notation.possible_matrices
    sides = (parse(tokens, notation.grammar, Choices(link.other_way)) for tokens in link.tokens)
    names = {name for side in sides for name in mistakable(side, suspects, notation.shapes)}
    for product in (product for rule in form.rules for product in rule.formula.atoms(sp.Mul)):
        large = {name for name in map(notation.name_of, product.atoms(sp.Symbol)) if is_capital(name)}
        names |= {name for name in large if name.key in suspects and not notation.shapes.of(name) and len(large) > 1}
    return sorted({name.latex for name in names})


def _maybe_random(link: Link, form: Form) -> list[str]:
    """The small letters for data that stand in a moment, if the step needs them to be constants."""
    notation, written = link.chain.view.notation, link.written()
    inside = {name for each in sp.Tuple(written.left, written.right).atoms(Moment) for name in unknowns(each)}
    doubtful = {name for name in inside & written.names if notation.may_be_random(name)}
    labels = (name.label if isinstance(name, sp.IndexedBase) else name for name in doubtful)
    randomised = {label: Random(label.name) for label in labels}
    general = Form(form.left.xreplace(randomised), form.right.xreplace(randomised))
    outside = rewritten(sp.Tuple(form.left, form.right), lambda node: sp.Dummy() if isinstance(node, Moment) else None)
    if not doubtful or (not outside.has(*doubtful) and link.trial.glance(general)):
        return []
    return sorted(_written(name, notation) for name in doubtful)


def _statement(proviso: sp.Basic) -> str:
    is_symmetry = isinstance(proviso, sp.Eq) and isinstance(proviso.rhs, sp.MatrixSymbol)
    return f"{proviso.rhs} is symmetric" if is_symmetry else str(proviso)


def refuted(link: Link, outcome: Outcome, reason: str, mend: Mend | None) -> DocumentStep:
    notation, verdict = link.chain.view.notation, outcome.verdict
    point = {_written(name, notation): str(value) for name, value in (verdict.counterexample or {}).items()}
    found = step(link, "refuted", reason, outcome)
    return replace(found, counterexample=point, mend=mend.text if mend else None)


def undecided(link: Link, reason: str) -> DocumentStep:
    closest = min(link.failures, key=lambda outcome: outcome.form.imbalance, default=None)
    found = step(link, "undecided", reason, closest)
    return replace(found, verdict=None) if closest and closest.fails else found


def why_open(link: Link, suspects: list[Outcome], mend: Mend | None) -> str:
    """What kept a step from being decided."""
    closest = min(link.failures, key=lambda outcome: (outcome.form.imbalance, outcome.fails), default=None)
    form = closest.form if closest else link.written()
    if closest and not closest.fails and not form.imbalance:
        return closest.verdict.reason
    if mend and mend.text and mend.change.kind != "letter":
        return f"it may use a constraint that was not read; to make it an identity, {mend.text}"
    if lone := _lone_names(form, link.chain.view.notation):
        return f"only one side has {lone}, and no equation that was read accounts for that"
    if suspects or (closest and closest.fails):
        return "it is no identity, but may hold for a reason that is given in words or elsewhere"
    return closest.verdict.reason if closest else "it does not follow from the equations that were read"


def _lone_names(form: Form, notation: Notation) -> str:
    return ", ".join(sorted({_written(each, notation) for each in form.unknowns[0] ^ form.unknowns[1]})[:6])


def _written(named: sp.Basic, notation: Notation) -> str:
    """The author's LaTeX for a symbol, a function or an entry."""
    if isinstance(named, sp.Indexed):
        return f"{_written(named.base, notation)}_{{{','.join(map(str, named.indices))}}}"
    latex = notation.name_of(named).latex
    is_family = notation.kind_of(str(named)) in (Kind.FAMILY, Kind.MATRIX_FAMILY)
    return (is_family and latex.rpartition("_")[0]) or latex or str(named)
