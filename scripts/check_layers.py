#!/usr/bin/env python3
"""Fails if a file in fuzz/ includes a header of a higher layer.

usage: scripts/check_layers.py [FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may use itself and those before it.
LAYERS = [
    "include",
    "engine/support",
    "engine/tensor",
    "engine/spec",
    "engine/case",
    "engine/generate",
    "engine/target",
    "engine/judge",
    "engine/shrink",
    "engine/run",
    "faults",
    "tapes",
    "fused",
    "campaign",
]
# Each may use every layer, but no other of these.
FRONT_ENDS = ["library", "cli", "python", "examples"]

SUFFIXES = {".h", ".c", ".cpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def layer_of(path: Path) -> str | None:
    return next((name for name in LAYERS + FRONT_ENDS if path.is_relative_to(name)), None)


def may_use(layer: str) -> list[str]:
    return LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else [*LAYERS, layer]


def header_in(root: Path, source: Path, name: str) -> Path | None:
    """The file under `root` that an include names, as the compiler would find it."""
    for folder in (source.parent, root):
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root)
    return None


def violations(root: Path) -> Iterator[str]:
    for source in sorted(path for path in root.rglob("*") if path.suffix in SUFFIXES):
        shown = source.relative_to(root)
        layer = layer_of(shown)
        if layer is None:
            yield f"{shown}: its folder is in no layer"
            continue
        for number, line in enumerate(source.read_text().splitlines(), start=1):
            included = INCLUDE.match(line)
            header = header_in(root, source, included[1]) if included else None
            if header and layer_of(header) not in may_use(layer):
                yield f"{shown}:{number}: {layer} may not include {header}"


if __name__ == "__main__":
    fuzz = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "fuzz"
    sys.exit("\n".join(violations(fuzz.resolve())) or None)
