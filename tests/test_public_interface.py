"""Every public name is documented, ships in the wheel, and refuses bad input with a short `InputError`."""

import ast
import inspect
import subprocess
import sys
import tomllib
from functools import cache, partial, reduce
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression
from sympy.stats import Normal

import symreject as sr

ROOT = Path(__file__).parent.parent
x, t = sp.symbols("x t", real=True)

# No argument below can take any of these.
NONSENSE = {
    "an object": object(),
    "9**9**9": "9**9**9",
    "text 10,000 deep": "(" * 10_000 + "x" + ")" * 10_000,
    "a list 10,000 deep": reduce(lambda inner, _: [inner], range(10_000), []),
    "an expression 10,000 deep": reduce(lambda inner, _: sp.sin(inner, evaluate=False), range(10_000), x),
    "NaN": float("nan"),
}
# A call that works. Each keyword in turn gets the nonsense, but for the kinds in `takes`.
CALLS = """
sr.verify(claim="x < x + 1", assume=(), by=(), timeout=5)
sr.derive(first="x", assume=(), where=None)
square.equals(formula="x^2", by=())
square.where(definitions={"m": "x"})
square.verify(timeout=5)
sr.Estimator(method="monte-carlo", estimate=print, examples=2)
sr.check_document(path="a.tex", timeout=2, jobs=1)
sr.read_latex(text="x", takes=["9**9**9"])
sr.latex(source="x", takes=["9**9**9"])
sr.latex("x", assume=(), notation=None, width=None)
sr.compile(formula="x", arguments=["x"], assume=(), threads=1)
sr.export(formula="x", arguments=["x"], to="c", assume=())
sr.Density(formula=2 * x, variable=x, support=(0, 1), assume=())
sr.Mixture(laws=[normal, normal], weights=None)
sr.AbstractLaw(name="f", dim=1)
sr.Model(laws=model.laws, priors=None, assume=())
model.posterior(x=x, group=1)
model.tpr(u=0.5)
model.auc(max_fpr=1)
model.subs(values={})
model.reject_rule(costs=costs, density_level=None)
model.reject_rule(costs).rate(decided=1, true=1)
sr.Costs(fn=5, fp=3, reject=1, assume=())
sr.Costs.from_matrix(matrix=[[0, 1], [1, 0]])
costs.ratio_thresholds(priors=[0.5, 0.5])
sr.E(formula=sr.X, group=None)
sr.quantile(p=0.5, of=sr.X)
sr.cdf(point=0)
sr.density(point=0)
sr.prior(group=1)
sr.root(equations=sr.E(sr.X - t), unknowns=t)
sr.argmin(objective=sr.E((sr.X - t) ** 2), unknowns=t)
sr.TwoMeans(penalty="square")
sr.PluginRule(lower=mean, upper=mean + 1, costs=costs)
sr.influence(functional=mean, x=x, at=normal, order=1, assume=())
sr.value(functional=mean, at=normal, epsilon=0.1, x=1)
sr.asymptotic_variance(functional=mean, at=normal)
sr.asymptotic_covariance(first=mean, second=mean, at=normal)
sr.efficiency(functional=mean, reference=mean, at=normal)
sr.mean_influence(functional=mean, at=normal)
sr.gross_error_sensitivity(functional=mean, at=normal)
sr.estimate(functional=mean, data=scores)
sr.empirical_roc(labels=labels, scores=scores, positive=1, sample_weight=None)
sr.fit_thresholds(labels=labels, scores=scores, costs=costs, positive=1, method="roc", priors=None, grid=None, seed=0)
fit.threshold_intervals(level=0.9, resamples=3)
fit.decide(scores=scores)
sr.ThresholdRule(lower=0, upper=1)
sr.ThresholdRule.from_json(text='{"lower": 0, "upper": 1}')
sr.risk_coverage(losses=labels, confidence=scores, sample_weight=None)
sr.cost_scorer(costs=0.2)
fitted_classifier(estimator=logistic, costs=costs, positive=1, method="chow", calibration=None)
sr.run_experiment(features=features, labels=labels, positive=1, classifiers="LDA", splits=1, jobs=1, progress=None)
sr.plot_model_roc(model=model, tangents=(), ax=None)
sr.plot_regions(rule=model, x=None)
sr.plot_error_reject(model=model)
sr.plot_influence(functional=mean, at=normal, x=(0, 1))
sr.plot_contamination(functional=mean, at=normal, epsilon=0.1, x=(0, 1))
sr.plot_risk_coverage(fit=fit)
sr.plot_experiment(experiment=sr.run_experiment(features, labels, positive=1, classifiers="LDA", splits=1))
"""


@cache
def names():
    normal, costs = Normal("A", 0, 1), sr.Costs(fn=5, fp=3, reject=1)
    labels, scores = [0, 1, 0, 1, 1, 0] * 6, np.linspace(0.1, 0.9, 36)
    logistic = LogisticRegression()
    features, mean, square = scores[:, None], sr.E(sr.X), sr.derive("x*x").equals("x^2")
    model, fit = sr.Model([normal, Normal("B", 2, 1)]), sr.fit_thresholds(labels, scores, costs, positive=1)

    def fitted_classifier(**options):
        return sr.RejectClassifier(**options).fit(features, labels)

    return globals() | locals()


def taken_apart(call):
    node = ast.parse(call, mode="eval").body

    def value(part):
        return eval(ast.unparse(part), names())

    return partial(value(node.func), *map(value, node.args)), {word.arg: value(word.value) for word in node.keywords}


@pytest.mark.parametrize("call", CALLS.strip().splitlines(), ids=lambda call: call.partition("=")[0])
def test_nonsense_in_any_argument_is_refused_briefly(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.tex").write_text(r"\[ 1 + 1 = 2 \]")
    function, good = taken_apart(call)
    taken = good.pop("takes", [])
    function(**good)
    faults = {}
    for keyword, kind in product(good, NONSENSE.keys() - taken):
        try:
            function(**good | {keyword: NONSENSE[kind]})
            faults[keyword, kind] = "accepted"
        except Exception as error:
            if not isinstance(error, sr.InputError) or len(str(error)) > 600:
                faults[keyword, kind] = f"{type(error).__name__}: {error!s:.80}"
    pyplot.close("all")
    assert not faults


def test_every_public_function_is_in_that_table():
    functions = {name for name in sr.__all__ if inspect.isfunction(getattr(sr, name))}
    # That one takes no keywords.
    assert {name for name in functions if f"sr.{name}(" not in CALLS} == {"plot_roc"}


def test_every_public_name_and_method_has_a_docstring():
    public = {name: getattr(sr, name) for name in sr.__all__}
    for name, owner in list(public.items()):
        for base in owner.__mro__ if inspect.isclass(owner) and not issubclass(owner, sp.Basic) else ():
            members = vars(base) if base.__module__.startswith("symreject") else ()
            public |= {f"{name}.{member}": getattr(owner, member) for member in members if member[0] != "_"}
    needing = {name: value for name, value in public.items() if callable(value) or inspect.isdatadescriptor(value)}
    assert [name for name, value in needing.items() if not inspect.getdoc(value)] == []


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "symreject").rglob("*.py")}
    assert set(listed) == found | {"symreject.proofs"}


def test_without_scikit_learn_all_other_names_import_and_the_estimator_says_what_to_install():
    program = "import sys; sys.modules['sklearn'] = None; from symreject import *; print('imported'); "
    program += "from symreject import RejectClassifier"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr.strip().endswith("pip install scikit-learn")) == ("imported\n", True)
