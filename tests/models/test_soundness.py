"""The rules behind a model's derivations refuse wrong proposals."""

from dataclasses import replace

import pytest
import sympy as sp
from sympy.stats import Exponential, Normal

import symreject as sr
from symreject.checker.core.rule import Unproved
from symreject.checker.search import context_for

u, p, d = sp.symbols("u p d", real=True)
MODEL = sr.Model([Normal("X1", 0, 1), Normal("X2", d, 1)], priors=[p, 1 - p], assume=[d > 0])
PLANE = sr.Model([Normal("X1", [0, 0], sp.eye(2)), Normal("X2", [2, 1], sp.eye(2))])
ABSTRACT = sr.Model([sr.AbstractLaw("f_1"), sr.AbstractLaw("f_2")], priors=[p, 1 - p])


def assert_only_the_original_holds(derivation, step, **changes):
    (rule,) = derivation.steps[step].by
    context = context_for([*derivation.assumptions, "0 < u < 1"])
    context.apply(rule)
    with pytest.raises(Unproved):
        context.apply(replace(rule, **{name: change(getattr(rule, name)) for name, change in changes.items()}))


def with_runs(change):
    return lambda layout: layout._replace(runs=tuple((c, tuple(map(change, runs))) for c, runs in layout.runs))


def test_a_reversed_region_is_refused():
    def turned(run):
        return run._replace(holds=not run.holds, margin=run.margin._replace(direction=-run.margin.direction))

    reverse = {"right": lambda node: node.where(node.event.negated)}
    assert_only_the_original_holds(MODEL.tpr(u), 0, **reverse)
    assert_only_the_original_holds(MODEL.tpr(u), 0, cases=with_runs(turned), **reverse)


@pytest.mark.parametrize("with_margin", [False, True])
def test_a_shifted_boundary_is_refused(with_margin):
    tpr = MODEL.tpr(u)
    cut = tpr.lines[1].expr.event.rhs

    def shift(value):
        return value + 1 if value == cut else value

    def moved(run):
        margin = run.margin._replace(value=run.margin.value + d * int(with_margin))
        return run._replace(lower=shift(run.lower), upper=shift(run.upper), margin=margin)

    def layout(old):
        return with_runs(moved)(old)._replace(points=tuple(map(shift, old.points)))

    assert_only_the_original_holds(tpr, 0, cases=layout, right=lambda node: node.where(node.variable < cut + 1))


def test_a_formula_outside_its_case_is_refused():
    tpr = sr.Model([Exponential("X1", 2), Exponential("X2", 0.5)]).tpr(u)
    assert_only_the_original_holds(tpr, 0, cases=lambda fork: fork.if_true, right=lambda cases: cases.args[1].expr)


def test_the_other_class_or_tail_is_refused():
    assert_only_the_original_holds(MODEL.tpr(u), 1, right=lambda _: MODEL.fpr(u).result)
    assert_only_the_original_holds(MODEL.auc(), 0, value=lambda area: 1 - area)


def test_a_projection_on_another_direction_is_refused():
    assert_only_the_original_holds(PLANE.tpr(u), 0, score=lambda score: score.subs({"x2": 0}) * 2)


def test_swapped_priors_in_the_slope_are_refused():
    slope, swapped = ABSTRACT.roc_slope(u), {"ratio": lambda ratio: ratio.subs(p, 1 - p)}
    assert_only_the_original_holds(slope, 0, **swapped)
    assert_only_the_original_holds(slope, 0, odds=lambda odds: 1 / odds, **swapped)


@pytest.mark.parametrize("derive", [MODEL.tpr, ABSTRACT.roc_slope, MODEL.roc])
def test_each_cross_check_catches_a_planted_result_by_itself(derive):
    derivation = derive(u)
    planted = derivation.equals(derivation.result * sp.Rational(7, 10))
    checks = planted.verify(timeout=120).cross_checks
    assert len(checks) == len(derivation.estimators)
    assert not any(check.passed for check in checks)
