"""C99 source that needs only <math.h>."""

from symreject.kernels.graph import BRANCHES, Node, loop_parts
from symreject.kernels.languages.source import ARITHMETIC, Source, Text, names_in

_KEYWORDS = """
alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false float
for goto if inline int long nullptr register restrict return short signed sizeof static static_assert struct switch
thread_local true typedef typeof typeof_unqual union unsigned void volatile while main linux unix out
"""
# What <math.h> and common compilers define, beyond the functions that are called here.
_LIBRARY = """
abs cbrt copysign drem exit exp10 exp2 fdim finite fma fmax fmin fmod frexp gamma hypot ilogb index j0 j1 jn ldexp
llrint llround log10 log2 logb lrint lround modf nan nearbyint nextafter nexttoward remainder remquo rint round scalb
scalbln scalbn significand sincos trunc y0 y1 yn
"""
_MACROS = """
INFINITY NAN HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI
M_2_SQRTPI M_SQRT2 M_SQRT1_2 FP_NAN FP_INFINITE FP_ZERO FP_SUBNORMAL FP_NORMAL FP_ILOGB0 FP_ILOGBNAN MATH_ERRNO
MATH_ERREXCEPT math_errhandling double_t float_t signgam fpclassify isfinite isinf isnormal signbit isgreater isless
isgreaterequal islessequal islessgreater isunordered
"""
_SAME_NAME = """
exp expm1 log log1p sqrt floor ceil isnan erf erfc lgamma sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
"""


class C(Source):
    """`double name(double x, ...)`; with several outputs, `void name(double x, ..., double out[])`."""

    code = {  # noqa: RUF012
        **ARITHMETIC,
        **{op: f"{op}({{0}})" for op in _SAME_NAME.split()},
        **dict.fromkeys(BRANCHES, "({0} ? {1} : {2})"),
        "and": "{0} && {1}",
        "or": "{0} || {1}",
        "not": "!{0}",
        "true": "1",
        "false": "0",
        "abs": "fabs({0})",
        "ldexp": "ldexp({0}, (int)({1}))",
        "pow": "pow({0}, {1})",
        "atan2": "atan2({0}, {1})",
        "gamma": "tgamma({0})",
        "Phi": "(0.5 * erfc(-0.7071067811865476 * ({0})))",
    }
    reserved = names_in(_KEYWORDS, _MACROS)
    reserved_for_functions = frozenset(
        name + suffix for name in names_in(_LIBRARY, *code.values()) for suffix in ("", "f", "l")
    )
    rescue = "({0} ? {1} : {routine}({operands}))"
    comment, infinity, nan = "//", "INFINITY", "NAN"

    def assignment(self, name: str, value: str, is_test: bool = False) -> str:
        return f"const {'int' if is_test else 'double'} {name} = {value};"

    def preamble(self, text: str) -> list[str]:
        declarations = [f"{line};" for line in text.splitlines() if line.startswith("static ")]
        return ["", "#include <math.h>", *([""] if declarations else []), *declarations]

    def loop(self, node: Node) -> list[Text]:
        names, start = self.states(node)
        _, steps, going = loop_parts(node)
        self.lines += [f"double {name} = {first};" for name, first in zip(names, start, strict=True)]
        self.lines.append("for (;;) {")
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            self.lines.append(f"if (!({self.value(going)})) break;")
            self.lines += self.updates(names, steps, "{name} = {new};")
        self.lines.append("}")
        return [*map(Text, names)]

    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        parameters = [f"double {name}" for name in self.arguments]
        if several:
            kind, ending = "void", [f"out[{i}] = {result};" for i, result in enumerate(results)]
            parameters.append(f"double out[{len(results)}]")
        else:
            kind, ending = "static double" if self.parent else "double", [f"return {results[0]};"]
        used = names_in(*body, *ending)
        unused = [f"(void){name};" for name in self.arguments if name not in used]
        return [
            f"{kind} {self.name}({', '.join(parameters) or 'void'})",
            "{",
            *self.inside([*unused, *body, *ending]),
            "}",
        ]
