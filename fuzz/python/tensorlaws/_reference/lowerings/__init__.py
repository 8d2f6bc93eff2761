"""PyTorch's ops in terms of the primitives. Its own decompositions bring the others down to these.

A lowering is itself traced, so it may use any op that does not lead back to it.
"""

from tensorlaws._reference.lowerings import creation, elementwise, indexing, rows, windows
from tensorlaws._reference.lowerings.table import LOWERINGS

__all__ = ["LOWERINGS", "creation", "elementwise", "indexing", "rows", "windows"]
