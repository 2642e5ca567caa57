"""The error of each native function, its values at special numbers, and the source of its coefficients."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import sympy as sp
from flint import arb
from kernels.running import LANGUAGES, Job, results
from kernels.truth import NAMES, inaccurate, mp

import symreject as sr
from symreject.formula.reading import read
from symreject.formula.records import RECORDS
from symreject.formula.values import refine
from symreject.kernels.graph import argument, call
from symreject.kernels.native import machine

SPECIAL = [0.0, -0.0, 5e-324, -1e-310, 1e-300, 0.5, 1.0, -1.0, 2.0, -2.5, 171.5, 709.7, -709.7, -740.0, 800.0, -800.0]
SPECIAL += [1e10, 1.7e308, -1.7e308, np.inf, -np.inf, np.nan]


def native(op, count=1):
    arguments = [argument(f"x{i}") for i in range(count)]
    return machine.Loaded(machine.object_code(arguments, [call(op, *arguments)], [True] * count)).ufunc(count, 1)


def spread(low, high):
    """Points over an interval, and ever closer to 0 within it."""
    points = np.random.default_rng(2).uniform(low, high, 240)
    return np.concatenate([points, points[:60] * np.logspace(-1, -200, 60)]) if low <= 0 <= high else points


@pytest.mark.parametrize(
    ("op", "true", "low", "high", "roundings"),
    [
        ("exp", mp.exp, -708, 709, 2),
        ("expm1", mp.expm1, -3, 3, 4),
        ("log", mp.log, 0, 4, 3),
        ("log1p", mp.log1p, -1, 2, 3),
        ("Phi", mp.ncdf, -2, 6, 8),
        ("scaled_tail", lambda a: mp.ncdf(-a) * mp.exp(a * a / 2), 0, 60, 8),
        ("mean_excess", lambda a: mp.npdf(a) / mp.ncdf(-a) - a, 0, 60, 8),
        ("PhiInv", NAMES["PhiInv"], 1e-9, 1, 8),
        ("erf", mp.erf, -3, 3, 8),
        ("gamma", mp.gamma, 0, 24, 12),
        ("lgamma", mp.loggamma, 3, 100, 6),
        ("digamma", mp.digamma, 2, 50, 10),
        ("trigamma", lambda x: mp.psi(1, x), -8.3, -0.1, 40),
        ("zeta", mp.zeta, 1, 70, 6),
        ("exp_rest", lambda x: mp.expm1(x) - x, 1e-3, 3, 16),
        ("atan", mp.atan, -6, 6, 4),
        ("asin", mp.asin, -1, 1, 6),
        ("acos", mp.acos, -1, 1, 6),
        ("acosh", mp.acosh, 1, 9, 6),
        ("sin", mp.sin, -1000, 1000, 5),
        ("cos", mp.cos, -1000, 1000, 5),
        ("tanh", mp.tanh, -5, 5, 6),
        ("sinh", mp.sinh, -5, 5, 6),
        ("asinh", mp.asinh, -5, 5, 6),
        ("atanh", mp.atanh, -1, 1, 6),
    ],
)
def test_relative_error_is_a_few_roundings(op, true, low, high, roundings):
    points = spread(low, high)
    with mp.workdps(40):
        worst = max(abs(value / true(mp.mpf(x)) - 1) for x, value in zip(points, native(op)(points), strict=True))
    assert worst < roundings * 2.0**-53


@pytest.mark.parametrize(
    ("op", "library"),
    [
        *(
            (op, getattr(np, op))
            for op in ("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh")
        ),
        *((f"a{op}", getattr(np, f"arc{op}")) for op in ("sin", "cos", "tan", "sinh", "cosh", "tanh")),
        *((op, getattr(scipy.special, op)) for op in ("erf", "erfc")),
        ("Phi", scipy.special.ndtr),
        ("PhiInv", scipy.special.ndtri),
    ],
)
def test_zeros_subnormals_infinities_and_nan_give_what_the_libraries_do(op, library):
    with np.errstate(all="ignore"):
        expected = library(SPECIAL)
    found = native(op)(SPECIAL)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-323)
    assert np.array_equal(np.signbit(found[expected == 0]), np.signbit(expected[expected == 0]))


def test_powers_of_special_numbers_are_those_of_c():
    x, y = np.meshgrid(SPECIAL, [y for y in SPECIAL if y != 0.5])  # C has it that -inf has a square root
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(native("pow", 2)(x, y), np.power(x, y), rtol=1e-13, atol=1e-323)


def test_small_factorials_are_exact():
    assert sr.compile("factorial(n)", "n")(np.arange(23)).tolist() == [float(sp.factorial(n)) for n in range(23)]


def test_the_script_regenerates_the_coefficients():
    root = Path(__file__).parents[2]
    fresh = runpy.run_path(str(root / "scripts" / "fit_coefficients.py"))["coefficients"]()
    assert fresh == json.loads((root / "symreject" / "kernels" / "coefficients.json").read_text())


def test_a_processor_without_fused_multiply_add_passes_the_same_bounds():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "few_roundings or special_numbers"]
    done = subprocess.run(command, env=os.environ | {"SYMREJECT_CPU": "generic"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def calls():
    """One call of each function that has a record, in the part of its domain that all of them share."""
    for head in RECORDS:
        given = {"acosh": "1 + x", "polygamma": "2, x", "BetaI": "2.5, 4, x", "binomial": "7.5, x"}.get(head.__name__)
        two = head.__name__ in ("beta", "GammaP", "GammaQ", "lowergamma", "uppergamma")
        yield f"{head.__name__}({given or ('2.5, x' if two else 'x')})"


@pytest.mark.parametrize("language", ["native", *LANGUAGES])
def test_every_function_with_a_record_has_code(language, tmp_path):
    points = [0.003, 0.4, 0.97]
    jobs = [Job(text, ["x"], [points]) for text in calls()]
    for job, values in zip(jobs, results(language, jobs, tmp_path), strict=True):
        expr = read(job.formula).expr
        expected = [float(refine(expr, 60, dict.fromkeys(expr.free_symbols, arb(x)))) for x in points]
        np.testing.assert_allclose(values, expected, rtol=2e-13, err_msg=job.formula)


@pytest.mark.parametrize("language", ["native", "c"])
def test_incomplete_gamma_and_beta_are_accurate_for_small_and_large_shapes(language, tmp_path):
    shapes, points = [1e-9, 1e-9, 0.3, 4, 4, 90, 90, 3000.5], [0.2, 5, 1e-30, 3.9, 300, 40, 95, 3040]
    beta = [[0.5, 3, 200, 2, 40], [0.5, 0.2, 300, 900, 0.5], [1e-20, 0.999, 0.41, 0.2, 0.99]]
    jobs = [Job(f"Gamma{tail}(a, x)", ["a", "x"], [shapes, points]) for tail in "PQ"]
    jobs.append(Job("BetaI(a, b, x)", ["a", "b", "x"], beta))
    found = results(language, jobs, tmp_path)
    assert [w for job, values in zip(jobs, found, strict=True) for w in inaccurate(*job[:3], values)] == []
