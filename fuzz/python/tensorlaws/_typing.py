"""The types that the stubs name."""

from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray


class Tensor(Protocol):
    """A NumPy array, or any other tensor on the CPU that speaks DLPack."""

    def __dlpack_device__(self) -> Any: ...


Operand: TypeAlias = Tensor | float | np.float32 | np.float16
# A result has the dtype of the first tensor, which the stubs do not follow.
Array: TypeAlias = NDArray[np.float32]
Out = TypeVar("Out", bound=Tensor)
