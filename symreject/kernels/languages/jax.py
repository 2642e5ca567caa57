"""Python source for JAX, which can be traced by `jit`, `vmap` and `grad`."""

from symreject.kernels.encoding import Routine
from symreject.kernels.graph import Node, loop_parts
from symreject.kernels.languages.numpy import ARRAY_CODE, MENDED, NumPy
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
# XLA would take up to half a minute to compile a rescue, which is seldom run.
_RESCUED = """

@jax.custom_jvp
def _with_slope_of(form, value):
    return value


_with_slope_of.defjvp(lambda primals, tangents: (_with_slope_of(*primals), tangents[0]))


# `usual`, but where it is not usable, the value of a NumPy routine. The slope is NaN where the two disagree.
def _rescued(usable, usual, routine, *arguments):
    def mended(usable, usual, *arguments):
        return _mended(usable, usual, routine, *arguments)

    usable, *fixed = jax.lax.stop_gradient(jnp.broadcast_arrays(usable, usual, *arguments))
    on_host = partial(jax.pure_callback, mended, fixed[0], usable, *fixed, vmap_method="broadcast_all")
    value = jax.lax.cond(jnp.all(usable), lambda: fixed[0], on_host)
    agree = usable | jnp.isclose(fixed[0], value, rtol=1e-6, atol=0)
    return _with_slope_of(usual * jnp.where(agree, 1.0, jnp.nan), value)"""


class Jax(Source):
    """Importing the source turns on JAX's 64-bit mode, without which it would compute in single precision."""

    code = {  # noqa: RUF012
        **{
            op: text.replace("np.", "jnp.").replace("special.", "jsp.")
            for op, text in ARRAY_CODE.items()
            if op not in ("erfinv", "gamma")
        },
        "true": "True",
        "false": "False",
        "gamma": "(jsp.gammasgn({0}) * jnp.exp(jsp.gammaln({0})))",
        "ldexp": "({0} * 2.0 ** jnp.floor({1} / 2) * 2.0 ** jnp.ceil({1} / 2))",
        "frozen": "jax.lax.stop_gradient({0})",
    }
    reserved = NumPy.reserved | {"np", "special", "state", "partial", "enumerate", "isinstance"}
    rescue = "_rescued({0}, {1}, {routine}, {operands})"
    infinity, nan, blank_lines = "jnp.inf", "jnp.nan", 2

    def preamble(self, text: str) -> list[str]:
        imports = ["", "from functools import partial", "", "import jax", "import jax.numpy as jnp"]
        imports += ["import jax.scipy.special as jsp"] if "jsp." in text else []
        on_host, rescued = (NumPy.imports(text), [MENDED, _RESCUED]) if "_rescued(" in text else ([], [])
        return [*imports, *on_host, "", 'jax.config.update("jax_enable_x64", True)', *rescued]

    def subroutine(self, name: str, routine: Routine) -> list[str]:
        """In NumPy."""
        return [NumPy(name, routine.parameters, [routine.body]).functions(several=False)]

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
