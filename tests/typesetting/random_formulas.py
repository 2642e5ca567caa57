"""Seeded random formulas, as text and as the SymPy expression with the same value."""

import random

import sympy as sp

import symreject as sr

NAMES = ["x", "u", "p", "a", "b", "mu_1", "mu_2", "sigma", "Delta", "t"]
SYMBOLS = {name: sp.Symbol(name, real=True) for name in NAMES}
_FUNCTIONS = {"Phi": sr.Phi, "phi": sr.phi, "exp": sp.exp, "sin": sp.sin}
_OF_POSITIVES = {"log": sp.log, "sqrt": sp.sqrt}


def formula(rng, depth, pool=None):
    """(text, expression), defined wherever no divisor is 0. Parts in `pool` come up again."""
    pool = [] if pool is None else pool
    if depth == 0 or rng.random() < 0.08:
        if rng.random() < 0.3:
            number = rng.randint(1, 4)
            return rng.choice(
                [(str(number), sp.Integer(number)), ("sqrt(2)", sp.sqrt(2)), ("sqrt(pi)", sp.sqrt(sp.pi))]
            )
        name = rng.choice(NAMES)
        return name, SYMBOLS[name]
    if pool and rng.random() < 0.15:
        return rng.choice(pool)
    found = _compound(rng, [formula(rng, depth - 1, pool) for _ in range(3)])
    pool += [found] * (depth == 2)
    return found


def _compound(rng, parts):
    (a, b, c), (x, y, z) = zip(*parts, strict=True)
    a, b, c = (text if text.isidentifier() or text.isdigit() else f"({text})" for text in (a, b, c))
    function, root, power = rng.choice(list(_FUNCTIONS)), rng.choice(list(_OF_POSITIVES)), rng.choice([2, 3, -1, -2])
    forms = [
        (f"{a} + {b} - {c}", lambda: x + y - z),
        (f"{a} - {b}", lambda: x - y),
        (f"-{a} - {b}*{c}", lambda: -x - y * z),
        (f"{a}*({b} - 1)", lambda: x * (y - 1)),
        (f"{a}/{b}*{c}", lambda: x / y * z),
        (f"-{a}/{b}/{c}", lambda: -x / y / z),
        (f"{a}*-{b} + {c}/2", lambda: x * -y + z / 2),
        (f"{a}^{power}", lambda: x**power),
        (f"(2 + {b}^2)^sin({a}/{c})", lambda: (2 + y**2) ** sp.sin(x / z)),
        (f"{function}(sin({a})/3*cos({b}))*{c}", lambda: _FUNCTIONS[function](sp.sin(x) / 3 * sp.cos(y)) * z),
        (f"{root}(2 + {a}^2)*{b}", lambda: _OF_POSITIVES[root](2 + x**2) * y),
        (f"log(sigma)*{a}/log(sigma)^2", lambda: x / sp.log(SYMBOLS["sigma"])),
        (f"exp(-u/sigma*log(p))*{a}", lambda: sp.exp(-SYMBOLS["u"] / SYMBOLS["sigma"] * sp.log(SYMBOLS["p"])) * x),
    ]
    text, build = rng.choice(forms)
    return text, build()


def formulas(count, depth, seed=0):
    """Those of `count` tries that have a value."""
    found = (formula(random.Random(f"{seed} {depth} {i}"), depth) for i in range(count))
    return [(text, expr) for text, expr in found if not expr.has(sp.zoo, sp.nan)]
