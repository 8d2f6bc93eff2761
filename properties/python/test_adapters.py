"""The adapters, on those of the real libraries that are installed."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tensorlaws
from tensorlaws._adapters import ADAPTERS
from tensorlaws._adapters.adapter import LOOKUPS
from tensorlaws._ops import OPS

ROOT = Path(__file__).parents[2]
FAULTS = [
    file
    for file in sorted((ROOT / "corpus/libraries").glob("*.json"))
    if json.loads(file.read_text())["cases"][0]["finding"]["target"] in ADAPTERS
]

# The faults of docs/reference/libraries.md.
BAD_INDEX = {"kind": "refusal", "refusal": "OutOfRange"}
HUGE_STEP = [
    {"op": ["slice", "slice_backward"], "kind": kind, "where": {"step": {"min": 2**32}}}
    for kind in ("shape", "refusal", "value")
]
JAX_EXP = {"op": ["exp_left", "softmax_grad"], "kind": "value", "where": {"ulps": {"max": 8}}}
KNOWN = {
    "torch": [{"op": "index_select_backward", **BAD_INDEX}, *HUGE_STEP],
    "torch.compile": [
        *HUGE_STEP,
        {
            "op": ["slice_backward", "narrow_backward"],
            "kind": "crash",
            "where": {"columns": {"min": 2}},
        },
        {"op": ["index_select", "index_select_backward"], **BAD_INDEX},
        {"op": LOOKUPS, **BAD_INDEX, "kind": "crash"},
    ],
    "jax": [JAX_EXP],
    "jax.jit": [JAX_EXP],
    "onnxruntime": [
        {"op": ["pick_negated", "one_hot_grad"], "kind": "value", "where": {"ulps": 0}},
    ],
}


# How a script ends, for each kind of finding.
SCRIPT_FAILURES = {
    "value": "AssertionError: got",
    "shape": "AssertionError: got float32 of shape",
    "refusal": "AssertionError: this call is invalid",
}


def need(target):
    if not importlib.util.find_spec(ADAPTERS[target].module):
        pytest.skip(f"{ADAPTERS[target].module} is not installed")


@pytest.mark.parametrize("target", ADAPTERS)
def test_a_library_has_only_its_known_faults(run, target):
    need(target)
    Path("known.json").write_text(json.dumps({"known": KNOWN.get(target, [])}))
    options = ["--target", target, "--cases", 4000, "--max-elements", 20_000]
    if ADAPTERS[target].reuse > 1:
        options = ["--target", f"{target},reuse=10", "--cases", 10 * len(OPS), "--small"]
    run(0, "tensorlaws", "check", *options, "--known", "known.json")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["numpy", "torch"])
def test_a_library_has_only_its_known_faults_at_any_size(run, target):
    need(target)
    Path("known.json").write_text(json.dumps({"known": KNOWN.get(target, [])}))
    run(0, "tensorlaws", "check", "--target", target, "--cases", 4000, "--known", "known.json")


NARROW_KNOWN = {
    ("jax", "bfloat16"): [{"op": "broadcast_to", "kind": "value", "specified": ["subnormal"]}],
}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e5m2,float32"])
@pytest.mark.parametrize("target", ["numpy", "torch", "jax", "onnxruntime"])
def test_a_library_has_only_its_known_faults_in_narrow_types(run, target, dtype):
    need(target)
    known = KNOWN.get(target, []) + NARROW_KNOWN.get((target, dtype), [])
    Path("known.json").write_text(json.dumps({"known": known}))
    options = ["--dtype", dtype, "--small", "--known", "known.json"]
    options += ["--out-dtype", "float32"] * ("," in dtype)
    cases = 4 * len(OPS) if ADAPTERS[target].reuse > 1 else 1500
    name = f"{target},reuse=4" if ADAPTERS[target].reuse > 1 else target
    said = run(0, "tensorlaws", "check", "--target", name, "--cases", cases, *options)
    assert f"every {dtype.partition(',')[0]} value was tried on" in said


@pytest.mark.slow
@pytest.mark.parametrize("file", FAULTS, ids=lambda file: file.stem)
def test_a_fault_of_a_library_and_its_script_agree(run, file):
    """Whether or not the installed version has fixed it."""
    target = json.loads(file.read_text())["cases"][0]["finding"]["target"]
    need(target)
    run(None, "tensorlaws", "replay", file, "--target", target, "--json", "r.json")
    report = json.loads(Path("r.json").read_text())
    assert (report["cases"], report["errors"]) == (1, [])
    Path("script.py").write_text(run(0, "tensorlaws", "script", file))
    kind = report["findings"][0]["kind"] if report["findings"] else None
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=900
    )
    if kind == "crash":
        assert -done.returncode in (signal.SIGSEGV, signal.SIGABRT), done.stderr
    else:
        assert done.returncode == (1 if kind else 0), done.stderr
        assert not kind or done.stderr.splitlines()[-1].startswith(SCRIPT_FAILURES[kind])


def test_an_adapters_allowance_is_listed_and_can_be_dropped(run):
    check = ["tensorlaws", "check", "--target", "numpy", "--small", "--cases=300", "--op=relu_left"]
    assert "zero-sign for relu_left" in run(0, *check, "--json", "r.json")
    assert json.loads(Path("r.json").read_text())["op_allowances"] == {"relu_left": ["zero-sign"]}
    assert "zero-sign for" not in run(None, *check, "--allow", "none")


def test_a_missing_library_gives_status_2_and_the_command(run):
    Path("hidden").mkdir()
    Path("hidden/jax.py").write_text("raise ModuleNotFoundError(name='jax')")
    said = run(
        2, "tensorlaws", "check", "--target", "jax", env=os.environ | {"PYTHONPATH": "hidden"}
    )
    assert "-m pip install jax" in said


@pytest.mark.parametrize("first", ["tensorlaws", "tensorlaws.kernels"])
def test_pytorch_can_be_imported_afterwards(run, first):
    need("torch")
    run(0, "python", "-c", f"import {first}, torch")


def test_the_differences_are_in_the_docs():
    page = (ROOT / "docs/reference/libraries.md").read_text().replace("`", "")
    for adapter in ADAPTERS.values():
        for declared in (*adapter.differences, *adapter.allowances, *adapter.gpu_allowances):
            assert declared.reason in page


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_function_gets_its_frameworks_tensors(folder, framework):
    library = pytest.importorskip(framework)
    kind = library.Tensor if framework == "torch" else library.Array
    options = {
        "framework": framework,
        "cases": 300,
        "max_elements": 20_000,
        "allow": ["flush-subnormals"],
    }

    def product(a, b):
        assert isinstance(a, kind)
        return a @ b

    assert tensorlaws.check(product, "matmul", **options).cases == 300
    with pytest.raises(tensorlaws.Failure, match=r"\[1,3\] @ \[3,1\]"):
        tensorlaws.check(lambda a, b: a[:, :2] @ b[:2], "matmul", rank=2, **options)


@pytest.mark.slow
def test_the_first_example_of_the_docs(run):
    need("torch")
    page = (ROOT / "docs/how-to/test-from-python.md").read_text()
    Path("test_it.py").write_text(page.split("```python")[1].split("```")[0])
    assert "1 passed" in run(0, "pytest")
