"""One dot for each workload."""

from pathlib import Path

from matplotlib.figure import Figure

from comparison.timing import Result
from comparison.workloads import LOOKUPS, PRODUCTS

TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32]


def line_of(result: Result) -> tuple[str, str]:
    row, op, kind = result.workload.row, result.workload.op, result.workload.kind
    return row, {PRODUCTS: f"products: {kind}", LOOKUPS: op}.get(row, row)


def plot(results: list[Result], file: Path) -> None:
    lines = list(dict.fromkeys(map(line_of, results)))
    counts = sorted({result.threads for result in results})
    figure = Figure(figsize=(8, 1.2 + 0.32 * len(lines)), layout="constrained")
    axes = figure.subplots()
    for number, threads in enumerate(counts):
        group = [result for result in results if result.threads == threads]
        shift = 0.3 * (number - (len(counts) - 1) / 2)
        heights = [lines.index(line_of(result)) + shift for result in group]
        label = f"{threads} thread{'s' * (threads > 1)}"
        ratios = [result.ratio for result in group]
        axes.scatter(
            ratios, heights, s=16, alpha=0.6, linewidths=0, marker="oD"[number % 2], label=label
        )
    axes.axvline(1, color="gray", linewidth=0.8, zorder=0)
    axes.set_xscale("log")
    least, most = axes.get_xlim()
    ticks = [tick for tick in TICKS if least <= tick <= most]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("our speed over the faster of PyTorch and NumPy")
    axes.set_yticks(range(len(lines)), [name for _, name in lines])
    axes.invert_yaxis()
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.legend(loc="upper right")
    figure.savefig(file, dpi=110)
