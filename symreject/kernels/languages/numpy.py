"""Python source on NumPy arrays, with SciPy's special functions."""

import keyword

from symreject.kernels.graph import BRANCHES, Node, loop_parts
from symreject.kernels.languages.source import ARITHMETIC, Source, Text

_SAME_NAME = "exp expm1 log log1p sqrt abs floor ceil isnan sin cos tan sinh cosh tanh"
_SPECIAL = {"Phi": "ndtr", "PhiInv": "ndtri", "lgamma": "gammaln"}
_SPECIAL |= {name: name for name in ("erf", "erfc", "erfinv", "gamma", "digamma")}

ARRAY_CODE = {
    **ARITHMETIC,
    **{op: f"np.{op}({{0}})" for op in _SAME_NAME.split()},
    **{f"a{op}": f"np.arc{op}({{0}})" for op in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{op: f"special.{name}({{0}})" for op, name in _SPECIAL.items()},
    **dict.fromkeys(BRANCHES, "np.where({0}, {1}, {2})"),
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "not": "np.logical_not({0})",
    "true": "np.True_",
    "false": "np.False_",
    "pow": "np.power({0}, {1})",
    "atan2": "np.arctan2({0}, {1})",
    "max": "np.maximum({0}, {1})",
    "min": "np.minimum({0}, {1})",
}
MENDED = """

# `usual`, but where it is not usable, the value of the routine.
def _mended(usable, usual, routine, *arguments):
    if np.all(usable):
        return usual
    usable, usual, *arguments = np.broadcast_arrays(usable, usual, *arguments)
    result = np.array(usual)
    result[~usable] = routine(*(argument[~usable] for argument in arguments))
    return result"""


class NumPy(Source):
    """The function takes numbers or arrays, which broadcast, and gives no warnings."""

    code = ARRAY_CODE | {
        "rounded": "({0})",
        "fma": "({0} * {1} + {2})",
        "order": "np.float64(np.frexp({0})[1])",
        "ldexp": "np.ldexp({0}, np.int32({1}))",
        "scaled_tail": "(0.5 * special.erfcx(0.7071067811865476 * ({0})))",
        "GammaP": "special.gammainc({0}, {1})",
        "GammaQ": "special.gammaincc({0}, {1})",
        "BetaI": "np.where({2} < 0.5, special.betainc({0}, {1}, {2}), special.betaincc({1}, {0}, {3}))",
    }
    reserved = {*keyword.kwlist, "float", "zeros"}  # noqa: RUF012
    rescue = "_mended({0}, {1}, {routine}, {operands})"
    infinity, nan, blank_lines = "np.inf", "np.nan", 2

    @staticmethod
    def imports(text: str) -> list[str]:
        """What some source needs."""
        return ["import numpy as np", *(["from scipy import special"] if "special." in text else [])]

    def preamble(self, text: str) -> list[str]:
        return ["", *self.imports(text), *([MENDED] if "_mended(" in text else [])]

    def loop(self, node: Node) -> list[Text]:
        names, start = self.states(node)
        _, steps, going = loop_parts(node)
        self.lines += [f"{name} = np.asarray({first})" for name, first in zip(names, start, strict=True)]
        self.lines.append("while True:")
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            test = self.named(going)
            self.lines += [f"if not np.any({test}):", f"{self.indent}break"]
            values = [f"np.where({test}, {self.value(step)}, {name})," for step, name in zip(steps, names, strict=True)]
            self.lines += [f"{', '.join(names)} = (", *self.inside(values), ")"]
        return [*map(Text, names)]

    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        header = f"def {self.name}({', '.join(self.arguments)}):"
        if self.parent:
            return [header, *self.inside([*body, f"return {results[0]}"])]
        converted = [f"{name} = np.asarray({name}, dtype=float)" for name in self.arguments]
        shapes = ", ".join(f"{name}.shape" for name in self.arguments)
        converted.append(f"zeros = np.zeros(np.broadcast_shapes({shapes}))")
        returned = ", ".join(f"{result} + zeros" for result in results) + ("," if several and len(results) == 1 else "")
        quiet = ['with np.errstate(all="ignore"):', *self.inside([*body, f"return {returned}"])]
        return [header, *self.inside([*converted, *quiet])]
