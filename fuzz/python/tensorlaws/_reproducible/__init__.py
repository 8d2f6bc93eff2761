"""Runs PyTorch's CPU ops on our kernels. PyTorch is imported only when that begins."""

from collections.abc import Iterator
from contextlib import contextmanager

from tensorlaws._frameworks import import_library


class NotReproducible(RuntimeError):
    """Inside `reproducible`, an op was called that could change a bit and has no kernel."""

    __module__ = "tensorlaws"


@contextmanager
def reproducible(threads: int | None = None, instruction_set: str | None = None) -> Iterator[None]:
    """Inside, this thread's PyTorch ops give the same bits for any batch, threads and processor.

    It is for inference on the CPU, and turns gradients off. An op that could change a bit and has
    no kernel raises `NotReproducible`. `threads` is by default one for each core, and
    `instruction_set` the first of `tensorlaws.kernels.instruction_sets`.
    """
    import_library("torch")
    from tensorlaws._reproducible.modes import intercepting

    with intercepting(threads, instruction_set):
        yield
