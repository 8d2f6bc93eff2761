"""Catches one thread's ops with a key of PyTorch's dispatcher.

A mode in Python would be called for every view too, which alone slows generation by a tenth. With
a key, the commonest exact ops never leave C++.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch._library.utils import lookup_op
from torch.library import Library, fallthrough_kernel

from tensorlaws import kernels
from tensorlaws._reproducible import NotReproducible
from tensorlaws._reproducible.routing import KEY, KEY_NAME, route
from tensorlaws._reproducible.tables import DIRECT, UNSEEN

op_named = cache(lookup_op)


def route_named(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return route(op_named(name), *args, **kwargs)


def try_directly(direct: Callable[..., Any], name: str, /, *args: Any, **kwargs: Any) -> Any:
    result = direct(*args, **kwargs)
    return route_named(name, *args, **kwargs) if result is None else result


def handler_of(name: str) -> Callable[..., Any]:
    if name in DIRECT:
        return partial(try_directly, DIRECT[name], name)
    is_unseen = name.removeprefix("aten::").partition(".")[0] in UNSEEN
    return fallthrough_kernel if is_unseen else partial(route_named, name)


def register() -> list[Library]:
    """None of this acts in a thread that has not turned the key on."""
    libraries = {namespace: Library(namespace, "IMPL") for namespace in ("_", "aten", "profiler")}
    libraries["_"].fallback(route, KEY_NAME)
    # PyTorch cannot call a fallback under a dispatch mode, or for a subclass of Tensor.
    for name in torch._C._dispatch_get_all_op_names():
        if library := libraries.get(name.partition("::")[0]):
            library.impl(name, handler_of(name), KEY_NAME)
    return list(libraries.values())


# What a library has registered ends with it.
LIBRARIES = register()


class WithoutFusion:
    """Turns off `torch.compile`, whose code goes round the dispatcher, and the fused layers of
    `torch.nn`. Both settings belong to the process, so the last thread to leave restores them."""

    def __init__(self) -> None:
        self.lock, self.users, self.undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.undo.enter_context(torch.compiler.set_stance("force_eager"))
                layers = torch.backends.mha
                self.undo.callback(layers.set_fastpath_enabled, layers.get_fastpath_enabled())
                layers.set_fastpath_enabled(False)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.undo.close()


WITHOUT_FUSION = WithoutFusion()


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


@contextmanager
def intercepting(threads: int | None, instruction_set: str | None) -> Iterator[None]:
    if threads is not None and (type(threads) is not int or threads < 1):
        raise ValueError(f"threads must be a whole number from 1, or None, not {threads!r}")
    if instruction_set not in (None, *kernels.instruction_sets):
        known = ", ".join(kernels.instruction_sets)
        raise ValueError(f"this machine has no instruction set {instruction_set!r}, only {known}")
    require_ieee_mode()
    outer, torch_threads = INNERMOST.arguments, torch.get_num_threads()
    try:
        INNERMOST.arguments = (threads, instruction_set)
        kernels._set_defaults(threads, instruction_set)
        if outer is not None:
            yield
            return
        # PyTorch's idle threads spin, and would take the cores from ours.
        torch.set_num_threads(1)
        with torch.no_grad(), WITHOUT_FUSION, torch._C._IncludeDispatchKeyGuard(KEY):
            yield
    finally:
        INNERMOST.arguments = outer
        kernels._set_defaults(*(outer or (None, None)))
        torch.set_num_threads(torch_threads)
