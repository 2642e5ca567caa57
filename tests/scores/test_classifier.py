import numpy as np
import pytest
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from symreject.errors import InputError
from symreject.reject.costs import Costs
from symreject.scores.classifier import RejectClassifier
from symreject.scores.scoring import cost_scorer

COSTS = Costs(fp=1, fn=9, reject=0.6)


def normal_classes(rows, names=("ill", "well"), seed=0, gap=2):
    """The first class lies at 0, the next at `gap`, and so on."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(len(names), size=rows)
    return (rng.normal(size=rows) + gap * classes)[:, None], np.array(names)[classes]


def bayes_risk():
    X, y = normal_classes(20_000, seed=1)
    p = expit(2 - 2 * X[:, 0])
    return np.select([p >= 2 / 5, p <= 1 / 15], [1 * (y == "well"), 9 * (y == "ill")], 0.6).mean()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        RejectClassifier(LogisticRegression(), 0.2),
        RejectClassifier(GaussianNB(), Costs.zero_one(reject=0.2), cv=2, atypical=0.05),
        RejectClassifier(LogisticRegression(), Costs.zero_one(reject=0.2), method="roc", cv=2),
    ],
)
def test_scikit_learns_estimator_checks_pass(model):
    results = check_estimator(model, on_fail=None)
    assert len(results) > 40
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


@pytest.mark.parametrize("names", [("ill", "well"), ("well", "ill")])
def test_chows_band_is_applied_to_the_named_class(names):
    X, y = normal_classes(500, names)
    model = RejectClassifier(LogisticRegression(), COSTS, positive=names[0], reject_label="unsure").fit(X, y)
    plain = LogisticRegression().fit(X, y)
    p = plain.predict_proba(X)[:, list(plain.classes_).index(names[0])]
    expected = np.select([p >= 2 / 5, p <= 1 / 15], names, "unsure")
    assert model.predict(X).tolist() == expected.tolist()
    assert model.rejected(X).tolist() == (expected == "unsure").tolist()
    forced = model.set_params(reject_label=None).predict(X)
    assert forced.tolist() == np.where(p >= 0.1, *names).tolist()


def test_a_cost_matrix_follows_the_classes():
    X, y = normal_classes(600, (7, 3, 5), gap=3)
    matrix = [[0, 2, 8], [3, 0, 4], [9, 1, -1]]
    costs = Costs.from_matrix(matrix, reject=0.6)
    model = RejectClassifier(GaussianNB(), costs, reject_label="?").fit(X, y)
    risks = GaussianNB().fit(X, y).predict_proba(X) @ np.transpose(matrix)
    expected = ["?" if row.min() > 0.6 else [3, 5, 7][row.argmin()] for row in risks]
    assert model.predict(X).tolist() == expected
    assert set(expected) == {3, 5, 7, "?"}


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (RidgeClassifier(), {}),
        (RidgeClassifier(), {"calibration": "isotonic"}),
        (GaussianNB(priors=[0.01, 0.99]), {"method": "roc"}),
        (RidgeClassifier().fit(*normal_classes(300, seed=2)), {"cv": "prefit"}),
        (RidgeClassifier().fit(*normal_classes(300, seed=2)), {"cv": "prefit", "calibration": "sigmoid"}),
    ],
)
def test_scores_that_are_no_true_probabilities_still_reach_the_bayes_risk(estimator, options):
    model = RejectClassifier(estimator, COSTS, positive="ill", **options).fit(*normal_classes(5000))
    assert -model.score(*normal_classes(20_000, seed=1)) == pytest.approx(bayes_risk(), abs=0.012)


def test_thresholds_come_from_rows_that_the_estimator_has_not_seen():
    forest = RandomForestClassifier(10, bootstrap=False, random_state=0)
    model = RejectClassifier(forest, COSTS, positive="ill", method="roc").fit(*normal_classes(300))
    assert model.thresholds_.roc.auc < 0.9


def test_a_prefit_estimator_is_not_fitted_again():
    X, y = normal_classes(200)
    fitted = LogisticRegression().fit(X, y)
    model = RejectClassifier(fitted, COSTS, positive="ill", cv="prefit").fit(-X, y)
    assert np.array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_atypical_rows_are_rejected_at_the_stated_rate_and_between_distant_classes():
    model = RejectClassifier(LinearDiscriminantAnalysis(), 0.2, atypical=0.05)
    model.fit(*normal_classes(4000, gap=12))
    assert model.outlying(normal_classes(20_000, seed=1, gap=12)[0]).mean() == pytest.approx(0.05, abs=0.01)
    assert model.rejected([[-6], [0], [5], [12], [30]]).tolist() == [True, False, True, False, True]


def test_a_grid_search_over_a_pipeline_finds_the_least_cost():
    X, y = normal_classes(600)
    model = make_pipeline(StandardScaler(), RejectClassifier(LogisticRegression(), COSTS, positive="ill"))
    grid = {"rejectclassifier__estimator__C": [1e-6, 1.0]}
    for scoring in (None, cost_scorer(COSTS, positive="ill")):
        search = GridSearchCV(model, grid, scoring=scoring, cv=3, error_score="raise").fit(X, y)
        assert search.best_index_ == 1
        assert -search.best_score_ == pytest.approx(bayes_risk(), abs=0.06)


def test_the_scorer_prices_a_plain_classifier():
    plain = LogisticRegression().fit([[0], [1]], ["ill", "well"])
    score = cost_scorer(COSTS, positive="ill")(plain, [[-9], [9], [9], [-9]], ["ill", "ill", "well", "well"])
    assert score == -(9 + 1) / 4


def test_a_scorer_that_lacks_the_positive_label_is_refused_before_any_search():
    with pytest.raises(InputError, match="need positive="):
        cost_scorer(COSTS)


def test_the_estimator_may_take_text():
    texts, y = ["good fine", "bad poor"] * 20, ["up", "down"] * 20
    model = RejectClassifier(make_pipeline(CountVectorizer(), LogisticRegression()), 0.3, reject_label="?")
    assert model.fit(texts, y).predict(["good fine", "good bad"]).tolist() == ["up", "?"]


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (LogisticRegression(), {"positive": None}, "need positive="),
        (LogisticRegression(), {"positive": "sick"}, "'ill', 'well'"),
        (LogisticRegression(), {"reject_label": "well"}, "one of the classes"),
        (LogisticRegression(), {"costs": Costs.zero_one(3)}, "for 3 classes"),
        (LogisticRegression(), {"atypical": 5}, "between 0 and 1"),
        (RidgeClassifier(), {"method": "chow"}, "needs probabilities"),
        (StandardScaler(), {}, "neither predict_proba"),
    ],
)
def test_bad_settings_are_named(estimator, options, message):
    model = RejectClassifier(estimator, **{"costs": COSTS, "positive": "ill", **options})
    with pytest.raises(InputError, match=message):
        model.fit(*normal_classes(50))
