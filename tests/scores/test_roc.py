from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score, roc_curve

from symreject.errors import InputError
from symreject.scores.coverage import risk_coverage
from symreject.scores.hull import upper_hull
from symreject.scores.roc import empirical_roc


def random_samples(count):
    rng = np.random.default_rng(0)
    for index in range(count):
        size = rng.integers(2, 200)
        labels = np.append([0, 1], rng.integers(0, 2, size - 2))
        scores = (rng.normal(size=size) + labels * rng.normal()).round(rng.integers(0, 4))
        yield labels, scores, rng.random(size) if index % 2 else None


def test_points_and_area_are_those_of_scikit_learn():
    for labels, scores, weights in random_samples(100):
        roc = empirical_roc(labels, scores, positive=1, sample_weight=weights)
        expected = roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
        np.testing.assert_allclose([roc.fpr, roc.tpr, roc.thresholds], expected, rtol=1e-13)
        assert roc.auc == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))


def test_weighted_scores_that_differ_in_their_last_bits_keep_their_order():
    rng = np.random.default_rng(1)
    near = 1 + rng.permutation(300) * np.finfo(float).eps
    scores = np.concatenate([near, -near, [np.inf, -np.inf, 0.0, -0.0, 5e-324, -5e-324, 1.7e308]])
    labels = rng.integers(0, 2, len(scores))
    weighted = empirical_roc(labels, scores, positive=1, sample_weight=np.full(len(scores), 3))
    assert weighted.thresholds[1:].tolist() == sorted(set(scores), reverse=True)
    assert weighted.auc == pytest.approx(roc_auc_score(labels, np.unique(scores, return_inverse=True)[1]))


def test_the_hull_is_that_of_qhull():
    for labels, scores, weights in random_samples(100):
        roc = empirical_roc(labels, scores, positive=1, sample_weight=weights)
        points = np.vstack([np.column_stack([roc.fpr, roc.tpr]), [1.5, -1]])
        vertices = set(ConvexHull(points).vertices) - {len(points) - 1}
        assert roc.hull.tolist() == points[sorted(vertices)].tolist()


def test_a_long_concave_arc_under_one_chord_leaves_the_hull():
    x = np.arange(50_001)
    y = np.append(x[:-1] * (100_000 - x[:-1]), 10**11)
    assert upper_hull(x, y).tolist() == [0, 50_000]


def test_the_positive_label_is_never_guessed_and_scores_never_flipped():
    labels, scores = ["healthy", "disease", "healthy", "disease", "healthy"], [0.1, 0.8, 0.3, 0.4, 0.6]
    assert empirical_roc(labels, scores, positive="disease").auc == 5 / 6
    assert empirical_roc(labels, scores, positive="healthy").auc == 1 / 6
    with pytest.raises(InputError, match=r"name the positive label.*'healthy', 'disease'"):
        empirical_roc(labels, scores)


def test_spellings_of_a_label_are_merged_with_a_note():
    roc = empirical_roc(["yes", "no", "Yes", "no "], [4, 1, 3, 2], positive="yes")
    assert roc.auc == 1
    assert roc.notes == ("Read 'yes', 'Yes' as one label.", "Read 'no', 'no ' as one label.")


@pytest.mark.parametrize(
    "labels",
    [[False, True], [0.0, 1.0], ["0", "1.0"], [b"0", b"1"], pd.Categorical([-1, 1]), np.array([[0], [1]])],
)
def test_labels_may_be_of_any_type(labels):
    assert empirical_roc(labels, [Fraction(1, 3), 0.5], positive=1).auc == 1


def test_ties_count_one_half_and_infinities_keep_their_rank():
    roc = empirical_roc([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9], positive=1)
    assert (roc.auc, roc.fpr.tolist(), roc.tpr.tolist()) == (7 / 8, [0, 0, 0.5, 1], [0, 0.5, 1, 1])
    assert empirical_roc([0, 0, 1, 1], [-np.inf, 0.3, 0.1, np.inf], positive=1).auc == 3 / 4
    assert empirical_roc([0, 0, 1, 1], [38, 39, 40, 41], positive=1).auc == 1


def test_the_area_is_exact_when_products_of_counts_pass_32_bits():
    labels = np.repeat([0, 1, 0, 1], [300_000, 100_000, 100_000, 300_000])
    roc = empirical_roc(labels, np.repeat([0, 1], 400_000), positive=1)
    assert (roc.auc, roc.hull.tolist()) == (0.75, [[0, 0], [0.25, 0.75], [1, 1]])


@pytest.mark.parametrize(
    ("labels", "scores", "weights", "message"),
    [
        ([], [], None, "no rows"),
        ([0, 1], [1], None, "2 labels but 1 scores"),
        ([0, 1], [1, np.nan], None, r"scores\[1\] is NaN"),
        ([0, 1], [1, None], None, r"scores\[1\] is None"),
        ([0, 1], ["a", "b"], None, "not a real number"),
        ([0, 1], [1j, 2], None, "not a real number"),
        ([0, 1], [2**60, 2**60 + 1], None, "too long for a double"),
        ([0, 1], [[0.2, 0.8], [0.6, 0.4]], None, "pick one column"),
        ([0, 1], np.ma.array([1, 2], mask=[0, 1]), None, "masked"),
        ([0, 1], 0.5, None, "a list or an array"),
        ([1, 1], [1, 2], None, "both classes"),
        ([0, 2], [1, 2], None, "1 does not occur"),
        ([2, 0, 0, 1], [1, 2, 3, 4], None, r"labels\[0\]: a third label, 2"),
        ([1, np.nan], [1, 2], None, r"labels\[1\]: the label is missing"),
        (pd.array([1, None], "Int64"), [1, 2], None, "missing"),
        ([0, 1], [1, 2], [1, -1], r"sample_weight\[1\] is -1"),
        ([0, 1], [1, 2], [1, 0], "sample_weight of zero"),
    ],
)
def test_bad_input_is_named(labels, scores, weights, message):
    with pytest.raises(InputError, match=message):
        empirical_roc(labels, scores, positive=1, sample_weight=weights)


def test_risk_coverage_accepts_ties_together():
    curve = risk_coverage([1, 0, 0, 1], [0.9, 0.5, 0.9, 0.1])
    assert curve.coverage.tolist() == [0.5, 0.75, 1]
    assert curve.risk == pytest.approx([1 / 2, 1 / 3, 1 / 2])
    assert curve.area == pytest.approx(1 / 4 + 1 / 12 + 1 / 8)
    assert curve.excess_area == pytest.approx(curve.area - (1 / 3 + 1 / 2) / 4)
