import pytest

from symreject.documents.check import check_document


@pytest.fixture
def check(tmp_path):
    """Check a document given as text."""

    def checked(text, name="paper.tex", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return check_document(tmp_path / name, timeout=20, **options)

    return checked


@pytest.fixture
def statuses(check):
    """The status of each step of a document given as text."""
    return lambda text, name="paper.tex", **options: [step.status for step in check(text, name, **options).steps]
