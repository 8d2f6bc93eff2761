#!/usr/bin/env python3
"""Plants small mechanical changes in kernels/ and oracle/, and lists those that the tests miss.

It works on a copy in build/mutants. The status is 1 if survivors.toml does not explain a survivor.
"""

import argparse
import contextlib
import hashlib
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/mutants"
BUILD = COPY / "build/release"

# clang-format puts spaces around operators, and none around templates' brackets or pointers.
CHANGES = [
    *(
        (rf"(?<= ){re.escape(old)}(?= )", new)
        for old, new in [
            ("+", "-"),
            ("-", "+"),
            ("*", "+"),
            ("/", "*"),
            ("%", "/"),
            ("<", "<="),
            ("<=", "<"),
            (">", ">="),
            (">=", ">"),
            ("==", "!="),
            ("!=", "=="),
            ("&&", "||"),
            ("||", "&&"),
            ("+=", "-="),
        ]
    ),
    (r"\bmin\b", "max"),
    (r"\bmax\b", "min"),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"(?<![\w.])0(?![\w.])", "1"),
    (r"(?<![\w.])1(?![\w.])", "2"),
    (r"(?<![\w.])2(?![\w.])", "3"),
    (r"\bif \(", "if (false && "),
]


@dataclass(frozen=True)
class Mutant:
    file: str
    number: int
    line: str

    @property
    def name(self) -> str:
        """Omits the line number, so that edits elsewhere change neither the name nor the sample."""
        return f"{self.file}: {self.line.strip()}"


def mutants_of(file: Path) -> Iterator[Mutant]:
    for number, line in enumerate(file.read_text().splitlines()):
        code = re.sub(r'"[^"]*"|//.*|^#.*', lambda found: "_" * len(found[0]), line)
        for pattern, new in CHANGES:
            for found in re.finditer(pattern, code):
                changed = line[: found.start()] + new + line[found.end() :]
                yield Mutant(str(file.relative_to(COPY)), number, changed)


def in_sample_order(seed: int) -> list[Mutant]:
    # Any other header would rebuild nearly everything.
    patterns = [
        "kernels/cpu/**/*.cpp",
        "kernels/cpu/**/*-inl.h",
        "kernels/plan/*.cpp",
        "oracle/*/*.cpp",
    ]
    files = sorted(file for pattern in patterns for file in COPY.glob(pattern))
    mutants = [mutant for file in files for mutant in mutants_of(file)]
    return sorted(mutants, key=lambda m: hashlib.sha256(f"{seed} {m.name}".encode()).digest())


def succeeds(*command: str | Path) -> bool:
    """Raises TimeoutExpired for a mutant that never ends."""
    with subprocess.Popen(
        command,
        cwd=COPY,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            return process.wait(timeout=600) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def outcome() -> str:
    if not succeeds("ninja", "-C", BUILD, "tensorlaws"):
        return "not compiled"
    # This test runs first, since it kills the most mutants.
    if not succeeds(
        "timeout", "60", BUILD / "bin/tensorlaws", "check", "--cases=1500", "--fail-fast"
    ):
        return "killed"
    if not succeeds("ninja", "-C", BUILD):
        return "not compiled"
    cores = str(len(os.sched_getaffinity(0)))
    tests = ["ctest", "--test-dir", str(BUILD), "--stop-on-failure", "--parallel", cores]
    # These are slow, and test the engine.
    tests += ["--exclude-regex", "ten thousand|the generator reaches"]
    return "survived" if succeeds(*tests) else "killed"


def try_mutant(mutant: Mutant) -> str:
    file = COPY / mutant.file
    original = file.read_text()
    lines = original.splitlines()
    lines[mutant.number] = mutant.line
    file.write_text("\n".join(lines) + "\n")
    try:
        return outcome()
    except subprocess.TimeoutExpired:
        return "timed out"
    finally:
        file.write_text(original)


def prepare() -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns("build", ".git"))
    options = [
        "-DTENSORLAWS_CAMPAIGN_TESTS=OFF",
        "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19",
        "-DCMAKE_COMPILE_WARNING_AS_ERROR=OFF",
    ]
    subprocess.run(["cmake", "--preset", "release", *options], cwd=COPY, check=True)
    subprocess.run(["ninja", "-C", BUILD, f"-j{os.cpu_count()}"], check=True)
    os.environ["TENSORLAWS_SHRINK"] = "0"
    # A fifth of the usual number of cases: whatever these kill, the usual run kills too.
    os.environ.setdefault("TENSORLAWS_COUNT", "100")
    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))
    if outcome() != "survived":
        sys.exit("the tests fail without a mutant")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="mutants that compile")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", help="just the mutants whose names have this")
    options = parser.parse_args()
    explained = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())

    prepare()
    totals: Counter[str] = Counter()
    for mutant in in_sample_order(options.seed):
        if totals.total() == options.count:
            break
        if options.only and not any(part in mutant.name for part in options.only):
            continue
        result = try_mutant(mutant)
        if result == "not compiled":
            continue
        if result == "survived" and mutant.name in explained:
            result = "explained"
        totals[result] += 1
        print(f"{result:10} line {mutant.number + 1:<4} {mutant.name}", flush=True)
    print(", ".join(f"{count} {result}" for result, count in totals.most_common()))
    return 1 if totals["survived"] else 0


if __name__ == "__main__":
    sys.exit(main())
