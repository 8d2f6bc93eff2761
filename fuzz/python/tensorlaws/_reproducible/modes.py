"""Two modes of PyTorch. The one in ATen sees every op, and the one above it is a faster way in."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    DispatchKey,
    _are_functorch_transforms_active,
    _DisableTorchDispatch,
    _dispatch_tls_is_dispatch_key_included,
    _is_tracing,
)
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tensorlaws import kernels
from tensorlaws._reproducible import NotReproducible
from tensorlaws._reproducible.calling import KERNEL_TYPES, NoKernel
from tensorlaws._reproducible.pointwise import promoted
from tensorlaws._reproducible.tables import (
    ARITHMETIC,
    DIRECT,
    EXACT,
    EXTREMA,
    INEXACT_OPTIONS,
    KERNELS,
    QUERIES,
    REARRANGING,
    SHORTCUTS,
)

EVERY_OP_KEY = DispatchKey.Python
# A subclass of Tensor may need ATen's dispatch, which the shortcuts turn off.
PLAIN_TENSORS = frozenset({Tensor, torch.nn.Parameter})
PLAIN_OPERANDS = PLAIN_TENSORS | {int, float}
PLAIN_ARGUMENTS = PLAIN_OPERANDS | {bool, str, list, tuple, type(None), torch.Size, torch.dtype}
# The keywords that no shortcut has a parameter for.
OTHER_SPELLINGS = frozenset({"out", "axis", "keepdims", "mat1", "mat2", "out_dtype"})


def refusal(op: str, why: object) -> NotReproducible:
    return NotReproducible(f"{op} {why}, so it cannot run inside tensorlaws.reproducible()")


def rounds(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex() or tensor.is_quantized)


def tensors_in(*values: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


class Shortcuts(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        # This runs thousands of times for each token, so it calls no helper.
        if func in QUERIES and not kwargs:
            return func(*args)
        if func in REARRANGING:
            if args and type(args[0]) in PLAIN_TENSORS:
                with _DisableTorchDispatch():
                    return func(*args, **kwargs) if kwargs else func(*args)
        elif func in ARITHMETIC:
            if not kwargs and len(args) <= 2 and PLAIN_OPERANDS.issuperset(map(type, args)):
                with _DisableTorchDispatch():
                    result = func(*args)
                dtype = result.dtype
                if dtype is torch.float32 or (
                    not dtype.is_complex and getattr(args[-1], "dtype", dtype) is args[0].dtype
                ):
                    return result
        elif func in SHORTCUTS and not (
            # Each of these must see the op, and a shortcut would hide it.
            _are_functorch_transforms_active() or _is_tracing() or forward_ad._current_level >= 0
        ):
            kwargs = kwargs or {}
            if func in DIRECT and (result := DIRECT[func](*args, **kwargs)) is not None:
                return result
            if (
                PLAIN_ARGUMENTS.issuperset(map(type, (*args, *kwargs.values())))
                and getattr(
                    args[0] if args else kwargs.get("input", kwargs.get("query")), "dtype", None
                )
                in KERNEL_TYPES
                and OTHER_SPELLINGS.isdisjoint(kwargs)
            ):
                return self.take_shortcut(func, args, kwargs)
        elif func is torch.cat and args and PLAIN_TENSORS.issuperset(map(type, args[0])):
            with _DisableTorchDispatch():
                return func(*args, **(kwargs or {}))
        if not _dispatch_tls_is_dispatch_key_included(EVERY_OP_KEY):
            # inference_mode takes these away from a generator that it decorates, at each `yield`.
            for key in (EVERY_OP_KEY, DispatchKey.PythonTLSSnapshot):
                torch._C._dispatch_tls_set_dispatch_key_included(key, True)
        return func(*args, **kwargs) if kwargs else func(*args)

    @staticmethod
    def take_shortcut(func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if torch.is_autocast_enabled("cpu"):
            raise refusal(func.__name__, "has no kernel under torch.autocast")
        try:
            with _DisableTorchDispatch():
                return SHORTCUTS[func](*args, **kwargs)
        except NoKernel as why:
            raise refusal(func.__name__, why) from None


class EveryOp(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(
        self,
        func: Any,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        inputs = tensors_in(args, kwargs)
        if any(torch._C._dispatch_keys(x).has(DispatchKey.Python) for x in inputs):
            # The subclass then does its work in ops that come back here.
            return NotImplemented
        # Under inference_mode, ops that are made of others arrive whole.
        with self:
            result = func.decompose(*args, **kwargs)
        if result is not NotImplemented:
            return result
        try:
            with torch._C.DisableTorchFunction():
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
        raise NoKernel("has no kernel")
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


class Innermost(threading.local):
    """The arguments of this thread's innermost `reproducible`, or None outside any."""

    arguments: tuple[int | None, str | None] | None = None


INNERMOST = Innermost()


def require_ieee_mode() -> None:
    """The kernels set their own mode, but the exact ops that PyTorch keeps run in the caller's."""
    least = float.fromhex("0x1p-1074")
    if least + least == 0 or 1 + least != 1 or 1 - least != 1:
        raise NotReproducible(
            "this thread flushes subnormals or does not round to nearest; before "
            "tensorlaws.reproducible(), call torch.set_flush_denormal(False)"
        )


# What each open block, in any thread, will restore.
SAVED_THREADS: list[int] = []


@contextmanager
def one_pytorch_thread() -> Iterator[None]:
    """PyTorch's idle threads spin, and would take the cores from ours."""
    own = torch.get_num_threads()
    # A thread that starts during another's block has inherited its 1.
    saved = max([own, *SAVED_THREADS]) if own == 1 else own
    SAVED_THREADS.append(saved)
    try:
        torch.set_num_threads(1)
        yield
    finally:
        torch.set_num_threads(saved)
        SAVED_THREADS.remove(saved)


@contextmanager
def intercepting(threads: int | None, instruction_set: str | None) -> Iterator[None]:
    if threads is not None and (type(threads) is not int or threads < 1):
        raise ValueError(f"threads must be a whole number from 1, or None, not {threads!r}")
    if instruction_set not in (None, *kernels.instruction_sets):
        known = ", ".join(kernels.instruction_sets)
        raise ValueError(f"this machine has no instruction set {instruction_set!r}, only {known}")
    require_ieee_mode()
    outer = INNERMOST.arguments
    try:
        INNERMOST.arguments = (threads, instruction_set)
        kernels._set_defaults(threads, instruction_set)
        if outer is not None:
            yield
            return
        with one_pytorch_thread(), torch.no_grad(), EveryOp(), Shortcuts():
            yield
    finally:
        INNERMOST.arguments = outer
        kernels._set_defaults(*(outer or (None, None)))
