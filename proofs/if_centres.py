"""The influence functions of the centres of generalized 2-means

The centres solve one equation for each cluster. Differentiating both in ε, the moving boundary between the
clusters included, gives a linear system whose matrix is the Hessian of the objective.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr
from symreject import E, Indicator, X

x, T1, T2, C, kappa, a1, a2, u1, u2, Delta = sp.symbols("x T_1 T_2 C kappa a_1 a_2 u_1 u_2 Delta", real=True)
Omega = sp.Function("Omega")
_y = sp.Dummy("y", real=True)

means = sr.TwoMeans(penalty=Omega)


def _slope(distance, order=1):
    return sp.Subs(sp.diff(Omega(_y), _y, order), _y, distance)


def _psi(y):
    return sp.sign(y) * _slope(abs(y))


# The derivation names the centres T_1 and T_2, and the cut-off C.
_parts = {
    kappa: _slope((T2 - T1) / 2) * sr.density(C) / 2,
    # A jump of ψ at 0 adds its height times the density.
    a1: E(_slope(abs(X - T1), 2) * Indicator(X <= C)) + 2 * _slope(0) * sr.density(T1),
    a2: E(_slope(abs(X - T2), 2) * Indicator(X > C)) + 2 * _slope(0) * sr.density(T2),
    u1: _psi(x - T1) * Indicator(x < C),
    u2: _psi(x - T2) * Indicator(x > C),
    Delta: a1 * a2 - kappa * (a1 + a2),
}


def _restated(functional, name, numerator):
    return (
        sr.influence(functional, x).where(_parts).equals(numerator / Delta).titled(f"The influence function of {name}")
    )


left_centre = _restated(means.centres[0], "the left centre", (a2 - kappa) * u1 + kappa * u2)
right_centre = _restated(means.centres[1], "the right centre", kappa * u1 + (a1 - kappa) * u2)

# The square penalty at the balanced normal model.
mu, z, tau = sp.symbols("mu z tau", real=True)
sigma, delta = sp.symbols("sigma delta", positive=True)
model = sr.Model([Normal("X1", mu - sigma * delta, sigma), Normal("X2", mu + sigma * delta, sigma)])
cutoff_at_normal = (
    sr.influence(sr.TwoMeans("square").cutoff, x, at=model)
    .where({z: (x - mu) / sigma, tau: delta * (2 * sr.Phi(delta) - 1) + 2 * sr.phi(delta)})
    .equals(sigma * (z - tau * sp.sign(z)) / (1 - 2 * tau * sr.phi(delta)))
    .titled("The cut-off of 2-means at the balanced normal model")
)
