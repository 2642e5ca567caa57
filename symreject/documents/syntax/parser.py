"""Tidy tokens to a tree: sums, products, brackets and the reach of functions. No token is ever dropped."""

import re
from collections.abc import Sequence

from symreject.documents.source import vocabulary as known
from symreject.documents.source.tidy import WORDS
from symreject.documents.source.tokens import CLOSERS, Token, UnreadableError, letters, outermost, source, split
from symreject.documents.syntax import names, operators
from symreject.documents.syntax.cursor import Cursor, Scripts
from symreject.documents.syntax.ellipses import without_dots
from symreject.documents.syntax.grammar import Choices, Grammar
from symreject.documents.syntax.tree import AVERAGE, NOTHING, Name, Node, product

MAX_DEPTH = 30
MAX_TOKENS = 3000
MAX_DIGITS = 100

_TOO_DEEP = f"the formula is nested deeper than the limit of {MAX_DEPTH}"
_TERM_ENDS = frozenset(["", "+", "-", r"\pm", r"\mp"]) | known.SET_OPERATIONS
_FENCES = {
    "|": "bars",
    r"\lvert": "bars",
    r"\|": "norm",
    r"\lVert": "norm",
    r"\lfloor": "floor",
    r"\lceil": "ceiling",
}


def parse(tokens: Sequence[Token], grammar: Grammar, choices: Choices | None = None) -> Node:
    """The tree of one formula, which may be a relation."""
    if len(tokens) > MAX_TOKENS:
        raise UnreadableError(f"the formula is longer than the limit of {MAX_TOKENS} symbols", tokens[0])
    return Parser([], grammar, choices or Choices(), 0).statement(tokens)


def _may_be_matrix(node: Node) -> bool:
    terms = node.inner.args if node.inner.kind == "sum" else ()
    if any(term.kind == "number" for term in terms):
        return False
    return node.kind in ("name", "group", "matrix", "power") or (
        node.kind == "call" and node.name.letter in ("E", "Var", "Cov")
    )


class Parser(Cursor):
    """Reads one level of brackets, and makes another parser for each level below."""

    def __init__(self, tokens: Sequence[Token], grammar: Grammar, choices: Choices, depth: int) -> None:
        super().__init__(tokens)
        self.grammar, self.choices, self.depth = grammar, choices, depth

    def below(self, tokens: Sequence[Token]) -> "Parser":
        if self.depth > 2 * MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP, tokens[0] if tokens else None)
        return Parser(tokens, self.grammar, self.choices, self.depth + 1)

    def statement(self, tokens: Sequence[Token]) -> Node:
        """Read other tokens whole, as a formula or a chain of relations."""
        sides, signs = split(tokens, known.RELATIONS)
        if not signs:
            return self.formula(tokens)
        return Node("relation", tuple(map(self.formula, sides)), " ".join(sign.text for sign in signs))

    def formula(self, tokens: Sequence[Token]) -> Node:
        """Read other tokens whole."""
        texts = tuple(token.text for token in tokens)
        if texts not in self.choices.trees:
            self.choices.trees[texts] = self._formula(tokens)
        return self.choices.trees[texts]

    def _formula(self, tokens: Sequence[Token]) -> Node:
        for infix, kind in ((r"\choose", "binomial"), (r"\over", "fraction")):
            halves, marks = split(tokens, [infix])
            if len(marks) == 1:
                return Node(kind, tuple(map(self.listing if kind == "binomial" else self.formula, halves)))
        parser = self.below(without_dots(tokens))
        node = parser.terms()
        while parser.peek() in known.SET_OPERATIONS:
            node = Node("opaque", text=parser.take().text, args=(node, parser.terms()))
        if parser.peek():
            raise parser.unexpected()
        return node

    def listing(self, tokens: Sequence[Token]) -> Node:
        """Read other tokens whole, as a formula or a list of them."""
        while tokens and tokens[0].text == "{" and Cursor(tokens).closing() == len(tokens) - 1:
            tokens = tokens[1:-1]
        items, commas = split(tokens, [","])
        return Node("list", tuple(map(self.item, items))) if commas else self.statement(tokens)

    def item(self, tokens: Sequence[Token]) -> Node:
        """Read a member of a list, which may be dots."""
        visible = [token.text for token in tokens if token.text != r"\,"]
        if visible in (["+"], ["-"]):
            return Node("label", text=visible[0])
        return Node("label", text="...") if visible in ([r"\dots"], [r"\cdot"]) else self.statement(tokens)

    def unexpected(self) -> UnreadableError:
        token = self.take()
        if token.text in CLOSERS:
            return UnreadableError(f"the bracket {token.text} closes nothing", token)
        if token.text.startswith(WORDS):
            return UnreadableError(f"the words '{token.text.removeprefix(WORDS)}' stand in the formula", token)
        return UnreadableError(f"cannot read {token.text} here", token)

    def terms(self) -> Node:
        found: list[Node] = []
        self.skip_spaces()
        either = (r"\pm", r"\mp") if self.grammar.cautious else ()
        while not found or self.peek() in ("+", "-", *either):
            negative = self.peek() == r"\mp"
            both_signs = self.accept(*either)
            while self.peek() in ("+", "-"):
                negative ^= self.take().text == "-"
                self.skip_spaces()
            start = self.at
            term = product([Node("either_sign"), self.term()]) if both_signs else self.term()
            found.append(Node("negative", (term,)) if negative else term)
            if self.peek() in ("|", r"\rvert", r"\mid"):
                wide = len(found) > 1 and self.choices.choose("bar", source(self.tokens[start : self.at]), True)
                kept = 0 if wide else len(found) - 1
                self.take()
                found[kept:] = [operators.evaluated(self, Node("sum", tuple(found[kept:])), self.scripts())]
                self.skip_spaces()
        return found[0] if len(found) == 1 else Node("sum", tuple(found))

    def term(self, stop_at: str = "") -> Node:
        """A product, up to the next sign or the next big operator over the index `stop_at`."""
        factors = self.run(stop_at)
        while self.peek() in known.TIMES or self.peek() == "/":
            position = self.at
            if self.take().text == "/":
                factors = self.divided(factors)
            elif stop_at and operators.index_ahead(self) == stop_at:
                self.at = position
                break
            else:
                self.accept(*known.TIMES)
                factors += [Node("number", text="-1")] if self.accept("-") else []
                factors += self.run(stop_at)
        return product(factors)

    def divided(self, above: list[Node]) -> list[Node]:
        start = self.at
        self.skip_spaces()
        if derivative := operators.slashed_derivative(self, above):
            return [derivative, *self.run(optional=True)]
        under = [Node("number", text="-1")] if self.accept("-") else []
        under.append(self.factor())
        spaced = self.skip_spaces()
        rest = self.run(optional=True)
        if rest:
            plain = all(node.kind in ("name", "power", "root") for node in rest) and not spaced
            ratio = under[0].kind == "number" and above[-1].kind == "number"
            if self.choices.choose("slash", source(self.tokens[start : self.at]), plain and not ratio):
                under, rest = under + rest, []
        return [Node("fraction", (product(above), product(under))), *rest]

    def run(self, stop_at: str = "", *, optional: bool = False) -> list[Node]:
        """Factors that stand side by side."""
        self.skip_spaces()
        factors = [] if optional else [self.factor()]
        while self.skip_spaces() or self.starts_factor():
            if not self.starts_factor() or (stop_at and operators.index_ahead(self) == stop_at):
                break
            factors.append(self.factor())
        return factors

    def starts_factor(self) -> bool:
        text = self.peek()
        if text == "|":
            return self.peek(1) not in ("_", "^")
        return not (text in _TERM_ENDS or text in known.TIMES or text in ("/", r"\mid") or text in CLOSERS)

    def factor(self) -> Node:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP, self.take())
        node = self.primary()
        for _ in range(3):
            if self.peek() == "!" != self.peek(1):
                node = Node("function", (node,), "factorial")
                self.take()
            elif self.accept(r"\%"):
                node = Node("fraction", (node, Node("number", text="100")))
            elif self.peek() in ("^", "_", "'"):
                node = self.scripted(node, self.scripts())
        self.depth -= 1
        return node

    def scripted(self, node: Node, scripts: Scripts) -> Node:
        if scripts.below is not None:
            between = node.text == "[" and scripts.above is not None
            if node.kind == "group" and (between or "=" in letters(scripts.below)):
                return operators.evaluated(self, node, scripts)
            if node.kind != "norm" or letters(scripts.below) != "2":
                node = Node("opaque", (node, *names.subscripts(self, scripts.below)), "entry")
        if scripts.primes:
            transposed = self.grammar.primes_transpose and scripts.primes == 1
            node = Node("transpose", (node,)) if transposed else Node("opaque", (node,), "'" * scripts.primes)
        return node if scripts.above is None else self.raised(node, scripts.above)

    def raised(self, node: Node, above: list[Token]) -> Node:
        text = letters(above)
        mark = text.removeprefix("-")
        if mark in (r"\top", r"\mathrm{T}", r"\mathrm{t}") or (
            text == "T" and "T" not in self.grammar.variables and node.name.key != "e" and _may_be_matrix(node)
        ):
            node = Node("transpose", (node,))
            return node if mark == text else Node("power", (node, Node("number", text="-1")))
        if text in ("+", "-", "*", r"\dagger", r"\perp"):
            return Node("opaque", (node,), "^" + text)
        return Node("power", (node, self.formula(above)))

    def primary(self) -> Node:
        text = self.peek()
        if text == "{" and self.opened_braces():
            return self.primary() if self.peek() != "{" else self.factor()
        if names.starts_indicator(self):
            return names.indicator(self)
        if text in ("0", "1") and self.peek(1) == "_":
            return Node("name", name=names.name_with_scripts(self)[0])
        if text.isascii() and (text.isdigit() or (text == "." and self.peek(1).isdigit())):
            return self.number()
        if text in ("(", "[", "{", r"\{", r"\langle"):
            return self.group()
        if text in _FENCES:
            return self.fenced()
        if text == r"\begin":
            return self.environment()
        if self.accept(r"\infty"):
            return Node("infinity")
        if self.accept(r"\emptyset", r"\varnothing"):
            return Node("label", text="{}")
        if self.accept(r"\binom"):
            return Node("binomial", (self.formula(self.argument()), self.listing(self.argument())))
        if self.accept(r"\sqrt"):
            degree = self.formula(self.bracketed()) if self.peek() == "[" else Node("number", text="2")
            return Node("root", (self.formula(self.bracketed() if self.peek() == "(" else self.argument()), degree))
        return operators.read(self) or names.read(self)

    def opened_braces(self) -> bool:
        """Remove braces that group nothing, and say whether the ones at the cursor were such."""
        content, end = self.inside(), self.closing()
        marks = {token.text for _, token in outermost(content)}
        if not content or marks & {r"\choose", r"\over"}:
            return False
        following = self.peek(end + 1 - self.at)
        if marks & {"+", "-", "/"}:
            if following == "^" or self.choices.choose("braces", source(content), True) or content[0].text in "+-":
                return False
        elif following in ("^", "_", "!") and (following in marks or not names.is_one_name(self, content)):
            return False
        while content and content[0].text == r"\,":
            content.pop(0)
        self.tokens[self.at : end + 1] = content
        return True

    def number(self) -> Node:
        coming = self.tokens[self.at : self.at + MAX_DIGITS + 1]
        ahead = "".join("," if token.text == r"\," else token.text[0] for token in coming)
        match = re.match(r"\d{1,3}(?:(?:,|\{,\})\d{3})+(?!\d)(?:\.\d+)?|\d*\.\d+|\d+", ahead, re.ASCII)
        if match is None or len(match.group()) > MAX_DIGITS:
            raise UnreadableError(f"a number has more than the limit of {MAX_DIGITS} digits", self.take())
        self.at += len(match.group())
        whole = Node("number", text=re.sub(r"[{,}]", "", match.group()))
        mixed = re.match(r"\\frac(\{\d\}|\d){2}", "".join(token.text for token in self.tokens[self.at : self.at + 7]))
        if mixed and self.choices.choose("mixed number", whole.text + mixed[0], False):
            return Node("sum", (whole, self.primary()))
        return whole

    def group(self) -> Node:
        bracket = self.peek()
        content = self.bracketed()
        node = self.listing(content)
        if bracket == r"\langle" and node.kind not in ("list", "relation"):
            law = names.subscripts(self, self.argument()) if self.accept("_") else ()
            return Node("call", (node,), name=Name(AVERAGE, subscripts=law, latex=r"\langle\rangle"))
        if bracket == r"\langle":
            return Node("opaque", (node,), "angle")
        if node.kind in ("list", "relation"):
            return Node("opaque", (node,), bracket)
        return Node("group", (node,), bracket)

    def fenced(self) -> Node:
        if self.peek() == self.peek(1) == "|":
            texts = [token.text for token in self.tokens]
            for end in range(self.at + 3, len(texts) - 1):
                if texts[end] == texts[end + 1] == "|" and "|" not in texts[self.at + 2 : end]:
                    content, self.at = self.tokens[self.at + 2 : end], end + 2
                    return Node("norm", (self.formula(content),))
        return Node(_FENCES[self.peek()], (self.formula(self.bracketed()),))

    def environment(self) -> Node:
        name, *content = self.bracketed() or [self.tokens[self.at - 1]]
        rows = [split(row, ["&"])[0] for row in split(content, ["\\\\"])[0] if row]
        if name.text == "cases":
            return Node("cases", tuple(self.case(row, name) for row in rows))
        if name.text not in known.MATRIX_ENVIRONMENTS or len({len(row) for row in rows}) != 1:
            raise UnreadableError(f"cannot read this {name.text} environment", name)
        matrix = Node("matrix", tuple(Node("list", tuple(map(self.formula, row))) for row in rows))
        return Node("bars", (matrix,)) if name.text == "vmatrix" else matrix

    def case(self, row: list[list[Token]], environment: Token) -> Node:
        if len(row) != 2:
            raise UnreadableError("a case needs a value and a condition", environment)
        value, condition = ([t for t in cell if t.text not in (r"\,", r"\quad")] for cell in row)
        for cell in (value, condition):
            while cell and cell[-1].text in ",.;":
                cell.pop()
        if re.search("otherwise|else", letters(condition)):
            return Node("list", (self.formula(value), NOTHING))
        if condition and re.fullmatch(r"\\text (if|for|when)", condition[0].text):
            condition.pop(0)
        parts = split(condition, [WORDS + "and", r"\wedge"])[0]
        return Node("list", (self.formula(value), *map(self.statement, parts)))

    def operand(self, function: str) -> tuple[Node, Scripts]:
        """What a function such as \\log applies to, and the scripts that belong to its value."""
        self.skip_spaces()
        if self.peek() == "{":
            content = self.inside()
            if content and content[0].text in "([" and Cursor(content).closing() == len(content) - 1:
                self.tokens[self.at : self.closing() + 1] = content
        start = self.at
        if self.peek() in ("(", "[", r"\{", "{"):
            node = self.formula(self.bracketed())
            scripts = self.scripts() if self.peek() == "^" else Scripts()
            if scripts.above is not None and self.tokens[start].text != "{":
                square = letters(scripts.above) == "2" or function not in ("log", "ln") or not self.grammar.cautious
                if not self.choices.choose("power", source(self.tokens[start : self.at]), square):
                    node, scripts = self.raised(node, scripts.above), Scripts()
            factors = [node]
        else:
            scripts = Scripts()
            factors = [Node("number", text="-1")] if self.accept("-") else []
            factors.append(self.factor())
            while factors[-1].kind in ("number", "name", "power") and names.starts_name(self):
                position, following = self.at, self.factor()
                if not self.choices.choose("reach", source(self.tokens[start : self.at]), following.kind != "call"):
                    self.at = position
                    break
                factors.append(following)
        return self.widened(product(factors), start, function), scripts

    def widened(self, operand: Node, start: int, function: str) -> Node:
        """The operand of a logarithm, which some authors let run to the end of the term."""
        position = self.at
        self.skip_spaces()
        bracketed = self.tokens[start].text in ("(", "[", r"\{", "{")
        goes_on = self.starts_factor() or self.peek() in known.TIMES or self.peek() == "/"
        doubtful = goes_on and not operators.starts_operator(self) and (function in ("log", "ln") or not bracketed)
        if doubtful and self.choices.choose("wide reach", source(self.tokens[start:position]), False):
            self.tokens[self.at : self.at] = self.tokens[start].spelled("(", "1", ")")
            return product([operand, self.term()])
        self.at = position
        return operand
