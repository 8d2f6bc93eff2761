"""`reproducible` computes what PyTorch does, with the same bits in any setting, or says why not."""

import copy
import math
import threading

import pytest

import tensorlaws
from tensorlaws import NotReproducible, kernels, reproducible

torch = pytest.importorskip("torch")
F = torch.nn.functional

SMALL = {"vocab_size": 300, "hidden_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
CONFIGS = {
    "gpt2": {"bos_token_id": 0, "eos_token_id": 0},
    "llama": {"intermediate_size": 200, "num_key_value_heads": 2},
    "bert": {"intermediate_size": 200},
}


def tiny(kind, attention="sdpa", dtype=torch.float32):
    transformers = pytest.importorskip("transformers")
    config = transformers.AutoConfig.for_model(
        kind, **SMALL, **CONFIGS[kind], initializer_range=0.1
    )
    auto = (
        transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM
    )
    torch.manual_seed(1)
    model = auto.from_config(config, attn_implementation=attention, dtype=dtype)
    return model.eval(), torch.randint(300, (37,))


def bits(tensor):
    return tensor.double().view(torch.int64).tolist()


@pytest.mark.parametrize(
    ("attention", "dtype"),
    [("sdpa", "float32"), ("eager", "float32"), ("sdpa", "bfloat16"), ("sdpa", "float16")],
)
@pytest.mark.parametrize("kind", CONFIGS)
def test_a_model_has_the_same_logits_in_every_setting(kind, attention, dtype):
    model, tokens = tiny(kind, attention, getattr(torch, dtype))
    from models import MOST_ERROR_RATIO, differing, error_of, other_ways, whole

    with reproducible(1):
        first = whole(model, tokens)
    for way, logits in other_ways(model, tokens, reproducible):
        assert differing(first, logits) == 0, way
    for instruction_set in kernels.instruction_sets:
        with reproducible(instruction_set=instruction_set), torch.inference_mode():
            logits = whole(model, tokens)
        assert differing(first, logits) == 0, instruction_set
    with torch.no_grad():
        exact, theirs = whole(copy.deepcopy(model).double(), tokens), whole(model, tokens)
    assert differing(first, theirs) > 0
    assert error_of(first, exact) < MOST_ERROR_RATIO * error_of(theirs, exact)


def test_generate_gives_a_padded_prompt_the_same_scores():
    model, tokens = tiny("llama")
    options = {"max_new_tokens": 5, "output_logits": True, "return_dict_in_generate": True}
    seen = torch.ones(2, 37, dtype=torch.long)
    seen[1, :30] = 0
    with reproducible():
        alone = model.generate(tokens[None, 30:], pad_token_id=0, **options)
        batch = model.generate(tokens.expand(2, -1), attention_mask=seen, pad_token_id=0, **options)
    assert bits(torch.stack(alone.logits)[:, 0]) == bits(torch.stack(batch.logits)[:, 1])


def attend(x, **options):
    heads = x.reshape(-1, 1, 7, 5)
    return F.scaled_dot_product_attention(heads, heads * 0.5, heads + 1, **options).reshape(x.shape)


# Each takes [rows, 35], and its rows are independent. `w` is [35, 35].
OF_ROWS = {
    "linear": lambda x, w: F.linear(x, w, w[0]),
    "linear of transposed weights": lambda x, w: F.linear(x[:, None], w.T, bias=w[0]),
    "linear of a vector": lambda x, w: F.linear(x, w[0]),
    "matmul": lambda x, w: x @ w + x @ w.T + (x @ w[0])[:, None],
    "einsum": lambda x, w: torch.einsum("rak,kb->rab", x.reshape(-1, 5, 7), w[:7]),
    "addmm": lambda x, w: torch.addmm(w[0], x, w, beta=0.3, alpha=1.7),
    "baddbmm": lambda x, w: torch.baddbmm(x[:, :, None], x[:, :, None], x[:, None]),
    "attention": lambda x, w: attend(x, is_causal=True, scale=0.3),
    "attention with a bias": lambda x, w: attend(x, attn_mask=w[:7, :7]),
    "attention that sees nothing": lambda x, w: attend(x, attn_mask=w[:7, :1] > 0),
    "attention of rank 3": lambda x, w: F.scaled_dot_product_attention(
        *[x.reshape(-1, 7, 5)] * 2, x.reshape(-1, 7, 5)[..., :3], is_causal=True
    ),
    "softmax": lambda x, w: x.softmax(-1) + x.reshape(-1, 5, 7).log_softmax(1).flatten(1),
    "layer norm": lambda x, w: F.layer_norm(x, (35,), w[0], w[1], 0.1) + F.layer_norm(x, (35,)),
    "native layer norm": lambda x, w: torch.cat(
        torch.native_layer_norm(x, [35], None, None, 0.1), 1
    ),
    "rms norm": lambda x, w: F.rms_norm(x.reshape(-1, 5, 7), (5, 7), w[0].reshape(5, 7), 1e-3),
    "sums": lambda x, w: x.sum(1) + x.reshape(-1, 5, 7).mean((2, 1)) + x.mean(-1, True)[:, 0],
    "sum in float32": lambda x, w: x.reshape(-1, 5, 7).sum(1, dtype=torch.float32),
    "cumsum": lambda x, w: x.cumsum(1),
    "activations": lambda x, w: F.gelu(x) + F.gelu(x, approximate="tanh") + F.silu(x) + x.relu(),
    "in place": lambda x, w: F.silu(x.clone(), inplace=True).tanh_().add_(x, alpha=0.3),
    "out": lambda x, w: torch.exp(x, out=x.new_empty(0)),
    "functions": lambda x, w: x.sigmoid() + x.erf() * x.sin() - x.cos() / x.exp(),
    "roots": lambda x, w: x.abs().sqrt() + (x * x + 1).rsqrt() + (x * x + 1).log(),
    "powers": lambda x, w: x**2 + x**3 + 1.3**x + x.abs() ** 0.7,
    "scalars": lambda x, w: (0.3 - x) * 0.7 / 1.1 + 0.123 - torch.sub(x, w[0], alpha=0.3),
    "addcmul": lambda x, w: torch.addcmul(x, x, w[0], value=0.3),
    "extrema": lambda x, w: torch.maximum(x * 0, x * -0.0) + x.clamp(-1, 1) * 0 * x.amax(1, True),
    "topk": lambda x, w: x.round().topk(5).values + x.sort().values[:, :5],
    "mean pooling": lambda x, w: (
        x / (x[:, :1] > 0).add(256) + x[:, :1] * (x[:, :1] > 0).add(256) / 300
    ),
    "arange": lambda x, w: x + torch.arange(0.1, 3.55, 0.1, dtype=x.dtype),
}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", OF_ROWS)
def test_an_op_is_near_pytorchs_and_ignores_the_other_rows(name, dtype):
    function, dtype = OF_ROWS[name], getattr(torch, dtype)
    x, w = torch.randn(2, 35, 35, generator=torch.Generator().manual_seed(1)).to(dtype)
    with reproducible():
        together = function(x, w)
        apart = torch.cat([function(row, w) for row in x.split(1)])
    with reproducible(), torch.inference_mode():
        assert bits(together) == bits(apart) == bits(function(x, w))
    assert together.dtype == function(x, w).dtype
    exact = function(x.double(), w.double()).double()
    tolerance = 32 * torch.finfo(dtype).eps * exact.abs().median().clamp(min=1)
    torch.testing.assert_close(
        together.double(), exact, atol=tolerance, rtol=8 * torch.finfo(dtype).eps
    )


T = torch.tensor
CORNERS = {
    "alpha with integers": lambda: torch.zeros(1).add(T([100], dtype=torch.uint8), alpha=-3),
    "alpha keeps the type": lambda: torch.zeros(1).bfloat16().sub(T([1]), alpha=0.5),
    "a product that overflows float16": lambda: torch.addcmul(
        *T([[0.0], [300.0], [0.001]]).half(), value=300
    ),
    "huge logits": lambda: torch.full((4,), torch.finfo().min).log_softmax(0),
    "a wider out": lambda: torch.sum(torch.full((1, 4), 3e4).half(), 1, out=torch.empty(1)),
    "a sum of booleans": lambda: torch.ones(2).sum(dtype=torch.bool),
    "a bias of rank 2": lambda: F.linear(torch.ones(3), torch.ones(5, 3), torch.ones(1, 5)),
    "roots of special values": lambda: T([-0.0, -math.inf]) ** -0.5,
    "no product": lambda: torch.addmm(
        torch.ones(2), torch.full((2, 2), math.nan), torch.eye(2), alpha=0
    ),
    "a transposed input": lambda: torch.ones(2, 3).t().tanh(),
    "transposed heads": lambda: F.scaled_dot_product_attention(
        *[torch.ones(1, 3, 2, 4).transpose(1, 2)] * 3
    ),
    "rank 0": lambda: T(1.0).topk(1).values + T(2.0).sum() + T(3.0).log_softmax(0),
    "no elements": lambda: F.linear(torch.ones(2, 0).log_softmax(1), torch.ones(3, 0)).mean(T(1)),
}


@pytest.mark.parametrize("name", CORNERS)
def test_a_corner_is_as_in_pytorch(name):
    if name in ("a bias of rank 2", "no elements") and torch.__version__ < "2.13":
        pytest.skip("PyTorch 2.9 refuses that bias, and ignores a dim that is a tensor")
    with reproducible():
        result = CORNERS[name]()
    torch.testing.assert_close(result, CORNERS[name](), equal_nan=True, check_stride=True)


def test_floats_are_not_truncated_into_integers():
    with reproducible(), pytest.raises(RuntimeError, match="cannot be cast"):
        T([1, 2]).add_(T([0.7, 0.7]))


def test_sums_have_the_specified_order():
    x = torch.tensor([2.0**24] + [1.0] * 99)
    with reproducible():
        sums = [x.sum(), x @ torch.ones(100), x.cumsum(0)[-1], F.linear(x, torch.ones(1, 100))[0]]
    assert sums == [2**24] * 4
    assert x.sum() > 2**24


def test_attention_in_steps_has_the_kernels_bits():
    query, key, value = torch.randn(3, 2, 3, 9, 8, generator=torch.Generator().manual_seed(1))
    seen = torch.ones(9, 9, dtype=torch.bool).tril(-1)
    with reproducible():
        fused = F.scaled_dot_product_attention(query, key, value, seen)
        added = F.scaled_dot_product_attention(query, key, value, torch.where(seen, 0, -math.inf))
    assert bits(fused) == bits(added)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_ops_inside_pytorchs_own_functions_and_torchscript_are_seen(dtype, tolerance):
    torch.manual_seed(1)
    layer = torch.nn.TransformerEncoderLayer(32, 4, 50, batch_first=True).eval()
    torch.nn.init.normal_(layer.self_attn.in_proj_bias)
    layer, x = layer.to(dtype), torch.randn(5, 9, 32).to(dtype)
    with reproducible():
        together, alone = layer(x), layer(x[3:4])
    assert bits(together[3:4]) == bits(alone)
    torch.testing.assert_close(together, layer(x), atol=tolerance, rtol=0)
    scripted = torch.jit.CompilationUnit("def f(x):\n  return x.lgamma()\n").f
    scripted(x)
    # TorchScript replaces the error with its own.
    with reproducible(), pytest.raises(RuntimeError, match="lgamma"):
        scripted(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: F.conv1d(x[None], x[..., None]), r"aten\.convolution\.default has no kernel"),
        (lambda x: x.var(), r"aten\.var"),
        (lambda x: x.lgamma_(), r"aten\.lgamma_"),
        (lambda x: x.long().lgamma(), r"aten\.lgamma"),
        (lambda x: torch.randn(3), r"aten\.randn"),
        (lambda x: torch.linspace(0, 1, 7), r"aten\.linspace"),
        (lambda x: x.div(3, rounding_mode="floor"), r"aten\.div"),
        (lambda x: x.double() @ x.double(), r"aten\.mm.*torch\.float64"),
        (lambda x: x.double() ** 0.3, r"aten\.pow.*torch\.float64"),
        (lambda x: x.cfloat() * x.cfloat(), r"aten\.mul.*complex"),
        (lambda x: x.scatter(0, x.long(), 2.0, reduce="add"), r"aten\.scatter"),
        (lambda x: F.dropout(x), r"dropout.*eval\(\)"),
        (lambda x: x.bool().bernoulli_(), r"aten\.bernoulli_"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.1), r"dropout.*eval\(\)"),
        (torch.autocast("cpu")(lambda x: F.linear(x, x)), "linear.*autocast"),
        (torch.enable_grad()(lambda x: F.linear(x, x.requires_grad_())), "linear.*gradient"),
    ],
)
def test_an_op_without_a_kernel_is_named(function, message):
    x = torch.ones(4, 4)
    with reproducible(), pytest.raises(NotReproducible, match=message):
        function(x)


def test_weights_are_read_again_after_any_change_and_at_any_address():
    weight = torch.frombuffer(bytearray(4 * 80 * 70 + 1), dtype=torch.float32, offset=1).view(
        80, 70
    )
    x = torch.randn(3, 70, generator=torch.Generator().manual_seed(1))
    with reproducible():
        assert not F.linear(x, weight).any()
        weight.numpy()[:] = x.numpy()[0]
        assert bits(F.linear(x, weight)) == bits(F.linear(x, weight.clone()))
        assert F.linear(x, weight).all()


def test_it_nests_leaves_other_threads_alone_and_restores_everything():
    x, threads = torch.ones(3), torch.get_num_threads()
    results = []
    with pytest.raises(NotReproducible), reproducible(2):
        with reproducible(1, kernels.instruction_sets[-1]):
            assert x.sum() == 3
        other = threading.Thread(target=lambda: results.append(x.var()))
        other.start()
        other.join()
        x.var()
    assert results == [x.var()]
    assert (torch.get_num_threads(), torch.is_grad_enabled()) == (threads, True)


def test_wrong_settings_are_refused():
    with pytest.raises(ValueError, match="threads must be"), reproducible(0):
        pass
    with pytest.raises(ValueError, match="no instruction set 'MMX'"), reproducible(1, "MMX"):
        pass
    try:
        torch.set_flush_denormal(True)
        with pytest.raises(tensorlaws.NotReproducible, match="flushes subnormals"), reproducible():
            pass
    finally:
        torch.set_flush_denormal(False)


def at_odd_address(tensor):
    memory = bytearray(1) + tensor.view(torch.uint8).numpy().tobytes()
    return torch.frombuffer(memory, dtype=tensor.dtype, offset=1).view(tensor.shape)


# The arguments of each op that C++ takes directly. `x` is [2, 4, 3, 35] and `w` is [35, 35].
USUAL_CALLS = {
    "addmm": lambda x, w: [(at_odd_address(w[0]), x[0, 0], at_odd_address(w)), (w, w, w)],
    "linear": lambda x, w: [(x, w[:20]), (x, at_odd_address(w), w[1]), (w[0], w), (x, w.T)],
    "layer_norm": lambda x, w: [
        (x, [35], w[0], at_odd_address(w[1]), 1e-5),
        (x, [35], w[0], w[1], 0.3),
    ],
    "mean": lambda x, w: [(x, -1, True), (w[0], -1, True), (x, -1, False), (x, 1, True)],
    "pow": lambda x, w: [(x, 2), (x, 3.0), (x, 4), (w.T, 3)],
    "scaled_dot_product_attention": lambda x, w: [
        (x, x * 2, -x),
        (x, x * 2, -x, None, 0.0, True),
        (x, x * 2, -x, (w[:3, :3] > 0).contiguous()),
        (x, x * 2, -x, w[:3, :3].contiguous()),
        (x, x[:1], x[:1]),
    ],
    "silu": lambda x, w: [(x, False), (x.clone().mT, False)],
    **dict.fromkeys(
        ["gelu", "rsqrt", "tanh"], lambda x, w: [(x,), (w.T,), (x._neg_view(),), (w[0, 0],)]
    ),
}


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_direct_call_gives_the_bits_of_the_general_one(dtype, monkeypatch):
    from tensorlaws._reproducible import modes, tables

    random, dtype = torch.Generator().manual_seed(1), getattr(torch, dtype)
    x, w = (torch.randn(shape, generator=random).to(dtype) for shape in [(2, 4, 3, 35), (35, 35)])
    assert {function.__name__ for function in tables.DIRECT} == set(USUAL_CALLS)
    for function, direct in tables.DIRECT.items():
        name = function.__name__
        calls = USUAL_CALLS[name](x, w)
        with torch.no_grad():
            assert direct(*calls[0]) is not None or (name == "addmm" and dtype != torch.float32)
        for number, args in enumerate(calls):
            with reproducible(), monkeypatch.context() as patch:
                result = function(*args)
                patch.setattr(modes, "DIRECT", {})
                general = function(*args)
            assert (result.dtype, result.stride()) == (general.dtype, general.stride()), name
            assert bits(result.nan_to_num(7)) == bits(general.nan_to_num(7)), (name, number)


# In order, this sums to its first value. PyTorch's sum is greater.
ONES_ARE_LOST = torch.tensor([[2.0**24] + [1.0] * 99])


class Factored(torch.Tensor):
    """A product, which is computed when any op reads it."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, left, right):
        self = torch.Tensor._make_wrapper_subclass(cls, (len(left), right.shape[1]))
        self.left, self.right = left, right
        return self

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        plain = [(x.left[..., None] * x.right).sum(1) if type(x) is cls else x for x in args]
        return func(*plain, **(kwargs or {}))


def test_a_subclass_does_its_work_on_the_kernels():
    weight = Factored(ONES_ARE_LOST, torch.ones(100, 1))
    assert weight.t() > 2**24
    with reproducible():
        assert weight.t() == F.linear(torch.ones(1, 1), weight) == weight.mean(-1, True) == 2**24
        assert F.embedding(torch.tensor([0]), weight) == 2**24


def test_a_compiled_function_runs_on_the_kernels():
    compiled = torch.compile(lambda x: x.sum(), backend=lambda *_: lambda *_: [torch.zeros(())])
    assert compiled(ONES_ARE_LOST) == 0
    with reproducible():
        assert compiled(ONES_ARE_LOST) == 2**24


@pytest.mark.parametrize("transform", [torch.func.functionalize, torch.vmap])
def test_a_transformed_function_runs_on_the_kernels(transform):
    ones = torch.ones(1, 100)
    with reproducible():
        assert transform(lambda x: F.linear(x + 0, ones))(ONES_ARE_LOST) == 2**24


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_a_tangent_is_never_dropped():
    forward_ad, x = torch.autograd.forward_ad, torch.zeros(3)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x + 1)
        with reproducible(), pytest.raises(NotReproducible, match="tanh_backward"):
            dual.tanh()


@pytest.mark.filterwarnings("ignore:`torch.jit.trace` is deprecated")
@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch no longer traces")
def test_a_trace_keeps_no_result_as_a_constant():
    with reproducible():
        traced = torch.jit.trace(lambda x: x - x.tanh(), torch.ones(3), check_trace=False)
        assert not traced(torch.zeros(3)).any()


def test_a_generator_under_inference_mode_stays_on_the_kernels():
    @torch.inference_mode()
    def sums():
        with reproducible():
            for _ in range(2):
                yield ONES_ARE_LOST.sum().item()

    assert list(sums()) == [2**24] * 2


def test_a_thread_that_starts_inside_restores_pytorchs_threads_too():
    inside, may_leave, counts = threading.Event(), threading.Event(), []

    def visit():
        with reproducible():
            inside.set()
            may_leave.wait()
        counts.append(torch.get_num_threads())

    before, other = torch.get_num_threads(), threading.Thread(target=visit, daemon=True)
    torch.set_num_threads(3)
    with reproducible():
        other.start()
        inside.wait()
    may_leave.set()
    other.join()
    torch.set_num_threads(before)
    assert counts == [3]
