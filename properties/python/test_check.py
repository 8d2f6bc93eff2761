"""tensorlaws.check and replay, on functions in this process."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import tensorlaws
from tensorlaws import kernels
from tensorlaws._ops import OPS

pytestmark = pytest.mark.usefixtures("folder")


def short_product(a, b):
    return a[:, :16] @ b[:16]


@pytest.mark.parametrize("op", OPS)
def test_each_kernel_takes_its_arguments_in_the_order_that_check_gives(op):
    report = tensorlaws.check(getattr(kernels, op), op, order="exact", strided=True, cases=100)
    assert (report.cases, report.skipped, report.undecided) == (100, 0, 0)


def test_a_closure_is_called_in_this_process_whatever_warnings_do():
    shapes = []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tensorlaws.check(
            lambda a, b: shapes.append(a.shape) or a @ b, "matmul", cases=300, max_elements=20_000
        )
    assert len(set(shapes)) > 100


def test_a_finding_is_shrunk_saved_and_run_first(failure_of):
    failure = failure_of(short_product, "matmul", rank=2)
    assert "FAIL  matmul  [1,17] @ [17,1]" in str(failure)
    assert "seed 1" in str(failure)
    assert str(pickle.loads(pickle.dumps(failure))) == str(failure)
    (finding,) = failure.report.findings
    assert finding.file.parent == Path("findings/short_product-matmul")
    assert failure_of(short_product, "matmul", rank=2, seed=9).report.cases == 1
    with pytest.raises(tensorlaws.Failure):
        tensorlaws.replay(short_product, finding.file)
    assert tensorlaws.replay(np.matmul, finding.file.parent).cases == 1
    assert tensorlaws.check(np.matmul, "matmul", out=finding.file.parent, cases=50).cases == 50


def test_a_seed_gives_the_same_cases():
    def cases(seed):
        seen = []
        add = lambda a, b: seen.append(a.tobytes()) or a + b  # noqa: E731
        tensorlaws.check(add, "add", seed=seed, cases=50, max_elements=20)
        return seen

    assert cases(3) == cases(3) != cases(4)


def test_shapes_keep_within_their_bounds_and_can_be_reused():
    seen = []
    product = lambda a, b: seen.append(a.shape + b.shape) or a @ b  # noqa: E731
    tensorlaws.check(product, "matmul", rank=2, multiple_of=16, max_extent=64, reuse=20, cases=200)
    assert all(len(shape) == 4 and set(shape) <= {0, 16, 32, 48, 64} for shape in seen)
    assert 3 < len(set(seen)) <= 20


def test_an_exception_is_a_refusal_only_where_one_is_expected(failure_of):
    def select(x, dim, index):
        if (index < 0).any() or (index >= x.shape[dim]).any():
            raise IndexError
        return np.take(x, index, dim)

    report = tensorlaws.check(select, "index_select", refusals=["OutOfRange"], cases=500)
    assert " 0 refusals due" not in report.text
    wrapping = lambda x, dim, index: np.take(x, index, dim)  # noqa: E731
    assert "accepts the request" in str(failure_of(wrapping, "index_select", refusals="OutOfRange"))

    def add(a, b):
        return np.stack([a, b]).sum(0)

    assert "raised ValueError at test_check.py:" in str(failure_of(add, "add"))


def test_unsupported_cases_are_counted_and_cannot_be_all():
    def add(a, b):
        if a.shape != b.shape:
            raise tensorlaws.Unsupported("no broadcasting")
        return a + b

    report = tensorlaws.check(add, "add", cases=200)
    assert report.cases + report.skipped == 200
    assert f"{report.skipped} of them: no broadcasting" in report.text

    def nothing(a, b):
        raise tensorlaws.Unsupported

    with pytest.raises(ValueError, match="no case was judged"):
        tensorlaws.check(nothing, "add", cases=20)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: (a + b).astype(float), "has the dtype float64, not float32"),
        (lambda a, b: None, "has the type NoneType, and is no tensor"),
        (lambda a, b: (a + b,), "has the type tuple"),
        (lambda a, b: (a + b)[None], "gives the shape [1"),
        (lambda a, b: a.fill(3) or a + b, "of left was changed"),
    ],
)
def test_a_wrong_result_is_named(failure_of, function, message):
    assert message in str(failure_of(function, "add"))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.add, "conv"), {}, "unknown op 'conv'"),
        ((lambda a, b: a, "gather"), {}, r"must take \(input, dim, index\)"),
        ((3, "add"), {}, "expected a function"),
        ((np.add, "add"), {"framework": "tf"}, "unknown framework"),
        ((np.add, "add"), {"device": "cuda"}, "cannot use the device"),
        ((np.add, "add"), {"allow": ["all"]}, "unknown allowance"),
        ((np.add, "add"), {"multiple_of": 0}, "multiple_of"),
        ((np.add, "add"), {"rtol": 1e-3}, "unknown option 'rtol'"),
        ((np.add, "add"), {"cases": -1}, "--cases: expected an integer"),
    ],
)
def test_bad_usage_names_its_cause(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tensorlaws.check(*arguments, **options)


def test_a_summed_gradient_is_explained():
    summed = lambda grad, b, shape: np.zeros(shape, np.float32)  # noqa: E731
    inputs = [{"shape": [2, 1], "values": [0, 0]}, {"shape": [2, 1, 1], "values": [0, 0]}]
    case = {"op": "matmul_backward_left", "inputs": inputs, "input_shape": [1]}
    Path("case.json").write_text(json.dumps({"format": 1, "cases": [case]}))
    with pytest.raises(tensorlaws.Failure, match="not yet summed"):
        tensorlaws.replay(summed, "case.json")


def test_a_unary_function_gets_one_tensor(failure_of):
    assert tensorlaws.check(np.negative, "negate_left", cases=200).cases == 200
    assert "zero-sign" in str(failure_of(lambda x: 0 - x, "negate_left"))


def test_arrays_that_a_function_keeps_stay_readable():
    kept = []
    tensorlaws.check(lambda a, b: kept.append(a) or a + b, "add", cases=100)
    assert sum(len(array.tobytes()) for array in kept) > 0


def start(body):
    # A job in the background starts with Ctrl-C ignored.
    source = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    source += f"import os, time, tensorlaws\ndef add(a, b):\n    {body}\n    return a + b\n"
    source += "tensorlaws.check(add, 'add', time=600, timeout=float(os.environ.get('T', 600)))"
    return subprocess.Popen([sys.executable, "-c", source], stderr=subprocess.PIPE, text=True)


def test_a_crash_leaves_the_case_on_disk():
    process = start("a.size > 6 and os.abort()")
    said = process.communicate(timeout=120)[1]
    assert process.returncode == -signal.SIGABRT
    (file,) = Path("findings").rglob("*.json")
    assert str(file) in said
    assert json.loads(file.read_text())["cases"][0]["finding"]["kind"] == "crash"


def test_a_crash_while_a_finding_is_shrunk_is_kept_too():
    process = start(
        "if a.size > 60: return open('began', 'w').close()\n"
        "    if os.path.exists('began'): os.abort()"
    )
    process.communicate(timeout=120)
    files = Path("findings").rglob("*.json")
    kinds = {json.loads(file.read_text())["cases"][0]["finding"]["kind"] for file in files}
    assert kinds == {"shape", "crash"}


def test_a_hang_leaves_the_case_on_disk(monkeypatch):
    monkeypatch.setenv("T", "0.5")
    with start("a.size > 6 and time.sleep(600)") as process:
        try:
            assert any("gave no answer within" in line for line in process.stderr)
        finally:
            process.kill()
    assert len(list(Path("findings").rglob("*.json"))) == 1


@pytest.mark.parametrize("body", ["open('began', 'w')", "open('began', 'w'); time.sleep(600)"])
def test_ctrl_c_ends_the_check_and_is_no_finding(body):
    process = start(body)
    while process.poll() is None and not os.path.exists("began"):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    # The engine shares this pipe, so it too has ended when this returns.
    assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
    assert not os.path.exists("findings")
