"""The linter of fuzz/'s layers fails on each kind of include that goes the wrong way."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
HEADERS = ["engine/spec/a.h", "engine/judge/a.h", "cli/a.h"]


def complaints(root, source, line):
    for name in [*HEADERS, source]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(line if name == source else "")
    done = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)
    assert (done.returncode == 0) == (not done.stderr)
    return done.stderr


@pytest.mark.parametrize(
    ("source", "line", "complaint"),
    [
        ("engine/judge/b.cpp", '#include "engine/spec/a.h"', ""),
        ("cli/b.cpp", '#include "engine/judge/a.h"\n#include "a.h"\n#include <vector>', ""),
        ("engine/spec/ops/b.h", '#include "engine/judge/a.h"', "engine/spec may not include"),
        ("engine/spec/b.cpp", '#include "../judge/a.h"', "b.cpp:1: engine/spec may not"),
        ("engine/spec/b.cpp", "# include <engine/judge/a.h>", "may not include"),
        ("python/b.cpp", '#include "cli/a.h"', "python may not include cli/a.h"),
        ("engine/new/b.cpp", "", "its folder is in no layer"),
    ],
)
def test_includes(tmp_path, source, line, complaint):
    said = complaints(tmp_path, source, line)
    assert complaint in said if complaint else said == ""
