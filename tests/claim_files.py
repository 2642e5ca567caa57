"""The labelled claims in tests/data, as arguments for `verify`."""

import json
from pathlib import Path

import sympy as sp

DATA = Path(__file__).parent / "data"


def declared(name, domain):
    facts = dict.fromkeys(domain.split(), True)
    return (sp.IndexedBase if facts.pop("indexed", False) else sp.Symbol)(name, **facts)


def load(path):
    """Rows with `claim` and `assume` as text, `truth`, and `symbols` as SymPy declarations.

    In the file, `matrices` gives each matrix symbol its numbers of rows and columns.
    """
    rows = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    for row in rows:
        row["symbols"] = [declared(name, domain) for name, domain in row.get("symbols", {}).items()]
        sizes = {str(size): size for size in range(1, 10)} | {str(symbol): symbol for symbol in row["symbols"]}
        row["symbols"] += [sp.MatrixSymbol(n, *map(sizes.get, shape)) for n, shape in row.get("matrices", {}).items()]
        row["symbols"] += [sp.Function(name, real=True) for name in row.get("functions", [])]
    return rows
