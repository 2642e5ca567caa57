"""The figures show the numbers that the sources print, or that SciPy gives."""

import numpy as np
import pytest
from commands import run
from matplotlib.figure import Figure
from scipy import stats
from sympy.stats import Normal, Poisson, Uniform

import symreject as sr
from symreject.report import figures, gallery

PAPER = sr.Model([Normal("X1", 0, 1), Normal("X2", 2, 1)])
POSTER = sr.Model([Normal("X1", -1, 1), Normal("X2", 1, 1)])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def height(line, x):
    return np.interp(x, *line.get_xydata()[np.isfinite(line.get_xdata())].T)


def test_figure_1_of_the_paper_has_its_tangent_of_slope_one():
    gallery.roc(figure := Figure())
    _, curve, point, tangent = figure.axes[0].lines
    fpr, tpr = curve.get_data()
    assert tpr == pytest.approx(stats.norm.cdf(stats.norm.ppf(fpr) + 2), abs=1e-6)
    assert np.hypot(np.diff(fpr), np.diff(tpr)).max() < 0.03
    assert point.get_xydata()[0] == pytest.approx([0.158655, 0.841345], abs=1e-6)
    assert tangent.get_slope() == pytest.approx(1)


def test_a_corner_of_the_roc_curve_gets_its_point_and_no_tangent(ax):
    # Half of U(0, 2) lies below all of U(1, 4), and on the overlap the posterior is 3/5.
    sr.plot_model_roc(sr.Model([Uniform("A", 0, 2), Uniform("B", 1, 4)]), tangents=[0.8], ax=ax)
    assert (ax.lines[-1].get_label(), ax.lines[-1].get_xydata().tolist()) == ("$u = 0.8$", [[0, 0.5]])


def test_the_roc_curve_of_counts_has_every_vertex(ax):
    figures.plot_model_roc(sr.Model([Poisson("X1", 2), Poisson("X2", 5)]), ax=ax)
    for count in range(7):
        vertex = stats.poisson.cdf(count, [5, 2])
        assert np.abs(ax.lines[1].get_xydata() - vertex).max(axis=1).min() < 1e-9


def test_the_band_of_chows_rule_lies_where_the_source_puts_it(ax):
    assert figures.plot_regions(PAPER.chow_rule(0.2), ax=ax) is ax
    (band,) = (patch for patch in ax.patches if patch.get_label() == "reject")
    assert (band.get_x(), band.get_x() + band.get_width()) == pytest.approx((0.306853, 1.693147), abs=1e-6)
    x, density = ax.lines[1].get_data()
    assert density == pytest.approx(stats.norm.pdf(x, 2) / 2)


def test_the_error_reject_curve_passes_through_chows_example(ax):
    curve, mark = figures.plot_error_reject(PAPER, marks=[0.2], ax=ax).lines
    assert mark.get_xydata()[0] == pytest.approx([0.334264, 0.0452137], abs=1e-6)
    assert np.interp([0, 0.334264], *curve.get_xydata()[::-1].T) == pytest.approx([0.158655, 0.0452137], abs=1e-4)


def test_an_influence_curve_has_a_gap_at_its_jump_and_nowhere_else(ax):
    x, y = figures.plot_influence(sr.TwoMeans().cutoff, POSTER, ax=ax).lines[1].get_data()
    (gap,) = np.flatnonzero(np.isnan(x))
    assert -0.01 < x[gap - 1] <= 0 <= x[gap + 1] < 0.01
    tau = 1.166631
    assert y == pytest.approx((x - tau * np.sign(x)) / (1 - 2 * tau * stats.norm.pdf(1)), abs=1e-4, nan_ok=True)


def test_the_four_panels_of_the_poster():
    gallery.contamination(figure := Figure())
    by_size, by_place, empirical_by_size, empirical_by_place = (ax.lines for ax in figure.axes)
    assert by_size[0].get_ydata() == pytest.approx([0.158655] * 2, abs=1e-6)
    assert height(by_size[1], [0.1, 0.3]) == pytest.approx([0.160381, 0.166722], abs=1e-4)
    assert height(by_place[1], [-0.5, 1, 4]) == pytest.approx([0.160381, 0.158770, 0.214635], abs=2e-4)
    assert [height(line, 0.3) for line in empirical_by_size[1::2]] == pytest.approx([0.116705, 0.416705], abs=1e-4)
    assert [height(line, 4) for line in empirical_by_place[1::2]] == pytest.approx([0.293172, 0.193172], abs=2e-4)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: figures.plot_model_roc("model", ax=ax), "is of a Model"),
        (lambda ax: figures.plot_model_roc(sr.Model(PAPER.laws, ["p", "1 - p"]), ax=ax), "give values to p"),
        (lambda ax: figures.plot_model_roc(PAPER, tangents=[1.5], ax=ax), "between 0 and 1"),
        (lambda ax: figures.plot_model_roc(PAPER, tangents=["u"], ax=ax), "must be a number"),
        (lambda ax: figures.plot_model_roc(PAPER, ax=[ax]), "one Matplotlib Axes"),
        (lambda ax: figures.plot_regions(PAPER, x=(3, 1), ax=ax), "range"),
        (lambda ax: figures.plot_contamination(sr.E(sr.X), PAPER, epsilon=0.1, x=2, ax=ax), "one of epsilon and x"),
        (lambda ax: figures.plot_contamination(sr.E(sr.X), PAPER, epsilon=(0, 2), x=2, ax=ax), "must lie in"),
    ],
)
def test_bad_input_is_named_before_anything_is_drawn(draw, message, ax):
    with pytest.raises(sr.InputError, match=message):
        draw(ax)
    assert not ax.lines


def test_the_command_writes_the_format_of_the_name(capfd, tmp_path):
    assert run(capfd, "figure", "regions", "-o", tmp_path / "a.pdf").status == 0
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    for words in (["roc", "-o", tmp_path / "a.docx"], ["roc", "-o", tmp_path / "no" / "a.png"], ["nonsense"]):
        assert run(capfd, "figure", *words).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.pdf"]
