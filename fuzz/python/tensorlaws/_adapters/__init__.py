"""Real libraries as targets."""

from tensorlaws._adapters import for_jax, for_numpy, for_onnxruntime, for_torch
from tensorlaws._adapters.adapter import AdapterTarget

ADAPTERS = {
    adapter.name: adapter
    for module in (for_torch, for_numpy, for_jax, for_onnxruntime)
    for adapter in module.ADAPTERS
}

__all__ = ["ADAPTERS", "AdapterTarget"]
