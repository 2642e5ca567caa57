"""A graph as LLVM instructions on vectors of doubles."""

import hashlib
import itertools
import struct
from collections.abc import Mapping, Sequence
from functools import partial

from symreject.kernels.encoding import routine_of
from symreject.kernels.graph import RARE_BRANCHES, TESTS, Node, loop_parts
from symreject.kernels.native.calling import handing_on
from symreject.kernels.native.expanding import DEFINED, expanded
from symreject.kernels.schedule import Schedule, needed_first

_ARITHMETIC = {op: f"f{op}" for op in ("add", "sub", "mul", "div")}
_COMPARISONS = {"lt": "olt", "le": "ole", "eq": "oeq", "isnan": "uno"}
_INTRINSICS = {"abs": "fabs", "fma": "fmuladd", **{op: op for op in ("sqrt", "floor", "ceil", "copysign")}}
# `either` is a select that computes each side only if some lane wants it.
_EAGER = {**dict.fromkeys(RARE_BRANCHES, 2), "either": 1}
_LIKELY = '!prof !{!"branch_weights", i32 1000, i32 1}'


def eager_parts(node: Node) -> Sequence[Node]:
    """The parts of a node that are computed whatever its test says."""
    return node.args[: _EAGER[node.op]] if node.op in _EAGER else needed_first(node)


class Function:
    """The text of an LLVM function as it grows."""

    def __init__(self, others: dict[str, str] | None = None) -> None:
        self.lines: list[str] = []
        # The declaration or definition of each function that the module calls.
        self.others = {} if others is None else others
        self.block = "entry"
        self._serials = itertools.count()

    def fresh(self) -> str:
        """A name not yet in use."""
        return f"v{next(self._serials)}"

    def assign(self, instruction: str) -> str:
        """Add an instruction and give the register with its result."""
        register = f"%{self.fresh()}"
        self.lines.append(f"{register} = {instruction}")
        return register

    def enter(self, block: str, ending: str = "") -> None:
        """End the current block, by default with a jump to the new one."""
        self.lines += [ending or f"br label %{block}", f"{block}:"]
        self.block = block

    def call(self, name: str, kind: str, operands: Sequence[str]) -> str:
        """Call a pure function whose operands and result are all of one type."""
        self.others.setdefault(name, f"declare {kind} @{name}({', '.join([kind] * len(operands))}) nounwind")
        return self.assign(f"call {kind} @{name}({', '.join(f'{kind} {x}' for x in operands)})")


class Vectors(Schedule):
    """Adds to a function the instructions that compute nodes, `width` numbers at a time.

    A test is a vector of integers with all bits alike. LLVM would pack and unpack single bits at each branch.
    """

    def __init__(
        self, function: Function, width: int, known: dict[Node, str], stored: Mapping[Node, str] | None = None
    ) -> None:
        super().__init__(known)
        # For nodes whose values are in memory, the instruction that gives the address.
        self.stored = stored or {}
        self.function, self.width, self.assign = function, width, function.assign
        self.doubles, self.integers, self.flags = (f"<{width} x {kind}>" for kind in ("double", "i64", "i1"))

    def kind(self, node: Node) -> str:
        """The LLVM type of a node."""
        return self.integers if node.op in TESTS else self.doubles

    def prerequisites(self, node: Node) -> Sequence[Node]:
        return () if node in self.stored else eager_parts(node)

    def operation(self, node: Node) -> str:
        op, args = node.op, [self.known[arg] for arg in self.prerequisites(node)]
        if node in self.stored:
            return self.assign(f"load {self.doubles}, ptr {self.assign(self.stored[node])}, align 1")
        if op in ("frozen", "rounded"):
            return args[0]
        if op in _ARITHMETIC:
            return self.assign(f"{_ARITHMETIC[op]} {self.doubles} {args[0]}, {args[1]}")
        if op in _COMPARISONS:
            flags = self.assign(f"fcmp {_COMPARISONS[op]} {self.doubles} {args[0]}, {args[-1]}")
            return self.assign(f"sext {self.flags} {flags} to {self.integers}")
        if op in _INTRINSICS:
            return self.function.call(f"llvm.{_INTRINSICS[op]}.v{self.width}f64", self.doubles, args)
        if op in DEFINED or op in ("subroutine", "shared"):
            return self.function.call(self._defined(node), self.doubles, args)
        if op == "later":
            name = f"later.{node.value}"
            self.function.others.setdefault(name, handing_on(name, node.value, len(args), self.width))
            return self.function.call(name, self.doubles, args)
        if op.startswith("bits_"):
            left, right = (self.assign(f"bitcast {self.doubles} {arg} to {self.integers}") for arg in args)
            bits = self.assign(f"{op.removeprefix('bits_')} {self.integers} {left}, {right}")
            return self.assign(f"bitcast {self.integers} {bits} to {self.doubles}")
        match op:
            case "constant" | "bits":
                pattern = struct.pack(">d" if op == "constant" else ">q", node.value)
                return self._repeated(f"double 0x{pattern.hex()}")
            case "true" | "false":
                return self._repeated(f"i64 {-(op == 'true')}")
            case "neg":
                return self.assign(f"fneg {self.doubles} {args[0]}")
            case "and" | "or":
                return self.assign(f"{op} {self.integers} {args[0]}, {args[1]}")
            case "not":
                return self.assign(f"xor {self.integers} {args[0]}, {self._repeated('i64 -1')}")
            case "select":
                return self._select(*args)
            case "fallback" | "shortcut" | "patch":
                return self._where(args[0], False, node.args[2], args[1], f", {_LIKELY}")
            case "either":
                return self._where(
                    args[0], False, node.args[2], self._where(args[0], True, node.args[1], "zeroinitializer")
                )
        return self._lane_by_lane(op.removeprefix("library_"), args)

    def _defined(self, node: Node) -> str:
        """The name of the function of the module that a node calls, which is written on first use."""
        label = hashlib.sha256(node.value.encode()).hexdigest()[:16] if node.value else ""
        name = f"{node.op}{label}.{self.width}"
        if name not in self.function.others:
            routine = routine_of(node, DEFINED)
            parameters = {parameter: f"%a{i}" for i, parameter in enumerate(routine.parameters)}
            inner, listed = (
                Function(self.function.others),
                ", ".join(f"{self.doubles} {a}" for a in parameters.values()),
            )
            body = routine.body if node.op == "subroutine" else expanded([routine.body])[0][0]
            result = Vectors(inner, self.width, parameters).value(body)
            header = f"define internal {self.doubles} @{name}({listed}) nounwind {{ entry:"
            inner.others[name] = "\n".join([header, *inner.lines, f"ret {self.doubles} {result} }}"])
        return name

    def _repeated(self, element: str) -> str:
        return f"<{', '.join([element] * self.width)}>"

    def _flags(self, test: str, holds: bool = True) -> str:
        return self.assign(f"icmp {'slt' if holds else 'sge'} {self.integers} {test}, zeroinitializer")

    def _select(self, test: str, yes: str, no: str) -> str:
        return self.assign(f"select {self.flags} {self._flags(test)}, {self.doubles} {yes}, {self.doubles} {no}")

    def bits(self, test: str, holds: bool) -> str:
        """An integer with a bit for each lane, which is set where the test holds, or else where it fails."""
        return self.assign(f"bitcast {self.flags} {self._flags(test, holds)} to i{self.width}")

    def _branch_on_any(self, test: str, holds: bool, yes: str, no: str) -> str:
        """The two registers of a vector are merged first, which is quicker than packing their lanes."""
        half = max(1, self.width // 2)
        kind, places = f"<{half} x i64>", [f"i32 {lane}" for lane in range(self.width)]
        low, high = (
            self.assign(
                f"shufflevector {self.integers} {test}, {self.integers} poison, <{half} x i32> <{', '.join(lanes)}>"
            )
            for lanes in (places[:half], places[-half:])
        )
        merged = self.assign(f"{'or' if holds else 'and'} {kind} {low}, {high}")
        flags = self.assign(f"icmp {'slt' if holds else 'sge'} {kind} {merged}, zeroinitializer")
        none = self.assign(f"icmp eq i{half} {self.assign(f'bitcast <{half} x i1> {flags} to i{half}')}, 0")
        return f"br i1 {none}, label %{no}, label %{yes}"

    def _where(self, test: str, holds: bool, wanted: Node, otherwise: str, weights: str = "") -> str:
        """`wanted` in the lanes where the test holds, or else fails. It is computed only if there are some."""
        function = self.function
        body, join = function.fresh(), function.fresh()
        branch, before = self._branch_on_any(test, holds, body, join), function.block
        function.enter(body, branch + weights)
        with self.scope():
            mixed = self._select(test, *(self.value(wanted), otherwise)[:: 1 if holds else -1])
        after = function.block
        function.enter(join)
        return self.assign(f"phi {self.doubles} [{otherwise}, %{before}], [{mixed}, %{after}]")

    def loop(self, node: Node) -> list[str]:
        """Runs while any lane is going; the other lanes keep their values."""
        start, steps, going = loop_parts(node)
        function, before = self.function, self.function.block
        head, body, end = function.fresh(), function.fresh(), function.fresh()
        function.enter(head)
        place, states = len(function.lines), [f"%{function.fresh()}" for _ in start]
        with self.scope(node.value, states):
            function.enter(body, self._branch_on_any(self.value(going), True, body, end))
            advance = partial(self._select, self.value(going))
            following = [advance(self.value(step), old) for step, old in zip(steps, states, strict=True)]
        function.lines[place:place] = [
            f"{state} = phi {self.doubles} [{self.known[first]}, %{before}], [{new}, %{function.block}]"
            for state, first, new in zip(states, start, following, strict=True)
        ]
        function.enter(end, f"br label %{head}")
        return states

    def _lane_by_lane(self, name: str, args: Sequence[str]) -> str:
        """A function of the C library, called in a loop over the lanes."""
        function, before = self.function, self.function.block
        body, end = function.fresh(), function.fresh()
        function.enter(body)
        lane = self.assign(f"phi i32 [0, %{before}], [%{body}.lane, %{body}]")
        values = self.assign(f"phi {self.doubles} [zeroinitializer, %{before}], [%{body}.values, %{body}]")
        value = function.call(
            name, "double", [self.assign(f"extractelement {self.doubles} {x}, i32 {lane}") for x in args]
        )
        function.lines += [
            f"%{body}.values = insertelement {self.doubles} {values}, double {value}, i32 {lane}",
            f"%{body}.lane = add i32 {lane}, 1",
        ]
        more = self.assign(f"icmp ult i32 %{body}.lane, {self.width}")
        function.enter(end, f"br i1 {more}, label %{body}, label %{end}")
        return f"%{body}.values"
