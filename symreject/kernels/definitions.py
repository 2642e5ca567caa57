"""The operations that a back end without code of its own for them can build from others."""

from collections.abc import Callable

from symreject.kernels import incomplete, special
from symreject.kernels.graph import Node

DEFINITIONS: dict[str, Callable[..., Node]] = {
    "max": special.maximum,
    "min": special.minimum,
    "times_exp": special.times_exp,
    "log_sum": special.log_sum,
    "scaled_tail": special.scaled_tail,
    "mean_excess": special.mean_excess,
    "PhiInv": special.normal_quantile,
    "erfinv": special.erfinv,
    "stirling_rest": special.stirling_rest,
    "digamma": special.digamma,
    "GammaP": incomplete.gamma_p,
    "GammaQ": incomplete.gamma_q,
    "gamma_exponent": incomplete.gamma_exponent,
    "gamma_factor": incomplete.gamma_factor,
    "BetaI": incomplete.beta_i,
    "beta_exponent": incomplete.beta_exponent,
    "beta_factor": incomplete.beta_factor,
}
