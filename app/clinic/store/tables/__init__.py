"""The tables, with one module for each subject. A change here needs a migration."""

import importlib
import pkgutil

# Erasure, backups and migrations go through every table, so each module is loaded with any other.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
