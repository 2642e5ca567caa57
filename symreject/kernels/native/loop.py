"""The inner loop of a NumPy ufunc, as an LLVM module.

What depends only on the scalar arguments is computed once. The arrays are then taken in blocks, as whole vectors
of adjacent numbers. Strided arrays, and the last few numbers of any array, go through buffers on the stack.
"""

from collections.abc import Mapping, Sequence

from symreject.kernels.graph import Node, invariants, ordered
from symreject.kernels.native import buffers, calling
from symreject.kernels.native.buffers import BLOCK
from symreject.kernels.native.instructions import Function, Vectors
from symreject.kernels.native.passes import Plan, is_gathered, planned

ENTRY, NUMBERS_ENTRY = "kernel", "on_numbers"
CLEAR_FLAGS = "PyUFunc_clearfperr"


class _Loop:
    """Writes the function. Operands are numbered as in NumPy: the arguments, then the outputs."""

    def __init__(self, arguments: Sequence[Node], arrays: Sequence[bool], plan: Plan, width: int) -> None:
        self.inputs = {i: node for i, node in enumerate(arguments) if arrays[i]}
        self.scalars = {i: node for i, node in enumerate(arguments) if not arrays[i]}
        self.outputs = dict(enumerate(plan.outputs, len(arguments)))
        self.width, self.function = width, Function()
        self.assign = self.function.assign
        self.base = {i: self._item("ptr", "%operands", i) for i in self.inputs | self.outputs}
        self.step = {i: self._item("i64", "%steps", i) for i in self.base}
        self.buffer = {i: self._buffer() for i in self.base}
        self.kept = [{node: self._buffer() for node in nodes} for nodes in plan.kept]
        self.spare = {node: self._buffer() for node in (*self.inputs.values(), *(n for ns in plan.kept for n in ns))}
        self.places, self.bits = self._buffer(), self.assign(f"alloca [{BLOCK // 64} x i64]")
        self.function.lines.append(f"store [{BLOCK // 64} x i64] zeroinitializer, ptr {self.bits}")
        # The arrays whose next block the next pass fetches into the cache.
        self.coming: list[str] = []
        self.size = self._item("i64", "%sizes", 0)

    def _item(self, kind: str, array: str, index: int) -> str:
        address = self.assign(f"getelementptr {kind}, ptr {array}, i64 {index}")
        return self.assign(f"load {kind}, ptr {address}")

    def _buffer(self) -> str:
        return self.assign(f"alloca [{BLOCK} x double], align 64")

    def _branch(self, test: str, yes: str, no: str, then: str) -> None:
        self.function.enter(then, f"br i1 {test}, label %{yes}, label %{no}")

    def _copy(self, to: str, to_step: str, source: str, source_step: str, count: str, padded: str) -> None:
        operands = f"ptr {to}, i64 {to_step}, ptr {source}, i64 {source_step}, i64 {count}, i64 {padded}"
        self.function.lines.append(f"call void @copy({operands})")

    def write(self) -> None:
        """The whole body, up to the block "end"."""
        assign, function = self.assign, self.function
        self._branch(assign(f"icmp sgt i64 {self.size}, 0"), "start", "end", "start")
        steady, before = self._scalar_work(), function.block
        function.enter("block")
        done = assign(f"phi i64 [0, %{before}], [%done, %advance]")
        in_place, count, padded = self._next_block(done)
        offset = {i: assign(f"mul i64 {done}, {step}") for i, step in self.step.items()}
        here = {i: assign(f"getelementptr i8, ptr {base}, i64 {offset[i]}") for i, base in self.base.items()}
        data = {i: assign(f"select i1 {in_place}, ptr {here[i]}, ptr {self.buffer[i]}") for i in here}

        self._branch(in_place, "ready", "gather", "gather")
        for i in self.inputs:
            self._copy(data[i], "8", here[i], self.step[i], count, padded)
        function.enter("ready")
        self.coming = list(data.values())
        stored = {node: data[i] for i, node in self.inputs.items()}
        for kept in self.kept:
            *others, (last, buffer) = kept.items()
            if is_gathered(last, frozenset(self.scalars.values())):
                self._pass(steady, stored, [*others, (last.args[1], buffer)], padded, last.args[0])
                self._patch(steady, stored | dict(others), last, buffer)
            else:
                self._pass(steady, stored, list(kept.items()), padded)
            stored |= kept
        self._pass(steady, stored, [(node, data[i]) for i, node in self.outputs.items()], padded)
        self._branch(in_place, "advance", "scatter", "scatter")
        for i in self.outputs:
            self._copy(here[i], self.step[i], data[i], "8", count, count)

        function.enter("advance")
        function.lines.append(f"%done = add i64 {done}, {count}")
        self._branch(assign(f"icmp slt i64 %done, {self.size}"), "block", "end", "end")

    def _scalar_work(self) -> dict[Node, str]:
        """Compute what is the same for all elements, and repeat it across vectors."""
        single, steady = Vectors(self.function, 1, {}), {}
        for i, node in self.scalars.items():
            single.known[node] = self.assign(f"load <1 x double>, ptr {self._item('ptr', '%operands', i)}, align 1")
        for node in invariants(self.outputs.values(), frozenset(self.scalars.values())):
            if node.args or node.free:
                value = f"{single.kind(node)} {single.value(node)}"
                steady[node] = self.assign(f"shufflevector {value}, {value}, <{self.width} x i32> zeroinitializer")
        return steady

    def _next_block(self, done: str) -> tuple[str, str, str]:
        """Whether it can be used in place, its length, and that rounded up to whole vectors."""
        assign = self.assign
        left = assign(f"sub i64 {self.size}, {done}")
        in_place = assign(f"icmp sge i64 {left}, {self.width}")
        for step in self.step.values():
            in_place = assign(f"and i1 {in_place}, {assign(f'icmp eq i64 {step}, 8')}")
        most = assign(f"select i1 {assign(f'icmp slt i64 {left}, {BLOCK}')}, i64 {left}, i64 {BLOCK}")
        whole = assign(f"and i64 {most if self.kept else left}, -{self.width}")
        count = assign(f"select i1 {in_place}, i64 {whole}, i64 {most}")
        return in_place, count, self._padded(count)

    def _padded(self, count: str) -> str:
        return self.assign(f"and i64 {self.assign(f'add i64 {count}, {self.width - 1}')}, -{self.width}")

    def _patch(self, steady: Mapping[Node, str], stored: Mapping[Node, str], node: Node, buffer: str) -> None:
        """Put the other side of a patch in its buffer, at the places whose bits the last pass set."""
        function, other = self.function, node.args[2]
        body, end = function.fresh(), function.fresh()
        count = self.assign(f"call i64 @list(ptr {self.places}, ptr {self.bits})")
        self._branch(self.assign(f"icmp sgt i64 {count}, 0"), body, end, body)
        padded, listed = self._padded(count), f"ptr {self.places}, i64 {count}"
        read = [n for n in ordered([other], lambda n: () if n in stored else n.args) if n in stored]
        function.lines += [
            f"call void @gather(ptr {self.spare[n]}, ptr {stored[n]}, {listed}, i64 {padded})" for n in read
        ]
        self._pass(steady, {n: self.spare[n] for n in read}, [(other, self.spare[node])], padded)
        function.lines.append(f"call void @scatter(ptr {buffer}, ptr {self.spare[node]}, {listed}, i64 {count})")
        function.enter(end)

    def _pass(
        self,
        steady: Mapping[Node, str],
        stored: Mapping[Node, str],
        targets: Sequence[tuple[Node, str]],
        count: str,
        test: Node | None = None,
    ) -> None:
        """A loop over the block that computes the targets, and sets the bits of the places where a test fails.

        All is read before anything is written.
        """
        assign, function, before = self.assign, self.function, self.function.block
        head, latch, end = function.fresh(), function.fresh(), function.fresh()
        function.enter(head)
        index = assign(f"phi i64 [0, %{before}], [%{head}.next, %{latch}]")
        places = {node: f"getelementptr double, ptr {start}, i64 {index}" for node, start in stored.items()}
        vectors = Vectors(function, self.width, dict(steady), places)
        while self.coming:
            place = assign(f"getelementptr double, ptr {self.coming.pop()}, i64 {assign(f'add i64 {index}, {BLOCK}')}")
            function.lines.append(f"call void @llvm.prefetch.p0(ptr {place}, i32 0, i32 3, i32 1)")
        if test:
            failing, offset = vectors.bits(vectors.value(test), holds=False), assign(f"lshr i64 {index}, 3")
            place = assign(f"getelementptr i8, ptr {self.bits}, i64 {offset}")
            function.lines.append(f"store i{self.width} {failing}, ptr {place}")
        for value, start in [(vectors.value(node), start) for node, start in targets]:
            place = assign(f"getelementptr double, ptr {start}, i64 {index}")
            function.lines.append(f"store {vectors.doubles} {value}, ptr {place}, align 1")
        function.enter(latch)
        function.lines.append(f"%{head}.next = add i64 {index}, {self.width}")
        self._branch(assign(f"icmp slt i64 %{head}.next, {count}"), head, end, end)


def _on_numbers(inputs: int, outputs: int) -> list[str]:
    """A function from the address of one number for each argument to the first output. Its caller holds the GIL."""
    function, count = Function(), inputs + outputs
    operands, results = function.assign(f"alloca ptr, i64 {count}"), function.assign(f"alloca double, i64 {outputs}")
    for i in range(count):
        start, offset = ("%numbers", i) if i < inputs else (results, i - inputs)
        address = function.assign(f"getelementptr double, ptr {start}, i64 {offset}")
        function.lines.append(
            f"store ptr {address}, ptr {function.assign(f'getelementptr ptr, ptr {operands}, i64 {i}')}"
        )
    return [
        "@one = private constant i64 1",
        f"@no.steps = private constant [{count} x i64] zeroinitializer",
        f"define double @{NUMBERS_ENTRY}(ptr %numbers) nounwind {{",
        *function.lines,
        "%thread = call ptr @PyEval_SaveThread()",
        f"call void @{ENTRY}(ptr {operands}, ptr @one, ptr @no.steps, ptr null)",
        "call void @PyEval_RestoreThread(ptr %thread)",
        f"%first = load double, ptr {results}",
        "ret double %first }",
    ]


def module(arguments: Sequence[Node], outputs: Sequence[Node], arrays: Sequence[bool], width: int) -> str:
    """The LLVM text for a loop in which only the arguments marked as arrays change."""
    scalars = frozenset(node for node, is_array in zip(arguments, arrays, strict=True) if not is_array)
    loop = _Loop(arguments, arrays, planned(outputs, scalars), width)
    loop.write()
    return "\n".join(
        [
            f"define void @{ENTRY}(ptr %operands, ptr %sizes, ptr %steps, ptr %unused) nounwind {{",
            "entry:",
            *loop.function.lines,
            # Branches that were not chosen raise floating-point flags, of which NumPy would warn.
            f"call void @{CLEAR_FLAGS}()",
            "ret void }",
            f"declare void @{CLEAR_FLAGS}()",
            *loop.function.others.values(),
            *_on_numbers(len(arguments), len(outputs)),
            buffers.FUNCTIONS,
            calling.TO_PYTHON,
        ]
    )
