"""Reading the operators that reach to their right: sums, integrals, limits, derivatives and functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tokens import Token, UnreadableError, letters, outermost, source, split
from symreject.documents.syntax import names
from symreject.documents.syntax.cursor import Scripts
from symreject.documents.syntax.tree import NOTHING, ONE, Name, Node, product

if TYPE_CHECKING:
    from symreject.documents.syntax.parser import Parser

_BIG = (r"\sum", r"\prod")
_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")


def starts_operator(parser: Parser) -> bool:
    """Whether an operator comes next, after a multiplication sign if there is one."""
    text = parser.peek(parser.peek() in known.TIMES)
    return text in (*_BIG, r"\int", r"\lim") or text[1:] in known.ELEMENTARY


def read(parser: Parser) -> Node | None:
    """The operator at the cursor with all that it applies to, if there is one."""
    text = parser.peek()
    word = text[1:] if text.startswith("\\") else ""
    if text in _BIG:
        return _big(parser)
    if text == r"\int":
        return _integral(parser)
    if text == r"\lim":
        return _limit(parser)
    if text == r"\frac":
        return _fraction(parser)
    if text == r"\nabla":
        return _gradient(parser)
    if word in known.ELEMENTARY:
        return _function(parser)
    if word in known.EXTREMES or word == "arg":
        return _extreme(parser)
    if parser.accept(r"\Pr"):
        scripts = parser.scripts()
        law = () if scripts.below is None else names.subscripts(parser, scripts.below)
        name = Name("Pr", subscripts=law, upright=True, latex=r"\Pr")
        return names.applied(parser, name, Scripts(above=scripts.above))
    return None


def _function(parser: Parser) -> Node:
    token = parser.take()
    name, scripts = token.text[1:], parser.scripts()
    if scripts.primes or (scripts.below is not None and name != "log"):
        raise UnreadableError(f"cannot read the scripts of {token.text}", token)
    operand, after = parser.operand(name)
    if scripts.above is not None and letters(scripts.above) == "-1":
        name, scripts.above = name + "^-1", None
    node = Node("function", (operand,), name)
    if scripts.below is not None:
        node = Node("fraction", (node, Node("function", (parser.formula(scripts.below),), "log")))
    return parser.scripted(parser.scripted(node, Scripts(above=scripts.above)), after)


def _extreme(parser: Parser) -> Node:
    name = parser.take().text[1:]
    parser.skip_spaces()
    name += parser.take().text[1:] if name == "arg" else ""
    below = parser.scripts().below
    parser.skip_spaces()
    if below is None and parser.peek() in ("(", "[", r"\{"):
        listed = parser.listing(parser.bracketed())
        if listed.kind == "list" and name in ("max", "min"):
            return Node("function", listed.args, name)
        return Node("opaque", (listed,), name)
    return Node("opaque", (parser.term(),), f"{name}_{{{source(below or [])}}}")


def index_ahead(parser: Parser) -> str:
    """The index of the sum or product at the cursor, or "" if there is none."""
    if parser.peek() not in _BIG or parser.peek(1) != "_":
        return ""
    return parser.peek(3) if parser.peek(2) == "{" else parser.peek(2)


def _big(parser: Parser) -> Node:
    start, letter = parser.at, index_ahead(parser)
    token = parser.take()
    scripts = parser.scripts()
    body = parser.term(stop_at=letter)
    ranges = _ranges(parser, scripts, body, token)
    index = ranges[0][0].name.key
    outside: list[Node] = []
    if token.text == r"\prod" and body.kind == "product" and not body.args[-1].mentions(index):
        last = max((place for place, factor in enumerate(body.args) if factor.mentions(index)), default=0)
        reach = parser.tokens[start : parser.at]
        if parser.choices.choose("product", source(reach), bool(split(reach, known.TIMES)[1])):
            body, outside = product(list(body.args[: last + 1])), list(body.args[last + 1 :])
    if token.text == r"\sum":
        body = _with_later_terms(parser, body, index, start)
    for variable, lower, upper, restriction in reversed(ranges):
        body = Node("big", (body, variable, lower, upper, restriction), token.text[1:])
    return product([body, *outside])


def _with_later_terms(parser: Parser, body: Node, index: str, start: int) -> Node:
    """A summand, with the terms after it in readings where the sum sign covers them too."""
    while parser.peek() in ("+", "-"):
        position, negative = parser.at, parser.take().text == "-"
        following = split(parser.tokens[parser.at :], ["+", "-"])[0][0]
        texts = [token.text for token in following]
        has_own_sum = any(text in _BIG for text in texts) or not texts
        kind = "sum over index" if index in texts else "sum"
        if has_own_sum or not parser.choices.choose(kind, source(parser.tokens[start:position]), False):
            parser.at = position
            break
        term = parser.term()
        body = Node("sum", (body, Node("negative", (term,)) if negative else term))
    return body


def _ranges(parser: Parser, scripts: Scripts, body: Node, sign: Token) -> list[tuple[Node, Node, Node, Node]]:
    """For each index: it, its first and last values, and the relation that restricts it."""
    upper = NOTHING if scripts.above is None else parser.formula(scripts.above)
    if scripts.below is None:
        letters_used = [letter for letter in "ijkt" if body.mentions(letter)]
        if len(letters_used) != 1:
            raise UnreadableError(f"cannot tell the index of this {sign.text}", sign)
        return [(Node("name", name=Name(letters_used[0], latex=letters_used[0])), NOTHING, upper, NOTHING)]
    halves, marks = split(scripts.below, [":", r"\mid", "|"])
    if len(marks) == 1 and names.is_one_name(parser, halves[0]):
        return [(parser.formula(halves[0]), NOTHING, upper, parser.statement(halves[1]))]
    (first, *others), signs = split(scripts.below, known.RELATIONS)
    relations = [token.text for token in signs]
    if relations == [r"\le", r"\le"]:
        found = [(parser.formula(others[0]), parser.formula(first), parser.formula(others[1]), NOTHING)]
    elif relations == [r"\le", "<", r"\le"]:
        low, one, other, high = map(parser.formula, (first, *others))
        found = [(one, low, high, NOTHING), (other, low, high, Node("relation", (one, other), "<"))]
    else:
        variables = [parser.formula(part) for part in split(first, [","])[0]]
        if relations in (["="], [r"\ge"]):
            upper = Node("infinity") if relations != ["="] and upper == NOTHING else upper
            found = [(variable, parser.formula(others[0]), upper, NOTHING) for variable in variables]
        else:
            restriction = parser.statement([*split(first, [","])[0][-1], *scripts.below[len(first) :]])
            found = [(variable, NOTHING, upper, restriction if signs else NOTHING) for variable in variables]
    if any(variable.kind != "name" for variable, *_ in found):
        raise UnreadableError(f"cannot read the range {source(scripts.below)}", sign)
    return found


def _integral(parser: Parser) -> Node:
    sign = parser.take()
    scripts = parser.scripts()
    _lift_differential(parser)
    position = _differential(parser, parser.tokens[parser.at :])
    if position is None:
        raise UnreadableError("this integral has no differential such as dx", sign)
    integrand = [token for token in parser.tokens[parser.at : parser.at + position] if token.text != r"\quad"]
    while integrand and integrand[-1].text in (r"\,", r"\cdot"):
        integrand.pop()
    parser.at += position + 1
    if parser.peek() in ("(", "["):
        name, variable = Name("differential"), parser.formula(parser.bracketed())
    else:
        name, more = names.name_with_scripts(parser)
        variable = parser.scripted(Node("name", name=name), more)
    parser.skip_spaces()
    body = parser.formula(integrand) if integrand else parser.term() if parser.starts_factor() else ONE
    if integrand and parser.peek() == "(" and (name.letter[0].isupper() or name.letter in ("mu", "nu")):
        variable = parser.formula(parser.bracketed())
        body = product([body, Node("opaque", (variable,), "d" + name.key)])
    if variable.kind != "name" and name.letter != "differential":
        raise UnreadableError("cannot integrate with respect to a power", sign)
    below = scripts.below and split(scripts.below, ["="])[0][-1]
    above = scripts.above and split(scripts.above, ["="])[0][-1]
    limits = (parser.formula(limit) if limit else NOTHING for limit in (below, above))
    return Node("integral", (body, variable, *limits))


def _differential(parser: Parser, tokens: list[Token]) -> int | None:
    """Where the differential stands that belongs to the integral sign just before these tokens."""
    texts = [token.text for token in tokens]
    upright = texts.count(r"\mathrm{d}") > texts.count(r"\int")
    open_integrals = 1
    for position, token in outermost(tokens):
        open_integrals += token.text == r"\int"
        scripted = position > 0 and tokens[position - 1].text in ("_", "^")
        if token.text == (r"\mathrm{d}" if upright else "d") and not scripted:
            following = parser.below(tokens[position + 1 : position + 2])
            bracket = upright and following.peek() in ("(", "[")
            open_integrals -= bracket or (names.starts_name(following) and following.peek() != "d")
            if open_integrals == 0:
                return position
    return None


def _lift_differential(parser: Parser) -> None:
    """Rewrite an integrand that is a fraction with dx above the line."""
    parser.skip_spaces()
    start = parser.at
    if parser.accept(r"\frac") and parser.peek() == "{":
        above, under = parser.argument(), parser.argument()
        position = _differential(parser, above)
        if position is not None and letters(under[:1]) not in _DIFFERENTIALS:
            here = above[0].spelled
            rewritten = [
                *here("{", "1"),
                *here("(", *([] if position else ["1"])),
                *above[:position],
                *here(")", "}"),
            ]
            parser.tokens[start + 1 : parser.at] = [
                *rewritten,
                *here("{"),
                *under,
                *here("}"),
                *above[position:],
            ]
    parser.at = start


def _limit(parser: Parser) -> Node:
    sign = parser.take()
    parts, arrows = split(parser.scripts().below or [], [r"\to"])
    if len(arrows) != 1:
        raise UnreadableError("this limit does not say what tends to what", sign)
    variable, point = parts
    side = letters(point)[-1:] if letters(point)[-1:] in ("+", "-") else ""
    if side:
        point = point[: max(place for place, token in enumerate(point) if token.text.endswith(side))]
        while point and point[-1].text in ("^", "{"):
            point.pop()
    start = parser.at
    body = parser.term()
    if parser.peek() in ("+", "-") and parser.choices.choose("limit", source(parser.tokens[start:]), False):
        body = Node("sum", (body, parser.terms()))
    return Node("limit", (body, parser.formula(variable), parser.formula(point)), side)


def _fraction(parser: Parser) -> Node:
    parser.take()
    above, under = parser.argument(), parser.argument()
    is_derivative = len(under) > 1 and letters(above[:1]) in _DIFFERENTIALS and under[0].text == above[0].text
    if is_derivative and above[0].text == "d":
        is_derivative = names.starts_name(parser.below(under[1:])) and (
            "d" not in parser.grammar.variables or parser.choices.choose("derivative", source(under), True)
        )
    if not is_derivative:
        return Node("fraction", (parser.formula(above), parser.formula(under)))
    top = parser.below(above[1:])
    order = top.argument() if top.accept("^") else above[0].spelled("1")
    variables = (
        _variables(parser, under, letters(order)) if letters(order).isdecimal() else [_repeated(parser, under, order)]
    )
    top.skip_spaces()
    if top.peek():
        return Node("derivative", (parser.formula(top.tokens[top.at :]), *variables))
    parser.skip_spaces()
    start = parser.at
    if parser.peek() in ("(", "[", r"\{"):
        body = parser.factor()
        parser.skip_spaces()
        goes_on = parser.starts_factor() or parser.peek() in known.TIMES
        if not goes_on or parser.choices.choose("operand", source(parser.tokens[start : parser.at]), False):
            return Node("derivative", (body, *variables))
        parser.at = start
    return Node("derivative", (parser.term(), *variables))


def _gradient(parser: Parser) -> Node:
    """A gradient by the variable in its subscript or, without one, by the only argument of its function."""
    sign, scripts = parser.take(), parser.scripts()
    body = parser.term()
    if scripts.above is None and scripts.below is not None:
        return Node("derivative", (body, parser.formula(scripts.below)))
    if scripts.above is not None or body.kind != "call" or [arg.kind for arg in body.args] != ["name"]:
        raise UnreadableError("cannot tell the variable of this gradient", sign)
    return Node("derivative", (body, body.args[0]))


def _variables(parser: Parser, under: Sequence[Token], order: str) -> list[Node]:
    """The variables below the line of a derivative, each as often as it is differentiated by."""
    if len(order) > 1:
        raise UnreadableError(f"cannot read a derivative of order {order}", under[0])
    variables = [parser.formula(part) for part in split(under, [under[0].text])[0][1:]]
    if len(variables) != int(order):
        repeated = [
            [each.args[0].inner] * int(each.args[1].text)
            if each.kind == "power" and each.args[1].text in set("23456789")
            else [each]
            for each in variables
        ]
        variables = [each for same in repeated for each in same]
    if len(variables) != int(order):
        raise UnreadableError("the orders above and below this derivative differ", under[0])
    return variables


def _repeated(parser: Parser, under: Sequence[Token], order: list[Token]) -> Node:
    """The variable of a derivative whose order is a formula, and that order."""
    power, count = parser.formula(under[1:]), parser.formula(order)
    if power.kind != "power" or power.args[1] != count:
        raise UnreadableError("the orders above and below this derivative differ", under[0])
    return Node("repeated", power.args)


def slashed_derivative(parser: Parser, above: list[Node]) -> Node | None:
    """dy/dx or d/dx f, when the slash has just been taken."""
    if above[0].name.key != "d" or letters(parser.tokens[parser.at :][:1]) not in _DIFFERENTIALS:
        return None
    if not names.starts_name(parser.below(parser.tokens[parser.at + 1 :])):
        return None
    parser.take()
    variable = Node("name", name=names.name_with_scripts(parser)[0]) if len(above) == 1 else parser.factor()
    return Node("derivative", (product(above[1:]) if above[1:] else parser.term(), variable))


def evaluated(parser: Parser, body: Node, scripts: Scripts) -> Node:
    """A formula at a point, or its change between two points."""
    if scripts.below is None:
        raise UnreadableError("cannot read this bar", parser.tokens[parser.at - 1])
    variable = NOTHING
    points = []
    for script in (scripts.below, scripts.above):
        *named, point = split(script or [], ["="])[0]
        variable = parser.formula(named[0]) if named else variable
        points.append(NOTHING if script is None else parser.formula(point))
    return Node("evaluated", (body, variable, *points))
