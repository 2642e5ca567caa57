"""Julia source that needs no package."""

from symreject.kernels.graph import BRANCHES, Node, loop_parts
from symreject.kernels.languages.source import ARITHMETIC, Source, Text, names_in

_RESERVED = """
baremodule begin break catch const continue do else elseif end export false finally for function global if import in
isa let local macro module public quote return struct true try using where while Real Union AbstractArray Inf getindex
map broadcast Tuple outputs
"""
_SAME_NAME = ("exp", "expm1", "abs", "floor", "ceil", "isnan", "atan", "sinh", "cosh", "tanh", "asinh")
# Outside these domains Julia throws an error where the other languages give NaN.
_DOMAINS = {"log": "{0} >= 0", "sqrt": "{0} >= 0", "log1p": "{0} >= -1", "acosh": "{0} >= 1"}
_DOMAINS |= dict.fromkeys(("asin", "acos", "atanh"), "abs({0}) <= 1")
_DOMAINS |= dict.fromkeys(("sin", "cos", "tan"), "isfinite({0})")


def _library(name: str, operand: str = "{0}") -> str:
    """A function of the C mathematics library that Julia ships with."""
    return f"ccall((:{name}, Base.Math.libm), Float64, (Float64,), {operand})"


class Julia(Source):
    """One method takes numbers; a second broadcasts it over arrays."""

    code = {  # noqa: RUF012
        **ARITHMETIC,
        **{op: f"{op}({{0}})" for op in _SAME_NAME},
        **{op: f"{op}({domain} ? {{0}} : NaN)" for op, domain in _DOMAINS.items()},
        **dict.fromkeys(BRANCHES, "({0} ? {1} : {2})"),
        "and": "{0} && {1}",
        "or": "{0} || {1}",
        "not": "!{0}",
        "true": "true",
        "false": "false",
        "ldexp": "ldexp({0}, Int({1}))",
        "rounded": "({0})",
        "pow": "({0} < 0 && !isinteger({1}) ? NaN : ({0})^({1}))",
        "atan2": "atan({0}, {1})",
        "max": "max({0}, {1})",
        "min": "min({0}, {1})",
        "erf": _library("erf"),
        "erfc": _library("erfc"),
        "gamma": _library("tgamma"),
        "lgamma": _library("lgamma"),
        "Phi": f"(0.5 * {_library('erfc', '-0.7071067811865476 * ({0})')})",
    }
    reserved = names_in(_RESERVED)
    # A routine is compiled only if it is ever called.
    rescue = "({0} ? {1} : Base.invokelatest({routine}, {operands})::Float64)"
    infinity, nan = "Inf", "NaN"

    def loop(self, node: Node) -> list[Text]:
        names, start = self.states(node)
        _, steps, going = loop_parts(node)
        self.lines += [*map(self.assignment, names, start), "while true"]
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            self.lines.append(f"({self.value(going)}) || break")
            self.lines += self.updates(names, steps, "{name} = {new}")
        self.lines.append("end")
        return [*map(Text, names)]

    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        converted = [] if self.parent else [f"{name} = Float64({name})" for name in self.arguments]
        returned = f"({', '.join(results)},)" if several else results[0]
        header = f"function {self.name}({', '.join(f'{name}::Real' for name in self.arguments)})"
        lines = [header, *self.inside([*converted, *body, f"return {returned}"]), "end"]
        if self.parent or not self.arguments:
            return lines
        arrays = ", ".join(f"{name}::Union{{Real,AbstractArray}}" for name in self.arguments)
        mapped = f"{self.name}.({', '.join(self.arguments)})"
        if several:
            mapped = f"(outputs -> map(i -> getindex.(outputs, i), Tuple(1:{len(results)})))({mapped})"
        return [*lines, "", f"{self.name}({arrays}) = {mapped}"]
