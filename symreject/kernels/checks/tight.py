"""A bound that holds for errors of any size, in the arithmetic that has exponents of any size.

It is too dear for every element, and is asked only where the quick one is in doubt.
"""

import math
from dataclasses import replace

from symreject.kernels.arithmetics.wide import LARGEST_EXPONENT, Wide
from symreject.kernels.checks.bounds import ROUNDING, Bounds, Error, Terms
from symreject.kernels.checks.gains import Effect, Gain, log_size, over
from symreject.kernels.graph import FALSE, ZERO, Node, call, constant, every, rebuilt, select, without_shortcuts

# The error, as a share of the distance to a pole or an edge, up to which a slope bounds its effect.
_SHARE = 1 / 8 / ROUNDING
_INCOMPLETE = {"GammaP", "GammaQ", "BetaI"}
# These may have relative errors of any size.
_EXPONENTIALS = {"exp", "cosh", "pow", "Phi", "erfc", "gamma", *_INCOMPLETE}
# These too are computed from arguments that are doubles.
_NARROW = {"gamma_factor", "gamma_rest", "beta_factor", "stirling_rest", "atan2", "sin", "cos", "tan"}


def _with_plain_exponentials(node: Node) -> Node | None:
    x = node.args[0] if node.args else ZERO
    match node.op:
        case "times_exp":
            return Wide.rules[node.op](*node.args)
        case "expm1" | "exp_rest":
            return select(abs(x) < 1, node, call("exp", x) - 1 - (x if node.op == "exp_rest" else 0))
        case "sinh":
            return select(abs(x) < 40, node, select(x < 0, -0.5, 0.5) * call("exp", abs(x)))
    return None


class Tight(Bounds):
    """No number overflows here, so an infinite one is exact."""

    def __init__(self) -> None:
        super().__init__()
        # The nodes whose relative errors may be far above 1.
        self.wild: set[Node] = set()

    def size(self, x: Node) -> Node:
        return abs(x) if x.op == "constant" and math.isfinite(x.value) else call("size", x)

    def operation(self, node: Node) -> Error:
        error = super().operation(node)
        if self.moving(error.relative) and (node.op in _EXPONENTIALS or not self.wild.isdisjoint(node.args)):
            self.wild.add(node)
        return error

    def own(self, node: Node, roundings: float) -> Terms:
        """One operation on exact numbers is often exact, as it is on counts."""
        if node.op not in ("add", "sub", "mul", "div") or not all(self.errors[arg].is_exact for arg in node.args):
            return Terms.of(roundings)
        a, b = node.args
        if node.op in ("add", "sub"):
            is_exact = call("sum_error", a, b if node.op == "add" else -b).equals(0)
        else:
            is_exact = b.equals(1) | a.equals(1 if node.op == "mul" else b)
        return Terms.of(select(is_exact, 0, roundings))

    def absolute(self, x: Node) -> Terms:
        error = self.errors[x]
        if x not in self.wild:
            return self.times(error.relative, self.size(x)) + error.absolute
        growth = call("expm1", ROUNDING * self.total(error.relative))
        return Terms.of(growth * (self.size(x) * (1 / ROUNDING) + self.total(error.absolute))) + error.absolute

    def relative(self, x: Node) -> Terms:
        error = self.errors[x]
        if error.absolute:
            self._within(error.absolute, abs(x))
        return error.relative + self.times(error.absolute, over(x))

    def _within(self, error: Terms, room: Node) -> None:
        self.wanted.append(~(self.total(error) > _SHARE * room))

    def sum(self, node: Node) -> Error:
        """A term that outweighs the other, however large its relative error, passes that error on as it is."""
        relative, absolute = Terms(), self.absolute(node.args[0]) + self.absolute(node.args[1])
        for lead, other in (node.args, node.args[::-1]):
            if lead in self.wild:
                error, spread = self.errors[lead], ROUNDING * self.total(self.errors[lead].relative)
                most = abs(other) + ROUNDING * self.total(self.absolute(other))
                leads = (spread > 0.01) & (abs(lead) * call("exp", -spread) > 1e3 * most)
                relative = self.either(leads, self.times(error.relative, 1.1), relative)
                absolute = self.either(leads, error.absolute, absolute)
        return Error(relative, absolute)

    def mild(self, node: Node, own: float) -> Error:
        x, error = node.args[0], super().mild(node, own)
        is_clear = (self.total(error.absolute) < _SHARE * abs(x)) & (abs(x) > 2)
        return replace(error, absolute=self.times(error.absolute, select(is_clear, 1.2 * abs(node) * over(x), 1.2)))

    def passed(self, x: Node, gain: Gain) -> Terms:
        if gain.room is not None:
            self._within(self.absolute(x), gain.room)
        return self.unless_within(
            x, gain.flat, super().passed(x, gain._replace(factor=self.size(constant(gain.factor))))
        )

    def function(self, node: Node, effect: Effect) -> Error:
        if node.op == "sqrt":
            return self._root(node)
        if node.op in _INCOMPLETE | _NARROW:
            self._as_doubles(node)
        error = super().function(node, effect)
        return replace(error, relative=self._exponential(node, error.relative)) if node.op in _EXPONENTIALS else error

    def _root(self, node: Node) -> Error:
        """The slope is infinite at 0, but the error is no more than the root of that of the argument."""
        error = self.errors[node.args[0]]
        spread = call("sqrt", ROUNDING * self.total(error.absolute))
        return Error(self.times(error.relative, 0.5) + Terms.of(1), self.times(error.absolute, 2 * over(node + spread)))

    def _as_doubles(self, node: Node) -> None:
        """Arguments must be within the range of doubles, but for those that `Wide` has a rule for, and not garbage."""
        shapes = node.args[: (len(node.args) + 1) // 2] if node.op in _INCOMPLETE else node.args
        for x in node.args:
            if x in self.wild:
                self.wanted.append(~(self.total(self.errors[x].relative) > _SHARE))
            if x in shapes and x.args:
                is_tiny = FALSE if node.op in ("sin", "cos", "tan") else (abs(x) > 0) & (abs(x) < 1e-307)
                self.wanted.append(~((self.size(x) > 1e308) | is_tiny))

    def _exponential(self, node: Node, relative: Terms) -> Terms:
        """Its logarithm is rounded, and is cut off at the largest exponent."""
        log = log_size(node)
        is_clear = every(self.total(self.absolute(x)) <= _SHARE * abs(x) for x in node.args)
        rounded = self.total(relative) + select(log > (1e15 if node.op == "exp" else 700), 2 * log, 0)
        return Terms.of(select((log > 0.9 * LARGEST_EXPONENT) & is_clear, LARGEST_EXPONENT / 10 / ROUNDING, rounded))


def enclosure(root: Node) -> tuple[Node, Node]:
    """Graphs on doubles for the value, and for a bound on its error. That is 0 for one that is sure to overflow."""
    (form,) = rebuilt([without_shortcuts(root)], _with_plain_exponentials)
    tight = Tight()
    error = tight.error(form)
    least = abs(form) - ROUNDING * tight.total(error.absolute)
    if form in tight.wild:
        least *= call("exp", -ROUNDING * tight.total(error.relative))
    radius = select(call("isnan", form) | (least > 1.7e308), 0, ROUNDING * tight.total(tight.absolute(form)))
    wide = Wide({})
    value, radius = (wide.double(wide.value(x)) for x in (form, select(every(error.needs), radius, math.inf)))
    return value, radius
