"""Every reference case, to 20 digits. The values were found from the definitions alone, in mpmath."""

import json
from functools import cache
from pathlib import Path

import pytest
import sympy as sp
from sympy import stats

import symreject as sr

u = sp.Symbol("u", real=True)
FAMILIES = {
    "normal": lambda mu, sigma: stats.Normal("X", mu, sigma),
    "multivariate-normal": lambda mean, cov: stats.Normal("X", mean, cov),
    "exponential": lambda rate: stats.Exponential("X", rate),
    "gamma": lambda shape, rate: stats.Gamma("X", shape, 1 / rate),
    "logistic": lambda loc, scale: stats.Logistic("X", loc, scale),
    "laplace": lambda loc, scale: stats.Laplace("X", loc, scale),
    "poisson": lambda rate: stats.Poisson("X", rate),
    "categorical": lambda probs: stats.FiniteRV("X", dict(enumerate(probs))),
}
ACTIONS = {"G1": 1, "G2": 2, "G3": 3, "reject": "reject", "atypical": "atypical"}


def cases(file, quantity, topic=""):
    every = json.loads((Path(__file__).parents[1] / "data" / "reference" / f"{file}.json").read_text())
    chosen = [case for case in every if case["quantity"] == quantity and topic in case["topic"]]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


def exact(value):
    return [exact(item) for item in value] if isinstance(value, list) else sp.Rational(value)


def model_of(case):
    return _model(json.dumps([case["model"], case["priors"]]))


@cache
def _model(text):
    classes, priors = json.loads(text)
    laws = [FAMILIES[law["family"]](**{k: exact(v) for k, v in law["parameters"].items()}) for law in classes]
    return sr.Model(laws, priors=exact(priors))


def costs_of(case, **changes):
    given = {name[1:]: exact(value) for name, value in case["inputs"]["costs"].items()}
    given["reject"] = given.pop("r")
    return sr.Costs(**given | changes)


def assert_digits(value, expected):
    found = sp.N(value, 25)
    if expected is None:
        assert found is sp.nan
    elif "inf" in expected:
        assert found == sp.S(expected.replace("inf", "oo"))
    else:
        assert abs(found - exact(expected)) <= sp.Rational(1, 10**20) * (abs(exact(expected)) or 1), (found, expected)


def assert_regions(rule, expected):
    assert [stretch.action for stretch in rule.regions] == [ACTIONS[part["action"]] for part in expected]
    for stretch, part in zip(rule.regions, expected, strict=True):
        assert_digits(stretch.lower, part["from"])
        assert_digits(stretch.upper, part["to"])


def assert_rates(rule, expected):
    for action, row in expected.items():
        for true, value in enumerate(row, 1):
            assert_digits(rule.rate(decided=ACTIONS[action], true=true).result, value)


@cases("roc", "point")
def test_rates_and_slope_at_a_threshold_given_first_or_last(case):
    model, threshold = model_of(case), exact(case["inputs"]["u"])
    for name in ("tpr", "fpr", "fnr", "tnr", "slope"):
        derive = getattr(model, name.replace("slope", "roc_slope"))
        assert_digits(derive(threshold).result, case["expected"][name])
        assert_digits(derive(u).result.subs(u, threshold), case["expected"][name])
    if "region" in case["expected"]:
        for found, expected in zip(model.intervals(threshold), case["expected"]["region"], strict=True):
            assert_digits(found[0], expected[0])
            assert_digits(found[1], expected[1])


@cases("roc", "step")
def test_steps_of_a_discrete_model(case):
    model, threshold = model_of(case), exact(case["inputs"]["u"])
    asked = {"tpr": model.tpr, "fpr": model.fpr, "chord_slope": model.roc_slope}
    asked |= {"atom_g1": model.atom, "atom_g2": lambda at: model.atom(at, group=2)}
    for name, derive in asked.items():
        assert_digits(derive(threshold).result, case["expected"][name])
        assert_digits(derive(u).result.subs(u, threshold), case["expected"][name])


@cases("roc", "atoms")
def test_atoms(case):
    for atom, expected in zip(model_of(case).atoms(), case["expected"]["atoms"], strict=True):
        for value, name in zip(atom, ("u", "atom_g1", "atom_g2", "chord_slope"), strict=True):
            assert_digits(value, expected[name])


@cases("roc", "auc")
def test_area_under_the_curve(case):
    assert_digits(model_of(case).auc().result, case["expected"]["auc"])


@cases("reject", "rule", "two-class-thresholds")
def test_rules_for_two_classes(case):
    model, expected = model_of(case), case["expected"]
    rule = model.reject_rule(costs_of(case))
    rows = {"G1": ("tpr", "fpr"), "G2": ("fnr", "tnr"), "reject": ("rp", "rn")}
    assert_rates(rule, {action: [expected[name] for name in names] for action, names in rows.items()})
    assert_digits(rule.risk().result, expected["risk"])
    assert_digits(model.reject_rule(costs_of(case, reject=None)).risk().result, expected["risk_without_reject"])
    if expected["regions"]:
        assert_regions(rule, expected["regions"])


@cases("reject", "rule", "chow-general")
def test_rules_for_any_cost_matrix(case):
    costs = sr.Costs.from_matrix(exact(case["inputs"]["cost_matrix"]), reject=exact(case["inputs"]["cr"]))
    rule = model_of(case).reject_rule(costs)
    assert_regions(rule, case["expected"]["regions"])
    assert_rates(rule, case["expected"]["rates"])
    assert_digits(rule.risk().result, case["expected"]["risk"])


@cases("reject", "point")
def test_the_error_reject_curve_with_t_given_first_or_last(case):
    model, t, expected = model_of(case), exact(case["inputs"]["t"]), case["expected"]
    for rule in (model.chow_rule(t), model.chow_rule(u)):
        for name, derivation in (("error", rule.error()), ("reject", rule.rate("reject")), ("risk", rule.risk())):
            assert_digits(derivation.result.subs(u, t), expected[name])
    if expected["regions"]:
        assert_regions(model.chow_rule(t), expected["regions"])
    if "slope" in expected:
        assert_digits((rule.error().result.diff(u) / rule.rate("reject").result.diff(u)).subs(u, t), expected["slope"])


@cases("reject", "rule", "ambiguity-distance-reject")
def test_rules_that_set_atypical_cases_aside(case):
    rule = model_of(case).chow_rule(exact(case["inputs"]["t"]), density_level=exact(case["inputs"]["density_level"]))
    assert_regions(rule, case["expected"]["regions"])
    assert_rates(rule, case["expected"]["rates"])
