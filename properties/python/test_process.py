"""The module among threads, processes, memory and tools."""

import doctest
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tensorlaws import kernels

ROOT = Path(__file__).parents[2]


def python(*arguments):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_the_gil_is_released():
    a = np.ones((600, 600), np.float32)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # So the other thread runs only if this one lets go.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(kernels.matmul(a, a, threads=1).size and ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_many_threads_call_at_once():
    a = np.random.default_rng(1).standard_normal((200, 200), np.float32)
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda n: kernels.matmul(a, a, threads=n).tobytes(), [None, 1, 2] * 20)
    assert len(set(results)) == 1


def test_a_forked_child_computes():
    script = """
import os, numpy as np
from tensorlaws import kernels
a = np.ones((300, 300), np.float32)
kernels.matmul(a, a)
if os.fork() == 0:
    os._exit(int(kernels.matmul(a, a).min()) - 258)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python("-W", "ignore", "-c", script) == "42\n"


def test_the_process_exits_while_a_daemon_thread_computes():
    script = """
import threading, numpy as np
from tensorlaws import kernels
a, started = np.ones(5000, np.float32), threading.Event()
def work():
    while kernels.add(a, a).size:
        started.set()
threading.Thread(target=work, daemon=True).start()
print(started.wait())
"""
    assert python("-c", script) == "True\n"


def test_calls_keep_no_reference():
    a, out = np.ones(3, np.float32), np.ones(3, np.float32)
    before = sys.getrefcount(a), sys.getrefcount(out)
    for _ in range(10):
        kernels.add(a, a[::-1], out)
        with pytest.raises(ValueError):
            kernels.add(a, a[:2], out)
    assert (sys.getrefcount(a), sys.getrefcount(out)) == before


@pytest.mark.parametrize(
    "call",
    [
        "matmul(x, x[:256].reshape(-1, 256), out[:256].reshape(-1, 256), 1)",
        "matmul(x.reshape(8, -1), x.reshape(-1, 8), out[0, :64].reshape(8, 8), 1)",
        "gather_backward(x[:1], 0, np.arange(4000)[None], out.shape, out, 1)",
        "index_select_backward(x[:1], 0, np.array([7]), out.shape, out, 1)",
    ],
)
def test_scratch_does_not_grow_with_the_tensors(call):
    script = f"""
import resource, numpy as np
from tensorlaws import kernels
x, out = np.ones((2, 4000, 4000), np.float32)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
kernels.{call}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    # In KiB. Each tensor has 62,500.
    assert int(python("-c", script)) < 6000


def test_the_stubs_name_what_the_module_has():
    stubs = Path(kernels.__file__).with_name("kernels.pyi").read_text()
    named = re.findall(
        r"^(?:def |from tensorlaws import )?([A-Za-z]\w*)(?:\(|: | as )", stubs, re.M
    )
    assert set(named) == {name for name in dir(kernels) if not name.startswith("_")}


def test_the_stubs_accept_right_calls_and_reject_wrong_ones():
    program = """
from typing import assert_type
import numpy as np
from numpy.typing import NDArray
from tensorlaws import kernels
class Mine:
    def __dlpack_device__(self) -> tuple[int, int]: return 1, 0
a = np.ones(3, np.float32)
assert_type(kernels.matmul(a, Mine(), threads=2), NDArray[np.float32])
assert_type(kernels.descend(a, 1.0, lr=0.5, out=Mine()), Mine)
kernels.gather_backward(a, 0, np.arange(3), a.shape)
kernels.gather(a, 0, [1])  # type: ignore[call-overload]
kernels.descend(a, a)  # type: ignore[call-overload]
import tensorlaws
assert_type(tensorlaws.check(np.add, "add", framework="torch", rank=2).cases, int)
tensorlaws.check(np.add, "add", order="loose")  # type: ignore[arg-type]
"""
    assert "Success" in python("-m", "mypy", "-c", program)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/reference/python.md",
        "docs/reference/fused-kernels.md",
        "docs/how-to/test-from-python.md",
    ],
)
def test_the_examples_in_the_docs(page, folder):
    text = (ROOT / page).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert failed == 0 < attempted
