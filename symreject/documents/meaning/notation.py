"""What the names of a section stand for, from the way that its formulas and prose use them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import sympy as sp

from symreject.documents.meaning import descriptions
from symreject.documents.meaning.shapes import Shapes, is_capital
from symreject.documents.meaning.unsized import possible_matrices
from symreject.documents.source import vocabulary as known
from symreject.documents.source.clauses import Clause
from symreject.documents.source.outline import Mention, Passage
from symreject.documents.source.tokens import UnreadableError, letters, split
from symreject.documents.syntax.grammar import Grammar
from symreject.documents.syntax.names import moment
from symreject.documents.syntax.parser import parse
from symreject.documents.syntax.tree import NOTHING, Name, Node
from symreject.formula.expectation import Random

PROBABILITIES = ("P", "Pr", "pr", "Pbb", "Prob", "Pbm")
CORRELATIONS = ("Corr", "Cor", "corr", "cor")
AVERAGES = ("E", "Ebm", *PROBABILITIES, *CORRELATIONS)

_SYMMETRIC = re.compile(r"\\mathbbS(?:_\++)?\^([a-z])(?:_\++)?")
_TRANSPOSING = re.compile(r"([A-Zuxy]|\\beta|\\epsilon)(_\w\w?)?'(\\mathbf)?\1|\)'[(A-Z]|[xX](_\w\w?)?'\\beta")
_ARITHMETIC = ("sum", "product", "fraction", "power", "negative", "root", "transpose", "function")


class Kind(Enum):
    """What a SymPy name stands for."""

    NUMBER = auto()
    RANDOM = auto()
    EVENT = auto()
    FUNCTION = auto()
    FAMILY = auto()
    #: The members of a set that is summed over.
    MEMBERS = auto()
    MATRIX = auto()
    MATRIX_FAMILY = auto()
    #: A function's value that is a matrix, such as A(t). Its arguments are only a part of its name.
    MATRIX_VALUE = auto()


class Given(NamedTuple):
    """What is behind a SymPy name."""

    kind: Kind
    name: Name
    #: For a family, its name with "#" in the place of each index.
    pattern: str = ""


class Conditional(NamedTuple):
    """What a function that stands for a conditional moment was made of."""

    kind: str
    subjects: tuple[sp.Basic, ...]
    #: The conditions and the signs among them, as (X, x) and "(=)" for X = x.
    conditions: tuple[sp.Basic, ...]
    signs: str

    @property
    def arguments(self) -> tuple[sp.Basic, ...]:
        """The conditions, and the constants of the subjects, which a sum or an integral may run over."""
        constants = {each for subject in self.subjects for each in subject.free_symbols if type(each) is sp.Symbol}
        families = {entry.base.label for subject in self.subjects for entry in subject.atoms(sp.Indexed)}
        return (*self.conditions, *sorted(constants - families - set(self.conditions), key=str))


@dataclass
class Notation:
    """The roles of names. Each is kept by `Name.key`."""

    grammar: Grammar = field(default_factory=Grammar)
    shapes: Shapes = field(default_factory=Shapes)
    #: Letters that count, and the names that they number, each with "#" in the place of an index.
    indices: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)
    #: For the stem of a family with one index, the first and last values that the section gives to that index.
    extents: dict[str, set[tuple[Node, Node]]] = field(default_factory=lambda: defaultdict(set))
    #: The letters of the variables of a density such as q(z), if they are always the same.
    densities: dict[str, frozenset[str]] = field(default_factory=dict)
    integration_variables: set[str] = field(default_factory=set)
    #: The y of each dy/dx, with "#" in the place of an index.
    dependent: set[str] = field(default_factory=set)
    random: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    #: The stems of what a law depends on, or a derivative is taken by.
    parameters: set[str] = field(default_factory=set)
    symmetric: set[str] = field(default_factory=set)
    #: Those of e, pi, Phi, phi and so on that the author uses for something else.
    redefined: set[str] = field(default_factory=set)
    #: What the prose calls a matrix, and what only looks like one.
    called_matrices: set[str] = field(default_factory=set)
    possible_matrices: set[str] = field(default_factory=set)
    #: The stems of names that the prose calls complex, a function of something, or what else is not read.
    complex: set[str] = field(default_factory=set)
    varying: set[str] = field(default_factory=set)
    peculiar: set[str] = field(default_factory=set)
    centred: set[str] = field(default_factory=set)
    words: str = ""
    #: The words of the sections before, each once.
    earlier_words: frozenset[str] = frozenset()
    #: Terms that may be given a definition, with what they mean without one.
    usual_meanings: dict[sp.Basic, sp.Basic] = field(default_factory=dict)
    #: The functions that stand for means, with the letters of their variables if those are given.
    means: dict[sp.FunctionClass, frozenset[str]] = field(default_factory=dict)
    conditional: dict[sp.FunctionClass, Conditional] = field(default_factory=dict)
    #: Each SymPy name that was given out.
    given: dict[str, Given] = field(default_factory=dict)

    def family(self, name: Name) -> tuple[str, list[Node]]:
        """The name with "#" for each of its indices, and those indices."""
        parts = name.parts
        counted = [self._counts(part) for part in parts]
        possible = [part.kind == "part" and not part.args[0].name.upright for part in parts]
        if name.spelled(["#" if flag else p.text for p, flag in zip(parts, possible, strict=True)]) in self.families:
            counted = possible
        texts = ["#" if flag else part.text for part, flag in zip(parts, counted, strict=True)]
        return name.spelled(texts), [part.args[0] for part, flag in zip(parts, counted, strict=True) if flag]

    def _counts(self, part: Node) -> bool:
        return part.kind == "part" and any(name.key in self.indices for name in part.names())

    def claim(self, wanted: str, kind: Kind, name: Name, pattern: str = "") -> str:
        """A SymPy name for one kind of thing. The checker allows no function p beside a number p."""
        new = Given(kind, name, pattern)
        while (owner := self.given.setdefault(wanted, new)).kind is not kind or owner.pattern != pattern:
            wanted += "_"
        return wanted

    def kind_of(self, text: str) -> Kind | None:
        """What a SymPy name stands for, if it was given out in this section."""
        return self.given[text].kind if text in self.given else None

    def name_of(self, named: object) -> Name:
        """The author's name for a symbol, family or function."""
        given = self.given.get(getattr(named, "name", ""))
        return given.name if given else Name("?")

    def hides_arguments(self, expr: sp.Basic) -> bool:
        """Whether an expression depends on variables that SymPy does not see."""
        return any(self.kind_of(matrix.name) is Kind.MATRIX_VALUE for matrix in expr.atoms(sp.MatrixSymbol))

    def is_labelled(self, named: object) -> bool:
        """Whether a name has a mark that is neither a power nor an index, as Y(1) and x^* have."""
        label = self.name_of(named).label
        return label is not None and not self._counts(label)

    def entries(self, wanted: str, family: str, name: Name) -> sp.IndexedBase:
        """A family of numbers or of random variables."""
        text = self.claim(wanted, Kind.FAMILY, name, family)
        return sp.IndexedBase(Random(text) if self.is_random(name) else sp.Symbol(text, real=True))

    def conditional_moment(self, moment: Conditional, name: Name) -> sp.Basic:
        """The function of its conditions and constants that a conditional moment is."""
        text = f"{name.key if name.parts else moment.kind}[{', '.join(map(sp.sstr, moment.subjects))} | ]{moment.signs}"
        function = sp.Function(self.claim(text, Kind.FUNCTION, name))
        # What is random must be known, and a name with a subscript may be of another law.
        if all(subject.has(Random) and not subject.is_Matrix for subject in moment.subjects) and not name.parts:
            self.conditional[function] = moment
        return function(*moment.arguments)

    def may_be_random(self, unknown: object) -> bool:
        """Whether a name that was read as a constant has a letter for data, and is not said to be fixed."""
        name = self.name_of(unknown)
        is_constant = type(unknown.label if isinstance(unknown, sp.IndexedBase) else unknown) is sp.Symbol
        is_fixed = {name.key, name.stem} & (self.constants | self.parameters)
        is_a_value = name.letter.upper() in self.random
        return is_constant and name.letter in tuple("euvwxyz") and not (is_fixed or is_a_value)

    def is_random(self, name: Name) -> bool:
        return not {name.key, name.stem} & self.constants and bool({name.key, name.stem} & self.random)


def notation_of(
    passages: Sequence[Passage],
    earlier: Notation | None = None,
    *,
    recalled: Sequence[Clause] = (),
    cautious: bool = True,
) -> Notation:
    """The notation of a section, which keeps from the one before what it does not use otherwise.

    `recalled` are definitions from earlier sections, which must be readable in it too.
    """
    notation = Notation(words=" ".join(passage.display.lead.text for passage in passages).lower())
    clauses = [clause for passage in passages for clause in passage.all_clauses()]
    text = " ".join(letters(side) for clause in clauses for side in clause.sides)
    notation.grammar.primes_transpose = bool(_TRANSPOSING.search(text.replace(r"^\prime", "'")))
    alone = re.search(r"(?<![\w\\{])E(?:[-+)\]^ ']|\\[rc]|$)|E'\(", text)
    notation.grammar.plain_expectation = bool(re.search(r"(?<![A-Za-z{])E(?:[(\[]|\\\{|[XYZ]\b)", text)) and not alone
    increments = re.findall(r"\\Delta(?:(?!\\(?:cdot|times|sqrt|r|fr|log|exp|Phi))\\?[A-Za-z]|(.?))", text + " ")
    notation.grammar.increments = cautious and len(increments) > 1 and not any(increments)
    notation.grammar.potential_outcomes = {*re.findall(r"Y(?:_i)?\((.)\)", text)} in ({"1"}, {"0", "1"})
    _find_functions(notation.grammar, [_trees(clause, notation.grammar) for clause in clauses], clauses)
    if earlier is not None:
        notation.grammar.functions |= earlier.grammar.functions - notation.grammar.variables
        notation.grammar.variables |= earlier.grammar.variables - notation.grammar.functions
        notation.redefined |= earlier.redefined
        notation.peculiar |= earlier.peculiar
        notation.complex |= earlier.complex
        notation.centred |= earlier.centred
        notation.earlier_words = earlier.earlier_words | set(re.findall("[a-z]+", earlier.words))
        notation.grammar.primes_transpose |= earlier.grammar.primes_transpose
    notation.grammar.cautious = cautious
    relations = [_trees(clause, notation.grammar) for clause in clauses]
    nodes = [node for sides in relations for side in sides if side for node in side.walk()]
    old = [each for clause in recalled for each in _equated(clause, _trees(clause, notation.grammar))]
    _find_indices(notation, [*nodes, *(node for formula in old for node in formula.walk())], clauses)
    _find_extents(notation, nodes)
    _find_densities(notation, nodes)
    for clause, sides in zip(clauses, relations, strict=True):
        _declared_by_relation(notation, clause, sides)
    for passage in passages:
        _declared_by_prose(notation, passage.mentions)
    for product in (node for node in nodes if node.kind == "product"):
        # A lone matrix commutes with itself, and its letter may also serve for a number.
        matrices = {name for name in product.names() if name.key in notation.called_matrices}
        for name in sorted(matrices, key=lambda each: each.key) if len(matrices) > 1 else ():
            notation.shapes.declare(name)
    _find_random(notation, nodes)
    formulas = [each for clause, sides in zip(clauses, relations, strict=True) for each in _equated(clause, sides)]
    _spread_randomness(notation, [*old, *formulas])
    has_matrices = any(node.kind == "transpose" for node in nodes) or bool(
        re.search("matri|determinant|-variate", notation.words)
    )
    notation.shapes.infer(formulas, has_matrices=has_matrices)
    if notation.shapes and earlier is not None:
        notation.shapes.extend(formulas, old, earlier.shapes)
    notation.possible_matrices |= possible_matrices(nodes, notation.shapes)
    return notation


def _trees(clause: Clause, grammar: Grammar) -> list[Node | None]:
    """The tree of each side. A side with commas is a list."""
    trees: list[Node | None] = []
    for side in clause.sides:
        trees.append(None)
        with suppress(UnreadableError):
            items = [parse(part, grammar) for part in split(side, [","])[0] if letters(part) != r"\dots"]
            trees[-1] = items[0] if len(items) == 1 else Node("list", tuple(items))
    return trees


def _equated(clause: Clause, sides: list[Node | None]) -> Iterator[Node]:
    yield from (side for side in sides if side)
    for sign, left, right in zip(clause.signs, sides, sides[1:], strict=False):
        if left and right and sign.text in known.EQUALS:
            yield Node("relation", (left, right))


def _listed(side: Node | None) -> list[Name]:
    """The names that a side consists of."""
    items = [] if side is None else side.args if side.kind == "list" else [side]
    return [item.name for item in items if item.kind == "name"]


def _find_functions(grammar: Grammar, relations: list[list[Node | None]], clauses: list[Clause]) -> None:
    for sides, clause in zip(relations, clauses, strict=True):
        for node in (node for side in sides if side for node in side.walk()):
            if node.kind in _ARITHMETIC or node.kind == "call":
                operands = node.args[:1] if node.kind == "power" and node.args[1].name.key == "T" else node.args
                grammar.variables |= {arg.inner.name.key for arg in operands if arg.inner.kind == "name"}
            if node.kind in ("call", "inverse") and (node.text or node.args[0].kind in ("name", "number")):
                grammar.functions |= {node.name.key, node.name.key.rstrip("'")}
        compared = any(sign.text in known.ORDERS for sign in clause.signs)
        if compared or (clause.signs and any(side and side.kind in (*_ARITHMETIC, "number") for side in sides)):
            grammar.variables |= {name.key for side in sides for name in _listed(side)}


def _declared_by_relation(notation: Notation, clause: Clause, sides: list[Node | None]) -> None:
    for sign, left, right, tokens in zip(clause.signs, sides, sides[1:], clause.sides[1:], strict=False):
        for name in _listed(left):
            if sign.text in (r"\succ", r"\succeq"):
                notation.possible_matrices.add(name.key)
            elif sign.text == r"\sim":
                notation.random |= {name.key, name.stem}
            elif sign.text == r"\in" and (match := re.fullmatch(r"\\mathbbR\^(.+)", letters(tokens))):
                notation.shapes.declare(name, *descriptions.sizes(match[1]))
            elif sign.text == r"\in" and is_capital(name) and (match := _SYMMETRIC.fullmatch(letters(tokens))):
                notation.shapes.declare(name, match[1], match[1])
                notation.symmetric.add(name.key)
            if name.key in ("e", "pi") and not (right and right.kind == "number" and "." in right.text):
                notation.redefined |= {name.key} if len(_listed(right)) == 0 and sign.text != r"\approx" else set()
        for name in _listed(right) if sign.text in known.ORDERS and left and left.text == "0" else ():
            notation.redefined |= {name.key} & {"e", "pi"}
        if sign.text in known.EQUALS and left and right and left.kind == "call" and _defined_otherwise(left, right):
            notation.redefined |= {left.name.key} & {"Phi", "Gamma", "zeta"}
        if sign.text == r"\sim" and right and right.kind == "call":
            notation.parameters |= {name.stem for name in right.names()}
        if sign.text == r"\sim" and right and right.name.stem == "Ncal" and right.args:
            notation.symmetric |= {
                name.key for name in right.args[-1].names() if len(list(right.args[-1].names())) <= 2
            }


def _defined_otherwise(call: Node, formula: Node) -> bool:
    """Whether Phi(x), or another known function of a variable, is given a formula that cannot be its usual one."""
    elementary = all(node.kind in (*_ARITHMETIC, "name", "number", "group") for node in formula.walk())
    special = any(node.text in ("erf", "erfc", "factorial") for node in formula.walk())
    same_variable = {name.key for name in call.names()} & {name.key for name in formula.names()}
    return call.args[0].kind == "name" and bool(same_variable) and elementary and not special


def _declared_by_prose(notation: Notation, mentions: list[Mention]) -> None:
    for place, mention in enumerate(mentions):
        for name in (name for clause in mention.clauses[:1] for name in _listed(_trees(clause, notation.grammar)[0])):
            descriptions.describe(notation, name, mentions, place)
        for tree in (_trees(clause, notation.grammar)[0] for clause in mention.clauses[:1]):
            if tree is not None and tree.kind == "power" and descriptions.is_sample_spread(mention):
                notation.random |= {name.key for name in _listed(tree.args[0])}
            elif tree is not None and tree.kind == "call" and not mention.clauses[0].signs:
                descriptions.describe_function(notation, tree.name, mentions, place)


def _find_indices(notation: Notation, nodes: list[Node], clauses: list[Clause]) -> None:
    ranges = (re.fullmatch(r"([a-z])=\d,.*\\dots.*", "=".join(map(letters, clause.sides))) for clause in clauses)
    notation.indices |= {found[1] for found in ranges if found}
    notation.indices |= {node.args[1].name.key for node in nodes if node.kind in ("big", "limit")}
    lags = (re.fullmatch(r"([a-z])[-+]1", part.text) for node in nodes for part in node.name.subscripts)
    notation.indices |= {lag[1] for lag in lags if lag and lag[1] == "t"}
    notation.integration_variables = {node.args[1].name.key for node in nodes if node.kind == "integral"}
    notation.families = {notation.family(node.name)[0] for node in nodes if node.name.parts}
    notation.shapes.key = lambda name: notation.family(name)[0]
    notation.shapes.scalars |= notation.indices | {"pi", "e"}
    notation.shapes.scalars |= {n.key for node in nodes if node.kind == "big" for n in node.args[3].names()}
    divisors = (node.args[1] for node in nodes if node.kind == "fraction")
    notation.shapes.scalars |= {divisor.name.key for divisor in divisors if divisor.kind == "name"}
    for node in nodes:
        # A probability, unlike the constant, is taken from 1.
        if node.kind == "sum" and node.args[0].text == "1" and node.args[1].kind == "negative":
            notation.redefined |= {node.args[1].args[0].name.key} & {"pi", "e"}
        if node.kind == "derivative" and node.args[0].kind == "name" and node.args[0] not in node.args[1:]:
            notation.dependent.add(notation.family(node.args[0].name)[0])
        if node.kind == "derivative":
            notation.redefined |= {variable.name.key for variable in node.args[1:]} & {"pi", "e"}


def _find_extents(notation: Notation, nodes: list[Node]) -> None:
    """Note the limits of sums over families, and the ends of lists such as x_1, ..., x_n."""
    for node in nodes:
        if node.kind == "big" and NOTHING not in node.args[2:4]:
            for stem in node.args[0].numbered_by(node.args[1].name.key):
                notation.extents[stem].add((node.args[2], node.args[3]))
        elif node.kind == "list" and len(names := _listed(node)) == len(node.args) > 1:
            ends = [name.subscripts[0] for name in (names[0], names[-1]) if len(name.subscripts) == 1]
            if len({name.stem for name in names}) == 1 and [end.text.isdigit() for end in ends] == [True, False]:
                first, last = (end.args[0] if end.args else end for end in ends)
                notation.extents[names[0].stem] |= set() if last.name.key in notation.indices else {(first, last)}


def _find_densities(notation: Notation, nodes: list[Node]) -> None:
    found: dict[str, set[frozenset[str]]] = defaultdict(set)
    for call in (node for node in nodes if node.kind == "call" and node.name.letter == "q"):
        subjects = call.args[: re.split("[|;]", call.text)[0].count(",") + 1]
        found[call.name.key].add(frozenset(name.letter for subject in subjects for name in subject.names()))
    notation.densities = {key: min(variables) for key, variables in found.items() if len(variables) == 1}


def _find_random(notation: Notation, nodes: list[Node]) -> None:
    """Inside an expectation, capitals, estimates and errors are random, and so is a name that stands alone."""
    calls = (node for node in nodes if node.kind == "call")
    averages = [node for node in calls if moment(node.name) or node.name.stem in AVERAGES]
    if not averages:
        notation.random.clear()
    notation.parameters |= {
        name.stem for node in nodes if node.kind == "derivative" for by in node.args[1:] for name in by.names()
    }
    for node in averages:
        inside = [name for arg in node.args for name in arg.names()]
        for name in inside:
            looks_random = (len(name.letter) == 1 and name.letter.isupper()) or name.letter == "epsilon"
            alone = moment(node.name) and len(inside) == len(node.args) and name.stem not in notation.parameters
            is_statistic = "hat" in name.marks or ("bar" in name.marks and not _is_fixed_regressor(notation, name))
            if looks_random or alone or is_statistic:
                notation.random |= {name.key} | ({name.stem} if notation.family(name)[1] else set())
                notation.random |= (
                    {name.letter} if name.marks == ("bar",) and name.letter in notation.extents else set()
                )


def _is_fixed_regressor(notation: Notation, name: Name) -> bool:
    named = re.search(r"regress|covariate|design|predictor", notation.words)
    return name.letter == "x" and "x" not in notation.random and bool(named)


def _spread_randomness(notation: Notation, formulas: list[Node]) -> None:
    """A name that is defined by arithmetic on random variables is random."""
    for left, right in (node.args for node in formulas if node.kind == "relation" and len(node.args) == 2):
        plain = all(node.kind in (*_ARITHMETIC, "name", "number", "group") for node in right.walk())
        defines = left.kind == "name" and right.kind != "name" and left.name.stem not in notation.parameters
        if defines and plain and any(map(notation.is_random, right.names())):
            notation.random |= {left.name.key} | ({left.name.stem} if notation.family(left.name)[1] else set())
