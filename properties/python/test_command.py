"""The command that the package installs, and the pytest plug-in."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import tensorlaws

KERNELS = """
import ctypes
import numpy as np

def product(a, b):
    return a @ b

def short(a, b):
    return a[:, :16] @ b[:16]

def crashing(a, b):
    return ctypes.string_at(0) if a.size > 6 else a + b

"""


@pytest.fixture(autouse=True)
def kernels_file(folder):
    Path("mine.py").write_text(KERNELS)


def first_finding():
    return json.loads(Path("r.json").read_text())["findings"][0]


def test_the_package_carries_its_libraries(run):
    assert run(0, "tensorlaws", "--version").strip() == tensorlaws.__version__
    package = Path(tensorlaws.__file__).parent
    for file in [package / "_native/tensorlaws", *package.glob("*.so")]:
        listed = subprocess.run(["ldd", file], capture_output=True, text=True, check=True).stdout
        outside = re.findall(rf"(lib[a-z+_]+)\S* => (?!{re.escape(str(package))})", listed)
        assert "libtbb" in listed
        assert set(outside) <= {"libstdc++", "libgcc_s", "libm", "libc"}


def test_a_function_is_checked_shrunk_and_replayed(run):
    check = ["tensorlaws", "check", "--op", "matmul", "--cases", "300", "--json", "r.json"]
    check += ["--max-elements", "20000"]
    run(0, *check, "--target", "mine:product")
    assert "[1,17] @ [17,1]" in run(1, *check, "--target", "mine.py:short,rank=2")
    run(1, *shlex.split(first_finding()["replay"]))
    run(0, "tensorlaws", "replay", "findings", "--target", "mine:product")


def test_a_crash_is_a_shrunk_finding_and_the_run_goes_on(run):
    options = ["--op", "add", "--cases", "100", "--small"]
    said = run(1, "tensorlaws", "check", "--target", "mine:crashing", *options)
    assert "signal 11" in said
    assert "FAIL  100 cases" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target mine:product", "say with --op"),
        ("--target mine:gone --op add", "has no attribute 'gone'"),
        ("--target gone.py:f --op add", "there is no file gone.py"),
        ("--target gone:f --op add", "No module named 'gone'"),
        ("--target mine:product --op gather", "must take (input, dim, index)"),
        ("--target mine:product,rtol=1 --op add", "unknown option 'rtol'"),
        ("--target mine:product --op add --framework tf", "unknown framework"),
        ("--target mine:product --op add --sanitized", "no sanitized build"),
        ("--target broken:f --op add", 'broken.py", line 1'),
        ("--framework torch", "only for a Python target"),
    ],
)
def test_a_target_that_cannot_run_gives_status_2(run, options, message):
    Path("broken.py").write_text("1 / 0")
    assert message in run(2, "tensorlaws", "check", *options.split())


@pytest.mark.parametrize(("device", "platforms"), [("cpu", "cpu"), ("cuda", "")])
def test_a_workers_jax_leaves_the_gpu_alone(run, device, platforms):
    Path("says.py").write_text(
        "from os import environ as e\n"
        "raise ValueError([e['XLA_PYTHON_CLIENT_PREALLOCATE'], e.get('JAX_PLATFORMS', '')])"
    )
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("JAX", "XLA"))
    }
    said = run(
        2, "tensorlaws", "check", "--target", f"says.py:f,op=add,device={device}", env=environment
    )
    assert str(["false", platforms]) in said


@pytest.mark.parametrize("target", ["fault:matmul-first-term", "mine:short,op=matmul,rank=2"])
def test_a_campaign_runs_without_coverage_and_resumes(run, target):
    fuzz = ["tensorlaws", "fuzz", "--dir", "night", "--cases", "600", "--seed", "1", "--jobs", "1"]
    fuzz += ["--max-elements", "20000"]
    assert "no coverage guidance" in run(1, *fuzz, "--target", target)
    run(1, *fuzz)
    run(1, "tensorlaws", "merge", "night")
    assert "no coverage guidance" in Path("night/report.html").read_text()
    run(1, "tensorlaws", "replay", "night")


TESTS = """
import pytest, tensorlaws, mine

@pytest.mark.parametrize("name", ["product", "short"], ids=["../right", "../wrong"])
def test_product(name):
    tensorlaws.check(getattr(mine, name), op="matmul", rank=2, cases=300, max_elements=20_000)
"""


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_crash_under_pytest_names_its_case(run, workers):
    test = "import mine, tensorlaws\ndef test_it(): tensorlaws.check(mine.crashing, 'add')"
    Path("test_mine.py").write_text(test)
    assert "tensorlaws replay findings/test_it" in run(None, "pytest", "-n", workers)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_under_pytest(run, workers):
    Path("test_mine.py").write_text(TESTS)
    said = run(1, "pytest", "-n", workers, "--tensorlaws-seed=random", "-rP")
    assert "1 failed, 1 passed" in said
    assert "[1,17] @ [17,1]" in said
    (seed,) = set(re.findall(r"seed[= ](\d+)", said))
    assert seed != "1"
    assert len(list(Path("findings").glob("test_product*/*/*.json"))) == 1
    assert "FAIL  1 case," in run(1, "pytest", "-n", workers)
    run(1, *shlex.split(re.search(r"replay  (.*)", said)[1]))
