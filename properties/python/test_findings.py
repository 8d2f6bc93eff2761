"""A finding shows its cause, and only its cause."""

import ctypes
import json
from pathlib import Path

import numpy as np
import pytest

import tensorlaws

pytestmark = pytest.mark.usefixtures("folder")


def to_bfloat16(x):
    bits = np.asarray(x).view(np.uint32).astype(np.uint64)
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(x), x, rounded)


def to_half(x):
    return np.asarray(x).astype(np.float16).astype(np.float32)


@pytest.mark.parametrize("seed", range(1, 7))
@pytest.mark.parametrize(
    ("narrow", "name"), [(to_half, "half precision"), (to_bfloat16, "bfloat16")]
)
def test_a_rounded_output_is_not_called_anything_else(failure_of, narrow, name, seed):
    # The second check replays the saved finding.
    for _ in range(2):
        text = str(failure_of(lambda a, b: narrow(a @ b), "matmul", seed=seed))
        assert not any(claim in text for claim in ("sum is kept", "operands", "passes with"))
        assert "rounded to" not in text or f"  the result is rounded to {name}\n" in text


def test_a_rounded_output_is_named(failure_of):
    assert "the result is rounded to bfloat16" in str(
        failure_of(lambda a, b: to_bfloat16(a * b), "mul")
    )


def test_a_missing_refusal_is_shown_on_tensors_that_are_not_empty(failure_of):
    def clipped(x, dim, index):
        if x.shape[dim] == 0:
            return np.zeros(index.shape, np.float32)
        return np.take(x, index, dim, mode="clip")

    for seed in range(1, 9):
        text = str(
            failure_of(
                clipped, "index_select", refusals="OutOfRange", rank=1, seed=seed, out=f"{seed}"
            )
        )
        assert text.startswith("FAIL  index_select  input [1], index [1]")
        assert "\n  index   [1]\n" in text or "\n  index   [-1]\n" in text


def case_with(poison):
    one = {"shape": [2], "values": [1, 2]}
    case = {"op": "add", "inputs": [one, one], "layout": {"poison": poison}}
    Path("case.json").write_text(json.dumps({"format": 1, "cases": [case]}))
    return "case.json"


@pytest.mark.parametrize("poison", ["signalling", "quiet", "highest", "lowest"])
def test_only_an_element_that_was_not_written_is_called_so(poison):
    def accumulates(a, b, out):
        out += a + b

    def copies_from_beside(a, b, out):
        out[0] = a[0] + b[0]
        ctypes.memmove(out.ctypes.data + 4, a.ctypes.data + 8, 4)

    def stops_short(a, b, out):
        out[0] = a[0] + b[0]

    for function, kind, text in (
        (accumulates, "value", "read before it was written"),
        (copies_from_beside, "value", "memory beside an input"),
        (stops_short, "unwritten", "cell [1] was not written"),
    ):
        with pytest.raises(tensorlaws.Failure) as raised:
            tensorlaws.replay(function, case_with(poison))
        (finding,) = raised.value.report.findings
        assert finding.kind == kind
        assert text in finding.message


WRONG_MASK = """
import ctypes
import numpy as np

def total(x):
    # A mask of `<=` where it should be `<`.
    size = x.size + (x.size % 4 == 3)
    return np.ctypeslib.as_array((ctypes.c_float * size).from_address(x.ctypes.data)).sum()
"""


def test_one_mistake_gives_one_finding_and_names_the_stray_read(run):
    Path("mine.py").write_text(WRONG_MASK)
    target = ["--target", "mine.py:total,op=sum,rank=1,min_extent=1,max_extent=40"]
    said = run(1, "tensorlaws", "check", *target, "--cases", 400, "--json", "r.json")
    (finding,) = json.loads(Path("r.json").read_text())["findings"]
    assert "position 3 of input was read, 1 element past the end of its 3" in said
    assert list(map(str, Path("findings").glob("*.json"))) == [finding["file"]]


TWO_KINDS = """
def add(a, b, out):
    out[...] = a + b
    if a.size > 2:
        (a if a.ctypes.data % 64 else out)[0] = 77
"""


def test_findings_of_the_same_shapes_are_one_and_all_replay(run):
    Path("mine.py").write_text(TWO_KINDS)
    target = ["--target", "mine.py:add,op=add,rank=1"]
    for command in ["check", "--cases", 300], ["replay", "findings"]:
        said = run(1, "tensorlaws", *command, *target, "--json", "r.json")
        (finding,) = json.loads(Path("r.json").read_text())["findings"]
        assert [finding["kind"], *(other["kind"] for other in finding["also"])] == [
            "input",
            "value",
        ]
        assert "\n  also    value: cell [0] is 77" in said


LOADS_TWICE = """
import os

# It loads twice, to be described and to run. Then it fails, as on a GPU that has filled up.
os.mkdir("second" if os.path.exists("first") else "first")

def add(a, b):
    return a - b
"""


def test_a_finding_is_saved_when_no_second_worker_can_start(run):
    Path("mine.py").write_text(LOADS_TWICE)
    said = run(
        1, "tensorlaws", "check", "--target", "mine.py:add,op=add", "--jobs", 1, "--cases", 50
    )
    assert "shrunk  not to the end, since" in said
    run(0, "tensorlaws", "replay", "findings")
