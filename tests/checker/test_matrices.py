"""Matrices of symbolic size, and written out. The true claims are textbook results."""

from functools import partial

import pytest
import sympy as sp
from claim_lists import labelled, verdict_on

from symreject.errors import InputError

n, p = sp.symbols("n p", positive=True, integer=True)
SHAPES = {"ABSQP": (n, n), "XU": (n, p), "V": (p, n), "C": (p, p), "uvy": (n, 1), "b": (p, 1)}
SYMBOLS = [n, p, sp.Symbol("s", positive=True)]
SYMBOLS += [sp.MatrixSymbol(name, *shape) for names, shape in SHAPES.items() for name in names]
HAT = "(X*inv(X.T*X)*X.T)"
FIT = "(inv(X.T*X)*X.T*y)"
RIDGE = "inv(X.T*X + s*eye(p))"

TRUE = [
    "(A*B).T = B.T*A.T",
    "inv(A*B) = inv(B)*inv(A)",
    "inv(A.T) = inv(A).T",
    "inv(t*A) = inv(A)/t",
    "(A + B)^2 = A^2 + 2*A*B + B^2; A*B = B*A",
    "inv(S).T = inv(S); S.T = S",
    "inv(A) - inv(B) = inv(A)*(B - A)*inv(B)",
    "inv(inv(A) + inv(B)) = A*inv(A + B)*B",
    "inv(A + U*C*V) = inv(A) - inv(A)*U*inv(inv(C) + V*inv(A)*U)*V*inv(A)",
    "inv(A + u*v.T) = inv(A) - inv(A)*u*v.T*inv(A)/(1 + v.T*inv(A)*u)",
    f"{RIDGE}*X.T = X.T*inv(X*X.T + s*eye(n))",
    f"{HAT}*{HAT} = {HAT}",
    f"{HAT}.T = {HAT}",
    f"X.T*(y - X*{FIT}) = 0",
    f"tr(eye(n) - {HAT}) = n - p",
    f"tr(P) = p; P = {HAT}",
    f"tr(X*{RIDGE}*X.T) = p - s*tr({RIDGE})",
    f"(y - X*{FIT}).T*(y - X*{FIT}) = y.T*y - y.T*{HAT}*y",
    "(y - X*b).T*(y - X*b) = y.T*y - 2*b.T*X.T*y + b.T*X.T*X*b",
    "exp(-(u - v).T*inv(S)*(u - v)/2) = exp(-u.T*inv(S)*u/2 + u.T*inv(S)*v - v.T*inv(S)*v/2); S.T = S",
    "u.T*inv(inv(A) + inv(B))*u = u.T*(A - A*inv(A + B)*A)*u",
    "u.T*A*u = tr(A*u*u.T)",
    "u.T*inv(A + u*u.T)*u = u.T*inv(A)*u/(1 + u.T*inv(A)*u)",
    "tr(U*V*A) = tr(V*A*U)",
    "(eye(n) - P)^2 = eye(n) - P; P*P = P",
    "(Q*u).T*(Q*v) = u.T*v; Q.T*Q = eye(n)",
    "Q*Q.T = eye(n); Q.T*Q = eye(n)",
    "inv(Q) = Q.T; Q.T*Q = eye(n)",
    "(eye(n) - ones(n, n)/n)^2 = eye(n) - ones(n, n)/n",
    "det(A*B) = det(A)*det(B.T)",
    "det(s*inv(A)) = s^n/det(A)",
    "det(Q.T*A*Q) = det(A); Q.T*Q = eye(n)",
    "det(eye(n) + U*V) = det(eye(p) + V*U)",
    "det(A + u*v.T) = det(A)*(1 + v.T*inv(A)*u)",
    "det(A + U*C*V) = det(inv(C) + V*inv(A)*U)*det(C)*det(A)",
    "log(det(s*S)) = n*log(s) + log(det(S)); S > 0",
    "b.T*X.T*X*b >= 0",
    "(y - X*b).T*(y - X*b) >= 0",
    "(u.T*v)^2 <= (u.T*u)*(v.T*v)",
    "(u - v).T*inv(S)*(u - v) >= 0; S > 0",
    f"y.T*{HAT}*y <= y.T*y",
    f"(y - X*b).T*(y - X*b) >= (y - X*{FIT}).T*(y - X*{FIT})",
    "X.T*X + s*eye(p) > 0",
    "Sum((y - w[i]*u).T*y, (i, 1, p)) = p*y.T*y - u.T*y*Sum(w[i], (i, 1, p))",
    "diff((y - t*u).T*(y - t*u), t) = -2*u.T*(y - t*u)",
    "inv(Matrix([[a, c], [c, d]])) = Matrix([[d, -c], [-c, a]])/(a*d - c^2)",
    "det(Matrix([[1, r, r], [r, 1, r], [r, r, 1]])) = (1 - r)^2*(1 + 2*r)",
    "Matrix([[1, r], [r, 1]]) > 0; -1 < r < 1",
]
FALSE = [
    "A*B = B*A",
    "(A*B).T = A.T*B.T",
    "(A*S).T = A*S; S.T = S; A.T = A",
    "inv(A + B) = inv(A) + inv(B)",
    "inv(A + U*C*V) = inv(A) - inv(A)*U*inv(C + V*inv(A)*U)*V*inv(A)",
    "inv(A + u*v.T) = inv(A) - inv(A)*u*v.T*inv(A)/(1 - v.T*inv(A)*u)",
    f"{HAT} = eye(n)",
    f"tr({HAT}) = n",
    "U*U.T = eye(n); U.T*U = eye(p)",
    "P.T = P; P*P = P",
    "det(Q) = 1; Q.T*Q = eye(n)",
    "u.T*A*v = v.T*A*u",
    "tr(A*B*S) = tr(B*A*S)",
    "det(s*A) = s*det(A)",
    "det(A + B) = det(A) + det(B)",
    "u.T*S*u >= 0; S.T = S",
    "u.T*u > 0",
    "u.T*S*u > 0; S > 0",
    "det(X.T*X) > 0",
    "A = B; A*u = B*u",
    "X.T*X > 0",
    "A[i, j] = A[j, i]",
    "S >= 0 or S < 0; S.T = S",
    "Matrix([[1, r], [r, 1]]) > 0; -1 <= r <= 1",
]


verdict = partial(verdict_on, symbols=SYMBOLS)


@pytest.mark.parametrize(("text", "status"), labelled(proved=TRUE, refuted=FALSE))
def test_a_claim_about_matrices_is_decided_rightly(text, status):
    assert verdict(text).status == status


@pytest.mark.parametrize("text", ["tr(2*A) = 2*tr(A); A > 0; A < 0", "inv(X*X.T)*X*X.T = eye(n); p < n"])
def test_a_claim_about_no_matrices_at_all_is_not_proved(text):
    assert verdict(text).status == "undecided"


def test_sides_of_different_shapes_are_bad_input():
    with pytest.raises(InputError, match=r"shapes \(1, 2\) and \(2, 1\)"):
        verdict("Matrix([[1, 2]]) = Matrix([[1], [2]])")


def test_an_inverse_is_listed_as_needing_a_determinant():
    assert [str(c) for c in verdict("A*inv(A) = eye(n)").conditions] == ["definedness: Determinant(A) != 0"]


def test_an_inverse_in_one_case_says_nothing_of_the_others():
    claim = "Piecewise((tr(inv(P)), det(P) != 0), (n, True)) + tr(P) = 2*n; P*P = P"
    assert verdict(claim).status == "refuted"


def test_a_counterexample_has_the_assumed_structure():
    found = verdict("P*A = A*P; P.T = P; P*P = P").counterexample
    projection, other = found["P"], found["A"]
    assert projection == projection.T == projection * projection
    assert projection * other != other * projection
