"""Imports a file by its path. A finding's script has a copy of this file."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType


def import_file(file: str) -> ModuleType:
    """Its siblings can be imported, but it does not hide a library that has its name."""
    path = Path(os.path.abspath(file))
    name = path.stem
    is_free = name.isidentifier() and name not in sys.modules
    if is_free and (other := importlib.util.find_spec(name)):
        is_free = other.origin == str(path)
    sys.path.insert(0 if is_free or not name.isidentifier() else len(sys.path), str(path.parent))
    spec = importlib.util.spec_from_file_location(name if is_free else "_file_under_test", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
