"""The inner loop of a NumPy ufunc, as an LLVM module.

What depends only on the scalar arguments is computed once. The vector loop then reads whole vectors of adjacent
numbers. Strided arrays, and the last few numbers of any array, go through small buffers on the stack.
"""

from collections.abc import Sequence

from symreject.kernels.graph import Node, invariants
from symreject.kernels.native.instructions import Function, Vectors, expanded

ENTRY = "kernel"
CLEAR_FLAGS = "PyUFunc_clearfperr"
_BUFFER = 128

# Copies `count` numbers, and the last of them again up to `padded`.
_COPY = """
define internal void @copy(ptr %to, i64 %to.step, ptr %from, i64 %from.step, i64 %count, i64 %padded) noinline {
entry:
  %last = sub i64 %count, 1
  br label %next
next:
  %i = phi i64 [0, %entry], [%following, %next]
  %inside = icmp slt i64 %i, %last
  %j = select i1 %inside, i64 %i, i64 %last
  %from.offset = mul i64 %j, %from.step
  %to.offset = mul i64 %i, %to.step
  %source = getelementptr i8, ptr %from, i64 %from.offset
  %target = getelementptr i8, ptr %to, i64 %to.offset
  %value = load double, ptr %source, align 1
  store double %value, ptr %target, align 1
  %following = add i64 %i, 1
  %more = icmp slt i64 %following, %padded
  br i1 %more, label %next, label %end
end:
  ret void
}"""


class _Loop:
    """Writes the function. Operands are numbered as in NumPy: the arguments, then the outputs."""

    def __init__(self, inputs: dict[int, Node], outputs: dict[int, Node], width: int) -> None:
        self.inputs, self.outputs, self.width = inputs, outputs, width
        self.function = Function()
        self.assign = self.function.assign
        self.base = {i: self._item("ptr", "%operands", i) for i in inputs | outputs}
        self.step = {i: self._item("i64", "%steps", i) for i in self.base}
        self.buffer = {i: self.assign(f"alloca [{_BUFFER} x double], align 64") for i in self.base}
        self.size = self._item("i64", "%sizes", 0)
        self.function.enter("start", f"br i1 {self.assign(f'icmp sgt i64 {self.size}, 0')}, label %start, label %end")

    def _item(self, kind: str, array: str, index: int) -> str:
        return self.assign(f"load {kind}, ptr {self.assign(f'getelementptr {kind}, ptr {array}, i64 {index}')}")

    def scalar_work(self, scalars: dict[int, Node]) -> Vectors:
        """Compute what is the same for all elements, and repeat it across vectors."""
        loaded = {
            x: self.assign(f"load <1 x double>, ptr {self._item('ptr', '%operands', i)}, align 1")
            for i, x in scalars.items()
        }
        single, vectors = Vectors(self.function, 1, loaded), Vectors(self.function, self.width, {})
        for node in invariants(self.outputs.values(), frozenset(scalars.values())):
            if node.args or node.free:
                value = f"{single.kind(node)} {single.value(node)}"
                vectors.known[node] = self.assign(
                    f"shufflevector {value}, {value}, <{self.width} x i32> zeroinitializer"
                )
        return vectors

    def chunks(self, vectors: Vectors) -> None:
        """The loop over stretches of the arrays, each used in place or through the buffers."""
        assign, function, before = self.assign, self.function, self.function.block
        function.enter("chunk")
        done = assign(f"phi i64 [0, %{before}], [%done, %advance]")
        left = assign(f"sub i64 {self.size}, {done}")
        in_place = assign(f"icmp sge i64 {left}, {self.width}")
        for step in self.step.values():
            in_place = assign(f"and i1 {in_place}, {assign(f'icmp eq i64 {step}, 8')}")
        buffered = assign(f"select i1 {assign(f'icmp slt i64 {left}, {_BUFFER}')}, i64 {left}, i64 {_BUFFER}")
        count = assign(f"select i1 {in_place}, i64 {assign(f'and i64 {left}, -{self.width}')}, i64 {buffered}")
        padded = assign(f"and i64 {assign(f'add i64 {count}, {self.width - 1}')}, -{self.width}")
        here = {
            i: assign(f"getelementptr i8, ptr {base}, i64 {assign(f'mul i64 {done}, {self.step[i]}')}")
            for i, base in self.base.items()
        }
        data = {i: assign(f"select i1 {in_place}, ptr {here[i]}, ptr {self.buffer[i]}") for i in here}

        function.enter("gather", f"br i1 {in_place}, label %ready, label %gather")
        for i in self.inputs:
            function.lines.append(
                f"call void @copy(ptr {data[i]}, i64 8, ptr {here[i]}, i64 {self.step[i]}, i64 {count}, i64 {padded})"
            )
        function.enter("ready")
        more = self._vector_loop(vectors, data, padded)
        function.enter("computed", f"br i1 {more}, label %vector, label %computed")
        function.enter("scatter", f"br i1 {in_place}, label %advance, label %scatter")
        for i in self.outputs:
            function.lines.append(
                f"call void @copy(ptr {here[i]}, i64 {self.step[i]}, ptr {data[i]}, i64 8, i64 {count}, i64 {count})"
            )
        function.enter("advance")
        function.lines.append(f"%done = add i64 {done}, {count}")
        function.enter("end", f"br i1 {assign(f'icmp slt i64 %done, {self.size}')}, label %chunk, label %end")

    def _vector_loop(self, vectors: Vectors, data: dict[int, str], count: str) -> str:
        assign, function = self.assign, self.function
        function.enter("vector")
        index = assign("phi i64 [0, %ready], [%index, %latch]")
        place = {i: assign(f"getelementptr double, ptr {start}, i64 {index}") for i, start in data.items()}
        for i, node in self.inputs.items():
            vectors.known[node] = assign(f"load {vectors.doubles}, ptr {place[i]}, align 1")
        values = {i: vectors.value(node) for i, node in self.outputs.items()}
        function.lines += [f"store {vectors.doubles} {x}, ptr {place[i]}, align 1" for i, x in values.items()]
        function.enter("latch")
        function.lines.append(f"%index = add i64 {index}, {self.width}")
        return assign(f"icmp slt i64 %index, {count}")


def module(arguments: Sequence[Node], outputs: Sequence[Node], arrays: Sequence[bool], width: int) -> str:
    """The LLVM text for a loop in which only the arguments marked as arrays change."""
    inputs = {i: x for i, x in enumerate(arguments) if arrays[i]}
    loop = _Loop(inputs, dict(enumerate(expanded(outputs), len(arguments))), width)
    loop.chunks(loop.scalar_work({i: x for i, x in enumerate(arguments) if not arrays[i]}))
    return "\n".join(
        [
            f"define void @{ENTRY}(ptr %operands, ptr %sizes, ptr %steps, ptr %unused) nounwind {{",
            "entry:",
            *loop.function.lines,
            # Branches that were not chosen raise floating-point flags, of which NumPy would warn.
            f"call void @{CLEAR_FLAGS}()",
            "ret void }",
            f"declare void @{CLEAR_FLAGS}()",
            *loop.function.declarations,
            _COPY,
        ]
    )
