"""The operations that a back end without code of its own for them can build from others."""

from collections.abc import Callable

from symreject.kernels import incomplete, special
from symreject.kernels.arithmetics import doubled, scales
from symreject.kernels.graph import Node, call

FOR_PAIRS: dict[str, Callable[..., Node]] = {
    function.__name__: function
    for function in (
        *(scales.order, scales.scaled, scales.common_order, scales.exp_order, scales.reduced_exp, scales.scaled_log),
        *(scales.size, scales.wide_sum, scales.wide_sum_order),
        *(doubled.rounded, doubled.sum_error, doubled.product_error, doubled.quotient_error, doubled.expm1_error),
    )
}
DEFINITIONS: dict[str, Callable[..., Node]] = {
    "max": special.maximum,
    "min": special.minimum,
    "times_exp": special.times_exp,
    "log_sum": special.log_sum,
    "moderate_exp": lambda x: call("exp", x),
    "rough_reciprocal": special.rough_reciprocal,
    "rough_log": special.rough_log,
    "exp_rest": special.exp_rest,
    "log_rest": special.log_rest,
    "scaled_tail": special.scaled_tail,
    "mean_excess": special.mean_excess,
    "far_quantile": special.far_quantile,
    "PhiInv": special.normal_quantile,
    "erfinv": special.erfinv,
    "stirling_rest": special.stirling_rest,
    **{name: special.polygamma(order) for order, name in enumerate(special.POLYGAMMAS)},
    "zeta": special.zeta,
    "GammaP": incomplete.gamma_p,
    "GammaQ": incomplete.gamma_q,
    "gamma_exponent": incomplete.gamma_exponent,
    "gamma_factor": incomplete.gamma_factor,
    "gamma_rest": incomplete.gamma_rest,
    "BetaI": incomplete.beta_i,
    "beta_exponent": incomplete.beta_exponent,
    "beta_factor": incomplete.beta_factor,
    **FOR_PAIRS,
}
