"""One file for each kind of connection. Kinds that share a mechanism share a file that starts with `_`."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
