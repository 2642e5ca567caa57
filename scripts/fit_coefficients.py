"""Fit the polynomials of the kernels' elementary functions.

    python scripts/fit_coefficients.py > symreject/kernels/coefficients.json

Each is a Chebyshev interpolant, listed from the constant term up. The module that uses it says what it is for.
"""

import json

import mpmath as mp


def exp_remainder(r):
    return (mp.expm1(r) - r) / r**2


def log_remainder(square):
    s = mp.sqrt(square)
    return 2 * (mp.atanh(s) - s) / s**3


def scaled_tail(t):
    a = 4 * (1 + t) / (1 - t)
    return (a + 4) * mp.ncdf(-a) * mp.exp(a**2 / 2)


def scaled_excess(t):
    a = 4 * (1 + t) / (1 - t)
    return (a + 4) * ((a + 4) / (scaled_tail(t) * mp.sqrt(2 * mp.pi)) - a)


def odd_part(function):
    return lambda square: function(mp.sqrt(square)) / mp.sqrt(square)


def odd_remainder(function):
    return lambda square: (odd_part(function)(square) - 1) / square


def quantile_ratio(shifted):
    q = mp.sqrt(-mp.expm1(-(shifted + mp.mpf(25) / 8)))
    return mp.sqrt(2) * mp.erfinv(q) / q


def gamma_remainder(t):
    return (mp.gamma(t + 2.5) - 1.5 - t) / (t**2 - 0.25)


def fits():
    """Name, function, interval and number of coefficients."""
    return [
        ("exp", exp_remainder, (-0.3466, 0.3466), 10),
        ("log", log_remainder, (0, 0.02944), 7),
        ("scaled_tail", scaled_tail, (-1, 1), 24),
        ("scaled_excess", scaled_excess, (-1, 1), 30),
        ("erf", odd_part(mp.erf), (0, 0.25), 10),
        ("quantile", quantile_ratio, (-3.125, 3.125), 24),
        ("gamma", gamma_remainder, (-0.5, 0.5), 16),
        ("atan", odd_remainder(mp.atan), (0, 0.1716), 11),
        ("sin", odd_remainder(mp.sin), (0, 2.4675), 9),
    ]


def fit(function, interval, size):
    # Several of the functions are 0/0 at an end of their interval.
    inside = [mp.mpf(interval[0]) + mp.mpf("1e-25"), mp.mpf(interval[1]) - mp.mpf("1e-25")]
    return [float(c) for c in reversed(mp.chebyfit(function, inside, size))]


def coefficients():
    """Each polynomial by name."""
    with mp.workdps(200):
        return {name: fit(*rest) for name, *rest in fits()}


if __name__ == "__main__":
    print(json.dumps(coefficients(), indent=1))
