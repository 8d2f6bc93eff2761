"""Tensor kernels that give exactly the specified words: `from tensorlaws import kernels`."""

from tensorlaws._refusal import Refusal

__all__ = ["Refusal"]
