"""Uses the released Python API, the command's flags, its exit statuses and its JSON keys."""

import inspect
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensorlaws
from tensorlaws import kernels

SHORT = "def short(a, b):\n    return a[:, :4] @ b[:4]\n"

FLAGS = {
    "check": "target framework device order allow timeout known sanitized op seed cases time small"
    " huge steps fail-fast out jobs junit json",
    "replay": "target framework device order allow timeout known sanitized steps jobs junit json",
    "explain": "case cell",
    "shrink": "case target framework device order allow timeout known sanitized",
    "script": "target",
    "fuzz": "dir time target framework device order allow timeout known op jobs seed junit json",
    "merge": "timeout known junit json",
    "eval": "help",
    "report": "help",
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(status, line):
    program = Path(sys.executable).with_name("tensorlaws")
    done = subprocess.run(
        [program, *shlex.split(line)], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_check_takes_every_option():
    Path("known.json").write_text(
        '{"known": [{"op": "matmul", "kind": "value", "where": {"terms": {"min": 999}}}]}'
    )
    report = tensorlaws.check(
        np.matmul,
        "matmul",
        cases=50,
        time=600.0,
        seed=5,
        out=Path("found"),
        known="known.json",
        timeout=100.0,
        framework="numpy",
        device="cpu",
        order="any",
        allow=["flush-subnormals", "zero-sign", "reciprocal-divide", "tf32", "nan-payload"],
        refusals=["InnerDimensionMismatch"],
        strided=True,
        alignment=16,
        reuse=2,
        min_rank=2,
        max_rank=3,
        min_extent=2,
        max_extent=64,
        multiple_of=2,
        max_elements=4096,
    )
    assert isinstance(report, tensorlaws.Report)
    assert (report.cases + report.skipped, report.seed, report.findings) == (50, 5, ())
    assert report.cells > report.undecided >= 0
    assert report.text.startswith(("PASS", "UNTRIED"))


def test_a_failure_has_its_finding_which_replays():
    with pytest.raises(tensorlaws.Failure) as raised:
        tensorlaws.check(lambda a, b: a[:, :4] @ b[:4], op="matmul", rank=2, out="found")
    assert isinstance(raised.value, AssertionError)
    (finding,) = raised.value.report.findings
    assert isinstance(finding, tensorlaws.Finding)
    assert (finding.op, finding.kind) == ("matmul", "value")
    assert finding.message
    assert tensorlaws.replay(np.matmul, finding.file, "matmul", rank=2, timeout=100).cases == 1


def test_unsupported_skips_a_case():
    def only_vectors(a, b):
        if a.ndim != 1:
            raise tensorlaws.Unsupported("not a vector")
        return a + b

    report = tensorlaws.check(only_vectors, op="add", cases=200, out="found")
    assert report.cases > 0
    assert report.skipped > 0


def test_the_oracle_and_assert_conforms():
    x, index = np.float32([[1, 2], [3, 4]]), np.array([1, 1, 0])
    picked = tensorlaws.oracle("index_select", [x, index], dim=1)
    assert picked.dtype == np.float32
    assert picked.tolist() == [[2, 2, 1], [4, 4, 3]]
    tensorlaws.assert_conforms("index_select", [x, 1, index], picked, order="exact", steps=99)
    with pytest.raises(AssertionError):
        tensorlaws.assert_conforms("add", [x, x], x, allow=["zero-sign"])
    with pytest.raises(tensorlaws.Refusal) as raised:
        tensorlaws.oracle("index_select", [x, np.array([2])], dim=0)
    assert isinstance(raised.value, ValueError)
    assert (raised.value.name, raised.value.code) == ("OutOfRange", 20)


def test_the_kernels_keep_their_parameter_names():
    x, i = np.float32([[1, 2], [3, 4]]), np.int32([[1, 0], [0, 0]])
    shape = {"input_shape": (2, 2)}
    pairs = "add sub mul divide keep_left negate_left relu_left relu_backward exp_left log_left"
    pairs += " matches pick_negated matmul matmul_nt matmul_tn"
    calls = {name: {"a": x, "b": x} for name in pairs.split()} | {
        "mse_grad": {"a": x, "b": x, "scale": 2.0},
        "one_hot_grad": {"a": x, "b": x, "count": 2.0},
        "softmax_grad": {"a": x, "b": x, "count": 2.0, "single": True},
        "descend": {"a": x, "b": x, "lr": 2.0},
        "matmul_backward_left": {"grad": x, "b": x, **shape},
        "matmul_backward_right": {"grad": x, "a": x, **shape},
        "index_select": {"x": x, "dim": 0, "index": i[0]},
        "gather": {"x": x, "dim": 0, "index": i},
        "index_select_backward": {"grad": x, "dim": 0, "index": i[0], **shape},
        "gather_backward": {"grad": x, "dim": 0, "index": i, **shape},
        "sum": {"x": x},
        "sum_dims": {"x": x, "axes": [0], "keepdim": True},
        "permute": {"x": x, "axes": [1, 0]},
        "transpose": {"x": x, "dim0": 0, "dim1": 1},
        "reduce_to": {"x": x, "shape": [2]},
        "sum_to_size": {"x": x, "shape": [2]},
        "broadcast_to": {"x": x, "shape": [3, 2, 2]},
        "reshape": {"x": x, "shape": [-1]},
        "slice": {"x": x, "dim": 0, "start": 0, "stop": 2, "step": 1},
        "narrow": {"x": x, "dim": 0, "start": 0, "length": 2},
        "select": {"x": x, "dim": 0, "index": 1},
        "slice_backward": {"grad": x, "dim": 0, "start": 0, "stop": 2, "step": 1, **shape},
        "narrow_backward": {"grad": x, "dim": 0, "start": 0, "length": 2, **shape},
        "select_backward": {"grad": x[0], "dim": 0, "index": 1, **shape},
    }
    assert len(calls) == 39
    for name, arguments in calls.items():
        due = tensorlaws.oracle(name, list(arguments.values()))
        out = np.empty_like(due)
        assert getattr(kernels, name)(**arguments, out=out, threads=1) is out
        assert out.tobytes() == due.tobytes(), name
    assert kernels.Refusal is tensorlaws.Refusal
    assert kernels.instruction_set
    assert tensorlaws.__version__
    assert list(inspect.signature(tensorlaws.replay).parameters)[:3] == ["function", "path", "op"]


@pytest.mark.parametrize("name", FLAGS)
def test_each_command_keeps_its_flags(name):
    words = command(0, f"{name} --help").replace(",", " ").split()
    assert {f"--{flag}" for flag in FLAGS[name].split()} <= set(words)


def test_the_command_keeps_its_statuses_and_its_report():
    Path("mine.py").write_text(SHORT)
    command(0, "check --cases 20 --small")
    command(2, "check --op nothing")
    command(1, "check --target mine.py:short,rank=2 --op matmul --cases 300 --json r.json")
    report = json.loads(Path("r.json").read_text())
    assert report["target"] == "mine.py:short,rank=2,op=matmul"
    assert set(report) >= {
        *("target", "order", "allowances", "name", "seed", "cases", "cells", "skipped", "skips"),
        *("unsupported", "undecided", "refused", "sampled", "reduced", "unsteady", "stalled"),
        *("seconds", "interrupted", "errors", "known", "findings"),
    }
    (finding,) = report["findings"]
    assert set(finding) >= {
        *("op", "kind", "file", "case", "message", "count", "reproduced", "intermittent"),
        *("replay", "known_entry"),
    }
    command(1, finding["replay"].removeprefix("tensorlaws"))
    command(0, f"replay {finding['file']}")
    assert "expect" in json.loads(command(0, f"eval {finding['file']}"))["cases"][0]
    Path("script.py").write_text(command(0, f"script {finding['file']}"))
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert "AssertionError: got" in done.stderr
