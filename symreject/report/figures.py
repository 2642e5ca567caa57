"""Figures of models and functionals. Each function draws on `ax`, or on new axes, and returns the axes."""

import math
import numbers
from typing import Any

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from scipy.special import expit

from symreject.derivation.chain import Derivation, derive
from symreject.errors import InputError, brief
from symreject.formula.reading import as_list, read
from symreject.functionals.influence import influence, value
from symreject.laws.numbers import as_float
from symreject.models.model import Model
from symreject.models.rules import RejectRule
from symreject.reject.costs import Costs
from symreject.report.canvas import axes, roc_axes
from symreject.report.curves import Floats, evaluator, traced

# Named so that no parameter of a user's model can be taken for it.
_ALONG = sp.Symbol("along_the_axis", real=True)
_SHADES = {"reject": "0.55", "atypical": "gold"}
# Posterior odds beyond e^36 round to 1.
_LOG_ODDS = np.sinh(np.linspace(-1, 1, 61) * np.arcsinh(36))


def plot_model_roc(model: Model, *, tangents: Any = (), label: str | None = None, ax: Axes | None = None) -> Axes:
    """The ROC curve of the posterior, with its tangent at each threshold u in `tangents`."""
    rates = evaluator([_checked(model).fpr(_ALONG), model.tpr(_ALONG)], _ALONG)
    _, (fpr, tpr), _ = traced(lambda log_odds: rates(expit(log_odds)), _LOG_ODDS)
    touches = [(_number(u, "a tangent's u"), _slope(model, u)) for u in as_list(tangents)]
    ax = roc_axes(ax)
    ax.plot([0, 1], [0, 1], ":", color="0.6", linewidth=0.8)
    ax.plot([1, *fpr, 0], [1, *tpr, 0], label=label)
    for u, slope in touches:
        point = rates(np.array([u]))[:, 0]
        (dot,) = ax.plot(*point, "o", zorder=3, label=f"$u = {u:.3g}$" + f", slope {slope:.3g}" * math.isfinite(slope))
        if math.isfinite(slope):
            ax.axline(tuple(point), slope=slope, color=dot.get_color(), linewidth=0.9, linestyle="--")
    return _with_legend(ax, "lower right")


def _slope(model: Model, u: Any) -> float:
    """NaN at a corner of the curve, where it stands still."""
    slope = model.roc_slope(u).result
    return math.nan if slope is sp.nan else as_float(slope)


def plot_regions(rule: RejectRule | Model, *, x: Any = None, ax: Axes | None = None) -> Axes:
    """Each class's density times its prior, over the regions of a rule. A model stands for its rule of least error.

    `x` is the range, as (low, high). By default it holds nearly all of each class.
    """
    if not isinstance(rule, RejectRule):
        rule = _checked(rule).reject_rule(Costs.zero_one(len(rule.laws)))
    model = _checked(rule.model)
    if model.laws[0].dim != 1:
        raise InputError("regions are drawn for classes on the line, and these have several dimensions")
    weighted = evaluator([derive(p * law.pdf(_ALONG)) for p, law in zip(model.priors, model.laws, strict=True)], _ALONG)
    low, high = _bulk(model) if x is None else _range(x, "x")
    counts = model.laws[0].discrete
    stretches = [
        (as_float(lower) - counts / 2, as_float(upper) + counts / 2, action) for lower, upper, action in rule.regions
    ]
    grid = np.unique(np.round(np.linspace(low, high, 400))) if counts else np.linspace(low, high, 400)
    ax = axes(ax, xlabel="$x$", ylabel=f"Prior × {'probability' if counts else 'density'}")
    for group, heights in enumerate(weighted(grid), 1):
        ax.plot(grid, heights, "o:" if counts else "-", color=f"C{group - 1}", label=f"group {group}")
    for lower, upper, action in stretches:
        if lower < high and upper > low:
            colour, words = (_SHADES[action], action) if action in _SHADES else (f"C{action - 1}", f"decide {action}")
            is_new = words not in ax.get_legend_handles_labels()[1]
            span = max(lower, low - 1), min(upper, high + 1)
            ax.axvspan(*span, color=colour, alpha=0.18, linewidth=0, label=words if is_new else None)
    ax.set(xlim=(low - counts / 2, high + counts / 2), ylim=(0, None))
    return _with_legend(ax, "best")


def plot_error_reject(model: Model, *, marks: Any = (), label: str | None = None, ax: Axes | None = None) -> Axes:
    """The error rate of Chow's rule against its reject rate, with a dot at each cost t of rejecting in `marks`."""
    rule = _checked(model).chow_rule(_ALONG)
    rates = evaluator([rule.rate("reject"), rule.error()], _ALONG)
    never = 1 - 1 / len(model.laws)
    _, curve, _ = traced(lambda log_odds: rates(never * expit(log_odds)), _LOG_ODDS[2:-2])
    marked = [(_number(t, "a mark's t"), model.chow_rule(t)) for t in as_list(marks)]
    ax = axes(ax, xlabel="Reject rate", ylabel="Error rate")
    ax.plot(*curve, label=label)
    for t, chosen in marked:
        ax.plot(as_float(chosen.rate("reject").result), as_float(chosen.error().result), "o", label=f"$t = {t:.3g}$")
    return _with_legend(ax, "upper right")


def plot_influence(
    functional: Any,
    at: Any,
    *,
    x: Any = (-4, 4),
    order: int = 1,
    group: Any = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The influence function over the range `x`, with gaps at its jumps. The arguments are those of `influence`."""
    curve = influence(functional, _ALONG, at=at, order=order, group=group)
    ylabel = "Influence" if order == 1 else "Second-order influence"
    return _draw(curve, np.linspace(*_range(x, "x"), 200), 0.0, label, ax, xlabel="$x$", ylabel=ylabel)


def plot_contamination(
    functional: Any,
    at: Any,
    *,
    epsilon: Any,
    x: Any,
    group: Any = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The exact value when a share `epsilon` of the law is moved to `x`, above a line at the clean value.

    One of `epsilon` and `x` is a number, and the other a range (low, high) for the horizontal axis.
    """
    over_x = isinstance(x, tuple | list)
    if over_x == isinstance(epsilon, tuple | list):
        raise InputError("give one of epsilon and x as a range, such as x=(-4, 4), and the other as a number")
    span = _range(x, "x") if over_x else _range(epsilon, "epsilon")
    if not over_x and not 0 <= span[0] < span[1] < 1:
        raise InputError(f"epsilon must lie in [0, 1), not in {brief(epsilon)}")
    curve = value(functional, at, epsilon=epsilon if over_x else _ALONG, x=_ALONG if over_x else x, group=group)
    clean = evaluator([value(functional, at)], _ALONG)(np.zeros(1)).item()
    return _draw(curve, np.linspace(*span, 48), clean, label, ax, xlabel="$x$" if over_x else r"$\varepsilon$")


def _draw(curve: Derivation, points: Floats, level: float, label: str | None, ax: Axes | None, **names: str) -> Axes:
    grid, (heights,), jumps = traced(evaluator([curve], _ALONG), points)
    ax = axes(ax, xlim=(points[0], points[-1]), **names)
    ax.axhline(level, color="0.5", linewidth=0.8, linestyle="--")
    ax.plot(np.insert(grid, jumps, np.nan), np.insert(heights, jumps, np.nan), label=label)
    return _with_legend(ax, "best")


def _with_legend(ax: Axes, place: Any) -> Axes:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=place)
    return ax


def _checked(model: Any) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"this figure is of a Model, not of {brief(model)}")
    return model


def _number(source: Any, role: str) -> float:
    number = read(source).expr
    if not (number.is_number and number.is_extended_real):
        raise InputError(f"{role} must be a number, not {brief(source)}")
    return as_float(number)


def _range(ends: Any, name: str) -> tuple[float, float]:
    is_pair = isinstance(ends, tuple | list) and len(ends) == 2 and all(isinstance(e, numbers.Real) for e in ends)
    if not is_pair or not -np.inf < ends[0] < ends[1] < np.inf:
        raise InputError(f"{name} must be a range (low, high) of finite numbers, not {brief(ends)}")
    return float(ends[0]), float(ends[1])


def _bulk(model: Model) -> tuple[float, float]:
    """A range around the middle 98% of each class, which a heavy tail can't stretch without end."""
    draws = [law.sample(np.random.default_rng(0), 20_000) for law in model.laws]
    ends = np.quantile(draws, [0.01, 0.99], axis=1)
    margin = 0.15 * np.ptp(ends)
    return max(ends.min() - margin, np.min(draws)), min(ends.max() + margin, np.max(draws))
