"""The shapes and layouts of real models reach a function, within what it declares."""

import json
import time
from pathlib import Path

import numpy as np
import pytest

import tensorlaws

LAYOUTS = """
import time
import numpy as np

def swapped(a, b):
    heads_first = a.transpose(0, 2, 1, 3)
    if min(a.shape) > 1 and heads_first.flags.c_contiguous:
        a = heads_first.reshape(a.shape)
    return a + b

def forwards(a, b):
    return (a[::-1] if a.ndim and a.strides[0] < 0 else a) + b

def windows(a, b):
    is_sliding = a.ndim == 2 and min(a.shape) > 1 and 0 < a.strides[0] < a.strides[1] * a.shape[1]
    return a + b + (is_sliding and a.strides[1] * a.shape[1] > a.strides[0] >= a.strides[1])

def packed(a, b):
    is_beside = a.ndim == 2 and len(a) > 1 and b.ctypes.data == a.ctypes.data + 4 * a.shape[1]
    return a + b + is_beside

def clears_gaps(a, b, out):
    if out.ndim == 1 and out.size > 1 and out.strides[0] > 4:
        np.lib.stride_tricks.as_strided(out, (2,), (4,))[:] = 0
    np.add(a, b, out=out)

def four_axes(a, b):
    return a + b + (a.ndim > 4)

scratch = {}
def shares_scratch(a, b):
    scratch["sum"] = a + b
    time.sleep(0.001)
    return scratch["sum"]

def fixed(a, b, out):
    np.add(a, b, out=out)
"""


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_wrong_inner_tile_shows_in_the_first_cases(failure_of, seed):
    def product(a, b):
        out = a @ b
        if a.shape[1] > 128:
            out[128:-1, 128:-1] = 0
        return out

    assert "[130,129] @ [129,130]" in str(
        failure_of(product, "matmul", rank=2, cases=30, seed=seed)
    )


def test_a_wrong_inner_tile_of_a_reference_shows_in_the_first_cases(failing):
    pytest.importorskip("torch")

    def doubled(x):
        out = x + x
        out[128:, 128:] = 0
        return out

    assert "rows=129, cols=129" in str(failing(doubled, lambda x: 2 * x, cases=30))


@pytest.mark.slow
def test_a_default_run_goes_past_2_to_the_24_elements(failure_of):
    def total(x):
        return x.sum() if x.size <= 2**24 else x.ravel()[: 2**23].sum()

    file = failure_of(total, "sum").report.findings[0].file
    assert file.stat().st_size < 2000


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("swapped", "strided=true,rank=4"),
        ("packed", "strided=true,rank=2"),
        ("forwards", "strided=true,negative_strides=true,alignment=16"),
        ("windows", "strided=true,overlapping=true,rank=2"),
        ("clears_gaps", "strided_outputs=true"),
        ("four_axes", "high_ranks=true"),
        ("shares_scratch", "concurrent=true"),
    ],
)
def test_a_layout_is_sent_and_its_script_fails_until_the_fix(run, name, options):
    Path("kernels.py").write_text(LAYOUTS)
    check = ["check", "--op", "add", "--small", "--fail-fast", "--jobs", 1, "--target"]
    run(1, "tensorlaws", *check, f"kernels.py:{name},{options}")
    (finding,) = Path("findings").glob("*.json")
    script = run(0, "tensorlaws", "script", finding)
    Path("fails.py").write_text(script)
    assert "AssertionError" in run(1, "python", "fails.py")
    Path("passes.py").write_text(script.replace(f").{name}\n", ").fixed\n").replace("2000", "20"))
    run(0, "python", "passes.py")


def test_a_right_function_passes_with_every_key(folder):
    keys = ["strided", "negative_strides", "overlapping", "strided_outputs", "high_ranks"]
    report = tensorlaws.check(
        lambda a, b, out: np.copyto(out, a @ b),
        "matmul",
        cases=400,
        max_elements=20_000,
        concurrent=True,
        **dict.fromkeys(keys, True),
    )
    assert report.skipped == 0


def test_a_reference_gets_the_same_layouts(folder):
    pytest.importorskip("torch")
    seen = set()

    def gated(x, y, out):
        seen.add(x.data_ptr() == y.data_ptr() and not x.is_contiguous() and "one view")
        seen.add(y.data_ptr() == x.data_ptr() + 4 * x.shape[1] and "packed")
        seen.add(not out.is_contiguous() and "strided output")
        out.copy_(x * y)

    tensorlaws.check(
        gated,
        reference=lambda x, y: x * y,
        inputs={"x": "float32[rows, cols]", "y": "float32[rows, cols]"},
        sizes={"rows": range(1, 40), "cols": range(1, 40)},
        cases=400,
        strided=True,
        overlapping=True,
        strided_outputs=True,
        concurrent=True,
    )
    assert seen == {False, "one view", "packed", "strided output"}


def test_inputs_and_sizes_cost_no_skipped_case(folder):
    def matrix_by_vector(matrix, vector):
        assert (matrix.ndim, vector.ndim, vector.size % 32) == (2, 1, 0)
        return (matrix.astype(np.float32) @ vector.astype(np.float32)).astype(np.float16)

    report = tensorlaws.check(
        matrix_by_vector,
        "matmul",
        inputs={"matrix": "float16[rows, k]", "vector": "float16[k]"},
        sizes={"k": range(32, 2049, 32), "rows": range(1, 300)},
        cases=200,
    )
    assert (report.cases, report.skipped) == (200, 0)
    assert "sizes: rows 1 to " in report.text


def test_a_finding_keeps_its_fixed_arguments(run):
    Path("kernels.py").write_text("def rows(x, dim, index):\n    return x[index % 3]\n")
    check = ["check", "--target", "kernels.py:rows", "--op", "index_select", "--fail-fast"]
    said = run(1, "tensorlaws", *check, "--argument", "dim=0", "--size", "size=3:100")
    assert "input [4], index [1], dim 0" in said
    assert "--size size=3:100 --argument dim=0" in said.replace("'", "")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"dim": 0}, TypeError, "give arguments={'dim': ...}"),
        ({"arguments": {"axis": 0}}, ValueError, "the names are: dim"),
        ({"sizes": {"k": 3}}, ValueError, "the names are: indices, inner, outer, size"),
        ({"inputs": ["[n]"]}, TypeError, "must be a dictionary"),
        ({"inputs": {"x": "[n, d]", "at": "[n]"}}, ValueError, "IndexRankMismatch"),
        ({"framework": "torch", "strided": True, "negative_strides": True}, ValueError, "PyTorch"),
    ],
)
def test_a_wrong_usage_names_its_cause(folder, options, error, cause):
    with pytest.raises(error) as raised:
        tensorlaws.check(lambda x, dim, index: x, "gather", **options)
    assert cause in str(raised.value)


def test_the_report_names_the_pairs_that_were_never_sent(run):
    check = ["check", "--target", "numpy,max_elements=4096", "--op", "add", "--cases", 300]
    said = run(0, "tensorlaws", *check, "--json", "report.json")
    reach = json.loads(Path("report.json").read_text())["reach"]["add"]
    assert {"rows": "long", "columns": "long"} in reach["never_sent"]
    assert {"rows": "long", "columns": "tiny"} not in reach["never_sent"]
    assert 2048 < reach["largest"] <= 4096
    assert f"columns 1 to {reach['sizes']['columns'][1]:,}" in said
    assert "never sent: " in said


@pytest.mark.slow
def test_a_slow_function_gets_fewer_cases_and_cases_repeats_them(folder):
    def shapes_sent(**options):
        shapes = []

        def product(a, b):
            shapes.append((a.shape, b.shape))
            time.sleep(0.1)
            return a @ b

        return tensorlaws.check(product, "matmul", rank=2, **options), shapes

    report, shapes = shapes_sent()
    assert f"cases={report.cases + report.skipped} repeats it" in report.text
    assert "never sent" not in report.text
    assert shapes_sent(cases=report.cases + report.skipped)[1] == shapes


@pytest.mark.slow
def test_models_reach_a_vocabulary(failure_of):
    def product(a, b):
        out = a @ b
        if a.shape[1] >= 1024:
            out[:, 128000:] = 0
        return out

    assert (
        "model"
        in failure_of(product, "matmul", rank=2, cases=1, models=True)
        .report.findings[0]
        .file.read_text()
    )
