"""Verify statistical derivations, generate LaTeX and export fast numeric functions.

Start with `verify`, `derive`, `Model`, `influence`, `latex`, `compile`, `export` and `fit_thresholds`.
"""

import importlib.util as _importing

import lazy_loader as _lazy

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, _, __all__ = _lazy.attach_stub(__name__, __file__)

# Or `help(symreject)` and `from symreject import *` would fail without the optional library.
if _importing.find_spec("sklearn") is None:
    __all__ = sorted(set(__all__) - {"RejectClassifier", "cost_scorer", "run_experiment"})


def __dir__() -> list[str]:
    return list(__all__)
