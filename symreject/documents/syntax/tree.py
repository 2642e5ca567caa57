"""Formulas as they are written, before their letters have a meaning."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Name:
    """A letter or an upright word with its decorations, such as \\hat{\\beta}_{1}^{(i)}."""

    letter: str
    #: Accents and fonts, innermost first, by their commands' names.
    marks: tuple[str, ...] = ()
    subscripts: tuple[Node, ...] = ()
    #: A superscript that is no power, such as * or (i).
    label: Node | None = None
    primes: int = 0
    upright: bool = field(default=False, compare=False)
    latex: str = field(default="", compare=False)

    @property
    def stem(self) -> str:
        """The letter and its marks, as SymPy spells them: betahat."""
        return self.letter + "".join(self.marks)

    @property
    def key(self) -> str:
        """The name of its symbol: betahat_1."""
        return self.spelled([part.text for part in self.parts])

    @property
    def parts(self) -> tuple[Node, ...]:
        """The subscripts and the label, any of which may turn out to be an index."""
        return self.subscripts + ((self.label,) if self.label else ())

    def spelled(self, parts: list[str]) -> str:
        """The name with other texts for its parts."""
        below = parts[: len(self.subscripts)]
        joint = "" if all(len(part) == 1 for part in below) else ","
        text = self.stem + ("_" + joint.join(below) if below else "")
        return text + (f"^({parts[-1]})" if self.label else "") + "'" * self.primes


@dataclass(frozen=True)
class Node:
    """One construction. `Meaning` has a method for each kind, which says what its arguments are."""

    kind: str
    args: tuple[Node, ...] = ()
    text: str = ""
    name: Name = field(default=Name(""))

    def walk(self) -> Iterator[Node]:
        """This node and all below it, without those in subscripts."""
        yield self
        for child in self.args:
            yield from child.walk()

    def names(self) -> Iterator[Name]:
        """The names of the variables in it."""
        return (node.name for node in self.walk() if node.kind == "name")

    def mentions(self, letter: str) -> bool:
        """Whether a letter occurs in it, if only in a subscript, other than as the index of a sum inside it."""
        if self.kind == "big" and self.args[1].name.key == letter:
            return False
        return self.name.key == letter or any(part.mentions(letter) for part in (*self.name.parts, *self.args))

    def numbered_by(self, letter: str) -> set[str]:
        """The stems of the names in it that have this letter as their only subscript."""
        return {name.stem for name in self.names() if [part.text for part in name.subscripts] == [letter]}

    @property
    def inner(self) -> Node:
        """The node without the brackets around it."""
        return self.args[0].inner if self.kind == "group" else self


#: The name of the mean that angle brackets stand for.
AVERAGE = "average"
NOTHING = Node("nothing")
ONE = Node("number", text="1")


def product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Node("product", tuple(factors))
