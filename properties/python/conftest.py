import subprocess
import sys
from pathlib import Path

import pytest

import tensorlaws
from tensorlaws._check import DEFAULTS

MATRIX = {"x": "float32[rows, cols]"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, which also gets the findings."""
    monkeypatch.chdir(tmp_path)
    for module in ("_check", "_check_compiler"):
        monkeypatch.setattr(f"tensorlaws.{module}.DEFAULTS", type(DEFAULTS)())
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs a program of this Python environment, checks its exit status, and returns its output."""

    def run_program(status, program, *arguments, **options):
        command = [Path(sys.executable).with_name(program), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    return run_program


@pytest.fixture
def failure_of(folder):
    """Checks a function that must fail, and returns the Failure."""

    def check_failing(function, op, **options):
        with pytest.raises(tensorlaws.Failure) as raised:
            tensorlaws.check(function, op, **options)
        return raised.value

    return check_failing


@pytest.fixture
def failing(failure_of):
    """The same against a reference, which by default takes one float32 matrix."""

    def check_failing(kernel, reference, inputs=MATRIX, **options):
        return failure_of(kernel, None, reference=reference, inputs=inputs, **options)

    return check_failing
