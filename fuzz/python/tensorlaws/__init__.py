"""Tests tensor kernels against a proved specification, with no tolerance to guess.

`check` tests a function, `assert_conforms` one output, and `tensorlaws.kernels` has kernels that
match the specification bit for bit.
"""

from importlib.metadata import version as _version

from tensorlaws._arrays import assert_conforms, oracle
from tensorlaws._check import check, replay
from tensorlaws._refusal import Refusal
from tensorlaws._report import Failure, Finding, Report
from tensorlaws._target import Unsupported

__version__ = _version("tensorlaws")
__all__ = [
    "Failure",
    "Finding",
    "Refusal",
    "Report",
    "Unsupported",
    "assert_conforms",
    "check",
    "oracle",
    "replay",
]
