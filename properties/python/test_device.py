"""Functions on a device. PyTorch's "cpu:0" takes the same code path as a GPU, and needs none."""

import importlib.util
import os
from pathlib import Path

import pytest

import tensorlaws

torch = pytest.importorskip("torch")

EXAMPLE = Path(__file__).parents[2] / "fuzz/examples/triton_matmul.py"
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
on_devices = pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_gpu)])

# Leaves its device unusable, as an out-of-bounds access on a GPU does.
FAULTING = """
import torch

def lost(*_):
    raise RuntimeError("CUDA error: an illegal memory access was encountered")

def add(a, b):
    if a.numel() > 20:
        torch.Tensor.cpu = torch.Tensor.copy_ = lost
    return a + b
"""


def check(function, op, device, **options):
    return tensorlaws.check(function, op=op, framework="torch", device=device, **options)


def finding_of(*arguments, **options):
    with pytest.raises(tensorlaws.Failure) as failure:
        check(*arguments, **options)
    return failure.value.report.findings[0]


@on_devices
def test_tensors_keep_their_layout(folder, device):
    seen = set()

    def add(a, b):
        assert a.device.type == torch.device(device).type
        if a.numel() > 1:
            seen.add(("address", a.data_ptr() % 16))
            seen.add(("repeats", 0 in a.stride()))
            seen.add(("gaps", min(a.stride()) > 1))
            seen.add(("shared", a.data_ptr() == b.data_ptr()))
        return a + b

    check(add, "add", device, strided=True, cases=2000, max_elements=20_000)
    flags = {(name, True) for name in ("repeats", "gaps", "shared")}
    assert seen >= {("address", offset) for offset in (0, 4, 8, 12)} | flags


@on_devices
def test_an_alignment_is_kept(folder, device):
    def gather(table, dim, index):
        assert table.numel() == 0 or table.data_ptr() % 1024 == 0
        return torch.gather(table, dim, index)

    check(gather, "gather", device, alignment=1024, cases=500, max_elements=20_000)


@on_devices
def test_a_changed_input_is_found(folder, device):
    assert finding_of(torch.relu_, "relu_left", device, allow="zero-sign").kind == "input"


@on_devices
def test_a_write_beside_an_input_is_found(folder, device):
    def add(a, b):
        if a.numel() > 0 and a.storage_offset() > 0:
            a.as_strided([1], [1], a.storage_offset() - 1).zero_()
        return a + b

    assert finding_of(add, "add", device).kind == "guard"


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("Triton Error [CUDA]: out of memory"),
        RuntimeError("RESOURCE_EXHAUSTED: failed to allocate 2 GiB"),
    ],
    ids=lambda error: str(error)[:24],
)
def test_a_lack_of_device_memory_is_a_skip(folder, error):
    def add(a, b):
        if a.numel() > 20:
            raise error
        return a + b

    assert "the GPU has too little memory" in check(add, "add", "cpu:0", cases=200).text
    assert finding_of(add, "add", "cpu").kind == "refusal"


def test_a_lost_device_is_shrunk_in_new_processes(run):
    Path("mine.py").write_text(FAULTING)
    target = "mine.py:add,op=add,framework=torch,device=cpu:0,rank=1"
    output = run(1, "tensorlaws", "check", "--target", target, "--cases=100")
    assert "FAIL  add  left [21]" in output
    assert "the GPU failed: CUDA error: an illegal memory access" in output
    assert "100 cases" in output


def test_a_lost_device_ends_a_check_and_blames_the_right_case(run):
    call = 'tensorlaws.check(add, op="add", framework="torch", device="cpu:0")'
    output = run(1, "python", "-c", f"import tensorlaws\n{FAULTING}\n{call}")
    assert "the GPU failed" in output
    (file,) = Path("findings").rglob("*.json")
    sizes = []
    tensorlaws.replay(lambda a, b: sizes.append(a.size) or a + b, file)
    assert max(sizes) > 20


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="triton is not installed")
@on_devices
def test_the_triton_example_passes(run, device):
    interpreted = {} if device == "cuda" else {"TRITON_INTERPRET": "1"}
    assert "PASS" in run(0, "python", EXAMPLE, device, env=os.environ | interpreted)


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="triton is not installed")
@on_devices
def test_a_triton_store_with_a_wrong_mask_is_a_finding_that_replays(run, device):
    interpreted = os.environ | ({} if device == "cuda" else {"TRITON_INTERPRET": "1"})
    source = EXAMPLE.read_text()
    Path("wrong.py").write_text(source.replace("sums, (rows < m)", "sums, (rows <= m)"))
    assert "position 1 of the output was written" in run(
        1, "python", "wrong.py", device, env=interpreted
    )
    target = f"wrong.py:matmul,op=matmul,framework=torch,device={device}"
    run(1, "tensorlaws", "replay", "findings", "--target", target, env=interpreted)


@needs_gpu
def test_cublas_passes(folder, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", False)
    check(torch.matmul, "matmul", "cuda", cases=20000)


@needs_gpu
def test_tf32_is_caught_named_and_allowed(folder, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    with pytest.raises(tensorlaws.Failure, match="shortened to TF32"):
        check(torch.matmul, "matmul", "cuda", cases=20000)
    check(torch.matmul, "matmul", "cuda", cases=20000, allow="tf32")


@needs_gpu
def test_an_atomic_scatter_is_seen_not_to_repeat(folder):
    def index_add(gradient, dim, index, input_shape):
        return gradient.new_zeros(input_shape).index_add_(dim, index, gradient)

    # A GPU's atomic addition flushes subnormals.
    report = check(
        index_add, "index_select_backward", "cuda", cases=20000, allow="flush-subnormals"
    )
    assert "the same call twice gave different values" in report.text


@needs_gpu
def test_a_real_fault_of_the_gpu_is_a_finding(run):
    Path("mine.py").write_text("def pick(a, dim, index):\n    return a.gather(dim, index + 9999)")
    target = "mine.py:pick,op=gather,framework=torch,device=cuda,min_extent=1,max_extent=9"
    assert "the GPU failed" in run(1, "tensorlaws", "check", "--target", target, "--cases=3")
