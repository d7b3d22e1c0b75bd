"""What workers have loaded before they fork, so that a job starts at once: the views, and all they call."""

import gc
import os
from importlib import import_module
from pkgutil import walk_packages

os.nice(10)  # sliders come first, and workers inherit this

for _module in walk_packages(import_module("nhmodel.report").__path__, "nhmodel.report."):
    import_module(_module.name)
for _entry in import_module("dashboard.catalogue").ENTRIES.values():
    _entry.view_class()

gc.freeze()  # a worker's collections then leave the shared memory untouched
