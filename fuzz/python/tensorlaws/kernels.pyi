# Each op returns a new NumPy array, or `out` itself if that is given.

from collections.abc import Sequence
from types import ModuleType
from typing import Final, Protocol, overload

from tensorlaws import Refusal as Refusal
from tensorlaws._typing import Array, Operand, Out, Tensor

instruction_set: Final[str]
instruction_sets: Final[tuple[str, ...]]

_torch: ModuleType

def _set_defaults(threads: int | None, instruction_set: str | None) -> None: ...

class _Binary(Protocol):
    @overload
    def __call__(
        self, a: Operand, b: Operand, out: None = None, threads: int | None = None
    ) -> Array: ...
    @overload
    def __call__(self, a: Operand, b: Operand, out: Out, threads: int | None = None) -> Out: ...

add: Final[_Binary]
sub: Final[_Binary]
mul: Final[_Binary]
divide: Final[_Binary]
keep_left: Final[_Binary]
negate_left: Final[_Binary]
relu_left: Final[_Binary]
relu_backward: Final[_Binary]
exp_left: Final[_Binary]
log_left: Final[_Binary]
matches: Final[_Binary]
pick_negated: Final[_Binary]
matmul: Final[_Binary]
matmul_nt: Final[_Binary]
matmul_tn: Final[_Binary]

@overload
def mse_grad(
    a: Operand, b: Operand, scale: float, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def mse_grad(a: Operand, b: Operand, scale: float, out: Out, threads: int | None = None) -> Out: ...
@overload
def one_hot_grad(
    a: Operand, b: Operand, count: float, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def one_hot_grad(
    a: Operand, b: Operand, count: float, out: Out, threads: int | None = None
) -> Out: ...
@overload
def softmax_grad(
    a: Operand, b: Operand, count: float, single: bool, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def softmax_grad(
    a: Operand, b: Operand, count: float, single: bool, out: Out, threads: int | None = None
) -> Out: ...
@overload
def descend(
    a: Operand, b: Operand, lr: float, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def descend(a: Operand, b: Operand, lr: float, out: Out, threads: int | None = None) -> Out: ...
@overload
def matmul_backward_left(
    grad: Operand,
    b: Tensor,
    input_shape: Sequence[int],
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def matmul_backward_left(
    grad: Operand, b: Tensor, input_shape: Sequence[int], out: Out, threads: int | None = None
) -> Out: ...
@overload
def matmul_backward_right(
    grad: Operand,
    a: Tensor,
    input_shape: Sequence[int],
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def matmul_backward_right(
    grad: Operand, a: Tensor, input_shape: Sequence[int], out: Out, threads: int | None = None
) -> Out: ...

class _Lookup(Protocol):
    @overload
    def __call__(
        self, x: Tensor, dim: int, index: Tensor, out: None = None, threads: int | None = None
    ) -> Array: ...
    @overload
    def __call__(
        self, x: Tensor, dim: int, index: Tensor, out: Out, threads: int | None = None
    ) -> Out: ...

index_select: Final[_Lookup]
gather: Final[_Lookup]

class _LookupGradient(Protocol):
    @overload
    def __call__(
        self,
        grad: Tensor,
        dim: int,
        index: Tensor,
        input_shape: Sequence[int],
        out: None = None,
        threads: int | None = None,
    ) -> Array: ...
    @overload
    def __call__(
        self,
        grad: Tensor,
        dim: int,
        index: Tensor,
        input_shape: Sequence[int],
        out: Out,
        threads: int | None = None,
    ) -> Out: ...

index_select_backward: Final[_LookupGradient]
gather_backward: Final[_LookupGradient]

class _ToShape(Protocol):
    @overload
    def __call__(
        self, x: Operand, shape: Sequence[int], out: None = None, threads: int | None = None
    ) -> Array: ...
    @overload
    def __call__(
        self, x: Operand, shape: Sequence[int], out: Out, threads: int | None = None
    ) -> Out: ...

reduce_to: Final[_ToShape]
sum_to_size: Final[_ToShape]
broadcast_to: Final[_ToShape]
reshape: Final[_ToShape]

@overload
def sum(x: Operand, out: None = None, threads: int | None = None) -> Array: ...
@overload
def sum(x: Operand, out: Out, threads: int | None = None) -> Out: ...
@overload
def sum_dims(
    x: Operand, axes: Sequence[int], keepdim: bool, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def sum_dims(
    x: Operand, axes: Sequence[int], keepdim: bool, out: Out, threads: int | None = None
) -> Out: ...
@overload
def permute(
    x: Operand, axes: Sequence[int], out: None = None, threads: int | None = None
) -> Array: ...
@overload
def permute(x: Operand, axes: Sequence[int], out: Out, threads: int | None = None) -> Out: ...
@overload
def transpose(
    x: Operand, dim0: int, dim1: int, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def transpose(x: Operand, dim0: int, dim1: int, out: Out, threads: int | None = None) -> Out: ...
@overload
def slice(
    x: Tensor,
    dim: int,
    start: int,
    stop: int,
    step: int,
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def slice(
    x: Tensor, dim: int, start: int, stop: int, step: int, out: Out, threads: int | None = None
) -> Out: ...
@overload
def narrow(
    x: Tensor, dim: int, start: int, length: int, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def narrow(
    x: Tensor, dim: int, start: int, length: int, out: Out, threads: int | None = None
) -> Out: ...
@overload
def select(
    x: Tensor, dim: int, index: int, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def select(x: Tensor, dim: int, index: int, out: Out, threads: int | None = None) -> Out: ...
@overload
def slice_backward(
    grad: Tensor,
    dim: int,
    start: int,
    stop: int,
    step: int,
    input_shape: Sequence[int],
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def slice_backward(
    grad: Tensor,
    dim: int,
    start: int,
    stop: int,
    step: int,
    input_shape: Sequence[int],
    out: Out,
    threads: int | None = None,
) -> Out: ...
@overload
def narrow_backward(
    grad: Tensor,
    dim: int,
    start: int,
    length: int,
    input_shape: Sequence[int],
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def narrow_backward(
    grad: Tensor,
    dim: int,
    start: int,
    length: int,
    input_shape: Sequence[int],
    out: Out,
    threads: int | None = None,
) -> Out: ...
@overload
def select_backward(
    grad: Operand,
    dim: int,
    index: int,
    input_shape: Sequence[int],
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def select_backward(
    grad: Operand,
    dim: int,
    index: int,
    input_shape: Sequence[int],
    out: Out,
    threads: int | None = None,
) -> Out: ...
@overload
def linear(
    x: Tensor, weight: Tensor, bias: Operand, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def linear(
    x: Tensor, weight: Tensor, bias: Operand, out: Out, threads: int | None = None
) -> Out: ...
@overload
def linear_backward_input(
    grad: Tensor, weight: Tensor, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def linear_backward_input(
    grad: Tensor, weight: Tensor, out: Out, threads: int | None = None
) -> Out: ...
@overload
def linear_backward_weight(
    grad: Tensor, x: Tensor, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def linear_backward_weight(
    grad: Tensor, x: Tensor, out: Out, threads: int | None = None
) -> Out: ...
@overload
def linear_backward_bias(
    grad: Operand, shape: Sequence[int], out: None = None, threads: int | None = None
) -> Array: ...
@overload
def linear_backward_bias(
    grad: Operand, shape: Sequence[int], out: Out, threads: int | None = None
) -> Out: ...
@overload
def mse_loss(
    x: Operand, target: Operand, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def mse_loss(x: Operand, target: Operand, out: Out, threads: int | None = None) -> Out: ...
@overload
def mse_loss_backward(
    x: Operand, target: Operand, grad: float, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def mse_loss_backward(
    x: Operand, target: Operand, grad: float, out: Out, threads: int | None = None
) -> Out: ...
@overload
def cross_entropy(
    logits: Tensor, targets: Tensor, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def cross_entropy(logits: Tensor, targets: Tensor, out: Out, threads: int | None = None) -> Out: ...
@overload
def cross_entropy_backward(
    logits: Tensor, targets: Tensor, grad: float, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def cross_entropy_backward(
    logits: Tensor, targets: Tensor, grad: float, out: Out, threads: int | None = None
) -> Out: ...

class _Unary(Protocol):
    @overload
    def __call__(self, x: Operand, out: None = None, threads: int | None = None) -> Array: ...
    @overload
    def __call__(self, x: Operand, out: Out, threads: int | None = None) -> Out: ...

softmax: Final[_Unary]
log_softmax: Final[_Unary]
gelu: Final[_Unary]
gelu_tanh: Final[_Unary]
silu: Final[_Unary]
sigmoid: Final[_Unary]
tanh: Final[_Unary]
erf: Final[_Unary]
rsqrt: Final[_Unary]
sin: Final[_Unary]
cos: Final[_Unary]

@overload
def swiglu(gate: Operand, up: Operand, out: None = None, threads: int | None = None) -> Array: ...
@overload
def swiglu(gate: Operand, up: Operand, out: Out, threads: int | None = None) -> Out: ...
@overload
def rope(
    x: Tensor, cos: Tensor, sin: Tensor, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def rope(x: Tensor, cos: Tensor, sin: Tensor, out: Out, threads: int | None = None) -> Out: ...
@overload
def layer_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    eps: float = 1e-5,
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def layer_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    eps: float = 1e-5,
    *,
    out: Out,
    threads: int | None = None,
) -> Out: ...
@overload
def rms_norm(
    x: Tensor, weight: Tensor, eps: float = 1e-6, out: None = None, threads: int | None = None
) -> Array: ...
@overload
def rms_norm(
    x: Tensor, weight: Tensor, eps: float = 1e-6, *, out: Out, threads: int | None = None
) -> Out: ...
@overload
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    causal: bool = False,
    mask: Tensor | None = None,
    scale: float | None = None,
    out: None = None,
    threads: int | None = None,
) -> Array: ...
@overload
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    causal: bool = False,
    mask: Tensor | None = None,
    scale: float | None = None,
    *,
    out: Out,
    threads: int | None = None,
) -> Out: ...
