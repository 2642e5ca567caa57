"""Random claims, and a judge of verdicts that shares no code with the checker.

A claim is a random formula against a chain of rewrites of it. A rewrite brings the assumptions that make it valid,
and some of those are dropped; some claims are also mutated. The judge evaluates the same trees in mpmath.
"""

import ast
import random
from fractions import Fraction

import mpmath as mp

NAMES = ("x", "y", "z")
DIGITS = 120
VALUES = [Fraction(n, d) for n in range(-6, 7) for d in (1, 2, 3)] + [Fraction(n) for n in (0, 0, 0, 1, 1, -1, 9, -11)]
# Written with a, b and c for any subformulas: (left, right, what makes them equal).
RULES = [
    ("a + b", "b + a", ()),
    ("a * (b + c)", "a * b + a * c", ()),
    ("(a + b) ** 2", "a ** 2 + 2 * a * b + b ** 2", ()),
    ("a / b + c", "(a + b * c) / b", ()),
    ("a - b", "(a ** 2 - b ** 2) / (a + b)", ()),
    ("a", "a * b / b", ()),
    ("a", "log(exp(a))", ()),
    ("a", "exp(log(a))", ()),
    ("a", "sqrt(a ** 2)", ("a >= 0",)),
    ("a", "sqrt(a) ** 2", ()),
    ("a", "abs(a) * sign(a)", ()),
    ("a", "max(a, b)", ("a >= b",)),
    ("a", "Piecewise(a, b != 0, c)", ("b != 0",)),
    ("a", "Piecewise(a + exp(1 / b) - exp(1 / b) ** 1, b > 0, a)", ()),
    ("a", "PhiInv(Phi(a))", ()),
    ("a", "a * (sin(b) ** 2 + cos(b) ** 2)", ()),
    ("a", "gamma(a + 1) / gamma(a)", ()),
    ("exp(a + b)", "exp(a) * exp(b)", ()),
    ("exp(a)", "exp(a / 2) ** 2", ()),
    ("exp(a)", "cosh(a) + sinh(a)", ()),
    ("log(a * b)", "log(abs(a)) + log(abs(b))", ()),
    ("log(a * b)", "log(a) + log(b)", ()),
    ("log(a / b)", "log(a) - log(b)", ()),
    ("log(a ** b)", "b * log(abs(a))", ()),
    ("log(a)", "log(a ** 2) / 2", ()),
    ("sqrt(a * b)", "sqrt(a) * sqrt(b)", ()),
    ("sqrt(a) * b", "sqrt(a * b ** 2)", ("b >= 0",)),
    ("sqrt(a)", "a / sqrt(a)", ()),
    ("a ** b", "exp(b * log(a))", ()),
    ("a ** b", "a * a ** (b - 1)", ()),
    ("a ** b", "(a ** 2) ** (b / 2)", ("a > 0",)),
    ("(a ** b) ** c", "a ** (b * c)", ("a > 0",)),
    ("(a * b) ** c", "a ** c * b ** c", ()),
    ("abs(a)", "a", ("a >= 0",)),
    ("abs(a)", "max(a, 0 - a)", ()),
    ("abs(a + b)", "abs(a) + abs(b)", ("a * b >= 0",)),
    ("max(a, b)", "(a + b + abs(a - b)) / 2", ()),
    ("min(a, b)", "a + b - max(a, b)", ()),
    ("sign(a)", "2 * Piecewise(1, a > 0, 0) - 1", ("a != 0",)),
    ("Phi(a)", "1 - Phi(0 - a)", ()),
    ("Phi(a)", "(1 + erf(a / sqrt(2))) / 2", ()),
    ("phi(a)", "phi(0) * exp(0 - a ** 2 / 2)", ()),
    ("sin(a + b)", "sin(a) * cos(b) + cos(a) * sin(b)", ()),
    ("cos(a)", "1 - 2 * sin(a / 2) ** 2", ()),
    ("cos(a)", "sqrt(1 - sin(a) ** 2)", ("cos(a) >= 0",)),
    ("atan(a)", "2 * atan(1) - atan(1 / a)", ("a > 0",)),
    ("gamma(a)", "(a - 1) * gamma(a - 1)", ()),
    ("floor(a)", "floor(a + 1) - 1", ()),
    ("floor(a + b)", "floor(a) + b", ("floor(b) == b",)),
]
# (left, right, what makes the left at most the right)
BOUNDS = [
    ("a", "abs(a)", ()),
    ("a", "exp(a) - 1", ()),
    ("log(a)", "a - 1", ()),
    ("a * b", "(a ** 2 + b ** 2) / 2", ()),
    ("a", "a + b", ("b >= 0",)),
    ("a * c", "b * c", ("a <= b", "c >= 0")),
    ("1 / b", "1 / a", ("a <= b", "a > 0")),
    ("Phi(a)", "Phi(b)", ("a <= b",)),
    ("a ** 2", "b ** 2", ("a <= b", "a >= 0")),
    ("floor(a)", "a", ()),
    ("atan(a)", "a", ("a >= 0",)),
    ("1 + a + a ** 2 / 2", "exp(a)", ("a >= 0",)),
    ("Piecewise(exp(0 - 1 / a ** 2), a != 0, b)", "1", ("b <= 1",)),
]
UNARY = ("exp", "log", "sqrt", "abs", "Phi", "phi", "sin", "cos", "atan", "gamma", "sign", "floor")
INFIX = ("+", "-", "*", "/", "**", "<", "<=", ">", ">=", "==", "!=")


class NoAnswer(ArithmeticError):
    """Undefined at this point, or too close to call."""


def tree(source):
    signs = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Lt: "<", ast.LtE: "<="}
    signs |= {ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}

    def convert(node):
        match node:
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return signs[type(sign)], convert(left), convert(right)
            case ast.Call(ast.Name(name), args):
                return name, *map(convert, args)
        return node.id if isinstance(node, ast.Name) else node.value

    return convert(ast.parse(source, mode="eval").body)


RULES, BOUNDS = ([(tree(a), tree(b), [*map(tree, needs)]) for a, b, needs in table] for table in (RULES, BOUNDS))


def text(node):
    if not isinstance(node, tuple):
        return str(node)
    head, *args = node[0], *map(text, node[1:])
    if head == "Piecewise":
        return f"Piecewise(({args[0]}, {args[1]}), ({args[2]}, True))"
    return f"({args[0]} {head} {args[1]})" if head in INFIX else f"{head}({', '.join(args)})"


def formula(draw, depth):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice(NAMES) if draw.random() < 0.8 else draw.choice((1, 2, 3))
    if draw.random() < 0.4:
        return draw.choice(UNARY), formula(draw, depth - 1)
    head = draw.choice(("+", "+", "-", "*", "*", "/", "**", "max", "min"))
    return head, formula(draw, depth - 1), draw.choice((2, 3, *NAMES)) if head == "**" else formula(draw, depth - 1)


def matched(pattern, node, parts):
    if isinstance(pattern, str):
        return parts.setdefault(pattern, node) == node
    if not isinstance(pattern, tuple):
        return pattern == node
    alike = isinstance(node, tuple) and node[0] == pattern[0]
    return alike and all(matched(p, n, parts) for p, n in zip(pattern[1:], node[1:], strict=True))


def filled(pattern, parts, draw):
    if isinstance(pattern, tuple):
        return pattern[0], *(filled(p, parts, draw) for p in pattern[1:])
    return parts.setdefault(pattern, formula(draw, 1)) if isinstance(pattern, str) else pattern


def somewhere(node, change, draw):
    """The tree with `change` applied at a random place that is not inside a condition."""
    if isinstance(node, tuple) and node[0] != "Piecewise" and draw.random() < 0.55:
        place = draw.randrange(1, len(node))
        return *node[:place], somewhere(node[place], change, draw), *node[place + 1 :]
    return change(node)


def claim(seed):
    """(claim, assumptions). A rewrite may change the domain, so only evaluation tells whether the claim is true."""
    draw, needs = random.Random(seed), []

    def rewritten(node):
        fitting = [(rule, parts) for rule in RULES if matched(rule[0], node, parts := {})]
        special = [pair for pair in fitting if pair[0][0] != "a"]
        (_, right, conditions), parts = draw.choice(special if special and draw.random() < 0.8 else fitting)
        result = filled(right, parts, draw)
        needs.extend(filled(condition, parts, draw) for condition in conditions)
        return result

    def mutated(node):
        tiny = ("/", 1, 10**30)
        wrong = [("-", 0, node), ("*", 2, node), ("+", node, tiny), ("abs", node), formula(draw, 1)]
        return draw.choice([*wrong, ("Piecewise", node, ("!=", draw.choice(NAMES), draw.choice((0, 1, 2))), 3)])

    if draw.random() < 0.25:
        low, high, conditions = draw.choice(BOUNDS)
        parts = {}
        sign, left, right = "<=", filled(low, parts, draw), filled(high, parts, draw)
        needs.extend(filled(condition, parts, draw) for condition in conditions)
    else:
        sign, left = "==", formula(draw, 3) if draw.random() < 0.6 else filled(draw.choice(RULES)[0], {}, draw)
        right = left
    for _ in range(draw.randint(sign == "==", 3)):
        right = somewhere(right, rewritten, draw)
    kept, is_mutated = [need for need in needs if draw.random() < 0.7], draw.random() < 0.35
    if is_mutated:
        sign, right = ("<", right) if sign == "<=" and draw.random() < 0.5 else (sign, somewhere(right, mutated, draw))
    extra = [(draw.choice((">", "<", ">=", "==")), n, draw.choice((0, 1, "x"))) for n in NAMES if draw.random() < 0.2]
    return (sign, left, right), kept + extra


def compared(a, b):
    """-1, 0 or 1. Exact values are fractions; others are equal if they agree in the digits that cancellation leaves."""
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return (a > b) - (a < b)
    a, b = real(a), real(b)
    if abs(a - b) <= mp.mpf(10) ** (-(3 * mp.mp.dps) // 10) * max(1, abs(a), abs(b)):
        return 0
    return 1 if a > b else -1


def real(number):
    return mp.mpf(number.numerator) / number.denominator if isinstance(number, Fraction) else number


def snapped(number):
    """A value that is a whole number up to rounding, as that number."""
    whole = Fraction(int(mp.nint(real(number))))
    return whole if compared(number, whole) == 0 else number


def power(base, exponent):
    if isinstance(exponent, Fraction) and exponent.denominator == 1 and abs(exponent) < 60:
        return base ** int(exponent)
    if base == 0:
        return Fraction(0) ** compared(exponent, Fraction(0))
    return real(base) ** real(exponent)


FUNCTIONS = {"+": lambda a, b: a + b, "-": lambda a, b: a - b, "*": lambda a, b: a * b, "/": lambda a, b: a / b}
FUNCTIONS |= {"abs": abs, "max": max, "min": min, "sign": lambda a: Fraction((a > 0) - (a < 0))}
FUNCTIONS |= {"floor": lambda a: Fraction(int(mp.floor(real(a))))}
SMOOTH = {name: getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "atan", "gamma", "cosh", "sinh")}
SMOOTH |= {"erf": mp.erf, "Phi": mp.ncdf, "phi": mp.npdf, "PhiInv": lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1)}
GROWTH = {"exp": 1, "cosh": 1, "sinh": 1, "gamma": 1, "phi": 2, "Phi": 2, "erf": 2}
ORDERS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


def value(node, point, largest):
    """The value, refusing any step whose size is so far from 1 that the working digits might not do."""
    if not isinstance(node, tuple):
        return point[node] if isinstance(node, str) else Fraction(node)
    head = node[0]
    if head == "Piecewise":
        return value(node[1] if value(node[2], point, largest) else node[3], point, largest)
    args = [value(arg, point, largest) for arg in node[1:]]
    if head in ORDERS:
        return compared(*args) in ORDERS[head]
    if head != "**" and not all(isinstance(arg, Fraction) for arg in args):
        args = list(map(real, args))
    if head in GROWTH and abs(real(args[0])) ** GROWTH[head] > mp.log(largest):
        raise NoAnswer
    try:
        result = (
            power(*args) if head == "**" else SMOOTH[head](real(args[0])) if head in SMOOTH else FUNCTIONS[head](*args)
        )
    except (ZeroDivisionError, ValueError, OverflowError) as error:
        raise NoAnswer from error
    if isinstance(result, mp.mpc) or abs(real(result)) > largest:
        raise NoAnswer
    if head in ("*", "/", "**") and 0 < abs(real(result)) < 1 / mp.mpf(largest):
        raise NoAnswer
    return snapped(result)


def fails_at(statement, assumptions, point, digits=DIGITS):
    """True or False, or None where the assumptions fail, a side is undefined or the judge cannot tell."""
    with mp.workdps(digits):
        try:
            if all(value(need, point, 10 ** (digits // 3)) for need in assumptions):
                return not value(statement, point, 10 ** (digits // 3))
        except NoAnswer:
            pass
    return None


def located(counterexample, defaults, digits):
    """The point for the judge. A number that is no fraction is taken to all the working digits."""
    with mp.workdps(digits):
        exact = {
            name: Fraction(v.p, v.q) if v.is_Rational else mp.mpf(v.n(digits)) for name, v in counterexample.items()
        }
    return defaults | exact


def fault(seed, verify):
    """(status, what is wrong with the verdict or None)."""
    statement, assumptions = claim(seed)
    verdict = verify(text(statement), [text(need) for need in assumptions])
    about = f"seed {seed}: {text(statement)} given {[text(need) for need in assumptions]}"
    draw = random.Random(seed)
    if verdict.status == "proved":
        for point in ({name: draw.choice(VALUES) for name in NAMES} for _ in range(25)):
            if fails_at(statement, assumptions, point) and fails_at(statement, assumptions, point, 1000):
                return "proved", f"{about} was proved, but fails at {point}"
    if verdict.status == "refuted":
        found = {str(symbol): number for symbol, number in verdict.counterexample.items()}
        if fails_at(statement, assumptions, located(found, dict.fromkeys(NAMES, Fraction(1)), DIGITS)) is not True:
            # SymPy may have dropped a symbol altogether, and its value is then free.
            others = {tuple((n, draw.choice(VALUES)) for n in NAMES if n not in found) for _ in range(4)}
            answers = {fails_at(statement, assumptions, located(found, dict(free), 1500), 1500) for free in others}
            if True not in answers:
                return ("refuted", f"{about} holds at {found}") if False in answers else ("unjudged", None)
    return verdict.status, None
