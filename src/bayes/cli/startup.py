"""Importing the libraries takes longer than any homework problem, so the parts never used are put off."""

import importlib.util
import os
import sys
from types import ModuleType
from typing import Any


def prepare_libraries(threads: bool) -> None:
    """Call before numpy is first imported; later it does nothing."""
    if "numpy" in sys.modules:
        return
    if not threads:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import numpy

    # scipy touches every attribute of numpy, which would import these.
    for name in ("testing", "f2py", "ma", "polynomial", "random", "char", "ctypeslib"):
        if name not in vars(numpy):
            setattr(numpy, name, _deferred(f"numpy.{name}"))
    # plotext builds its interactive manual on import.
    manual: Any = ModuleType("plotext._doc.doc")
    manual.docs = None
    sys.modules.setdefault(manual.__name__, manual)


def _deferred(name: str) -> ModuleType:
    """A module that is imported when one of its attributes is first used."""
    spec = importlib.util.find_spec(name)
    assert spec is not None and spec.loader is not None
    spec.loader = importlib.util.LazyLoader(spec.loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
