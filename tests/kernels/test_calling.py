"""A kernel has the habits of a NumPy ufunc."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy.special import ndtr
from scipy.stats import norm

import symreject as sr

X = np.linspace(-4, 4, 600)


@pytest.fixture(scope="module")
def cdf():
    return sr.compile("Phi((x - m)/s)", "x m s")


def close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-13)


@pytest.mark.parametrize("size", [0, 1, 2, 7, 8, 9, 255, 256, 257, 600])
def test_any_length_works(cdf, size):
    close(cdf(X[:size], 1.0, 2.0), ndtr((X[:size] - 1) / 2))


@pytest.mark.parametrize(
    "args",
    [
        (0.5, X, 2),
        (0.5, 1, X**2 + 1),
        (X, X[::-1], 3),
        (X[:20, None], X[:30], np.array([[[1.0]], [[2.0]]])),
        (X[::3], np.array(1.0), np.array([2.0])),
        (X.reshape(20, 30).T, 0, 1),
        (np.empty((0, 3)), X[:3], 1),
        (np.arange(-5, 5), True, np.int8(2)),
        (X.astype(np.float32), 0.1, 1),
        (X.astype(">f8"), 0, 1),
        ([1, 2, 3], (0, 1, 2), 10**30),
        (Fraction(1, 3), sp.Rational(1, 7), sp.sqrt(2)),
    ],
)
def test_arguments_broadcast_and_convert(cdf, args):
    x, m, s = (np.asarray(arg, dtype=float) for arg in args)
    for _ in range(2):  # the second call takes the quick way
        close(cdf(*args), ndtr((x - m) / s))


def test_the_quick_way_does_not_take_an_array_for_a_scalar(cdf):
    cdf(X[:4], np.array([1.0]), 1.0)
    close(cdf(X[:4], X[:4], 1.0), [0.5] * 4)


def test_numbers_give_a_number(cdf):
    assert cdf(1, 1, 2) == cdf(s=2, x=1, m=1) == cdf(1, s=2, m=1) == 0.5
    assert isinstance(cdf(1, 1, 2), float)
    assert sr.compile("Phi(1)", [])() == pytest.approx(ndtr(1), rel=1e-15)


def test_a_value_does_not_depend_on_its_neighbours_or_on_what_is_an_array():
    kernel = sr.compile("log(p*phi(x) + (1 - p)*phi(x - 2))", "x p")
    x = np.array([0.3, -1000, np.nan, 45, 1.7, np.inf, 2.2, -3, 9])
    alone = [kernel(value, 0.35) for value in x]
    np.testing.assert_array_equal(kernel(x, 0.35), alone)
    np.testing.assert_array_equal(kernel(x, np.full(9, 0.35)), alone)


def test_out_is_filled_even_if_it_is_an_argument_or_strided(cdf):
    x, wide, single = X.copy(), np.zeros(1200), np.empty(600, np.float32)
    assert cdf(x, 0, 1, out=x) is x
    cdf(X, 0, 1, out=wide[::2])
    cdf(X, 0, 1, out=single)
    close(x, ndtr(X))
    close(wide, np.column_stack([ndtr(X), 0 * X]).ravel())
    np.testing.assert_allclose(single, ndtr(X), rtol=1e-7)


def test_several_outputs_all_have_the_full_shape():
    x, m = sp.symbols("x m")
    first, second = sr.compile(sp.Matrix([x - m, -1]), [x, m])([0, 1, 2], 1.5)
    assert (first.tolist(), second.tolist()) == ([-1.5, -0.5, 0.5], [-1, -1, -1])
    only = sr.compile([x], [x])
    assert only(2.0) == only(2.0) == (2,)


def test_gradients_keep_the_tails_and_the_assumptions():
    slope, spread = sr.compile("log(Phi(x/s))", "x s", assume="s > 0").gradient()([-60, 1, 1], [1, 2, -1])
    hazard = np.exp(norm.logpdf([-60, 0.5]) - norm.logcdf([-60, 0.5]))
    np.testing.assert_allclose(slope, [hazard[0], hazard[1] / 2, np.nan], rtol=1e-12)
    np.testing.assert_allclose(spread, [60 * hazard[0], -hazard[1] / 4, np.nan], rtol=1e-12)
    np.testing.assert_array_equal(sr.compile("a*log(x)", "x a").gradient("x")([2, -2], 1), [[0.5, np.nan]])


def test_pandas_objects_keep_their_labels_and_masks_stay(cdf):
    pd = pytest.importorskip("pandas")
    series, means = pd.Series([1.0, 2.0], ["a", "b"], name="x"), pd.Series([2.0, 1.0], ["b", "a"], name="x")
    pd.testing.assert_series_equal(cdf(series, means, 1), series * 0 + 0.5)
    pd.testing.assert_series_equal(cdf(series.astype(object), means, 1), series * 0 + 0.5)
    with pytest.raises(sr.InputError, match="x must be a real number"):
        cdf(pd.Series(["1.5"], dtype=object), 0, 1)
    frame = pd.DataFrame({"low": [-1, 0], "high": [1.0, 2.0]}, index=[7, 9])
    pd.testing.assert_frame_equal(cdf(frame, 0, 1), ndtr(frame.astype(float)))
    assert cdf(np.ma.array([0, 1], mask=[False, True]), 0, 1).tolist() == [0.5, None]


@pytest.mark.parametrize("shape", [(1_200_001,), (3, 400_000)])
def test_threads_give_the_same_values(shape):
    x = np.random.default_rng(0).normal(size=shape)
    kernel, expected = sr.compile(["x*a", "x + a"], "x a", threads=3), (x * 3, x + 3)
    np.testing.assert_array_equal(kernel(x, 3), expected)
    kernel(x, 3, out=(x[..., ::-1], np.empty(shape)))
    np.testing.assert_array_equal(x[..., ::-1], expected[0])


def test_no_memory_is_used_beyond_the_output(cdf):
    x, out = np.ones(2_000_000, np.float32)[::2], np.empty(1_000_000)
    cdf(x, 0, 1, out=out)
    tracemalloc.start()
    cdf(x, 0, 1, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10


def test_several_threads_can_compile_at_once():
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda k: sr.compile(f"log(1 + {k}*exp(x))", "x")(-50.0), [2, 3, 2, 3]))
    close(values, np.exp(-50) * np.array([2, 3, 2, 3]))


def test_a_kernel_pickles(cdf):
    close(pickle.loads(pickle.dumps(cdf))(X, m=1, s=2), ndtr((X - 1) / 2))


def test_dask_arrays_stay_lazy_and_run_on_a_cluster(cdf):
    distributed, da = pytest.importorskip("distributed"), pytest.importorskip("dask.array")
    lazy = cdf(da.from_array(X, chunks=200), X[::-1], 2)
    _, second = sr.compile(["x", "2*x"], "x")(lazy)
    assert isinstance(second, da.Array)
    with (
        distributed.LocalCluster(1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster,
        distributed.Client(cluster),
    ):
        close(second.compute(), 2 * ndtr(X))
