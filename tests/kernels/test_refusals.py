"""Bad input is refused with a message that names the cause."""

import numpy as np
import pytest
import sympy as sp
from sympy.stats import Normal

import symreject as sr
from symreject.kernels.native import machine

x = sp.Symbol("x")


@pytest.mark.parametrize("function", [sr.compile, sr.export])
@pytest.mark.parametrize(
    ("formula", "arguments", "assume", "message"),
    [
        ("x + y + z", ["x"], (), "y, z must be among the arguments"),
        ("x", ["x"], "y > 0", "y must be among the arguments"),
        ("x", ["x", x], (), "x is listed twice"),
        ("x", [x + 1], (), "a symbol or a name, not x \\+ 1"),
        ("x", {x}, (), "need an order"),
        ("x", [3], (), "not 3"),
        ("z", [sp.Symbol("z", imaginary=True)], (), "z is declared not to be real"),
        ([], ["x"], (), "the list is empty"),
        (None, ["x"], (), "not NoneType"),
        ("f(x)", ["x"], (), "f\\(x\\): it is abstract"),
        (sr.TwoMeans().cutoff, [], (), "it is abstract"),
        (sp.besselj(0, x), [x], (), "no numeric code for this besselj"),
        (sp.nan, [x], (), "not a real"),
        (sr.derive("x", assume=["x > 1", "x < 0"]).equals("2*x"), [x], (), "contradict"),
        (sp.I * x, [x], (), "not a real"),
        ("x", ["x"], ["x > 1", "x < 0"], "contradict"),
        ("x", ["x"], "x + 1", "must be a statement"),
    ],
)
def test_a_bad_formula_or_argument_list_is_refused(function, formula, arguments, assume, message):
    with pytest.raises(sr.InputError, match=message):
        function(formula, arguments, assume=assume)


def test_too_many_arguments_are_refused():
    with pytest.raises(sr.LimitError, match="more than 64"):
        sr.compile("x1", [f"x{i}" for i in range(64)])
    with pytest.raises(sr.LimitError, match="100000 arguments"):
        sr.compile("x1", [f"x{i}" for i in range(100_000)])


@pytest.mark.parametrize("function", [sr.compile, sr.export])
def test_a_refuted_derivation_is_refused(function):
    with pytest.raises(sr.InputError, match="refuted"):
        function(sr.derive("(x + 1)**2").equals("x**2 + 1"), ["x"])


def test_a_derivation_gives_nan_outside_its_assumptions():
    kernel = sr.compile(sr.derive("sqrt(x**2)", assume=["x >= 0", "d > 0"]).equals("x"), ["x"])
    np.testing.assert_array_equal(kernel([-2, 2]), [np.nan, 2])


@pytest.mark.parametrize(
    ("args", "named", "message"),
    [
        ((1.0,), {}, "takes \\(x, a\\) but was given 1 by position"),
        ((1.0, 2.0, 3.0), {}, "given 3 by position"),
        ((1.0, 2.0), {"x": 1}, "given 2 by position, x"),
        (("1.5", 2.0), {}, "x must be a real number"),
        ((1.0, None), {}, "a must be a real number"),
        ((np.array([1j, 2]), 2.0), {}, "x must be a real number"),
        (([[1], [2, 3]], 2.0), {}, "x must be a real number"),
        ((np.ones(2), np.ones(3)), {}, "x has shape \\(2,\\), a has shape \\(3,\\)"),
        ((np.ones(2), 2.0), {"out": np.ones(2, int)}, "int64"),
        ((np.ones(2), 2.0), {"out": np.ones(3)}, "broadcast"),
    ],
)
def test_a_bad_call_is_refused(args, named, message):
    kernel = sr.compile("a*x", "x a")
    kernel(np.ones(2), 2.0), kernel(np.ones(2), np.ones(2))
    with pytest.raises(sr.InputError, match=message):
        kernel(*args, **named)


def test_bad_options_are_refused():
    with pytest.raises(sr.InputError, match="choose from numpy, c, r, jax, julia"):
        sr.export("x", "x", to="fortran")
    with pytest.raises(sr.InputError, match="needs a name"):
        sr.export("x", "x", name="")
    with pytest.raises(sr.InputError, match="rescues must be True or False"):
        sr.export("x", "x", rescues="no")
    with pytest.raises(sr.InputError, match="threads"):
        sr.compile("x", "x", threads=0)
    with pytest.raises(sr.InputError, match="'y' is not an argument"):
        sr.compile("x", "x").gradient("y")


def test_an_unknown_processor_is_refused_before_llvm_can_end_the_process(monkeypatch):
    monkeypatch.setenv("SYMREJECT_CPU", "zen9")
    with pytest.raises(sr.InputError, match="SYMREJECT_CPU"):
        machine.processor.__wrapped__()


def test_a_rule_is_refused_with_what_to_pass_instead():
    model = sr.Model([Normal("A", 0, 1), Normal("B", 2, 1)], priors=[0.5, 0.5])
    with pytest.raises(sr.InputError, match=r"pass rule\.risk\(\)"):
        sr.export(model.reject_rule(sr.Costs(fn=1, fp=1, tn=0, tp=0, reject=0.2)), "x")
