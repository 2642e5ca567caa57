"""With uniform costs the best rule is Chow's, with the threshold t = (Cr − Cc)/(Ce − Cc)."""

import symreject as sr

_costs = sr.Costs.from_matrix([["C_c", "C_e", "C_e"], ["C_e", "C_c", "C_e"], ["C_e", "C_e", "C_c"]], reject="C_r")
_risk_of_group_1 = _costs.conditional_risks(["p_1", "p_2", "1 - p_1 - p_2"])[0]

conditional_risk = sr.derive(_risk_of_group_1, title="The conditional risk").equals("C_c + (C_e - C_c)*(1 - p_1)")

acceptance = (
    sr.derive(_risk_of_group_1 <= _costs.reject, ["C_c < C_e"], title="When a decision is accepted")
    .where({"t": "(C_r - C_c)/(C_e - C_c)"})
    .iff("p_1 >= 1 - t")
)

# The greatest of c posteriors is at least 1/c, so t ≥ 1 − 1/c rejects nothing.
never_rejects = sr.verify("max(p_1, p_2, 1 - p_1 - p_2) >= 1 - t", assume=["t >= 1 - 1/3"])

# A rule that minimises E + tR is not beaten in its error rate by one that rejects no more.
least_error = sr.verify("E_1 <= E_2", assume=["E_1 + t*R_1 <= E_2 + t*R_2", "R_2 <= R_1", "t >= 0"])
