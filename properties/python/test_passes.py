"""Nothing that a function does, or fails to do, turns into a pass."""

import functools
import json
import os
import pty
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import tensorlaws

pytestmark = pytest.mark.usefixtures("folder")


def test_a_check_that_judges_too_little_says_what_would_help():
    def tiled(a, b):
        if any(size % 16 for size in a.shape + b.shape):
            raise tensorlaws.Unsupported("needs tiles")
        return a @ b

    with pytest.raises(ValueError, match=r"(?s)under 5%.*multiple_of.*min_judged=0"):
        tensorlaws.check(tiled, "matmul", rank=2, cases=1000, max_elements=20_000)
    assert (
        tensorlaws.check(
            tiled, "matmul", rank=2, cases=1000, max_elements=20_000, min_judged=0
        ).cells
        > 0
    )
    assert tensorlaws.check(tiled, "matmul", rank=2, cases=50, multiple_of=16).skipped == 0
    with pytest.raises(ValueError, match="no cell was compared"):
        tensorlaws.check(np.matmul, "matmul", rank=4, multiple_of=64, max_elements=2**20, cases=500)


def test_a_bound_wider_than_a_typical_result_decides_only_what_is_outside_it():
    long = np.random.default_rng(0).standard_normal(2**20, np.float32)
    with pytest.warns(UserWarning, match="1 of 1 cells are undecided"):
        tensorlaws.assert_conforms("sum", [long], np.float32(40000))
    with pytest.raises(AssertionError):
        tensorlaws.assert_conforms("sum", [long], np.float32(100000))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tensorlaws.assert_conforms("sum", [long[:4096]], long[:4096].sum())


def test_a_seed_fixes_the_cases_whatever_the_speed_and_the_time():
    def shapes(delay, **limit):
        seen = []

        def product(a, b):
            seen.append(a.shape + b.shape)
            time.sleep(delay)
            return a @ b

        # With this timeout, no case can be too slow.
        tensorlaws.check(product, "matmul", timeout=86400, min_judged=0, **limit)
        return seen

    quick, slow = shapes(0, cases=100), shapes(0.02, cases=100, time=1)
    assert 0 < len(slow) < len(quick)
    assert slow == quick[: len(slow)]


@pytest.mark.parametrize("isolate", [False, True])
def test_a_slow_first_call_costs_no_case(isolate):
    delays = [0.5]

    def product(a, b):
        time.sleep(delays.pop() if delays else 0)
        return a @ b

    assert tensorlaws.check(product, "matmul", rank=2, cases=60, isolate=isolate).skipped == 0


@pytest.mark.parametrize("isolate", [False, True])
def test_sys_exit_is_a_shrunk_finding(failure_of, isolate):
    failure = failure_of(
        lambda x: sys.exit(0) if x.size > 2 else -x, "negate_left", isolate=isolate
    )
    assert "left [3]" in str(failure)
    assert "sys.exit(0) at test_passes.py:" in failure.report.findings[0].message


def test_an_exit_of_the_c_library_is_no_success(run):
    check = "tensorlaws.check(lambda a, b: ctypes.CDLL(None).exit(0), 'add')"
    assert "FAIL" in run(1, "python", "-c", f"import ctypes, tensorlaws; {check}")


@pytest.mark.parametrize("isolate", [False, True])
def test_the_verdict_survives_an_ignored_sigchld(run, isolate):
    program = f"""
import signal, tensorlaws
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print(tensorlaws.check(lambda a, b: a + b, "add", cases=50, isolate={isolate}))
tensorlaws.check(lambda a, b: a - b, "add", isolate={isolate})
"""
    said = run(1, "python", "-c", program)
    assert "PASS  50 cases" in said
    assert "tensorlaws.Failure" in said


@pytest.mark.parametrize("name", ["numpy", "json", "csv", "my.kernel-v2", "a,b=c", "fault:x"])
def test_the_file_that_is_named_is_the_one_tested(run, name):
    Path("in").mkdir()
    Path("in/sibling.py").write_text("ONE = 1")
    Path(f"in/{name}.py").write_text(
        "import csv, numpy, sibling\ncsv.reader, numpy.add\ndef add(a, b): return a - b"
    )
    run(
        1,
        "tensorlaws",
        "check",
        "--target",
        f"in/{name}.py:add",
        "--op",
        "add",
        "--fail-fast",
        "--json",
        "r.json",
    )
    (finding,) = json.loads(Path("r.json").read_text())["findings"]
    assert finding["kind"] == "value"
    Path("script.py").write_text(run(0, "tensorlaws", "script", finding["file"]))
    assert "AssertionError: got" in run(1, "python", "script.py")


def test_a_changed_flush_mode_is_a_finding_and_is_undone(failure_of):
    torch = pytest.importorskip("torch")

    def flushing(x):
        torch.set_flush_denormal(True)
        return x.clone()

    try:
        (finding,) = failure_of(flushing, "keep_left", framework="torch").report.findings
        assert (finding.kind, finding.message.split(": ")[1]) == (
            "mode",
            "it now flushes subnormals",
        )
        assert np.float32(1e-38) / np.float32(4) > 0
    finally:
        torch.set_flush_denormal(False)


def test_a_wrong_signature_of_a_built_in_function_is_a_usage_error():
    for function, op in (np.negative, "add"), (np.add, "gather"), (divmod, "sum"):
        with pytest.raises(TypeError, match=f"for {op}, .* must take"):
            tensorlaws.check(function, op)
    assert not os.path.exists("findings")


@pytest.mark.parametrize("isolate", [False, True])
def test_a_wrong_signature_in_pytorch_is_a_usage_error(isolate):
    torch = pytest.importorskip("torch")

    @torch.library.custom_op(f"mine::three_{isolate}", mutates_args=())
    def three(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
        return a + b

    packet = getattr(torch.ops.mine, f"three_{isolate}")
    for function in torch.addmm, torch.ops.aten.addmm, three, packet, torch.nn.ReLU():
        with pytest.raises(TypeError, match=r"must take \(left, right\)"):
            tensorlaws.check(function, "matmul", framework="torch", isolate=isolate)
    assert not os.path.exists("findings")


def test_a_type_error_of_the_function_itself_is_a_finding(failure_of):
    assert "raised TypeError" in str(failure_of(lambda a, b: np.add(a), "add"))


def test_each_lambda_and_partial_has_a_folder_of_its_own(failure_of):
    def scaled(a, b, by):
        return (a + b) * np.float32(by)

    functions = [lambda a, b: a - b, lambda a, b: a * b]
    functions += [lambda a, b, by=by: scaled(a, b, by) for by in (2, 3)]
    functions += [functools.partial(scaled, by=by) for by in (2, 3)]
    folders = [failure_of(one, "add").report.findings[0].file.parent for one in functions * 2]
    assert len(set(folders)) == len(functions)
    assert folders[: len(functions)] == folders[len(functions) :]


LONG_CHECK = """
import tensorlaws
tensorlaws.check(lambda a, b: a + b, "add", time=120, max_elements=9)
"""
NOTEBOOK = """
import sys
class OutStream:
    __module__ = "ipykernel.iostream"
    write, flush = sys.stdout.write, sys.stdout.flush
sys.stderr = OutStream()
"""


@pytest.mark.parametrize("notebook", [False, True])
def test_a_long_check_shows_its_progress(notebook, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    screen, terminal = os.pipe() if notebook else pty.openpty()
    streams = {"stdout" if notebook else "stderr": terminal}
    with subprocess.Popen(
        [sys.executable, "-c", NOTEBOOK * notebook + LONG_CHECK], **streams
    ) as process:
        os.close(terminal)
        shown = b""
        try:
            while b" a second, 0 failed" not in shown:
                shown += (more := os.read(screen, 4096))
                assert more, shown
        finally:
            process.kill()
            os.close(screen)
