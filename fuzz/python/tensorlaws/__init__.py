"""Tests tensor kernels against a proved specification, with no tolerance to guess.

`check` tests a function against a built-in op or a PyTorch reference. `assert_conforms` and
`assert_matches` test one output, and `check_compiler` a compiler. `tensorlaws.kernels` has kernels
that match the specification bit for bit, and `reproducible` runs a PyTorch model on them.
"""

from importlib.metadata import version as _version

from tensorlaws._arrays import assert_conforms, assert_matches, oracle
from tensorlaws._check import check, replay
from tensorlaws._check_compiler import check_compiler
from tensorlaws._refusal import Refusal
from tensorlaws._report import Failure, Finding, Report
from tensorlaws._reproducible import NotReproducible, reproducible
from tensorlaws._target import Unsupported

__version__ = _version("tensorlaws")
__all__ = [
    "Failure",
    "Finding",
    "NotReproducible",
    "Refusal",
    "Report",
    "Unsupported",
    "assert_conforms",
    "assert_matches",
    "check",
    "check_compiler",
    "oracle",
    "replay",
    "reproducible",
]
