"""Figures of real scores. Each function draws on `ax`, or on new axes, and returns the axes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from symreject.errors import InputError, brief
from symreject.report.canvas import axes, roc_axes
from symreject.report.scores import METHODS
from symreject.scores.arguments import Floats
from symreject.scores.hull import upper_hull
from symreject.scores.roc import EmpiricalROC
from symreject.scores.thresholds import FittedThresholds

if TYPE_CHECKING:
    from symreject.scores.experiment import Experiment

SQUARE = (5.5, 5.5)
_MOST_POINTS = 20_000


def _thinned(path: Floats) -> Any:
    """Indices of points spaced evenly along a rising `path`, more of them than the eye can tell apart."""
    if len(path) <= _MOST_POINTS:
        return slice(None)
    after = np.searchsorted(path, np.linspace(path[0], path[-1], _MOST_POINTS // 2))
    return np.union1d(after, np.maximum(after - 1, 0))


def plot_roc(*fits: FittedThresholds | EmpiricalROC, ax: Axes | None = None) -> Axes:
    """An ROC curve and its hull. Each fitted rule adds its two points, and the ROC rule its tangents."""
    if not fits or not all(isinstance(fit, FittedThresholds | EmpiricalROC) for fit in fits):
        raise InputError("plot_roc draws the results of empirical_roc or fit_thresholds")
    curve = fits[0] if isinstance(fits[0], EmpiricalROC) else fits[0].roc
    ax = roc_axes(ax)
    shown = _thinned(curve.fpr + curve.tpr)
    ax.plot(curve.fpr[shown], curve.tpr[shown], color="C0", label=f"ROC curve, AUC {curve.auc:.3f}")
    ax.plot(*curve.hull.T, "--", color="C1", linewidth=1, label="convex hull")
    for fit in fits:
        if isinstance(fit, FittedThresholds):
            _draw_rule(ax, fit)
    ax.legend(loc="lower right")
    return ax


def _draw_rule(ax: Axes, fit: FittedThresholds) -> None:
    rates, method = fit.rates, fit.search.method
    points = [(1 - rates.tnr, 1 - rates.fnr), (rates.fpr, rates.tpr)]
    style, colour = ("o", "C3") if method == "roc" else ("x", "C2")
    label = f"{METHODS[method]} rule: {fit.lower:.3g}, {fit.upper:.3g}"
    ax.plot(*np.transpose(points), style, color=colour, label=label, zorder=3)
    if method == "roc" and not fit.search.has_target:
        for (x, y), posterior in zip(points, fit.search.posteriors, strict=True):
            # The slope is m(u), given as a direction since it may be infinite.
            u = float(np.clip(float(posterior), 0, 1))
            ahead = (x + fit.priors[0] * (1 - u), y + fit.priors[1] * u)
            ax.axline((x, y), ahead, color=colour, linewidth=0.7, linestyle=":")


def plot_risk_coverage(fit: FittedThresholds, *, ax: Axes | None = None) -> Axes:
    """The mean cost of the accepted rows against the share of rows accepted."""
    if not isinstance(fit, FittedThresholds):
        raise InputError(f"plot_risk_coverage draws the result of fit_thresholds, not {brief(fit)}")
    curve = fit.risk_coverage()
    ax = axes(ax, xlabel="Coverage", ylabel="Mean cost of accepted rows", xlim=(0, 1))
    shown = _thinned(curve.coverage)
    coverage, risk = np.append(0, curve.coverage[shown]), np.append(curve.risk[0], curve.risk[shown])
    ax.step(coverage, risk, where="pre", label=f"{METHODS[fit.search.method]}, area {curve.area:.3g}")
    ax.legend()
    return ax


def plot_experiment(experiment: "Experiment", *, ax: Axes | None = None) -> Axes:
    """The paper's Figure 2: each classifier's ROC curve on the grid, with its hull, for the first split."""
    from symreject.scores.experiment import Experiment

    if not isinstance(experiment, Experiment):
        raise InputError(f"plot_experiment draws the result of run_experiment, not {brief(experiment)}")
    ax = roc_axes(ax)
    for index, (name, points) in enumerate(experiment.curves.items()):
        path = np.vstack([[0, 0], points, [1, 1]])
        ax.plot(*points.T, ":", marker="os^"[index], fillstyle="none", color=f"C{index}", label=name)
        ax.plot(*path[upper_hull(*path.T)].T, color=f"C{index}", linewidth=1, label=f"{name}, convex hull")
    ax.legend(loc="lower right")
    return ax
