"""Records what a function does with tensors, through PyTorch's dispatcher."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table, meta_table
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from tensorlaws._reference.lowerings import LOWERINGS, complex_numbers, indexing
from tensorlaws._reference.lowerings.table import require
from tensorlaws._reference.recorder import Recorder, Tensor, Untraceable, cast, copy_of

Handler = Callable[..., Any]

DEPENDS_ON_DATA = "depends on a tensor's values, as control flow and shapes in a reference must not"
# These read a tensor's memory without asking the dispatcher.
READS_MEMORY = {"tolist", "numpy", "data_ptr", "__array__", "__dlpack__"}
USERS_NAMES = {"_local_scalar_dense": "reading a number, as `if` and `.item()` do,"}
IGNORED = {"_assert_async", "_assert_tensor_metadata", "_assert_scalar"}


def name_of(op: Any) -> str:
    return str(op._schema.name).rpartition("::")[2]


def tensors_in(arguments: Sequence[Any]) -> Iterator[Tensor]:
    for argument in arguments:
        if isinstance(argument, list | tuple):
            yield from tensors_in(argument)
        elif isinstance(argument, torch.Tensor):
            yield argument


def refusing(op: Any) -> Handler:
    tags = {tag.name for tag in op.tags}
    if "nondeterministic_seeded" in tags:
        reason = "is random; put a module in eval mode, or make the random tensor an input"
    elif tags & {"data_dependent_output", "dynamic_output_shape"}:
        reason = DEPENDS_ON_DATA
    else:
        reason = "as another dtype is not supported" if op.is_view else "is not supported"

    def refuse(*_: object, **__: object) -> None:
        raise Untraceable(f"{USERS_NAMES.get(name_of(op), name_of(op))} {reason}")

    return refuse


def writing(result: Tensor, tensor: Tensor) -> Tensor:
    require(result.shape == tensor.shape, "a result does not have the shape of its destination")
    Recorder.current.get().write(tensor, cast(result, tensor.dtype))
    return tensor


def in_place(op: Any) -> Handler | None:
    """By way of the op that gives a new tensor."""
    name = name_of(op)
    plain = f"__{name[3:]}" if name.startswith("__i") else name.removesuffix("_")
    if plain == name or not hasattr(torch.ops.aten, plain):
        return None
    functional = LOWERINGS.get(plain) or getattr(torch.ops.aten, plain)
    return lambda tensor, *rest, **options: writing(functional(tensor, *rest, **options), tensor)


def with_out(op: Any) -> Handler | None:
    if [one.name for one in op._schema.arguments if one.is_out] != ["out"]:
        return None
    return lambda *rest, out, **options: writing(op.overloadpacket(*rest, **options), out)


def with_own_storage(handler: Handler) -> Handler:
    """An op that is no view must not give one, or a later write would reach its input."""

    def copied(result: Any) -> Any:
        if isinstance(result, list | tuple):
            return (list if isinstance(result, list) else tuple)(map(copied, result))
        return copy_of(result) if isinstance(result, torch.Tensor) else result

    return lambda *arguments, **options: copied(handler(*arguments, **options))


def with_pytorchs_strides(op: Any, result: Any, arguments: Sequence[Any], options: Any) -> Any:
    """An elementwise result is transposed if its operand is. That decides whether a later `view` is
    allowed, and whether `reshape` copies.
    """
    name = name_of(op)
    follows = torch.Tag.pointwise in op.tags or name == "_to_copy" or name.endswith("_like")
    if not follows or op._schema.is_mutable or not isinstance(result, torch.Tensor):
        return result
    models = (
        one for one in tensors_in(arguments) if one.shape == result.shape and all(one.stride())
    )
    model = next(models, result)
    if model.is_contiguous() or options.get("memory_format") == torch.contiguous_format:
        return result
    return Recorder.current.get().laid_out_like(result, model)


def decomposed(op: Any) -> Handler:
    """A decomposition may take sizes that its op rejects. The op's rule for shapes does not."""
    decomposition: Handler = decomposition_table[op]
    if op not in meta_table:
        return decomposition

    def checked(*arguments: object, **options: object) -> Any:
        with torch._C._DisableTorchDispatch():
            shapes = tree_map_only(
                torch.Tensor, lambda one: torch.empty_like(one, device="meta"), (arguments, options)
            )
            op(*shapes[0], **shapes[1])
        return decomposition(*arguments, **options)

    return checked


@functools.cache
def handler_of(op: Any) -> Handler | None:
    """None for an op that only changes how a storage is viewed, which PyTorch can do itself."""
    name, schema = name_of(op), op._schema
    if op.namespace == "prims":
        handler: Handler = op.impl_aten
        return handler
    is_composite = op.has_kernel_for_dispatch_key("CompositeImplicitAutograd")
    if name in IGNORED:
        return lambda *_, **__: None
    if not is_composite and (op.is_view or torch.Tag.inplace_view in op.tags):
        return (
            refusing(op) if name in ("set_", "resize_") or op == torch.ops.aten.view.dtype else None
        )
    if op.namespace != "aten":
        return op.decompose if is_composite else refusing(op)
    if is_composite:
        return lambda *arguments, **options: op._op_dk(
            torch._C.DispatchKey.CompositeImplicitAutograd, *arguments, **options
        )
    if schema.is_mutable and (handler_that_writes := with_out(op) or in_place(op)):
        return handler_that_writes
    lowering = LOWERINGS.get(f"{name}.{op._overloadname}") or LOWERINGS.get(name)
    if lowering is None and op in decomposition_table:
        lowering = decomposed(op)
    if lowering is None or torch.Tag.nondeterministic_seeded in op.tags:
        return refusing(op)
    return with_own_storage(lowering)


class Dispatching(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder
        # The ops that are being lowered, from the one that the reference called inwards.
        self.open: list[Any] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Otherwise the first op imports the compiler, which takes seconds.
        return False

    def is_plain_number(self, op: Any, arguments: Sequence[Any]) -> bool:
        """Arithmetic on constant scalars is done at once, so that `.item()` works on them."""
        tensors = list(tensors_in(arguments))
        is_pure = torch.Tag.pointwise in op.tags or name_of(op) in (
            "_local_scalar_dense",
            "_to_copy",
        )
        return (
            is_pure
            and not op._schema.is_mutable
            and len(tensors) > 0
            and all(one.numel() == 1 and not self.recorder.is_traced(one) for one in tensors)
        )

    def __torch_dispatch__(
        self, op: Any, _types: object, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        handler = handler_of(op)
        if handler is None or self.is_plain_number(op, arguments):
            return op(*arguments, **options or {})
        self.recorder.recomputes_shares |= name_of(op) == "_softmax_backward_data"
        if complex_numbers.takes_part(op, tensors_in(arguments)):
            handler = complex_numbers.handler_of(name_of(op))
        # A decomposition may lead back to its own op, if that is one of PyTorch's primitives.
        if self.open.count(op) > 2:
            handler = refusing(op)
        self.open.append(op)
        try:
            with self:
                result = handler(*arguments, **options or {})
                if len(self.open) > 1:
                    return result
                return with_pytorchs_strides(op, result, arguments, options or {})
        except Untraceable as error:
            outer = USERS_NAMES.get(name_of(op), name_of(op))
            if len(self.open) > 1 or outer in str(error):
                raise
            raise Untraceable(f"in {outer}, {error}") from None
        finally:
            self.open.pop()


class Watching(TorchFunctionMode):  # type: ignore[misc]
    """For what does not reach the dispatcher. It also keeps modules off their fused fast paths."""

    def __torch_function__(
        self, function: Handler, _types: object, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name in READS_MEMORY and Recorder.current.get().is_traced(arguments[0]):
            raise Untraceable(f"{name} {DEPENDS_ON_DATA}")
        return (indexing.one_hot if name == "one_hot" else function)(*arguments, **options or {})


@contextlib.contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    before = Recorder.current.set(recorder)
    try:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            sdpa_kernel(SDPBackend.MATH),
            Dispatching(recorder),
        ):
            yield
    finally:
        Recorder.current.reset(before)


def require_none_kept(recorder: Recorder) -> None:
    """A traced tensor has no values, so one that outlives its trace would spoil later calls."""
    watched = [StorageWeakRef(storage) for storage in recorder.made]
    recorder.made.clear()
    recorder.storages.clear()
    if all(storage.expired() for storage in watched):
        return
    gc.collect()
    if not all(storage.expired() for storage in watched):
        raise Untraceable(
            "it keeps a tensor from one call to the next, as a cache does; "
            "compute that in each call, or once beforehand"
        )
