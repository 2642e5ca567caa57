"""A written form as LaTeX, in the order and grouping that the form has."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

from symreject.formula.syntax import Form, walk
from symreject.typesetting.calls import OPEN_ENDED, print_call, print_derivative_of_named
from symreject.typesetting.lines import TIMES, fits
from symreject.typesetting.names import Names

RELATIONS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "=>": r"\implies", "<=>": r"\iff"}

_CONSTANTS = {"pi": r"\pi", "oo": r"\infty", "inf": r"\infty", "EulerGamma": r"\gamma_{\mathrm{E}}"}
_CONSTANTS |= {"True": r"\text{true}", "False": r"\text{false}"}
_JOINTS = {"and": r" \text{ and } ", "or": r" \text{ or } ", "implies": r" \implies ", "iff": r" \iff "}
_JOINTS["given"] = r" \mid "
# How tightly each kind binds. Every other kind is an atom.
_LOGIC, _RELATION, _SUM, _NEGATIVE, _PRODUCT, _POWER, _ATOM = 0, 3, 4, 5, 6, 7, 8
_LEVELS = dict.fromkeys(("given", "iff", "implies"), _LOGIC) | {"or": _LOGIC + 1, "and": _LOGIC + 1, "not": _LOGIC + 2}
_LEVELS |= {"relation": _RELATION, "sum": _SUM, "negative": _NEGATIVE, "product": _PRODUCT}
_LEVELS |= dict.fromkeys(("power", "factorial", "transpose"), _POWER)
_KINDS = "number name latex tuple list abs call apply partial index entry not relation sum negative product power"
_KINDS += " factorial transpose"
_NAMES = ("name", "symbol")
_WORDS = (r"\mathrm", r"\text")
_SET_APART = (*_WORDS, r"\mathbf", r"\frac")
_IS_TALL = re.compile(r"\\(?:frac|int|sum|prod|binom|begin|left|bigg|lim)")
_IS_RAISED = re.compile(r"(?:'|\^\{[^{}]*\}|\^.)(?:_\{.*\}|_.)?$")
_SLOT = re.compile("#([0-9]+)#")
_OPEN_SCRIPT = re.compile(r"[_^]\{(?:[^{}]|\\[{}])*$")
# A quantity with such a name, written before a bracket, would be read as a function.
_LIKE_FUNCTION = re.compile(r"(?:[fghEFGP]|\\(?:Phi|phi|varphi|psi|Gamma|ell|mathrm|text))(?![A-Za-z])")
_BRACKETS = ("(", r"\left(", r"\bigl(", r"\biggl(")
_BARE_ARGUMENT = {
    "log",
    "ln",
    *(f"{a}{name}{h}" for name in ("sin", "cos", "tan") for a in ("", "a") for h in ("", "h")),
}
_NO_BASES = ("Subs", "sqrt", "cbrt", "exp", "loggamma", "lgamma")


def ungrouped(form: Form) -> Form:
    """The form without brackets around the whole of it."""
    while form.kind == "group":
        form = form.children[0]
    return form


def _level(form: Form) -> int:
    kind = form.kind
    if kind == "call":
        is_open = form.text in OPEN_ENDED
    elif kind == "number":
        is_open = "e" in form.text.lower()
    elif kind == "latex":
        is_open = form.text.startswith((r"\int", r"\sum", r"\frac"))
    else:
        return _LEVELS.get(kind, _ATOM)
    return _PRODUCT if is_open else _ATOM


def _is_fraction(form: Form) -> bool:
    if form.kind == "group":
        return _is_fraction(form.children[0])
    return form.kind == "product" and form.text[-1] == "/" and "/ *" not in form.text


class Usage(NamedTuple):
    """What the names of one piece of output are known to stand for."""

    functions: Set[str]
    # The letters in the definition of each named part.
    parts: Mapping[str, Set[str]]


class Printer:
    """Prints forms. Nothing that it makes unbreakable is wider than `room`, where there is another way."""

    def __init__(self, names: Names, room: float, usage: Usage) -> None:
        self.names, self.room, self.usage = names, room, usage
        self._in_script = False

    def __call__(self, form: Form) -> str:
        """The form where its place makes brackets around it needless."""
        kind = form.kind
        if kind == "symbol":
            return self.names[form.text]
        return self(form.children[0]) if kind == "group" else _PRINTERS[kind](self, form)

    def _joint(self, form: Form) -> str:
        return _JOINTS[form.kind].join([self._above(child, _level(form)) for child in form.children])

    def _above(self, form: Form, level: int) -> str:
        """The form, in brackets if it has its own or binds no more tightly than `level`."""
        if form.kind == "symbol":
            return self.names[form.text]
        return self.fenced(self(form)) if form.kind == "group" or _level(form) <= level else self(form)

    def listed(self, forms: Sequence[Form]) -> str:
        return self(forms[0]) if len(forms) == 1 else ", ".join(map(self, forms))

    def script(self, *forms: Form) -> str:
        """A subscript or superscript, in its braces. Fractions in it take a slash."""
        outer, self._in_script = self._in_script, True
        latex = self.listed(forms)
        self._in_script = outer
        return f"{{{latex}}}"

    def fenced(self, latex: str, opening: str = "(", closing: str = ")") -> str:
        """Brackets that grow with what they hold, and let a line break inside if it has to."""
        if self._in_script:
            return f"{opening}{latex}{closing}"
        is_tall = _IS_TALL.search(latex)
        if not fits(latex, 0.8 * self.room):
            size = r"\bigg" if is_tall else r"\big"
            return f"{size}l{opening}{latex}{size}r{closing}"
        return rf"\left{opening}{latex}\right{closing}" if is_tall else f"{opening}{latex}{closing}"

    def base(self, form: Form) -> str:
        """The form as the base of a power."""
        latex = self._above(form, _POWER)
        if form.kind == "call" and (form.text in _NO_BASES or self._has_bare_argument(form)):
            return self.fenced(latex)
        is_name = form.kind in ("name", "symbol", "index", "entry", "latex", "call")
        return f"({latex})" if is_name and _IS_RAISED.search(latex) else latex

    def operand(self, form: Form) -> str:
        """The form after a sign of integration, summation or differentiation."""
        return self._above(form, _NEGATIVE)

    def _number(self, form: Form) -> str:
        if form.text.isdigit():
            return form.text
        digits, _, exponent = form.text.lower().partition("e")
        digits = ("0" + digits if digits[0] == "." else digits).removesuffix(".")
        if not exponent:
            return digits
        power = f"10^{{{int(exponent)}}}"
        return power if digits in ("1", "1.0") else rf"{digits} \times {power}"

    def _name(self, form: Form) -> str:
        return self.names.notation.get(form.text) or _CONSTANTS.get(form.text) or self.names[form.text]

    def _latex(self, form: Form) -> str:
        def filled(slot: re.Match) -> str:
            part, before = form.children[int(slot[1])], form.text[: slot.start()]
            return self.script(part)[1:-1] if _OPEN_SCRIPT.search(before) else self(part)

        return _SLOT.sub(filled, form.text) if form.children else form.text

    def _tuple(self, form: Form) -> str:
        return self.fenced(self.listed(form.children))

    def _list(self, form: Form) -> str:
        return self.fenced(self.listed(form.children), "[", "]")

    def _abs(self, form: Form) -> str:
        return print_call(self, Form("call", "Abs", form.children))

    def _call(self, form: Form) -> str:
        if self._has_bare_argument(form):
            return f"{print_call(self, form, head_only=True)} {self(form.children[0])}"
        return print_call(self, form)

    def _has_bare_argument(self, form: Form) -> bool:
        if form.kind != "call" or form.text not in _BARE_ARGUMENT or form.text in self.names.notation:
            return False
        argument, *others = form.children or (form,)
        return not others and argument.kind in (*_NAMES, "number") and _level(argument) == _ATOM

    def applied(self, head: str, arguments: Sequence[Form]) -> str:
        """A function with its arguments: in brackets, or in the place of #1, #2, ... in the user's notation."""
        if "#1" in head and head in self.names.notation.values():
            for number, argument in enumerate(arguments, 1):
                head = head.replace(f"#{number}", self(argument))
            return head
        return head + self.fenced(self.listed(arguments))

    def _apply(self, form: Form) -> str:
        name = form.text.rstrip("'")
        return self.applied(print_derivative_of_named(self.names[name], [len(form.text) - len(name)]), form.children)

    def _partial(self, form: Form) -> str:
        orders, *arguments = form.children
        head = print_derivative_of_named(self.names[form.text], [int(order.text) for order in orders.children])
        return self.applied(head, arguments)

    def _index(self, form: Form) -> str:
        if form.text in ("E", "Var", "Cov", "P", "Pr") and _holds_a_capital(form, always=form.text not in ("P", "Pr")):
            return print_call(self, Form("call", form.text, form.children))
        return self._entry(Form("entry", "", (Form("symbol", form.text), *form.children)))

    def _entry(self, form: Form) -> str:
        base, *indices = form.children
        latex = self._above(base, _POWER)
        return (f"({latex})" if "_" in latex or "^" in latex else latex) + "_" + self.script(*indices)

    def _not(self, form: Form) -> str:
        return r"\neg " + self.fenced(self(form.children[0]))

    def _relation(self, form: Form) -> str:
        first, *rest = (self._above(child, _RELATION) for child in form.children)
        return first + "".join(f" {RELATIONS[sign]} {side}" for sign, side in zip(form.text.split(), rest, strict=True))

    def _sum(self, form: Form) -> str:
        pieces = [self._above(form.children[0], _RELATION)]
        for place, sign in enumerate(form.text.split(), 1):
            pieces += sign, self._term(form.children[place])
        return " ".join(pieces)

    def _term(self, form: Form) -> str:
        """The form after a plus or a minus."""
        latex = self(form) if form.kind == "group" and _is_fraction(form) else self._above(form, _NEGATIVE)
        return self.fenced(latex) if latex[0] == "-" else latex

    def _negative(self, form: Form) -> str:
        return "-" + self._term(form.children[0])

    def _product(self, form: Form) -> str:
        first, *rest = form.children
        if first.kind == "negative":
            return "-" + self._term(Form("product", form.text, (*first.children, *rest)))
        if "/" not in form.text:
            return self._side_by_side(form.children)
        if form.text == "/":
            return self._fraction([first], rest)
        # a*b/c*d is the fraction ab/c times d. A fraction in brackets is a factor by itself.
        runs: list[tuple[list[Form], list[Form]]] = [([first], [])]
        for sign, factor in zip(form.text.split(), rest, strict=True):
            if sign == "*" and (runs[-1][1] or _is_fraction(runs[-1][0][-1]) or _is_fraction(factor)):
                runs.append(([], []))
            runs[-1][sign == "/"].append(factor)
        if len(runs) == 1 and runs[0][1]:
            return self._fraction(*runs[0])
        factors: list[Form] = []
        for above, below in runs:
            signs = ["*"] * (len(above) - 1) + ["/"] * len(below)
            factors += [Form("product", " ".join(signs), (*above, *below))] if below else above
        return self._side_by_side(factors)

    def _side_by_side(self, factors: Sequence[Form]) -> str:
        pieces: list[str] = []
        before = ""
        for place, form in enumerate(factors, 1):
            after = self._factor(form, place == len(factors))
            if before:
                looks_applied = after.startswith(_BRACKETS) and self._looks_applied(factors[place - 2], before, form)
                pieces += TIMES, r"\cdot " if looks_applied else _gap(before, after)
            pieces.append(after)
            before = after
        return "".join(pieces)

    def _looks_applied(self, factor: Form, latex: str, bracket: Form) -> bool:
        """Whether a factor before a bracket would be taken for a function of it."""
        while factor.kind in ("power", "entry"):
            factor = factor.children[0]
        if factor.kind not in (*_NAMES, "index"):
            return False
        return (
            bool(_LIKE_FUNCTION.match(latex))
            or factor.text in self.usage.functions
            or ungrouped(bracket).kind in _NAMES
        )

    def _factor(self, form: Form, is_last: bool) -> str:
        if form.kind == "symbol":
            return self.names[form.text]
        if _is_fraction(form):
            latex = self(form)
            needs_brackets = latex.startswith("-") or (self._in_script and not is_last)
            return self.fenced(latex) if needs_brackets else latex
        if not is_last and form.kind in ("call", "product", "latex"):
            if self._has_bare_argument(form):
                return print_call(self, form)
            if _ends_openly(form):
                return self.fenced(self(form))
        latex = self._above(form, _NEGATIVE)
        return self.fenced(latex) if latex.startswith("-") else latex

    def _fraction(self, above: Sequence[Form], below: Sequence[Form]) -> str:
        if self._in_script:
            single = len(below) == 1 and _level(below[0]) > _PRODUCT and not self._has_bare_argument(below[0])
            divisor = self._above(below[0], _PRODUCT) if single else self.fenced(self._whole(below))
            is_open = _is_fraction(above[-1]) or _ends_openly(above[-1]) or self._has_bare_argument(above[-1])
            return (self.fenced(self._whole(above)) if is_open else self._side_by_side(above)) + "/" + divisor
        top, bottom = self._whole(above), self._whole(below)
        if fits(bottom, self.room):
            if fits(top, self.room):
                return rf"\frac{{{top}}}{{{bottom}}}"
            return rf"\frac{{1}}{{{bottom}}}{TIMES}{self._bracketed(above, top)}"
        inverse = self.fenced(bottom) + "^{-1}"
        return inverse if top == "1" else f"{self._bracketed(above, top)}{TIMES}{inverse}"

    def _bracketed(self, factors: Sequence[Form], latex: str) -> str:
        is_closed = _level(ungrouped(factors[0])) > _NEGATIVE or len(factors) > 1
        is_open = _ends_openly(factors[-1]) or self._has_bare_argument(ungrouped(factors[-1]))
        return latex if is_closed and not is_open and not latex[0].isdigit() and latex[0] != "-" else self.fenced(latex)

    def _whole(self, factors: Sequence[Form]) -> str:
        return self(factors[0]) if len(factors) == 1 else self._side_by_side(factors)

    def _power(self, form: Form) -> str:
        base, exponent = form.children
        lower, raised = self.base(base), "^" + self.script(exponent)
        if raised == "^{T}" and all(part.kind not in ("number", "latex") for part in walk(base)):
            raised = "^{+T}"  # Not a transpose.
        # No line can break inside a superscript, nor between it and a bracket that grows.
        if not fits(raised, 0.6 * self.room):
            return self.applied(r"\operatorname{pow}", form.children)
        if lower.endswith(r"\right)") and not fits(lower + raised, self.room):
            return rf"\biggl({self(base)}\biggr){raised}"
        return lower + raised

    def _factorial(self, form: Form) -> str:
        return self.base(form.children[0]) + "!"

    def _transpose(self, form: Form) -> str:
        return self.base(form.children[0]) + r"^{\top}"


_PRINTERS: dict[str, Callable[[Printer, Form], str]] = {
    **dict.fromkeys(_JOINTS, Printer._joint),
    **{kind: getattr(Printer, f"_{kind}") for kind in _KINDS.split()},
}


def _holds_a_capital(form: Form, *, always: bool) -> bool:
    return always or any(child.text[:1].isupper() or _holds_a_capital(child, always=False) for child in form.children)


def _ends_openly(form: Form) -> bool:
    """Whether a factor written after the form would be read as part of it, as after a sum sign."""
    if form.kind == "product" and not form.text.endswith("/"):
        last = form.children[-1]
        return _ends_openly(last) or (last.kind == "call" and last.text in _BARE_ARGUMENT)
    return OPEN_ENDED.get(form.text, False) if form.kind == "call" else form.text.startswith(r"\sum")


def _gap(before: str, after: str) -> str:
    """What stands between two factors: a dot between numbers, a thin space beside words and functions."""
    if after[0].isdigit() or (before[-1].isdigit() and after.startswith(r"\frac") and after[6].isdigit()):
        return r"\cdot "
    is_spaced = after.startswith(_SET_APART) or before.startswith(_WORDS)
    return r"\, " if is_spaced or before[-1] == "!" else ""
