import math

import numpy as np
import pytest
from scipy import integrate, optimize, special


class Contaminated:
    """(1 - ε)·Gamma(shape) + ε·(a point mass), with nothing from the package."""

    def __init__(self, epsilon, point, shape=3):
        self.epsilon, self.point, self.shape = epsilon, point, shape

    def mean(self, g, *kinks):
        def weighted(z):
            return g(z) * z ** (self.shape - 1) * math.exp(-z) / math.gamma(self.shape)

        smooth = integrate.quad(weighted, 0, 60, points=[k for k in kinks if 0 < k < 60], epsabs=1e-13, epsrel=1e-13)[0]
        return (1 - self.epsilon) * smooth + self.epsilon * g(self.point)

    def cdf(self, c):
        return (1 - self.epsilon) * special.gammainc(self.shape, max(c, 0)) + self.epsilon * (self.point <= c)

    def quantile(self, p):
        return optimize.brentq(lambda c: self.cdf(c) - p, 1e-3, 30, xtol=1e-15)


@pytest.fixture
def differences():
    """The first two derivatives in ε of a function of the contaminated law, by central differences."""

    def derivatives(functional, point, step=1e-3):
        values = [functional(Contaminated(i * step, point)) for i in (-2, -1, 0, 1, 2)]
        return np.dot(values, [1, -8, 0, 8, -1]) / (12 * step), np.dot(values, [-1, 16, -30, 16, -1]) / (12 * step**2)

    return derivatives
