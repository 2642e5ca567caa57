"""What the languages share: safe names, precedence, temporaries, helper functions and the heading."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from symreject.kernels.definitions import DEFINITIONS
from symreject.kernels.encoding import Routine, routine_of
from symreject.kernels.graph import TESTS, Node, is_rescue, make, ordered, rebuilt
from symreject.kernels.schedule import Schedule

ARITHMETIC = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "eq": "{0} == {1}",
}
# How tightly each operator binds. Parts of comparisons and of logic get brackets where languages differ.
_BINDING = {"add": 4, "sub": 4, "mul": 5, "div": 5, "neg": 6, "lt": 2, "le": 2, "eq": 2, "and": 1, "or": 1, "not": 2}
_TIGHTEST = 9
_LONGEST_INLINE = 56


class Text(NamedTuple):
    """Source for a value, and how tightly it binds."""

    source: str
    binding: int = _TIGHTEST

    def __str__(self) -> str:
        return self.source


def identifier(name: str) -> str:
    """A name in ASCII letters, digits and single underscores that starts with a letter. Greek is spelt out."""

    def spelt(character: str) -> str:
        words = unicodedata.name(character, "").split()
        if words[:1] != ["GREEK"]:
            return "" if unicodedata.combining(character) else character
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    letters = "".join(map(spelt, unicodedata.normalize("NFKD", name)))
    plain = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return plain if plain[:1].isalpha() else f"v{plain}"


def names_in(*texts: str) -> set[str]:
    """The identifiers in some source."""
    return set(re.findall(r"[A-Za-z_]\w*", " ".join(texts)))


class Source(Schedule):
    """Writes one function. A subclass gives the code of each operation, and the statements."""

    code: ClassVar[dict[str, str]]
    reserved: ClassVar[set[str]]
    reserved_for_functions: ClassVar[frozenset[str]] = frozenset()
    comment: ClassVar[str] = "#"
    indent: ClassVar[str] = "    "
    blank_lines: ClassVar[int] = 1
    infinity: ClassVar[str]
    nan: ClassVar[str]
    # {0} is the test and {1} the usual value. Elsewhere, and only there, the routine is called on the operands.
    rescue: ClassVar[str]

    def __init__(self, name: str, arguments: Sequence[Node], outputs: Sequence[Node], parent: Source | None = None):
        self.parent = parent
        self.helpers: dict[str, tuple[str, list[str]]] = parent.helpers if parent else {}
        self.taken = self.reserved | names_in(*self.code.values(), self.rescue.format(0, 1, routine="", operands=""))
        self.name = name if parent else self.fresh(name, self.reserved_for_functions)
        self.prefix: str = parent.prefix if parent else self.name.rstrip("_")
        self.taken |= {f"{self.prefix}_{op}" for op in (*DEFINITIONS, "value", "slopes")}
        self.arguments = [self.fresh(node.value) for node in arguments]
        super().__init__({node: Text(name) for node, name in zip(arguments, self.arguments, strict=True)})
        self.outputs = rebuilt(outputs, _for_export)
        self.uses = Counter(arg for node in ordered(self.outputs) for arg in node.args) + Counter(self.outputs)
        self.lines: list[str] = []
        self._temporaries = 0

    def assignment(self, name: str, value: str, is_test: bool = False) -> str:
        """The statement that gives a new name its value."""
        return f"{name} = {value}"

    @abstractmethod
    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        """The definition of the function, or of a helper if there is a parent."""

    def preamble(self, text: str) -> list[str]:
        """What must come before the functions, whose source is `text`."""
        return []

    def fresh(self, wanted: str, avoided: frozenset[str] = frozenset()) -> str:
        """A safe name that is not in use, like the one wanted."""
        name = identifier(wanted)
        while name in self.taken or name in avoided:
            name += "_"
        self.taken.add(name)
        return name

    def numbered(self, stem: str) -> str:
        """A new name for a temporary or a state."""
        self._temporaries += 1
        return self.fresh(f"{stem}{self._temporaries}")

    def named(self, node: Node) -> str:
        """The name of a node's value, which gets a statement of its own if it has none."""
        text = self.value(node)
        if node.args and not text.source.isidentifier():
            name = self.numbered("t")
            self.lines.append(self.assignment(name, text.source, node.op in TESTS))
            self.known[node] = Text(name)
        return self.known[node].source

    @contextmanager
    def indented(self) -> Iterator[None]:
        """The statements written within it are one level further in."""
        first = len(self.lines)
        yield
        self.lines[first:] = self.inside(self.lines[first:])

    def inside(self, lines: Iterable[str]) -> list[str]:
        """Lines one level further in."""
        return [self.indent + line if line else line for line in lines]

    def states(self, loop: Node) -> tuple[list[str], list[str]]:
        """New names for the states of a loop and their start values. What the loop reads is named first."""
        parts = [self.named(part) for part in self.prerequisites(loop)]
        return [self.numbered(state.value[0]) for state in loop.value], parts[: len(loop.value)]

    def updates(self, names: Sequence[str], steps: Sequence[Node], template: str) -> list[str]:
        """Statements that move all the states of a loop at once, after those that compute the new values."""
        values = [self.named(step) for step in steps]
        for i, value in enumerate(values):
            if value in names[:i]:
                values[i] = self.numbered("t")
                self.lines.append(self.assignment(values[i], value))
        return [template.format(name=name, new=new) for name, new in zip(names, values, strict=True)]

    def operation(self, node: Node) -> Text:
        if node.op == "constant":
            size = repr(abs(node.value)).replace("inf", self.infinity).replace("nan", self.nan)
            return Text(f"-{size}", _BINDING["neg"]) if node.value < 0 else Text(size)
        template = self.code.get(node.op) or self._helper(node)
        repeated = [template.count(f"{{{i}}}") > 1 for i in range(len(node.args))]
        for arg, is_repeated in zip(node.args, repeated, strict=True):
            if is_repeated:
                self.named(arg)
        binding = _TIGHTEST if template.endswith(")") else _BINDING.get(node.op, _TIGHTEST)
        text = Text(template.format(*self._operands(node, binding)), binding)
        if self.uses[node] > 1 or len(text.source) > _LONGEST_INLINE:
            self.known[node] = text
            return Text(self.named(node))
        return text

    def _operands(self, node: Node, binding: int) -> Iterator[str]:
        for position, arg in enumerate(node.args):
            text = self.known[arg]
            least = 0 if binding == _TIGHTEST else max(3, binding + (position > 0 or node.op == "neg"))
            negative = text.source.startswith("-") and position > 0 and binding >= _BINDING["add"] and least
            yield f"({text})" if text.binding < least or negative else text.source

    def _helper(self, node: Node) -> str:
        """The code that calls a helper function, which is written on first use."""
        key = node.value or node.op
        if key not in self.helpers:
            routine = routine_of(node, DEFINITIONS)
            name = f"{self.prefix}_{routine.name}"
            name = self._unused(name) if node.value else name
            lines = (self.subroutine if node.op == "rescue" else self._written)(name, routine)
            self.helpers[key] = name, [*self.commented(routine.summary), *lines]
        name, places = self.helpers[key][0], [f"{{{i}}}" for i in range(len(node.args))]
        if node.op == "rescue":
            return self.rescue.format(*places[:2], routine=name, operands=", ".join(places[2:]))
        return f"{name}({', '.join(places)})"

    def _unused(self, name: str) -> str:
        """A name for a subroutine that neither this function nor any that shares its helpers has taken."""
        return self.parent._unused(name) if self.parent else self.fresh(name)

    def _written(self, name: str, routine: Routine) -> list[str]:
        return type(self)(name, routine.parameters, [routine.body], self).definition(several=False)

    def subroutine(self, name: str, routine: Routine) -> list[str]:
        """The lines that define the rare side of a rescue."""
        return self._written(name, routine)

    def definition(self, several: bool) -> list[str]:
        """The lines of the function."""
        results = [self.value(output).source for output in self.outputs]
        return self.function(self.lines, results, several)

    def commented(self, text: str) -> list[str]:
        """Comment lines. Characters that could end a comment or join two lines are left out."""
        plain = re.sub(r"[^\w+\-*/^()\[\]=<>,.:;&|~!']", " ", text)
        return [f"{self.comment} {line}" for line in textwrap.wrap(plain, 100, subsequent_indent="    ")]

    def functions(self, several: bool) -> str:
        """The function, then its helpers."""
        main = self.definition(several)
        return self._gap.join("\n".join(lines) for lines in (main, *(f for _, f in reversed(self.helpers.values()))))

    def file(self, heading: Sequence[str], several: bool) -> str:
        """The whole source."""
        functions = self.functions(several)
        comments = [line for text in heading for line in self.commented(text)]
        return "\n".join([*comments, *self.preamble(functions)]) + self._gap + functions + "\n"

    @property
    def _gap(self) -> str:
        return "\n" * (1 + self.blank_lines)


def _for_export(node: Node) -> Node | None:
    if node.op == "shortcut":
        return node.args[2]
    if node.op == "add" and node.args[1].op == "constant" and node.args[1].value < 0:
        return node.args[0] - -node.args[1].value
    if is_rescue(node):
        return make("rescue", (*node.args[:2], *node.args[2].args), node.args[2].value)
    if node.op == "fma":
        plain = node.args[0] * node.args[1] + node.args[2]
        return _for_export(plain) or plain
    return None
