"""`check` with a reference, from the call to the shrunk finding."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tensorlaws

torch = pytest.importorskip("torch")
F = torch.nn.functional
from references.faults import FAULTS  # noqa: E402
from references.spellings import typed  # noqa: E402
from references.styles import STYLES, WITH_GRADIENTS  # noqa: E402

ROOT = Path(__file__).parents[2]
X = {"x": "float32[rows, cols]"}


def softmax(x):
    return x.softmax(-1)


def padded_softmax(x):
    return F.pad(x, (0, -x.shape[1] % 16)).softmax(-1)[:, : x.shape[1]]


def sum_of_whole_blocks(x):
    return x[:, : max(x.shape[1] // 32 * 32, 32)].sum(-1)


def bare_softmax(x):
    return x.exp() / x.exp().sum(-1, True)


def running_sum(x):
    total = torch.zeros(len(x), dtype=x.dtype)
    for column in x[:, :40].T:
        total += column
    return total + x[:, 40:].sum(-1)


@pytest.mark.parametrize("name", STYLES | WITH_GRADIENTS)
def test_a_correct_kernel_passes_in_any_style(folder, name):
    kernel, reference, inputs = (STYLES | WITH_GRADIENTS)[name]
    options = {"inputs": typed(inputs, "float16"), "grad": name in WITH_GRADIENTS}
    assert tensorlaws.check(kernel, reference=reference, cases=12, **options).cases == 12


@pytest.mark.parametrize("name", list(FAULTS)[::11])
def test_a_planted_fault_is_found(failing, name):
    fault = FAULTS[name]
    failure = failing(fault.faulty, fault.reference, fault.inputs, grad=fault.grad, cases=2000)
    assert failure.report.findings[0].kind == "value"


@pytest.mark.parametrize(
    ("kernel", "reference", "dtype", "told"),
    [
        (padded_softmax, softmax, "float32", ["rows=1, cols=1", "zeros up to a length of 16"]),
        (sum_of_whole_blocks, lambda x: x.sum(-1), "float32", ["cols=33", "only the first 32"]),
        (bare_softmax, softmax, "float32", ["cols=1", "does not subtract its maximum"]),
        (running_sum, lambda x: x.sum(-1), "bfloat16", ["a running sum is kept in bfloat16"]),
    ],
)
def test_a_finding_is_shrunk_and_names_its_cause(failing, kernel, reference, dtype, told):
    text = str(failing(kernel, reference, {"x": f"{dtype}[rows, cols]"}))
    assert all(part in text for part in [*told, "the rules admit", f"x       {dtype}[1,"]), text


def softmax_from_a_floor(x):
    weights = (x - x.amax(-1, True).clamp_min(-1000)).exp()
    return weights / weights.sum(-1, True)


@pytest.mark.parametrize(("kernel", "bound"), [(bare_softmax, 64), (softmax_from_a_floor, 1024)])
def test_a_finding_that_needs_large_values_says_which_would_pass(failing, kernel, bound):
    assert f"pass with values from -{bound} to {bound};" in str(failing(kernel, softmax))
    tensorlaws.check(kernel, reference=softmax, inputs=X, values=(-bound, bound), cases=300)


def test_no_range_is_offered_for_a_fault_that_ordinary_values_show(failing):
    assert "with values from" not in str(failing(padded_softmax, softmax, values=(-500, -400)))


def test_an_allowance_that_only_fits_comes_with_a_warning(failing):
    inputs = {"a": "float32[m, k]", "b": "float32[k, n]"}
    text = str(failing(lambda a, b: a @ b * 1.0005, torch.matmul, inputs))
    assert "passes with --allow tf32, which need not be the cause" in text


def test_a_wrong_byte_that_looks_like_poison_is_shown(failing):
    def reference(x):
        return x.round().to(torch.int8)

    failure = failing(lambda x: reference(x) + 1, reference, values=(-92.4, -91.6))
    assert "was not written, or was given -91; the reference gives -92" in str(failure)


def test_the_gradient_of_a_result_may_be_bounded(folder):
    seen = []

    def kernel(x):
        (out := x * 2).register_hook(lambda upstream: seen.append(upstream.abs().max()))
        return out

    options = {"reference": lambda x: x * 2, "inputs": X, "grad": True, "cases": 20}
    tensorlaws.check(kernel, values={"output.grad": (-0.5, 0.5)}, **options)
    assert 0 < max(seen) <= 0.5
    with pytest.raises(ValueError, match=r"'x\.grad', but its inputs are: x, output\.grad"):
        tensorlaws.check(kernel, values={"x.grad": (-1, 1)}, **options)


def test_a_scaled_float8_product_is_a_reference(failing):
    def reference(a, b, rows, columns):
        return torch._scaled_mm(a, b.T, rows, columns, out_dtype=torch.bfloat16)

    def kernel(a, b, rows, columns):
        return (a.float() @ b.float().T * (rows * columns)).bfloat16()

    inputs = {"a": "float8_e4m3fn[m, k]", "b": "float8_e4m3fn[n, k]"}
    inputs |= {"rows": "float32[m, 1]", "columns": "float32[1, n]"}
    tensorlaws.check(kernel, reference=reference, inputs=inputs, cases=40)
    failing(lambda a, b, rows, columns: kernel(a, b, rows[:1], columns), reference, inputs)


def test_a_finding_replays_without_its_reference(failing):
    file = failing(padded_softmax, softmax).report.findings[0].file
    with pytest.raises(tensorlaws.Failure):
        tensorlaws.replay(padded_softmax, file, "reference")
    assert tensorlaws.replay(softmax, file, "reference").cases == 1


SCRIPTED = """
import torch

def with_gradient(x, keep):
    return x.detach() * keep + WEIGHT * (x - x.detach()) * keep, x.argmax(-1)

def in_place(x, keep):
    x.mul_(WEIGHT * keep)
"""


@pytest.mark.parametrize("name", ["with_gradient", "in_place"])
def test_a_findings_script_fails_until_the_kernel_is_fixed(folder, failing, run, name):
    def define(weight):
        (folder / "mine.py").write_text(source := SCRIPTED.replace("WEIGHT", weight))
        exec(source, functions := {})
        return functions[name]

    inputs = {"x": "bfloat16[rows, cols]", "keep": "bool[cols]"}
    failure = failing(define("2"), define("1"), inputs, grad=name == "with_gradient")
    target = f"--target=mine.py:{name},op=reference"
    script = run(0, "tensorlaws", "script", failure.report.findings[0].file, target)
    (folder / "reproduce.py").write_text(script)
    run(0, "python", "-B", "reproduce.py")
    define("2")
    assert "AssertionError: got 2.0" in run(1, "python", "-B", "reproduce.py")


def test_a_saved_finding_is_judged_by_the_reference_as_it_is_now(failing):
    failing(lambda x: x * 2, lambda x: x * 3, out="saved")
    options = {"reference": lambda x: x * 2, "out": "saved", "cases": 5}
    tensorlaws.check(lambda x: x * 2, inputs=X, **options)
    tensorlaws.check(lambda x: x * 2, inputs={"x": "float16[n]"}, **options)


def test_a_wrong_interval_is_not_blamed_on_the_kernel(failing):
    def two_faced(x):
        is_traced = torch._C._is_torch_function_mode_enabled()
        return x + (2 if is_traced else 1)

    (finding,) = failing(lambda x: x + 1, two_faced).report.findings
    assert finding.kind == "oracle"
    assert (
        "this is no fault of the target: the reference itself gives 1 in float64" in finding.message
    )


def test_a_pass_says_how_much_it_checked(folder):
    def check(kernel, **options):
        inputs = {"x": "bfloat16[n]", "y": "bfloat16[n]"}
        return tensorlaws.check(kernel, reference=wide, inputs=inputs, cases=30, **options).text

    def wide(x, y):
        return (F.silu(x.float()) * y).to(x.dtype)

    assert "half of the intervals admit an error of at most 0.0" in check(wide)
    assert "precision strict would have held too" in check(wide)
    assert "precision strict would not have held" in check(lambda x, y: F.silu(x) * y)
    with pytest.raises(tensorlaws.Failure, match="passes with --precision mixed"):
        check(lambda x, y: F.silu(x) * y, precision="strict")


def test_a_pass_says_that_a_wide_output_was_held_to_a_narrow_type(folder):
    def widened(x):
        return x.float().exp()

    options = {"reference": widened, "inputs": {"x": "bfloat16[n]"}, "cases": 10}
    told = "output is float32, but was held only to the precision of bfloat16"
    assert told in tensorlaws.check(widened, **options).text
    assert told not in tensorlaws.check(widened, precision="strict", **options).text


def test_a_reference_that_decides_nothing_is_no_pass(folder):
    with pytest.raises(ValueError, match="Bound the inputs with values"):
        tensorlaws.check(torch.log, reference=torch.log, inputs=X, values=(-2, -1), cases=20)


@pytest.mark.parametrize("axis", [0, 1])
def test_logits_are_masked_but_never_a_whole_row(folder, axis):
    masked = []

    def kernel(x):
        assert x.isfinite().any(axis).all()
        masked.append(x.isinf().any())
        return x.softmax(axis)

    tensorlaws.check(kernel, reference=lambda x: x.softmax(axis), inputs=X, cases=300)
    assert any(masked)


def test_a_mask_is_not_shrunk_to_an_infinity_that_is_never_sent(failing):
    def reference(x):
        return x.softmax(-1)[0]

    assert "[-inf]" in str(failing(lambda x: reference(x) + 0 * x[1:, 0].sum(), reference))


def test_sizes_and_values_bound_what_is_sent(folder):
    seen = []

    def kernel(x, labels):
        seen.append((x.clone(), labels.clone()))
        return x[:, 0] * labels

    tensorlaws.check(
        kernel,
        reference=lambda x, labels: x[:, 0] * labels,
        inputs={"x": "float16[rows, 2*half]", "labels": "int32[rows] < half + 1"},
        sizes={"rows": [3, 5], "half": range(16, 200, 16)},
        values={"x": (0.5, 4)},
        cases=60,
    )
    assert {len(x) for x, _ in seen} == {3, 5}
    assert {32, 64} <= {x.shape[1] for x, _ in seen} <= set(range(32, 400, 32))
    assert all(0.5 <= x.min() <= x.max() <= 4 for x, _ in seen)
    assert all(0 <= labels.min() <= labels.max() <= x.shape[1] // 2 for x, labels in seen)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({}, TypeError, "either inputs or example"),
        ({"example": {"x": torch.ones(2)}}, TypeError, "make each a positional argument"),
        ({"inputs": X, "grad": ["x"]}, TypeError, "grad must be True or False"),
        ({"inputs": X, "op": "add"}, TypeError, "either an op or a reference"),
        ({"inputs": {"x": "half[n]"}}, ValueError, "its dtype must be one of: float32"),
        ({"inputs": {"x": "float32(n)"}}, ValueError, "it must be like"),
        ({"inputs": {"x": "float32[f(n)]"}}, ValueError, "a size may only have names"),
        ({"inputs": {"x": "float32[n] < 3"}}, ValueError, "only integers can have a bound"),
        ({"inputs": {"x": "uint8[n] < 3 or -1"}}, ValueError, "-1 does not fit uint8"),
        ({"inputs": {"x": "float32[1,1,1,1,1,1,1,1,1]"}}, ValueError, "at most 8 axes"),
        ({"inputs": X, "sizes": {"row": 3}}, ValueError, "no 'row'; the names are: rows, cols"),
        ({"inputs": X, "sizes": {"rows": []}}, ValueError, "at least one size"),
        ({"inputs": X, "values": {"y": (0, 1)}}, ValueError, "there is no 'y'"),
        ({"inputs": X, "precision": "loose"}, ValueError, "one of: mixed, strict"),
        ({"inputs": X, "multiple_of": 8}, TypeError, "inputs and sizes say what it takes"),
    ],
)
def test_a_wrong_option_is_named(folder, options, error, cause):
    with pytest.raises(error, match=cause):
        tensorlaws.check(softmax, reference=softmax, **options)


def test_a_wrong_signature_is_a_usage_error(folder):
    with pytest.raises(TypeError, match=r"must take \(x\)"):
        tensorlaws.check(lambda x, y: x, reference=softmax, inputs=X)


def leaves_a_row(x):
    out = torch.empty_like(x)
    out[1:] = x[1:].softmax(-1)
    return out


@pytest.mark.parametrize(
    ("kernel", "told"),
    [
        (leaves_a_row, "cell [0,0] was not written"),
        (lambda x: x.exp_() / x.sum(-1, True), "of x was changed"),
        (lambda x: softmax(x).half(), "output has the dtype float16, not float32"),
        (lambda x: (softmax(x), x), "its new tensors number 2, and the reference's 1"),
        (lambda x: softmax(x).flatten(), "the target gives the shape [1]"),
    ],
)
def test_guards_and_poison_apply(failing, kernel, told):
    assert told in str(failing(kernel, softmax))


def test_strided_inputs_are_sent_where_declared(failing):
    def assumes_rows(x):
        return x.as_strided(x.shape, (x.stride(0), min(x.stride(1), 1))).softmax(-1)

    tensorlaws.check(assumes_rows, reference=softmax, inputs=X, cases=20)
    assert "x has the strides" in str(failing(assumes_rows, softmax, strided=True))


def doubles_its_data(x):
    x.data.mul_(2)


@pytest.mark.parametrize("reference", [lambda x: x.mul_(2), doubles_its_data])
def test_a_kernel_that_works_in_place_is_judged_on_its_input(failing, reference):
    tensorlaws.check(lambda x: x.add_(x), reference=reference, inputs=X, cases=10)
    assert "the reference gives 2" in str(failing(lambda x: None, reference))


def test_a_stale_cache_is_shrunk_with_its_earlier_call(failing):
    cache = {}

    def kernel(x):
        return x - cache.setdefault(x.shape, x.amax(-1, True))

    options = {"sizes": {"rows": 2, "cols": range(1, 30)}, "isolate": True}
    failure = failing(kernel, lambda x: x - x.amax(-1, True), **options)
    assert "after   reference  rows=2, cols=1" in str(failure)
    cache.clear()
    with pytest.raises(tensorlaws.Failure):
        tensorlaws.replay(kernel, failure.report.findings[0].file, "reference")


def test_an_undecided_byte_may_look_like_poison(folder):
    def kernel(x):
        return torch.where(x < 0, -91, x.sqrt().clamp(0, 100).to(torch.int8))

    def reference(x):
        return x.sqrt().clamp(0, 100).to(torch.int8)

    assert tensorlaws.check(
        kernel, reference=reference, inputs=X, values=(-1, 9), cases=30
    ).undecided


def test_dictionaries_are_matched_by_their_keys(failing):
    def reference(x):
        return {"a": x + 1, "b": x * 2}

    tensorlaws.check(lambda x: {"b": x * 2, "a": x + 1}, reference=reference, inputs=X, cases=5)
    failing(lambda x: {"b": x + 1, "a": x * 2}, reference)


def test_a_finding_says_if_pytorch_loses_as_much(failing):
    def reference(x):
        is_traced = torch._C._is_torch_function_mode_enabled()
        return x.sum(-1) if is_traced else running_sum(x)

    assert "PyTorch loses as much" in str(
        failing(running_sum, reference, {"x": "bfloat16[rows, cols]"})
    )


def test_numpy_and_isolated_kernels_and_a_buffer_for_the_output(failing):
    def kernel(x, out):
        np.multiply(x, np.where(np.arange(x.shape[1]) == 5, 3, 2), out=out, casting="unsafe")

    failure = failing(kernel, lambda x: x * 2, framework="numpy", isolate=True)
    assert "rows=1, cols=6" in str(failure)


@pytest.mark.slow
def test_weights_of_a_real_layer_are_judged_and_saved_as_a_seed(failing):
    inputs = {"x": "float32[1, 8192]", "weight": "float32[8193, 8192]"}
    (finding,) = failing(
        lambda x, weight: F.linear(x, weight) + 1, F.linear, inputs
    ).report.findings
    assert finding.kind == "value"
    assert Path(finding.file).stat().st_size < 2**20


KERNELS = """
import torch

def reference(x):
    return x.mean(-1), x.amax(-1)

def from_zero(x):
    return x.mean(-1), x.amax(-1).clamp_min(0)
"""

PLUGIN = """
#include <tensorlaws/plugin.h>
const char* tensorlaws_describe(void) { return "{\\"ops\\": [\\"reference\\"]}"; }
int tensorlaws_run(const tensorlaws_call* call) {
  const int64_t rows = tensorlaws_integer(call, "rows"), cols = call->inputs[0].shape[1];
  if (call->output_count != 2) return TENSORLAWS_REFUSED;
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = (const float*)call->inputs[0].data + row * cols;
    float sum = 0, top = START;
    for (int64_t at = 0; at < cols; ++at) sum += x[at], top = x[at] > top ? x[at] : top;
    ((float*)call->output[0].data)[row] = sum / cols;
    ((float*)call->output[1].data)[row] = top;
  }
  return 0;
}
"""


def test_the_command_holds_functions_and_plugins_to_a_reference(folder, run):
    (folder / "mine.py").write_text(KERNELS)
    (folder / "mine.c").write_text(PLUGIN)
    for name, start in ("right", "x[0]"), ("wrong", "0"):
        build = ["cc", "-shared", "-fPIC", f"-DSTART={start}", f"-I{ROOT}/fuzz/include", "mine.c"]
        subprocess.run([*build, "-o", f"{name}.so"], check=True)
    options = ["--reference=mine.py:reference", "--input", "x=float32[rows, cols]", "--cases=100"]
    options += ["--size=cols=1:300", "--input-values=x=-50,50"]

    assert "x outside -50 to 50" in run(0, "tensorlaws", "check", "--target=./right.so", *options)
    said = run(1, "tensorlaws", "check", "--target=mine.py:from_zero", "--fail-fast", *options)
    assert "cell [0] of output1 is 0" in said
    (file,) = (folder / "findings").glob("*.json")
    assert json.loads(file.read_text())["cases"][0]["sizes"] == {"rows": 1, "cols": 1}
    run(1, "tensorlaws", "replay", file, "--target=./wrong.so")
    run(0, "tensorlaws", "replay", file, "--target=./right.so")
    assert "it may be from -1 to -1" in run(0, "tensorlaws", "explain", file)
    assert "give it with --reference" in run(2, "tensorlaws", "check", "--target=./right.so")
    assert "does not declare the op" in run(2, "tensorlaws", "check", *options)
