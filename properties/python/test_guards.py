"""A function's memory has guards and poison, and its crashes are contained."""

import ctypes
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy import empty

import tensorlaws

pytestmark = pytest.mark.usefixtures("folder")

NUMPY_FACTORIES = {
    "empty": lambda x: empty(x.shape, np.float32),
    "empty_like": np.empty_like,
    "zeros": lambda x: np.zeros(x.shape, np.float32),
    "copy": np.copy,
}
TORCH_FACTORIES = {
    "empty": lambda torch, x: torch.empty(x.shape, device=x.device),
    "empty_like": lambda torch, x: torch.empty_like(x),
    "empty_strided": lambda torch, x: torch.empty_strided(x.shape, x.stride(), device=x.device),
    "new_empty": lambda torch, x: x.new_empty(x.shape),
    "zeros": lambda torch, x: torch.zeros(x.shape, device=x.device),
    "clone": lambda torch, x: x.clone(),
    "resize_": lambda torch, x: x.new_empty(0).resize_(x.shape),
}
VECTORS = {"rank": 1, "cases": 300}


def poke(address, position):
    ctypes.memset(address + 4 * position, 0x41, 4)


def message_of(failure):
    (finding,) = failure.report.findings
    return f"{finding.kind}: {finding.message}"


@pytest.mark.parametrize("factory", NUMPY_FACTORIES)
def test_a_write_beside_a_numpy_result_is_found(failure_of, factory):
    def negate(x, position=None):
        out = np.negative(x, out=NUMPY_FACTORIES[factory](x))
        if x.size >= 6 and position:
            poke(out.ctypes.data, position(x.size))
        return out

    tensorlaws.check(negate, "negate_left", **VECTORS)
    after = failure_of(lambda x: negate(x, lambda size: size), "negate_left", **VECTORS)
    assert (
        message_of(after)
        == "guard: position 6 of the output was written, 1 element past the end of its 6"
    )
    before = failure_of(lambda x: negate(x, lambda size: -2), "negate_left", **VECTORS)
    assert (
        message_of(before)
        == "guard: position -2 of the output was written, 2 elements before its start"
    )


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
@pytest.mark.parametrize("factory", TORCH_FACTORIES)
def test_a_write_beside_a_pytorch_result_is_found(failure_of, factory, device):
    torch = pytest.importorskip("torch")

    def negate(x, overruns=False):
        out = torch.neg(x, out=TORCH_FACTORIES[factory](torch, x))
        assert out.storage_offset() == 0
        if overruns and x.numel() >= 6:
            poke(out.data_ptr(), x.numel())
        return out

    options = {"framework": "torch", "device": device, **VECTORS}
    tensorlaws.check(negate, "negate_left", **options)
    failure = failure_of(lambda x: negate(x, True), "negate_left", **options)
    assert message_of(failure).startswith("guard: position 6 of the output was written")


@pytest.mark.parametrize("where", ["numpy", "cpu", "cpu:0"])
def test_an_unwritten_element_is_found_even_if_memory_is_reused(failure_of, where):
    library = pytest.importorskip("numpy" if where == "numpy" else "torch")

    def negate(x):
        # An allocator would hand the memory of these right values out again.
        library.negative(x)
        out = library.empty_like(x)
        out[:6] = -x[:6]
        return out

    options = {} if where == "numpy" else {"framework": "torch", "device": where}
    assert message_of(failure_of(negate, "negate_left", **options, **VECTORS)).startswith(
        "unwritten: cell [6] was not written"
    )


def test_a_write_beside_scratch_that_is_freed_at_once_is_found(failure_of):
    def negate(x):
        scratch = np.empty(3, np.uint8)
        ctypes.memset(scratch.ctypes.data, 0, 4)
        del scratch
        return -x

    assert "byte 3 of a buffer that the function allocated was written" in str(
        failure_of(negate, "negate_left")
    )


def test_right_uses_of_allocations_pass():
    kept = []

    def negate(x):
        grown = np.fromiter(iter(x.tolist()), np.float32)
        grown.resize(x.size + 1, refcheck=False)
        kept.append(np.empty(3, object))
        assert np.array_equal(grown[:-1], x, equal_nan=True)
        assert not np.zeros(x.size).any()
        return -x

    tensorlaws.check(negate, "negate_left", rank=1, cases=100, max_elements=500)
    assert all(array[2] is None for array in kept)
    assert np._core.multiarray.get_handler_name(np.empty(1)) == "default_allocator"


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_a_guarded_tensor_can_grow_during_and_after_a_check(device):
    torch = pytest.importorskip("torch")
    workspace = []

    def negate(x):
        if not workspace:
            workspace.extend(torch.full([1], 7.0) for _ in range(2))
        return torch.neg(x, out=workspace[0].resize_(x.shape))

    tensorlaws.check(negate, "negate_left", framework="torch", device=device, **VECTORS)
    assert workspace[1].resize_(1000)[0] == 7


@pytest.mark.parametrize("isolate", [False, True])
def test_a_long_overrun_is_told_by_its_first_element(failure_of, isolate):
    def negate(x):
        out = -x
        ctypes.memset(out.ctypes.data + out.nbytes, 0, 8000)
        return out

    failure = failure_of(negate, "negate_left", isolate=isolate, min_extent=1, **VECTORS)
    assert message_of(failure).startswith("guard: position 1 of the output was written")


def test_a_required_out_is_the_result(failure_of):
    assert message_of(failure_of(lambda x, out: -x, "negate_left")).startswith("unwritten")


def test_workers_end_with_a_caller_that_is_killed():
    program = """
import time, tensorlaws
def negate(x):
    open("began", "w")
    time.sleep(600)
tensorlaws.check(negate, "negate_left", isolate=True, timeout=600)
"""
    # Every process that it starts inherits the writing end.
    reader, writer = os.pipe()
    with subprocess.Popen([sys.executable, "-c", program], pass_fds=[writer]) as process:
        os.close(writer)
        while process.poll() is None and not os.path.exists("began"):
            time.sleep(0.05)
        process.kill()
    assert select.select([reader], [], [], 120)[0]
    os.close(reader)


def test_right_uses_of_pytorch_pass():
    torch = pytest.importorskip("torch")

    @torch.library.custom_op("mine::copy", mutates_args=())
    def copy(x: torch.Tensor) -> torch.Tensor:
        return torch.empty_like(x).copy_(x)

    compiled = torch.compile(
        lambda a, b: torch.empty(a.shape).copy_(a) + b, backend="aot_eager", dynamic=True
    )
    for add in (
        lambda a, b: torch.empty(1).resize_(a.shape).copy_(a) + b,
        lambda a, b: torch.add(a, b, out=torch.empty(0)),
        lambda a, b: torch.func.vjp(lambda x: torch.zeros_like(x).copy_(x) + b, a)[0],
        lambda a, b: copy(a) + b,
        compiled,
    ):
        tensorlaws.check(
            add, "add", framework="torch", rank=1, min_extent=2, max_extent=40, cases=40
        )


@pytest.mark.parametrize(
    "add",
    [
        lambda a, b, out: np.add(a, b, out=out),
        lambda a, b, *, out: np.copyto(out, a + b),
        lambda out, a, b: np.copyto(out, a + b) or 0,
        lambda a, b, block=4, out=None: np.copyto(out, a + b),
        lambda a, b, out=None: a + b,
        # The forward output of a backward pass may have that name.
        lambda out, b: out + b,
    ],
)
def test_a_function_with_out_is_given_one(add):
    tensorlaws.check(add, "add", cases=100)


@pytest.mark.parametrize("where", ["numpy", "cpu", "cpu:0"])
def test_out_has_guards_and_poison(failure_of, where):
    pytest.importorskip("numpy" if where == "numpy" else "torch")
    options = VECTORS if where == "numpy" else {"framework": "torch", "device": where, **VECTORS}

    def short(x, out):
        out[:6] = -x[:6]

    def long(x, out):
        out[:] = -x
        if len(x) > 5:
            poke(out.ctypes.data if where == "numpy" else out.data_ptr(), len(x))

    assert message_of(failure_of(short, "negate_left", **options)).startswith("unwritten: cell [6]")
    assert message_of(failure_of(long, "negate_left", **options)).startswith(
        "guard: position 6 of the output"
    )


def test_a_custom_op_with_out_is_given_one():
    torch = pytest.importorskip("torch")

    @torch.library.custom_op("mine::add_into", mutates_args=["out"])
    def add_into(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor) -> None:
        out.copy_(a + b)

    tensorlaws.check(add_into, "add", framework="torch", cases=100)


def test_a_fault_on_a_fence_is_shrunk_in_this_process(failure_of):
    def peek(x):
        if x.size > 4:
            ctypes.string_at(x.ctypes.data + x.nbytes + 8, 1)
        return -x

    def run_far(x):
        out = -x
        if x.size > 4:
            poke(out.ctypes.data, 5000)
        return out

    for _ in range(2):
        assert "position 7 of left was read, 3 elements past the end of its 5" in str(
            failure_of(peek, "negate_left", **VECTORS)
        )
    assert "byte 20000 of a buffer that the function allocated was written" in str(
        failure_of(run_far, "negate_left", max_extent=100, **VECTORS)
    )


def test_isolate_shrinks_a_crash_of_a_closure_and_shows_its_stack(failure_of):
    least = 5

    def crash(x):
        return ctypes.string_at(0) if x.size >= least else -x

    text = str(failure_of(crash, "negate_left", isolate=True, **VECTORS))
    assert "left [5]" in text
    assert "signal 11" in text
    assert 'test_guards.py", line' in text
    least = 10**9
    assert tensorlaws.check(crash, "negate_left", isolate=True, **VECTORS).cases == 300


def test_isolate_shrinks_a_hang(failure_of):
    failure = failure_of(
        lambda x: time.sleep(600) if x.size > 4 else -x,
        "negate_left",
        isolate=True,
        timeout=1,
        **VECTORS,
    )
    assert failure.report.findings[0].kind == "hang"


def test_isolate_works_after_pytorch_has_started_its_threads():
    torch = pytest.importorskip("torch")
    large = torch.ones(2**20)
    large.exp()

    def negate(x):
        large.exp()
        return -x

    tensorlaws.check(negate, "negate_left", framework="torch", isolate=True, cases=20)


def test_isolate_needs_a_name_where_it_cannot_fork():
    with pytest.raises(ValueError, match="top level of a module"):
        tensorlaws.check(lambda x: -x, "negate_left", framework="jax", isolate=True)


def test_a_finding_that_a_kill_left_unshrunk_is_shrunk_by_the_next_check(failure_of):
    program = """
import os, tensorlaws
def negate(x):
    if os.path.exists("out"):
        os.killpg(0, 9)
    return x if x.size > 40 else -x
tensorlaws.check(negate, "negate_left", out="out")
"""
    subprocess.run([sys.executable, "-c", program], start_new_session=True, timeout=120)
    (left,) = Path("out").glob("*.unshrunk.json")
    failure = failure_of(lambda x: x if x.size > 40 else -x, "negate_left", out="out")
    assert "shrunk  from" in str(failure)
    assert os.listdir("out") == [failure.report.findings[0].file.name] != [left.name]
