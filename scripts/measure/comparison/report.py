"""The results as Markdown."""

from collections.abc import Iterator
from statistics import geometric_mean, median

from comparison.timing import LARGE_PRODUCT, Result
from comparison.workloads import LOOKUPS, TARGETS


def line_of(result: Result) -> str:
    times = "  ".join(
        f"{side} {median(seconds) * 1e6:9.2f}" for side, seconds in result.seconds.items()
    )
    spread = f"({min(result.ratios):.2f}-{max(result.ratios):.2f})"
    return f"{result.ratio:6.2f} {spread:13} {times} us  {result.workload.name}"


def table_row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def cells_of(results: list[Result]) -> list[str]:
    """The mean and the lowest ratio. The range in brackets is that of the mean, over the rounds."""
    rounds = [geometric_mean(ratios) for ratios in zip(*(r.ratios for r in results), strict=True)]
    mean = geometric_mean(result.ratio for result in results)
    lowest = min(result.ratio for result in results)
    return [f"**{mean:.2f}** ({min(rounds):.2f} to {max(rounds):.2f})", f"{lowest:.2f}"]


def summary(results: list[Result]) -> Iterator[str]:
    counts = sorted({result.threads for result in results})
    headings = [text for n in counts for text in (f"{n} thread{'s' * (n > 1)}", "lowest")]
    yield table_row("Work", "Workloads", "Target", *headings)
    yield "|---" + "|--:" * (2 + len(headings)) + "|"
    for row, target in TARGETS.items():
        own = [result for result in results if result.workload.row == row]
        parts = {row: own}
        if row == LOOKUPS:
            parts["of these, uniform indices"] = [r for r in own if "uniform" in r.workload.name]
        for name, part in parts.items():
            if part:
                groups = [[result for result in part if result.threads == n] for n in counts]
                cells = [cell for group in groups for cell in cells_of(group)]
                yield table_row(
                    name, len(groups[0]), target if target and name == row else "", *cells
                )


def large_products(results: list[Result], peaks: dict[tuple[str, int], float]) -> Iterator[str]:
    large = [result for result in results if result.operations >= LARGE_PRODUCT]
    if not large:
        return
    yield table_row(
        "Threads",
        "Fused peak",
        "Unfused peak",
        "Ours",
        "Of the unfused peak",
        "Faster peer",
        "Ours over one thread",
    )
    yield "|--:" * 7 + "|"
    for threads in sorted({result.threads for result in large}):
        group = [result for result in large if result.threads == threads]
        ours = geometric_mean(r.operations / median(r.seconds["ours"]) for r in group)
        peer = geometric_mean(r.operations / median(r.seconds[r.peer]) for r in group)
        alone = geometric_mean(
            r.operations / median(r.seconds.get("alone", r.seconds["ours"])) for r in group
        )
        fused, unfused = (peaks.get((kind, threads), float("nan")) for kind in ["fused", "unfused"])
        rates = [f"{rate / 1e9:.0f}" for rate in (fused, unfused, ours, peer)]
        yield table_row(
            threads, *rates[:3], f"{ours / unfused:.2f}", rates[3], f"{ours / alone:.2f}"
        )
