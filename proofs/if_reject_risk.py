"""The influence function of the risk of a plug-in reject rule

The risk moves by its slope in each cut times that cut's influence function. Both slopes vanish at Chow's thresholds,
so for a rule that is consistent for them, such as LDA at normal classes, contamination matters only at second order.
"""

import sympy as sp
from sympy.stats import Normal

import symreject as sr

x, lo, hi, IF_lo, IF_hi, IF_C = sp.symbols("x c_lo c_hi IF_lo IF_hi IF_C", real=True)
w, d = sp.symbols("w d", positive=True)
fn, fp, tn, tp, r = sp.symbols("C_FN C_FP C_TN C_TP C_R", real=True)
NOTATION = {f"IF_{cut}": rf"\operatorname{{IF}}(x; c_\mathrm{{{cut}}})" for cut in ("lo", "hi", "C")}

# Reject within w of the 2-means cut-off, at any law and any costs.
_cutoff = sr.TwoMeans("square").cutoff
band = sr.PluginRule(_cutoff - w, _cutoff + w, sr.Costs(fn=fn, fp=fp, tn=tn, tp=tp, reject=r))
_g_lo = sr.prior(2) * (fp - r) * sr.density(lo, group=2) - sr.prior(1) * (r - tp) * sr.density(lo, group=1)
_g_hi = sr.prior(2) * (r - tn) * sr.density(hi, group=2) - sr.prior(1) * (fn - r) * sr.density(hi, group=1)

first_order = (
    sr.influence(band.theoretical_risk, x)
    .where({lo: band.lower, hi: band.upper, IF_C: sr.influence(_cutoff, x)})
    .equals((_g_lo + _g_hi) * IF_C)
    .titled("A band around the 2-means cut-off")
)

# LDA at N(0, 1) against N(d, 1), with the costs of case f of the paper.
costs = sr.Costs(fn=200, fp=100, tn=-25, tp=-50, reject=12.5)
model = sr.Model([Normal("X1", 0, 1), Normal("X2", d, 1)], priors=[0.35, 0.65])
lda = sr.PluginRule.lda(costs)
_cuts = {lo: sr.value(lda.lower, at=model), hi: sr.value(lda.upper, at=model)}
_cuts |= {name: sr.influence(cut, x, at=model, group=1) for name, cut in ((IF_lo, lda.lower), (IF_hi, lda.upper))}
_weights = (costs.fp - costs.reject) * sr.phi(lo - d), (costs.reject - costs.tn) * sr.phi(hi - d)

vanishes_at_chow = sr.influence(lda.theoretical_risk, x, at=model, group=1).equals(0).titled("LDA, to first order")
second_order = (
    sr.influence(lda.theoretical_risk, x, at=model, group=1, order=2)
    .where(_cuts)
    .equals(model.priors[1] * d * (_weights[0] * IF_lo**2 + _weights[1] * IF_hi**2))
    .titled("LDA, to second order")
)
