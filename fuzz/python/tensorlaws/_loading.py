"""Converts between a function and the name by which another process can load it."""

import importlib
import os
import sys
from functools import reduce
from pathlib import Path
from typing import Any, cast

from tensorlaws._adapters import ADAPTERS, AdapterTarget
from tensorlaws._ops import takes_programs
from tensorlaws._options import parse_name
from tensorlaws._program_call import Template
from tensorlaws._program_target import ProgramTarget
from tensorlaws._source_file import import_file
from tensorlaws._target import Function, FunctionTarget, Target


def name_of(function: Function) -> str:
    """FILE:NAME or MODULE:NAME. Angle brackets mark one that cannot be loaded."""
    name = getattr(function, "__name__", type(function).__name__)
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    # Loading a script again would run it.
    if not module or module.__name__ == "__main__" or getattr(module, name, None) is not function:
        return f"<python>:{name.strip('<>')}"
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix == ".py" and file.is_relative_to(Path.cwd()) and not module.__package__:
        return f"{os.path.relpath(file)}:{name}"
    return f"{module.__name__}:{name}"


def load_target(name: str) -> Target:
    head, options = parse_name(name)
    if head in ADAPTERS:
        return AdapterTarget(ADAPTERS[head], options)
    if head.startswith("<"):
        raise ValueError("this function has no name to load it by; give another with --target")
    return target_for(load_function(head), head.rpartition(":")[2], options)


def target_for(
    function: Function, name: str, options: dict[str, Any], template: Template | None = None
) -> Target:
    if takes_programs(options):
        return ProgramTarget(function, name, options, template)
    return FunctionTarget(function, name, options)


def load_function(head: str) -> Function:
    if ":" not in head:
        raise ValueError(f"{head!r} must be FILE.py:FUNCTION or MODULE:FUNCTION")
    place, _, function = head.rpartition(":")
    if not place.endswith(".py"):
        sys.path.insert(0, os.getcwd())
    elif not os.path.isfile(place):
        raise ValueError(f"there is no file {place}")
    module = import_file(place) if place.endswith(".py") else importlib.import_module(place)
    found: Any = reduce(getattr, function.split("."), module)
    return cast(Function, found)
