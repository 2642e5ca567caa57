"""The notation of each function and operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from symreject.errors import InputError
from symreject.formula.records import RECORDS
from symreject.formula.syntax import FOR_ALL, Form, walk
from symreject.formula.vocabulary import HEADS, SHORTHANDS
from symreject.typesetting.lines import broken, fit_in_columns, fits

if TYPE_CHECKING:
    from symreject.typesetting.printer import Printer

_RANGES = {"Integral": r"\int", "integrate": r"\int", "Sum": r"\sum", "sum": r"\sum"}
_RANGES |= dict.fromkeys(("Product", "product", "prod"), r"\prod")
# Operators that are written before their operand, and whether they would take in a following factor.
OPEN_ENDED = {name: sign != r"\int" for name, sign in _RANGES.items()}
OPEN_ENDED |= dict.fromkeys(("Limit", "limit", "Derivative", "diff"), True)

_HEADS = {name: RECORDS[head].latex for name, head in HEADS.items() if head in RECORDS}
_HEADS |= {name: rf"\operatorname{{{name}}}" for name in SHORTHANDS}
_HEADS |= {"log": r"\log", "ln": r"\ln", "log2": r"\log_{2}", "log10": r"\log_{10}", "digamma": r"\psi"}
_HEADS |= {"trigamma": r"\psi'", "Max": r"\max", "max": r"\max", "Min": r"\min", "min": r"\min"}
_HEADS |= {"Determinant": r"\det", "det": r"\det", "Heaviside": r"\operatorname{H}"}
_HEADS |= dict.fromkeys(("sign", "sgn"), r"\operatorname{sign}")
_HEADS |= dict.fromkeys(("Trace", "trace", "tr"), r"\operatorname{tr}")
_HEADS |= dict.fromkeys(("Var", "var", "Variance"), r"\operatorname{Var}")
_HEADS |= dict.fromkeys(("Cov", "cov", "Covariance"), r"\operatorname{Cov}")
_HEADS |= dict.fromkeys(("Pr", "Probability"), r"\operatorname{P}")
_SYNONYMS = {"Variance": "Var", "Covariance": "Cov", "Probability": "P", "Pr": "P", "ln": "log", "Expectation": "E"}

# Calls that only spell an operator: the kind of form, and its sign.
_OPERATIONS = {"Eq": "=", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_SPELLED_OUT = {name: ("relation", sign) for name, sign in _OPERATIONS.items()}
_SPELLED_OUT |= {"Rational": ("product", "/"), "Pow": ("power", ""), "MatMul": ("product", "*"), "MatAdd": ("sum", "+")}
_SPELLED_OUT |= {"And": ("and", ""), "Or": ("or", ""), "Not": ("not", ""), "Implies": ("implies", "")}
_SPELLED_OUT |= {"Equivalent": ("iff", ""), "factorial": ("factorial", "")}
_SPELLED_OUT |= dict.fromkeys(("Transpose", "transpose"), ("transpose", ""))
_ARGUMENTS = {"relation": 2, "power": 2, "implies": 2, "not": 1, "factorial": 1, "transpose": 1}


def with_operators(form: Form) -> Form:
    """The form with Eq(a, b) as a = b, and likewise for every call that only spells an operator."""
    children = tuple(map(with_operators, form.children))
    if form.kind == "call" and form.text in ("Inverse", "inv") and len(children) == 1:
        return Form("power", "", (*children, Form("negative", "", (Form("number", "1"),))))
    if form.kind == "call" and form.text in _SPELLED_OUT:
        kind, sign = _SPELLED_OUT[form.text]
        if len(children) == _ARGUMENTS.get(kind, max(len(children), 2)):
            return Form(kind, " ".join([sign] * (len(children) - 1)), children)
    return Form(form.kind, form.text, children) if children else form


def print_call(printer: Printer, form: Form, *, head_only: bool = False) -> str:
    """A function of the vocabulary in its own notation, and any other by its name."""
    name = form.text.rstrip("'")
    notation = printer.names.notation
    chosen = notation.get(name) or notation.get(_SYNONYMS.get(name, ""))
    special = _SPECIAL.get(name) if name == form.text and not head_only else None
    if special and not (chosen and ("#1" in chosen or special not in (_indicator, _expectation))):
        try:
            return special(printer, name, *form.children)
        except (TypeError, ValueError, IndexError, KeyError) as error:
            raise InputError(f"the arguments of {name} do not fit") from error
    head = print_derivative_of_named(chosen or _HEADS.get(name) or printer.names[name], [len(form.text) - len(name)])
    return head if head_only else printer.applied(head, form.children)


def print_derivative_of_named(head: str, orders: Sequence[int]) -> str:
    """f'', or with several arguments the positions of those differentiated in."""
    if not any(orders):
        return head
    if len(orders) > 1:
        signs = (rf"\partial_{{{i}}}" + f"^{{{n}}}" * (n > 1) for i, n in enumerate(orders, 1) if n)
        return " ".join([*signs, head])
    head = f"({head})" if "^" in head or "'" in head else head
    return head + ("'" * orders[0] if orders[0] <= 3 else f"^{{({orders[0]})}}")


def _root(printer: Printer, name: str, radicand: Form) -> str:
    latex, degree = printer(radicand), 3 if name == "cbrt" else 2
    if not fits(latex, printer.room - 15):
        return f"{printer.fenced(latex)}^{{1/{degree}}}"
    return rf"\sqrt{'[3]' * (degree == 3)}{{{latex}}}"


def _between(opening: str, closing: str) -> Callable[[Printer, str, Form], str]:
    return lambda printer, name, inner: printer.fenced(printer(inner), opening, closing)


def _absolute(printer: Printer, name: str, inner: Form) -> str:
    latex = printer(inner)
    # Plain bars would take a leading minus for a subtraction, and can't be told apart when nested.
    return printer.fenced(latex, *((r"\lvert ", r"\rvert ") if latex[0] == "-" or "|" in latex else "||")).strip()


def _indicator(printer: Printer, name: str, event: Form) -> str:
    return printer.names.notation.get(name, r"\mathbf{1}") + printer.fenced(printer(event), r"\{", r"\}")


def _expectation(printer: Printer, name: str, body: Form, *laws: Form) -> str:
    notation, law = printer.names.notation, "_" + printer.script(*laws) if laws else ""
    if name == "Expectation" and (body.kind, body.text) == ("call", "Indicator"):
        return printer.applied(notation.get("P", r"\operatorname{P}") + law, body.children)
    return notation.get("E", r"\operatorname{E}") + law + printer.fenced(printer(body), "[", "]")


def _independent(printer: Printer, name: str, *variables: Form) -> str:
    return printer.listed(variables) + r" \text{ independent}"


def _for_all(printer: Printer, name: str, statement: Form, indices: Form, *conditions: Form) -> str:
    extent = r" \text{ with } ".join([printer.listed(indices.children), *map(printer, conditions)])
    return rf"{printer(statement)} \text{{ for all }} {extent}"


def _whole(printer: Printer, name: str, number: Form) -> str:
    return printer(number) + r" \text{ is an integer}"


def _binomial(printer: Printer, name: str, n: Form, k: Form) -> str:
    return rf"\binom{{{printer(n)}}}{{{printer(k)}}}"


def _logarithm(printer: Printer, name: str, argument: Form, *base: Form) -> str:
    return printer.applied(r"\log" + ("_" + printer.script(*base) if base else ""), [argument])


def _polygamma(printer: Printer, name: str, order: Form, argument: Form) -> str:
    if order.kind == "number" and order.text.isdigit():
        return printer.applied(print_derivative_of_named(r"\psi", [int(order.text)]), [argument])
    return printer.applied(rf"\psi^{{({printer(order)})}}", [argument])


def _lambert(printer: Printer, name: str, argument: Form, *branch: Form) -> str:
    return printer.applied("W" + ("_" + printer.script(*branch) if branch else ""), [argument])


def _incomplete_beta(printer: Printer, name: str, a: Form, b: Form, x: Form) -> str:
    return printer.applied("I_" + printer.script(x), [a, b])


def _indexed_by(letter: str) -> Callable[..., str]:
    return lambda printer, name, *indices: f"{letter}_{printer.script(*indices)}"


def _step(printer: Printer, name: str, argument: Form, *at_zero: Form) -> str:
    is_usual = [printer.script(value) for value in at_zero] == ["{1/2}"]
    return printer.applied(_HEADS[name], [argument] if is_usual else [argument, *at_zero])


def _over_range(printer: Printer, name: str, body: Form, *ranges: Form) -> str:
    *inner, last = ranges
    variable, *ends = last.children
    operand = printer.operand(Form("call", name, (body, *inner)) if inner else body)
    sign, letter = _RANGES[name], printer(variable)
    if sign != r"\int":
        lower, upper = ends
        start = Form("relation", "=", (variable, lower))
        return f"{sign}_{printer.script(start)}^{printer.script(upper)} {operand}"
    limits = "_{}^{}".format(*map(printer.script, ends)) if ends else ""
    return rf"{sign}{limits} {operand} \, d{letter}"


def _implicit_root(printer: Printer, name: str, body: Form, interval: Form) -> str:
    variable, lower, upper = interval.children
    between = printer.script(Form("relation", "< <", (lower, variable, upper)))
    return rf"\operatorname{{root}}_{between}" + printer.fenced(printer(body), r"\{", r"\}")


def _limit(printer: Printer, name: str, body: Form, variable: Form, target: Form, *side: Form) -> str:
    mark = {"right": "^{+}", "left": "^{-}", "both": ""}[side[0].text if side else "right"]
    point = printer.script(target)[1:-1]
    if r"\infty" in point:
        mark = ""
    elif mark and (target.kind not in ("number", "name", "symbol") or set(point) & set("^'")):
        point = f"({point})"
    return rf"\lim_{{{printer(variable)} \to {point}{mark}}} {printer.operand(body)}"


def _derivative(printer: Printer, name: str, body: Form, *marks: Form) -> str:
    counts: list[tuple[Form, Form]] = []
    for mark in marks:
        if mark.kind == "number":
            counts[-1] = counts[-1][0], mark
        else:
            variable, *order = mark.children if mark.kind == "tuple" else (mark,)
            counts.append((variable, order[0] if order else Form("number", "1")))
    if body.kind in ("apply", "partial") and len(counts) == 1 and counts[0][1].text.isdigit():
        primed = _primed(body, counts[0][0], int(counts[0][1].text))
        if primed:
            return printer(primed)
    names = {part.text for part in walk(body) if part.kind in ("name", "symbol")}
    letters = {letter for name in names for letter in printer.usage.parts.get(name, (name,))}
    d = "d" if len(counts) == 1 and len(letters) <= 1 and "d" not in letters else r"\partial"
    orders = [order for _, order in counts]
    if all(order.text.isdigit() for order in orders):
        orders = [Form("number", str(sum(int(order.text) for order in orders)))]
    total = Form("sum", " ".join("+" * (len(orders) - 1)), tuple(orders))
    below = r" \, ".join(f"{d} {printer.base(variable)}{_raised(printer, order)}" for variable, order in counts)
    above = d + _raised(printer, total)
    if body.kind in ("name", "symbol"):
        return rf"\frac{{{above} {printer(body)}}}{{{below}}}"
    return rf"\frac{{{above}}}{{{below}}} {printer.operand(body)}"


def _raised(printer: Printer, order: Form) -> str:
    script = printer.script(order)
    return "" if script == "{1}" else "^" + script


def _primed(function: Form, variable: Form, order: int, point: Form | None = None) -> Form | None:
    """f'(point), if the function is f(variable)."""
    orders, *arguments = function.children if function.kind == "partial" else (None, *function.children)
    if arguments != [variable]:
        return None
    order += int(orders.children[0].text) if orders else 0
    return Form("partial", function.text, (Form("tuple", "", (Form("number", str(order)),)), point or variable))


def _evaluated(printer: Printer, name: str, body: Form, variables: Form, points: Form) -> str:
    pairs = list(
        zip(*(part.children if part.kind == "tuple" else (part,) for part in (variables, points)), strict=True)
    )
    if (body.kind, body.text, len(body.children), len(pairs)) == ("call", "Derivative", 2, 1):
        function, mark = body.children
        if (
            function.kind in ("apply", "partial")
            and mark.children[:1] == pairs[0][:1]
            and mark.children[1].text.isdigit()
        ):
            primed = _primed(function, pairs[0][0], int(mark.children[1].text), pairs[0][1])
            if primed:
                return printer(primed)
    at = printer.script(*(Form("relation", "=", pair) for pair in pairs))
    return printer.fenced(printer.operand(body), ".", "|").removeprefix(".").removeprefix(r"\bigl.") + "_" + at


def _mapping(printer: Printer, name: str, body: Form, variables: Form, _: Form) -> str:
    bound = variables.children[0] if len(variables.children) == 1 else variables
    return printer.fenced(rf"{printer(bound)} \mapsto {printer(body)}")


def _cases(printer: Printer, name: str, *pairs: Form) -> str:
    inner = type(printer)(printer.names, printer.room - 45, printer.usage)
    cases = []
    for value, condition in (pair.children for pair in pairs):
        test = r"\text{otherwise}" if condition.text == "True" else r"\text{if } " + inner(condition)
        cases.append((inner(value), test))
    if fit_in_columns([*zip(*cases, strict=True)], inner.room):
        rows = [f"{value} & {test}" for value, test in cases]
    else:
        rows = []
        for latex, test in cases:
            first, *rest = broken(latex, inner.room)
            rows += [first, *(r"\quad {}" + line for line in rest)]
            rows += [r"\qquad {}" + line for line in broken(test, inner.room - 20)]
    return _environment("cases", rows)


def _matrix(printer: Printer, name: str, rows: Form) -> str:
    cells = (row.children if row.kind in ("list", "tuple") else (row,) for row in rows.children)
    return _environment("pmatrix", [" & ".join(map(printer, row)) for row in cells])


def _environment(name: str, rows: Sequence[str]) -> str:
    return rf"\begin{{{name}}} " + r" \\ ".join(rows) + rf" \end{{{name}}}"


_SPECIAL: dict[str, Callable[..., str]] = {
    **dict.fromkeys(_RANGES, _over_range),
    **dict.fromkeys(("sqrt", "cbrt"), _root),
    **dict.fromkeys(("Abs", "abs"), _absolute),
    **dict.fromkeys(("ceiling", "ceil"), _between(r"\lceil ", r"\rceil")),
    **dict.fromkeys(("E", "Expectation"), _expectation),
    **dict.fromkeys(("Independent", "independent"), _independent),
    **dict.fromkeys(("binomial", "binom", "choose"), _binomial),
    **dict.fromkeys(("Limit", "limit"), _limit),
    **dict.fromkeys(("Derivative", "diff"), _derivative),
    **dict.fromkeys(("Identity", "eye"), _indexed_by("I")),
    "integer": _whole,
    "floor": _between(r"\lfloor ", r"\rfloor"),
    "Indicator": _indicator,
    FOR_ALL: _for_all,
    "log": _logarithm,
    "polygamma": _polygamma,
    "LambertW": _lambert,
    "BetaI": _incomplete_beta,
    "KroneckerDelta": _indexed_by(r"\delta"),
    "harmonic": _indexed_by("H"),
    "Heaviside": _step,
    "Root": _implicit_root,
    "Subs": _evaluated,
    "Lambda": _mapping,
    "Piecewise": _cases,
    "Matrix": _matrix,
}
