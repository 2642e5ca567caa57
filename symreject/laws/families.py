"""The table of families, which proofs trust. Each is in standard form; `NamedLaw` adds location and scale."""

from symreject.laws import bounded_families, count_families, line_families
from symreject.laws.family import Family

FAMILIES = {row.name: row for part in (line_families, bounded_families, count_families) for row in part.ROWS}


def family_named(name: str) -> Family:
    """The row of the table."""
    return FAMILIES[name]
