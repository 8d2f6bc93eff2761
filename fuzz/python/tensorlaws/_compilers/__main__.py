"""`tensorlaws check --programs`. The C++ program has read the options, and passes them as JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from tensorlaws import _errors
from tensorlaws._check import INTERRUPTED
from tensorlaws._check_compiler import NOTHING_JUDGED, compiler_named
from tensorlaws._frameworks import import_library
from tensorlaws._progress import ProgressLine


def check(options: dict[str, Any]) -> int:
    import_library("torch")
    from tensorlaws._compilers.run import run_programs
    from tensorlaws._compilers.settings import Settings

    json_file, junit_file = options.pop("json"), options.pop("junit")
    settings = Settings(compiler_named(options.pop("target")), Path(options.pop("out")), **options)
    with ProgressLine(2) as progress:
        summary = run_programs(settings, progress.show)
    print(summary.text())
    if json_file:
        Path(json_file).write_text(summary.json())
    if junit_file:
        Path(junit_file).write_bytes(summary.junit())
    if summary.findings or summary.is_interrupted:
        return 1 if summary.findings else INTERRUPTED
    if not summary.has_judged():
        raise ValueError(NOTHING_JUDGED)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(check(json.loads(sys.argv[1])))
    except Exception as error:
        is_ours = isinstance(error, ValueError | ImportError | OSError)
        print(
            f"tensorlaws: {error if is_ours else _errors.describe_raised(error)}", file=sys.stderr
        )
        sys.exit(2)
