from .errors import InputError as InputError
from .errors import LimitError as LimitError
