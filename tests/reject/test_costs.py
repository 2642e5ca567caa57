import json
import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy as sp

from symreject.errors import InputError
from symreject.reject.costs import Costs


def reference(data, name, quantity):
    cases = json.loads((data / "reference" / name).read_text())
    chosen = [case for case in cases if case["quantity"] == quantity]
    assert chosen
    return [
        (case, Costs(**{"reject" if k == "cr" else k[1:]: v for k, v in case["inputs"]["costs"].items()}))
        for case in chosen
    ]


def test_thresholds_match_the_reference(data):
    for case, costs in reference(data, "reject.json", "thresholds"):
        expected = dict(case["expected"])
        assert bool(costs.activation) is expected.pop("active")
        ratios = {f"m{i}": costs.likelihood_ratio(getattr(costs, f"u{i}"), case["priors"]) for i in (1, 2)}
        for name, value in expected.items():
            if value is not None:
                found = ratios[name] if name in ratios else getattr(costs, name)
                assert abs(found - sp.Rational(value)) < 1e-20, (case["id"], name)


def test_risks_from_the_printed_rates_match_the_reference(data):
    for case, costs in reference(data, "tables.json", "risk"):
        assert costs.risk(case["inputs"]["rates"], case["priors"]) == sp.Rational(case["expected"]["risk"])


def test_the_band_need_not_contain_one_half():
    assert Costs(fp=1, fn=9, reject=0.6).thresholds == (sp.Rational(1, 15), sp.Rational(2, 5))
    for reject in (0.9, 0.95, None):
        assert Costs(fp=1, fn=9, reject=reject).thresholds == (sp.Rational(1, 10),) * 2


def test_thresholds_pick_a_cheapest_action_for_all_small_costs():
    posteriors = [Fraction(k, 24) for k in range(25)]
    checked = 0
    for tp, tn, fp, fn, reject in product(range(3), range(3), range(1, 4), range(1, 4), [-1, 0, 0.5, 1, 2, 3]):
        if fn <= tp or fp <= tn:
            continue
        costs = Costs(tp=tp, tn=tn, fp=fp, fn=fn, reject=reject)
        risks = [(tp * p + fp * (1 - p), fn * p + tn * (1 - p), reject) for p in posteriors]
        if (tp > fp or tn > fn) and any(r < min(a, b) for a, b, r in risks):
            with pytest.raises(InputError, match="surest"):
                _ = costs.thresholds
            continue
        lower, upper = (float(u) for u in costs.thresholds)
        for p, risk in zip(posteriors, risks, strict=True):
            assert risk[0 if float(p) >= upper else 1 if float(p) <= lower else 2] == min(risk), costs
        checked += 1
    assert checked > 150


def test_symbolic_thresholds_are_the_published_ones():
    tp, tn, fp, fn, r = sp.symbols("tp tn fp fn r", real=True)
    costs = Costs(tp=tp, tn=tn, fp=fp, fn=fn, reject=r)
    assert sp.cancel(costs.u1 - (r - tn) / (fn - tn)) == 0
    assert sp.cancel(costs.u2 - (fp - r) / (fp - tp)) == 0
    assert sp.cancel(costs.critical_reject_cost - (fp * fn - tp * tn) / (fp - tn + fn - tp)) == 0
    for reject, expected in [(sp.Rational(25, 2), ("3/10", "3/8")), (20, ("1/3", "1/3"))]:
        point = {fn: 100, fp: 50, tn: -25, tp: -50, r: reject}
        assert [u.subs(point) for u in costs.thresholds] == [sp.Rational(u) for u in expected]


def test_ratio_and_odds_forms():
    costs = Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)
    assert costs.ratio_thresholds([0.35, 0.65]) == (sp.Rational(13, 35), sp.Rational(13, 5))
    assert costs.odds_thresholds == (sp.Rational(1, 5), sp.Rational(7, 5))
    assert Costs(fn=9, fp=5, tp=2, reject=1).odds_thresholds[1] == sp.oo


def test_a_matrix_is_read_as_decided_then_true():
    assert Costs.from_matrix(np.array([[0, 0.1], [0.9, 0]])).u_star == sp.Rational(1, 10)
    three = Costs.from_matrix([[0, 2, 8], [3, 0, 4], [9, 1, -1]], reject=0.6)
    assert three.conditional_risks([0, 0, 1]) == (8, 4, -1)
    with pytest.raises(InputError, match="two classes"):
        _ = three.thresholds


def test_costs_survive_pickling():
    costs = Costs(fn=2, fp=1, reject=0.25)
    assert pickle.loads(pickle.dumps(costs)) == costs != Costs(fn=2, fp=1)


def test_gains_written_as_positive_costs_are_named():
    with pytest.raises(InputError, match="fn is 10 and tp is 50"):
        Costs(fn=10, fp=100, tp=50)


@pytest.mark.parametrize("matrix", [[[0, 1]], [[0, 1], [1]], [0, 1], 3, ["01", "10"]])
def test_a_matrix_must_be_square(matrix):
    with pytest.raises(InputError, match="square"):
        Costs.from_matrix(matrix)


def test_assumptions_settle_whether_anything_is_rejected():
    c, r = sp.symbols("c r", real=True)
    assert Costs(fn="c", fp="c", reject="r", assume=["2*r < c"]).thresholds == (r / c, (c - r) / c)
    assert Costs(fn=c, fp=c, reject=r, assume="r >= c").thresholds == (sp.S.Half, sp.S.Half)
    assert Costs(fn=c, fp=1).assumptions == (c > 0,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fn": float("nan")}, "fn: NaN"),
        ({"fn": float("inf")}, "fn must be a finite"),
        ({"fn": None}, "fn: "),
        ({"fn": True}, "fn must be"),
        ({"fn": "1/0"}, "fn"),
        ({"reject": [1, 2]}, "reject: "),
        ({"reject": sp.I}, "reject"),
        ({"fn": "c", "assume": ["c < 0"]}, "fn is c and tp is 0"),
        ({"fn": "c", "assume": ["c > 2", "c < 1"]}, "contradict"),
    ],
)
def test_costs_that_make_no_sense_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Costs(**{"fn": 1, "fp": 1, **options})


def test_an_infinite_reject_cost_means_no_rejection():
    assert Costs(fn=1, fp=3, reject=float("inf")) == Costs(fn=1, fp=3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda costs: costs.ratio_thresholds(-1), "between 0 and 1"),
        (lambda costs: costs.ratio_thresholds([0.5, 0.6]), "sum to 1"),
        (lambda costs: costs.ratio_thresholds([0, 1]), "positive"),
        (lambda costs: costs.conditional_risks(2), "between 0 and 1"),
        (lambda costs: costs.risk(None, 0.5), "has 0 rows"),
        (lambda costs: costs.zero_one(None), "whole number"),
    ],
)
def test_what_is_no_probability_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Costs(fn=5, fp=3, reject=1))
