"""Sends an op to a kernel, or to PyTorch if it is exact, or refuses it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch.utils._pytree import tree_leaves

from tensorlaws._reproducible import NotReproducible
from tensorlaws._reproducible.calling import KERNEL_TYPES, NoKernel
from tensorlaws._reproducible.pointwise import promoted
from tensorlaws._reproducible.tables import EXACT, EXTREMA, FUSED, INEXACT_OPTIONS, KERNELS

# PyTorch itself registers nothing for this key. It comes before autograd's, so an op that is made
# of others arrives whole.
KEY_NAME = "TESTING_ONLY_GenericMode"
KEY = torch._C._dispatch_key_parse(KEY_NAME)
ONLY_KEY = torch._C.DispatchKeySet(KEY)


def refusal(op: str, why: object) -> NotReproducible:
    return NotReproducible(f"{op} {why}, so it cannot run inside tensorlaws.reproducible()")


def rounds(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex() or tensor.is_quantized)


def tensors_in(*values: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def subclasses_among(inputs: list[Tensor]) -> tuple[type[Tensor], ...]:
    """Those that handle ops themselves, unless one of them has just passed this op on."""
    if torch._C._dispatch_tls_is_dispatch_key_excluded(DispatchKey.Python):
        return ()
    types = (type(x) for x in inputs if torch._C._dispatch_keys(x).has(DispatchKey.Python))
    return tuple(dict.fromkeys(types))


def route(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction():
        inputs = tensors_in(args, kwargs)
        subclasses = subclasses_among(inputs)
        is_fused = func.name() in FUSED and inputs[0].dtype in KERNEL_TYPES and inputs[0].is_cpu
        if subclasses or not is_fused:
            result = func.decompose(*args, **kwargs)
            if result is not NotImplemented:
                return result
        # A subclass does its work in ops that come back here.
        for subclass in subclasses:
            result = subclass.__torch_dispatch__(func, subclasses, args, kwargs)
            if result is not NotImplemented:
                return result
        try:
            if subclasses:
                raise NoKernel(f"is not implemented by {subclasses[0].__name__}")
            with torch._C._ExcludeDispatchKeyGuard(ONLY_KEY):
                return run_op(func, args, kwargs, inputs)
        except NoKernel as why:
            raise refusal(str(func), why) from None


def run_op(func: Any, args: Sequence[Any], kwargs: dict[str, Any], inputs: list[Tensor]) -> Any:
    is_view = func.is_view or torch.Tag.inplace_view in func.tags
    if is_view or func.namespace == "profiler" or (inputs and all(x.is_meta for x in inputs)):
        return func(*args, **kwargs)
    full_name = func.overloadpacket.__name__ if func.namespace == "aten" else ""
    name = full_name.removesuffix("_")
    # Work on integers is exact, but for random numbers and the order of ties.
    is_open = name in ("sort", "topk") or torch.Tag.nondeterministic_seeded in func.tags
    if full_name and not is_open and not any(map(rounds, inputs)):
        result = func(*args, **kwargs)
        if not any(rounds(x) and not x.is_meta for x in tensors_in(result)):
            return result
    if name in ("mul", "div", "reciprocal", "abs") and any(x.is_complex() for x in inputs):
        raise NoKernel("has no kernel for complex numbers")
    if name in ("add", "sub", "rsub", "mul", "div"):
        args = promoted(args)
    if name in EXACT and not any(kwargs.get(option) for option in INEXACT_OPTIONS):
        return func(*args, **kwargs)
    if name in EXTREMA:
        result = func(*args, **kwargs)
        for tensor in filter(rounds, tensors_in(result)):
            tensor.add_(0.0)
        return result
    if name not in KERNELS:
        is_dropout = name in ("bernoulli", "native_dropout")
        raise NoKernel("has no kernel" + is_dropout * " (for a dropout, call the model's eval())")
    if torch.is_autocast_enabled("cpu"):
        raise NoKernel("has no kernel under torch.autocast")
    return run_kernel(func, name, args, kwargs)


def run_kernel(func: Any, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Each kernel makes new tensors, which are copied if the op writes into given ones."""
    keywords = [argument.name for argument in func._schema.arguments if argument.is_out]
    outs = [kwargs[keyword] for keyword in keywords]
    options = {key: value for key, value in kwargs.items() if key not in keywords}
    if outs and name in ("sum", "mean", "cumsum") and options.get("dtype") is None:
        options["dtype"] = outs[0].dtype
    result = KERNELS[name](*args, **options)
    if not func._schema.is_mutable:
        return result
    for out, tensor in zip(outs or args[:1], tensors_in(result), strict=True):
        if not torch.can_cast(tensor.dtype, out.dtype):
            raise RuntimeError(f"{func} gives {tensor.dtype}, which cannot be cast to {out.dtype}")
        (out.resize_(tensor.shape) if outs and out.shape != tensor.shape else out).copy_(tensor)
    return tuple(outs) if len(outs) > 1 else (outs or args)[0]
