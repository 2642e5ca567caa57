"""The errors that symreject raises on purpose."""


class InputError(ValueError):
    """The input makes no sense as given. The message says where, and what would mend it."""


class LimitError(InputError):
    """The input is past a documented limit of size, nesting or time."""
