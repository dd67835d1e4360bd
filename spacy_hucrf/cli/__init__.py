"""`hucrf <verb>`: one module a verb, or a few related verbs.

Every command imports this package, spaCy's too, so verbs import their heavy modules when they run.
"""

import importlib
import pkgutil

from ._app import app

__all__ = ["app"]

for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        importlib.import_module(f"{__name__}.{_module.name}")
