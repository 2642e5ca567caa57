"""Every reference case of 2-means and its influence functions, through the public interface."""

import json
from functools import cache
from pathlib import Path

import pytest
import sympy as sp
from sympy import stats

import symreject as sr

x, t = sp.symbols("x t", real=True)
FAMILIES = {"normal": stats.Normal, "logistic": stats.Logistic, "exponential": stats.Exponential}
# Many cases differ only in x, and share their derivations.
derived_influence, derived_value = cache(sr.influence), cache(sr.value)
CASES = [
    case
    for name in ("two_means", "influence")
    for case in json.loads((Path(__file__).parents[1] / "data" / "reference" / f"{name}.json").read_text())
]


def cases(*topics):
    chosen = [case for case in CASES if case["topic"] in topics]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


def model_of(case):
    return model_from(json.dumps({key: case[key] for key in ("model", "priors")}))


@cache
def model_from(text):
    case = json.loads(text)
    laws = [
        FAMILIES[law["family"]](f"G{i}", *map(sp.Rational, law["parameters"].values()))
        for i, law in enumerate(case["model"])
    ]
    return sr.Model(laws, priors=[sp.Rational(prior) for prior in case["priors"]])


def means_of(penalty):
    k = sp.Rational(penalty.get("k", 1))
    huber = sp.Piecewise((t**2 / 2, t <= k), (k * t - k**2 / 2, True))
    return sr.TwoMeans(penalty=sp.Lambda(t, {"square": t**2, "absolute": t, "huber": huber}[penalty["name"]]))


def assert_matches(found, case):
    assert found.keys() == case["expected"].keys()
    for key, derivation in found.items():
        value = sp.N(derivation.result.subs(x, sp.Rational(case["inputs"].get("x", 0))), 25)
        expected = sp.Float(case["expected"][key], 30)
        assert abs(value - expected) <= 1e-20 * (abs(expected) or 1), key


def test_every_topic_is_covered():
    topics = {"two-means-centres", "two-means-contamination", "if-centres", "asymptotic-variance", "if-reject-risk"}
    assert {case["topic"] for case in CASES} == topics


@cases("two-means-centres")
def test_centres(case):
    means, model = means_of(case["inputs"]["penalty"]), model_of(case)
    functionals = (*means.centres, means.cutoff, means.objective, means.theoretical_error)
    keys = ("t1", "t2", "cutoff", "objective", "error")
    assert_matches({key: derived_value(f, at=model) for key, f in zip(keys, functionals, strict=True)}, case)


@cases("two-means-contamination")
def test_values_under_finite_contamination(case):
    means, model = means_of(case["inputs"]["penalty"]), model_of(case)

    def value(functional, group=None):
        return derived_value(functional, at=model, epsilon=sp.Rational(case["inputs"]["epsilon"]), x=x, group=group)

    found = {"t1": value(means.centres[0]), "t2": value(means.centres[1]), "cutoff": value(means.cutoff)}
    found |= {f"empirical_error_g{group}": value(means.empirical_error, group) for group in (1, 2)}
    assert_matches(found | {"theoretical_error": value(means.theoretical_error)}, case)


@cases("if-centres")
def test_influence_functions_of_centres_and_errors(case):
    means, model = means_of(case["inputs"]["penalty"]), model_of(case)
    first = {"t1": means.centres[0], "t2": means.centres[1], "cutoff": means.cutoff}
    found = {f"if_{key}": derived_influence(functional, x, at=model) for key, functional in first.items()}
    found |= {
        f"if_empirical_error_g{g}": derived_influence(means.empirical_error, x, at=model, group=g) for g in (1, 2)
    }
    found["if_theoretical_error"] = derived_influence(means.theoretical_error, x, at=model)
    found["if2_theoretical_error"] = derived_influence(means.theoretical_error, x, at=model, order=2)
    assert_matches(found, case)


@cases("asymptotic-variance")
def test_moments_of_influence_functions(case):
    means, model = means_of(case["inputs"]["penalty"]), model_of(case)
    found = {f"mean_if_t{j}": sr.mean_influence(centre, at=model) for j, centre in enumerate(means.centres, 1)}
    found |= {f"asv_t{j}": sr.asymptotic_variance(centre, at=model) for j, centre in enumerate(means.centres, 1)}
    found["ascov_t1_t2"] = sr.asymptotic_covariance(*means.centres, at=model)
    assert_matches(found | {"asv_cutoff": sr.asymptotic_variance(means.cutoff, at=model)}, case)


@cases("if-reject-risk")
def test_influence_on_the_risk_of_a_reject_rule(case):
    inputs, model = case["inputs"], model_of(case)
    costs = {key[1:]: sp.Rational(cost) for key, cost in inputs["costs"].items()}
    costs = sr.Costs(reject=costs.pop("r"), **costs)
    if inputs["rule"]["name"] == "lda":
        rule = sr.PluginRule.lda(costs)
    else:
        cutoff, width = means_of(inputs["rule"]["penalty"]).cutoff, sp.Rational(inputs["rule"]["half_width"])
        rule = sr.PluginRule(cutoff - width, cutoff + width, costs)

    def influence(name, order=1):
        return derived_influence(getattr(rule, name), x, at=model, group=int(inputs["group"]), order=order)

    found = {f"if_{name}": influence(name) for name in ("lower", "upper", "theoretical_risk", "empirical_risk")}
    found |= {name: derived_value(getattr(rule, name), at=model) for name in ("lower", "upper")}
    found |= {
        "risk": derived_value(rule.theoretical_risk, at=model),
        "if2_theoretical_risk": influence("theoretical_risk", 2),
    }
    assert_matches(found, case)
