"""The errors that symreject raises on purpose, and what their messages share."""

import numbers

_LONGEST_SHOWN = 80


class InputError(ValueError):
    """The input makes no sense as given. The message says where, and what would mend it."""


class LimitError(InputError):
    """The input is past a documented limit of size, nesting or time."""


def brief(value: object) -> str:
    """A caller's value for a message: its `repr`, cut short, even if it is too deep or too long to have one."""
    try:
        text = repr(value)
    except (RecursionError, ValueError):
        return f"a very large {type(value).__name__}"
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 3] + "..."


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """A count that a caller gave as `name`. `most` is a limit, not part of its meaning."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {brief(value)}")
    if most is not None and int(value) > most:
        raise LimitError(f"{name} can be {most:,} at most, not {brief(value)}")
    return int(value)
