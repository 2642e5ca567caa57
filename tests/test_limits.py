"""The page of limits gives the numbers that the code enforces."""

from pathlib import Path
from pkgutil import resolve_name

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "limits.md").read_text(encoding="utf-8")
# How a row starts, and the constant behind it.
ROWS = {
    "characters of formula text": "formula.syntax:MOST_CHARACTERS",
    "nesting in text": "formula.syntax:MOST_NESTING",
    "nesting in a SymPy": "formula.reading:MOST_DEPTH",
    "digits of a number, also": "formula.sizes:MOST_DIGITS",
    "digits of a number under": "formula.sizes:_MOST_ROOTED_DIGITS",
    "a number whose factorial": "formula.sizes:_MOST_FACTORIAL",
    "seconds for a claim": "checker.verify:DEFAULT_TIMEOUT",
    "seconds of that for": "checker.decision:_MEND_SECONDS",
    "terms of a sum that is written": "checker.core.sums:_MOST_WRITTEN_OUT",
    "terms of a sum that is evaluated": "formula.series:_MOST_TERMS",
    "rows of a matrix": "checker.core.entrywise:_LARGEST",
    "rows of matrices": "checker.core.entrywise:_LARGEST_SEMIDEFINITE",
    "different entries": "checker.small_data:_MOST_DISTINCT",
    "terms of longer data": "checker.small_data:_MOST_ALIKE_TERMS",
    "independent random": "checker.small_laws:_MOST_COORDINATES",
    "bytes in a file": "documents.source.macros:MAX_BYTES",
    "included files": "documents.source.macros:MAX_INPUTS",
    "tokens from macros": "documents.source.macros:MAX_EXPANSION",
    "symbols in one side": "documents.syntax.parser:MAX_TOKENS",
    "nesting in one side": "documents.syntax.parser:MAX_DEPTH",
    "digits of a number in a step": "documents.syntax.parser:MAX_DIGITS",
    "time for a whole step": "documents.judging.judge:_HARD_LIMIT",
    "`jobs`": "documents.check:_MOST_JOBS",
    "classes in": "reject.costs:_MOST_CLASSES",
    "cases of a model": "models.oracle:MOST_CASES",
    "terms of a sum over counts": "laws.events:_MOST_TERMS",
    "draws in `rule": "models.rules:_MOST_DRAWS",
    "draws in a law": "laws.law:_MOST_DRAWS",
    "order of a law": "laws.law:_HIGHEST_MOMENT",
    "joint unknowns": "checker.core.functional.motion:MOST_UNKNOWNS",
    "pairs of rows": "functionals.averages:MOST_PAIRS",
    "arguments and outputs": "kernels.request:MOST_OPERANDS",
    "distinct subexpressions": "kernels.request:MOST_PARTS",
    "terms of a finite sum": "kernels.methods.sums:MOST_SUMMANDS",
    "terms of a series": "kernels.methods.sums:MOST_TERMS",
    "jumps in an integrand": "kernels.methods.scanning:MOST_CROSSINGS",
    "points in `accuracy`": "kernels.accuracy:MOST_POINTS",
    "`threads`": "kernels.arrays:MOST_THREADS",
    "entries in the cache": "kernels.cache:MOST_ENTRIES",
    "bytes in a table": "scores.table_files:MOST_BYTES",
    "lines within which": "scores.table_files:HEADER_ROWS",
    "steps in `--grid`": "cli.thresholds:_MOST_GRID_STEPS",
    "`resamples`": "scores.thresholds:_MOST_RESAMPLES",
    "`splits`": "scores.experiment:_MOST_SPLITS",
    "symbols in a formula for LaTeX": "typesetting.typesetter:MOST_SIZE",
    "nesting of the lists": "cli.proof_files:_MOST_DEPTH",
}


@pytest.mark.parametrize("start", ROWS)
def test_a_stated_limit_is_the_one_in_the_code(start):
    (row,) = (line for line in PAGE.splitlines() if line.startswith(f"| {start}"))
    assert row.split("|")[2].strip() == f"{resolve_name(f'symreject.{ROWS[start]}'):,.0f}"
