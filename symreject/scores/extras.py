"""The one optional library that this package uses."""

from collections.abc import Iterator
from contextlib import contextmanager

from symreject.errors import InputError


class MissingExtraError(InputError, ImportError):
    """An optional library is needed, and is not installed."""


@contextmanager
def needing_scikit_learn(user: str) -> Iterator[None]:
    """Around imports from scikit-learn: if they fail, say that `user` needs it and how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"{user} needs scikit-learn, which is optional: pip install scikit-learn") from error
