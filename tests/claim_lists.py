"""Claims listed under their expected verdicts: `[status]`, then lines of `claim | assumption; assumption`."""

import pytest
from claim_files import DATA

import symreject as sr


def listed(name):
    """Parameters (claim, assumptions, status) for pytest."""
    rows, status = [], None
    for line in filter(None, (DATA / name).read_text(encoding="utf-8").splitlines()):
        if line.startswith("["):
            status = line.strip("[]")
        else:
            claim, _, assumptions = line.partition(" | ")
            rows.append(pytest.param(claim, list(filter(None, assumptions.split("; "))), status, id=line))
    return rows


def labelled(**claims):
    """Parameters (text, status) for pytest, from lists of claims by their status."""
    return [pytest.param(text, status, id=text) for status, texts in claims.items() for text in texts]


def verdict_on(text, symbols, timeout=120):
    """The verdict on `claim; assumption; assumption`."""
    claim, *assumptions = text.split(";")
    return sr.verify(claim, assumptions, symbols=symbols, suggest=False, timeout=timeout)
