"""Python source for JAX, which can be traced by `jit`, `vmap` and `grad`."""

import keyword

from symreject.kernels.graph import Node, loop_parts
from symreject.kernels.languages.numpy import ARRAY_CODE
from symreject.kernels.languages.source import Source, Text

# In reverse mode, a NaN in the branch of a `where` that is not taken would spoil the gradient.
_SLOPES = """

@partial({prefix}_value.defjvp, symbolic_zeros=True)
def {prefix}_slopes(primals, tangents):
    # Forward mode, one argument at a time: it ignores NaN in a branch that is not taken.
    value = {prefix}_value(*primals)
    change = jax.tree.map(jnp.zeros_like, value)
    for i, tangent in enumerate(tangents):
        if not isinstance(tangent, jax.custom_derivatives.SymbolicZero):
            along = lambda z: {prefix}_value.fun(*primals[:i], z, *primals[i + 1 :])
            slope = jax.jvp(along, (primals[i],), (jnp.ones_like(primals[i]),))[1]
            change = jax.tree.map(lambda c, s: c + s * tangent, change, slope)
    return value, change

"""


class Jax(Source):
    """Importing the source turns on JAX's 64-bit mode, without which it would compute in single precision."""

    code = {  # noqa: RUF012
        **{op: text.replace("np.", "jnp.") for op, text in ARRAY_CODE.items() if op not in ("erfinv", "gamma")},
        "rescue": "jax.lax.cond(jnp.all({0}), lambda: {1} + zeros, lambda: jnp.where({0}, {1}, {2}) + zeros)",
        "true": "True",
        "false": "False",
        "gamma": "(special.gammasgn({0}) * jnp.exp(special.gammaln({0})))",
        "ldexp": "({0} * 2.0 ** jnp.floor({1} / 2) * 2.0 ** jnp.ceil({1} / 2))",
        "frozen": "jax.lax.stop_gradient({0})",
    }
    reserved = {*keyword.kwlist, "float", "zeros", "state", "partial", "enumerate", "isinstance"}  # noqa: RUF012
    infinity, nan, blank_lines = "jnp.inf", "jnp.nan", 2

    def assignment(self, name: str, value: str, is_test: bool = False) -> str:
        return f"{name} = {value}"

    def preamble(self, text: str) -> list[str]:
        imports = ["", "from functools import partial", "", "import jax", "import jax.numpy as jnp"]
        special = ["from jax.scipy import special"] if "special." in text else []
        return [*imports, *special, "", 'jax.config.update("jax_enable_x64", True)']

    def loop(self, node: Node) -> list[Text]:
        names, start = self.states(node)
        _, steps, going = loop_parts(node)
        test, advance, unpacked = self.numbered("going"), self.numbered("advance"), f"{', '.join(names)} ="
        self.lines.append(f"def {test}(state):")
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            self.lines.append(f"{unpacked} state")
            self.lines.append(f"return jnp.any({self.value(going)})")
        self.lines.append(f"def {advance}(state):")
        with self.indented(), self.scope(node.value, [*map(Text, names)]):
            self.lines.append(f"{unpacked} state")
            active = self.named(going)
            values = [
                f"jnp.where({active}, {self.value(step)}, {name})," for step, name in zip(steps, names, strict=True)
            ]
            self.lines += ["return (", *self.inside(values), ")"]
        first = ", ".join(f"{value} + zeros" for value in start)
        self.lines.append(f"{unpacked} jax.lax.while_loop({test}, {advance}, ({first}))")
        return [*map(Text, names)]

    def function(self, body: list[str], results: list[str], several: bool) -> list[str]:
        arguments, shapes = ", ".join(self.arguments), ", ".join(f"jnp.shape({name})" for name in self.arguments)
        if not self.parent or any("zeros" in line for line in body):
            body = [f"zeros = jnp.zeros(jnp.broadcast_shapes({shapes}))", *body]
        if self.parent:
            return [f"def {self.name}({arguments}):", *self.inside([*body, f"return {results[0]}"])]
        returned = ", ".join(f"{result} + zeros" for result in results) + ("," if several and len(results) == 1 else "")
        converted = ", ".join(f"jnp.asarray({name}, dtype=float)" for name in self.arguments)
        return [
            "@jax.custom_jvp",
            f"def {self.prefix}_value({arguments}):",
            *self.inside([*body, f"return {returned}"]),
            _SLOPES.format(prefix=self.prefix),
            f"def {self.name}({arguments}):",
            f"{self.indent}return jax.jit({self.prefix}_value)({converted})",
        ]
