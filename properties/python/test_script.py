"""A finding's script fails whenever its replay does, and passes once the function is fixed."""

import ast
import json
import signal
from pathlib import Path

import pytest

import tensorlaws

KERNELS = """
import ctypes, os, sys, time
import numpy as np
from numpy import empty_like

def short(a, b):
    return a[:, :16] @ b[:16]

def wrapping(x, dim, index):
    return np.take(x, index, dim)

def clearing(a, b):
    out = a + b
    a.fill(7)
    return out

def flat(a, b):
    return (np.lib.stride_tricks.as_strided(a, a.shape, a.copy().strides) if a.size else a) + b

def long(a, b):
    return a + b if a.size < 300 else a - b

def loose(x):
    return np.exp(x) * np.float32(1.00001)

def peeks_at_end(a, b):
    ctypes.string_at(a.ctypes.data + a.nbytes, 4 * (a.size > 0))
    return a + b

def peeks_at_start(a, b):
    ctypes.string_at(a.ctypes.data - 4, 4 * (a.size > 0))
    return a + b

sums = {}
def cached(a, b):
    return sums.setdefault((a.shape, b.shape), a + b)

def overruns(x):
    out = np.array(-x)
    ctypes.memset(out.ctypes.data + out.nbytes, 0, 4)
    return out

def overruns_out(x, out):
    out[...] = -x
    ctypes.memset(out.ctypes.data - 4, 0, 4 * (out.ctypes.data % 4096 > 0))

def overruns_input(x):
    ctypes.memset(x.ctypes.data - 4, 0, 4 * (x.ctypes.data % 4096 > 0))
    return -x

def unwritten(x):
    out = empty_like(x)
    # Fresh memory would hold these zeros.
    np.copyto(out, x, where=x.view(np.int32) != 0)
    return out

def needs_alignment(a, b):
    return a + b if a.ctypes.data % 16 == 0 else a - b

def needs_two_buffers(a, b):
    return a + b if a.ctypes.data != b.ctypes.data else a - b

def rounds_up(a, b):
    out = a + b
    ctypes.CDLL("libm.so.6").fesetround(0x800 if os.uname().machine == "x86_64" else 0x400000)
    return out

def exits(a, b):
    sys.exit(0)

def exits_at_once(a, b):
    os._exit(0)

def hangs(a, b):
    time.sleep(600)

def torch_overruns(x):
    out = x.new_empty(x.shape).copy_(-x)
    ctypes.memset(out.data_ptr() + out.nbytes, 0, 4 * (out.nbytes > 0))
    return out
"""


@pytest.fixture(autouse=True)
def kernels_file(folder):
    Path("mine.py").write_text(KERNELS)


def write_script(run, target):
    timeout = ["--timeout", "1s"] if target.startswith("hangs") else []
    run(
        1,
        "tensorlaws",
        "check",
        "--target",
        f"mine:{target}",
        "--fail-fast",
        "--json",
        "r.json",
        *timeout,
    )
    script = run(
        0, "tensorlaws", "script", json.loads(Path("r.json").read_text())["findings"][0]["file"]
    )
    assert "import tensorlaws" not in script
    assert "from tensorlaws" not in script
    Path("script.py").write_text(script)


def fix(target, fixed):
    Path("mine.py").write_text(f"{KERNELS}\n{target.partition(',')[0]} = {fixed}\n")


@pytest.mark.parametrize(
    ("target", "message", "fixed"),
    [
        ("short,op=matmul,rank=2", "got 0.0", "lambda a, b: a @ b"),
        ("wrapping,op=index_select,refusals=OutOfRange", "raised nothing", "lambda *_: 1 / 0"),
        ("clearing,op=add", "of left was written", "np.add"),
        ("flat,op=add,strided=true,max_elements=50", "got", "np.add"),
        ("long,op=add", "got", "np.add"),
        ("loose,op=exp_left", "got", "np.exp"),
        ("cached,op=add", "got", "np.add"),
        ("overruns,op=negate_left", "the function allocated was written", "np.negative"),
        (
            "overruns_out,op=negate_left",
            "byte -4 of out was written",
            "lambda x, out: np.negative(x, out=out)",
        ),
        ("overruns_input,op=negate_left", "byte -4 of left was written", "np.negative"),
        ("unwritten,op=keep_left", "got poison", "np.copy"),
        ("needs_alignment,op=add", "got", "np.add"),
        ("needs_two_buffers,op=add", "got", "np.add"),
        ("rounds_up,op=add", "floating-point mode", "np.add"),
        ("exits,op=add", "end the process", "np.add"),
        ("exits_at_once,op=add", "ended the process", "np.add"),
        ("hangs,op=add", "Timeout", "np.add"),
        ("torch_overruns,op=negate_left,framework=torch", "allocated was written", "lambda x: -x"),
        (
            "torch_overruns,op=negate_left,framework=torch,device=cpu:0",
            "beside a tensor",
            "lambda x: -x",
        ),
    ],
    ids=lambda value: value.partition(",")[0],
)
def test_a_script_fails_until_the_function_is_fixed(run, target, message, fixed):
    if "torch" in target:
        pytest.importorskip("torch")
    write_script(run, target)
    last_lines = run(1, "python", "script.py").splitlines()
    assert message in last_lines[0 if message == "Timeout" else -1]
    fix(target, fixed)
    assert run(0, "python", "script.py") == ""


def test_a_script_judges_every_cell(run):
    write_script(run, "long,op=add,rank=1")
    fix("long", "lambda a, b: np.append((a + b)[:-1], np.float32(77))")
    assert "got 77.0" in run(1, "python", "script.py")


@pytest.mark.parametrize("side", ["start", "end"])
def test_the_script_of_a_stray_read_has_its_unreadable_page(run, side):
    write_script(run, f"peeks_at_{side},op=add")
    run(-signal.SIGSEGV, "python", "script.py")
    fix(f"peeks_at_{side}", "np.add")
    run(0, "python", "script.py")


def test_the_script_of_a_lambda_asks_for_its_definition(run):
    with pytest.raises(tensorlaws.Failure) as raised:
        tensorlaws.check(lambda a, b: a - b, "add")
    script = run(0, "tensorlaws", "script", raised.value.report.findings[0].file)
    run(0, "python", "-c", f"from operator import add as my_function\n{script}")


def script_of(run, op, target, message):
    one = {"shape": [], "values": [1]}
    case = {
        "op": op,
        "inputs": [one, one],
        "finding": {"target": target, "kind": "value", "message": message},
    }
    Path("case.json").write_text(json.dumps({"format": 1, "cases": [case]}))
    return run(0, "tensorlaws", "script", "case.json")


@pytest.mark.parametrize(
    "message", ["coding: tiled", "a\0b", "a\rb = 1\x0cc\u2028d \\", "é\nimport x"]
)
def test_a_message_stays_a_comment(run, message):
    plain = ast.dump(ast.parse(script_of(run, "add", "numpy", "").encode()))
    assert ast.dump(ast.parse(script_of(run, "add", "numpy", message).encode())) == plain


def test_making_a_script_runs_no_code_that_the_file_names(run):
    Path("named.py").write_text("open('ran', 'w')")
    script_of(run, "exp_left", "named.py:f", "")
    assert not Path("ran").exists()
