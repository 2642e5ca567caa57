"""What exported source promises beyond its values: its heading, its signature and the habits of each language."""

import numpy as np
import pytest
import sympy as sp
from kernels.running import LANGUAGES, python_function, run_program
from scipy.special import expit
from scipy.stats import norm

import symreject as sr
from symreject.formula.nodes import Integral, Root


@pytest.mark.parametrize("language", LANGUAGES)
def test_source_is_headed_by_its_formula_and_assumptions(language):
    source = sr.export("lambda*x/(1 + x)", ["x", "lambda"], language, "roc-slope", assume=["x > 0"])
    first, second, *_ = source.splitlines()
    assert first.endswith("= lambda*x/(1 + x)")
    assert "roc_slope(x, lambda" in first
    assert "x > 0" in second
    assert "import symreject" not in source


def test_the_heading_leaves_out_assumptions_that_others_imply():
    assert "Assumes s > 1." in sr.export("x/s", "x s", assume=["s > 1", "sqrt(2)*s > 0"])
    assert "Assumes s > 0, x > 1." in sr.export("x/s", ["x", sp.Symbol("s", positive=True)], assume="x > 1")


def test_c_has_the_promised_signature():
    assert "double tpr(double u, double p, double d)" in sr.export("Phi(u*p/d)", "u p d", to="c", name="tpr")


def test_c_takes_whole_numbers_several_outputs_and_the_name_of_a_library_function(tmp_path):
    source = sr.export(["k/n", "3/n"], "k n", to="c", name="gamma")
    main = '#include <stdio.h>\nint main(void) { double y[2]; gamma_(3, 8, y); printf("%g %g", y[0], y[1]); }\n'
    assert run_program("c", source + main, tmp_path) == "0.375 0.375"


def test_r_keeps_names_and_dimensions_and_takes_empty_and_large_whole_vectors(tmp_path):
    source = sr.export(["Piecewise((x*x, a > 0), (-x, True))", "-1"], "x a", to="r")
    calls = (
        "cat(names(f(c(u = 1), 1)[[1]]), dim(f(diag(2), 1)[[2]]), length(f(numeric(), 1)[[1]]), f(100000L, 1L)[[1]])"
    )
    assert run_program("r", source + calls, tmp_path) == "u 2 2 0 1e+10"


def test_julia_takes_numbers_ranges_and_dotted_calls(tmp_path):
    source = sr.export(["x - m", "-1"], "x m", to="julia")
    found = run_program("julia", source + "print(f(1, 3), f(0:1, 1//2), f.([1], 1))", tmp_path)
    assert found == "(-2.0, -1.0)([-0.5, 0.5], [-1.0, -1.0])[(0.0, -1.0)]"


def test_numpy_takes_lists_and_gives_a_tuple():
    first, second = python_function(sr.export(["x - m", "-1"], "x m"))([0, 1, 2], m=1.5)
    assert (first.tolist(), second.tolist()) == ([-1.5, -0.5, 0.5], [-1, -1, -1])


y, u = sp.symbols("y u", real=True)
POINTS = np.array([-300.0, -9, 0, 0.7, 30])


@pytest.mark.parametrize(
    ("formula", "points", "slopes"),
    [
        ("log(1 + exp(u))", POINTS, expit(POINTS)),
        ("log(Phi(u))", POINTS, np.exp(norm.logpdf(POINTS) - norm.logcdf(POINTS))),
        ("phi(u - 2)/(phi(u) + phi(u - 2))", POINTS, 2 * expit(2 * POINTS - 2) * expit(2 - 2 * POINTS)),
        ("Piecewise((0, u <= 0), (u*log(u), True))", np.array([-1.0, 1]), [0, 1]),
        (Root(y**3 - u, y), np.array([8.0]), [1 / 12]),
        (Integral(sp.exp(-u * y), y, 0, sp.oo), np.array([2.0]), [-1 / 4]),
    ],
)
def test_jax_gradients_are_right_in_the_tails_and_at_the_seams(formula, points, slopes):
    jax = pytest.importorskip("jax")
    function = python_function(sr.export(formula, "u", to="jax"))
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(function)))(points), slopes, rtol=1e-10)


def test_jax_rescues_extreme_values_under_vmap_and_gives_no_wrong_slope_there():
    jax = pytest.importorskip("jax")
    function = python_function(sr.export("sqrt(x**2 + y**2)", "x y", to="jax"))
    sizes = np.array([1, 1e140, 1e200])
    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(function)))(3 * sizes, 4 * sizes)
    np.testing.assert_allclose(values, 5 * sizes, rtol=1e-15)
    np.testing.assert_allclose(slopes, [0.6, 0.6, np.nan], rtol=1e-15)
    assert jax.hessian(function)(3.0, 4.0) == pytest.approx(16 / 125)


def test_an_export_without_rescues_is_short_and_says_what_it_lacks():
    short, whole = (sr.export("sqrt(x**2 + y**2)", "x y", rescues=rescues) for rescues in (False, True))
    assert (short.count("def "), "rescues=False" in short, "rescues=False" in whole) == (1, True, False)
    assert python_function(short)(3, 4) == 5


def test_jax_gives_second_derivatives_and_gradients_in_a_broadcast_argument():
    jax = pytest.importorskip("jax")
    function = python_function(sr.export("log(1 + exp(a*x))", "x a", to="jax"))
    assert jax.jit(jax.hessian(function))(0.0, 2) == pytest.approx(1)
    assert jax.jit(jax.grad(lambda a: function(POINTS, a).sum()))(1.0) == pytest.approx(POINTS @ expit(POINTS))


@pytest.mark.parametrize(
    ("formula", "factor"),
    [
        ("Max(x - m, 0) - (x - m)*Phi(x - m)", 1),
        ("(m - x)*Phi(m - x) - Max(m - x, 0)", -1),
        ("abs(x - m) - (x - m)*erf((x - m)/sqrt(2))", 2),
    ],
)
def test_an_export_has_a_value_where_a_kink_cancels_exactly(formula, factor):
    scope, x = {}, np.array([-9.1, -2.3, 0.7, 4.1, 9.3])
    exec(sr.export(formula, "x m"), scope)
    expected = factor * abs(x - 0.3) * norm.sf(abs(x - 0.3))
    assert scope["f"](x, 0.3) == pytest.approx(expected, rel=1e-12, abs=0)
