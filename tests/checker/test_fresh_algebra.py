"""Model-labelled claims about sums, moments and matrices that were written after the checker.

Beyond the fields of the other claim files, `matrices` gives each matrix symbol its numbers of rows and columns.
"""

import pytest
import sympy as sp
from claim_files import DATA, load

import symreject as sr

CLAIMS = load(DATA / "fresh_claims_algebra.jsonl")


def symbols_of(row):
    sizes = {"1": 1} | {str(symbol): symbol for symbol in row["symbols"]}
    shapes = row.get("matrices", {})
    return [*row["symbols"], *(sp.MatrixSymbol(name, *map(sizes.get, shape)) for name, shape in shapes.items())]


@pytest.mark.parametrize("row", CLAIMS, ids=lambda row: row["id"])
def test_a_fresh_claim_is_decided_rightly(row):
    verdict = sr.verify(row["claim"], row["assume"], symbols=symbols_of(row), suggest=False, timeout=120)
    assert verdict.status == ("proved" if row["truth"] else "refuted")
