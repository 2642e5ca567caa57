"""The thresholds and the 36 risks of the diabetes experiment, recomputed from the tables as they are printed.

The numbers are from Tables 1 to 3 of Santos-Pereira and Pires (2005). Two rows are faulty: see docs/misprints.md.
"""

import sympy as sp

import symreject as sr

# Table 2: FPR, TPR, FNR, TNR, RP and RN. Beside each row stand the cells of Table 3 that follow from it, by case.
_TABLES_2_AND_3 = [
    (
        "LDA",
        "none",
        (0.34, 0.83, 0.17, 0.66, 0, 0),
        {"a": -193.5, "b": -92.5, "c": -42.0, "d": -16.8, "e": -8.3, "f": 8.8, "g": 42.8},
    ),
    ("LDA", "chow", (0.23, 0.80, 0.17, 0.54, 0.03, 0.23), {"e": -7.4}),
    ("LDA", "chow", (0.02, 0.67, 0.03, 0.34, 0.30, 0.64), {"f": -7.3}),
    ("LDA", "chow", (0.02, 0.47, 0.00, 0.15, 0.53, 0.83), {"g": 1.0}),
    ("LDA", "roc", (0.02, 0.67, 0.10, 0.38, 0.23, 0.60), {"f": -3.7}),
    ("LDA", "roc", (0.02, 0.63, 0.10, 0.38, 0.27, 0.60), {"g": 5.5}),
    (
        "LD",
        "none",
        (0.28, 0.77, 0.23, 0.72, 0, 0),
        {"a": -192.8, "b": -92.1, "c": -41.8, "d": -16.6, "e": -8.0, "f": 9.1, "g": 43.4},
    ),
    ("LD", "chow", (0.15, 0.77, 0.20, 0.68, 0.03, 0.17), {"e": -11.1}),
    ("LD", "chow", (0.02, 0.67, 0.13, 0.40, 0.20, 0.58), {"f": -2.2}),
    ("LD", "chow", (0.02, 0.40, 0.00, 0.19, 0.60, 0.79), {"g": 1.6}),
    ("LD", "roc", (0.02, 0.63, 0.14, 0.45, 0.23, 0.53), {"f": -1.9}),
    ("LD", "roc", (0.02, 0.50, 0.13, 0.45, 0.37, 0.53), {"g": 10.7}),
    (
        "MLP",
        "none",
        (0.28, 0.70, 0.30, 0.72, 0, 0),
        {"a": -181.8, "b": -86.0, "c": -38.1, "d": -14.2, "e": -4.4, "f": 15.3, "g": 54.5},
    ),
    ("MLP", "chow", (0.21, 0.70, 0.30, 0.68, 0.00, 0.11), {"e": -5.1}),
    ("MLP", "chow", (0.11, 0.53, 0.14, 0.55, 0.33, 0.34), {"f": 2.9}),
    ("MLP", "chow", (0.00, 0.37, 0.07, 0.36, 0.56, 0.64), {"g": 5.1}),
    ("MLP", "roc", (0.07, 0.00, 0.57, 0.20, 0.73, 0.43), {"f": 47.9}),
    ("MLP", "roc", (0.07, 0.00, 0.00, 0.00, 0.93, 1.00), {"g": 21.3}),
]
_costs = sr.Costs.diabetes_cases()


def _risk(case, rates):
    return _costs[case].risk(dict(zip(("fpr", "tpr", "fnr", "tnr", "rp", "rn"), rates, strict=True)), [0.35, 0.65])


def _all_within(tolerance, pairs):
    """The claim that each computed number is this close to the printed one."""
    gaps = ", ".join(f"abs({computed} - ({printed}))" for computed, printed in pairs)
    return sr.verify(f"max({gaps}) <= {tolerance}")


# Cases a to d reject nothing and cut at 1/3. For the others, Table 2 prints the thresholds to two decimals.
no_rejection = _all_within(0, [(cut, sp.Rational(1, 3)) for case in "abcd" for cut in _costs[case].thresholds])
thresholds = _all_within(
    0.005,
    zip([cut for case in "efg" for cut in _costs[case].thresholds], (0.3, 0.38, 0.17, 0.58, 0.09, 0.75), strict=True),
)
table_3 = _all_within(
    0.05, [(_risk(case, rates), cell) for *_, rates, cells in _TABLES_2_AND_3 for case, cell in cells.items()]
)

# The rows of MLP with ROC thresholds in cases f and g, with FPR and TPR exchanged, and FNR and TNR.
repaired = _all_within(
    0.05, [(_risk("f", (0, 0.07, 0.20, 0.57, 0.73, 0.43)), 10.2), (_risk("g", (0, 0.07, 0, 0, 0.93, 1)), 11.0)]
)
