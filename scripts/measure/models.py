#!/usr/bin/env python3
"""Runs real transformers inside tensorlaws.reproducible(), and in PyTorch alone.

`bits` fails if our logits differ between two ways of running, or are much further from float64 than
PyTorch's. `speed` gives our speed and our peak memory over PyTorch's.
"""

import argparse
import copy
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import torch
import transformers
from torch import Tensor
from torch.overrides import TorchFunctionMode

import tensorlaws
from tensorlaws import kernels

MODELS = [
    "distilbert/distilgpt2",
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
TEXT = (
    "A sum of floats depends on the order of its terms. Libraries choose that order by the shape "
    "of the batch, the number of threads and the width of the vectors, so a prompt has many logits."
)
MOST_ERROR_RATIO = 8
# What makes PyTorch, MKL and oneDNN behave as on an older x86 processor.
OLDER_PROCESSORS = {
    isa: {"ATEN_CPU_CAPABILITY": aten, "MKL_ENABLE_INSTRUCTIONS": mkl, "ONEDNN_MAX_CPU_ISA": dnn}
    for isa, aten, mkl, dnn in [
        ("AVX2", "avx2", "AVX2", "AVX2"),
        ("SSE4", "default", "SSE4_2", "SSE41"),
    ]
}

Running = Callable[..., AbstractContextManager[None]]


@contextmanager
def pytorch_alone(threads: int, instruction_set: str | None = None) -> Iterator[None]:
    """Only its environment chooses PyTorch's instruction set."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(before)


class PassesOn(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return func(*args, **kwargs) if kwargs else func(*args)


@contextmanager
def pytorch_intercepted(threads: int) -> Iterator[None]:
    """What any interception from Python costs, even with PyTorch's own kernels."""
    with pytorch_alone(threads), PassesOn():
        yield


SIDES: dict[str, Running] = {"ours": tensorlaws.reproducible, "PyTorch": pytorch_alone}
TIMED: dict[str, Running] = {**SIDES, "intercepted": pytorch_intercepted}


def is_causal(config: Any) -> bool:
    return bool(config.model_type != "bert")


def load(name: str) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    causal = is_causal(transformers.AutoConfig.from_pretrained(name))
    kind = transformers.AutoModelForCausalLM if causal else transformers.AutoModelForMaskedLM
    return kind.from_pretrained(name, dtype=torch.float32).eval()


def tokens_of(name: str, count: int) -> Tensor:
    return torch.tensor(
        transformers.AutoTokenizer.from_pretrained(name)(TEXT * 5).input_ids[:count]
    )


def whole(model: Any, tokens: Tensor) -> Tensor:
    return model(tokens[None]).logits[0]


def padded(model: Any, tokens: Tensor, before: int, after: int) -> Tensor:
    """The logits at the real positions, from the second of three rows."""
    length = before + len(tokens) + after
    batch = tokens.flip(0).repeat(length)[: 3 * length].view(3, length).clone()
    real = slice(before, before + len(tokens))
    batch[1, real] = tokens
    seen = torch.ones_like(batch)
    seen[1, : real.start] = seen[1, real.stop :] = 0
    positions = (seen.cumsum(1) - 1).clamp(min=0)
    return model(batch, attention_mask=seen, position_ids=positions).logits[1, real]


def in_pieces(model: Any, tokens: Tensor, size: int) -> Tensor:
    cache, logits = None, []
    for piece in tokens.split(size):
        output = model(piece[None], cache=cache, use_cache=True)
        cache = output.cache
        logits.append(output.logits[0])
    return torch.cat(logits)


def other_ways(model: Any, tokens: Tensor, running: Running) -> Iterator[tuple[str, Tensor]]:
    """Logits that should be those of the whole prompt, alone and on one thread."""
    ways = [("threads", threads, whole) for threads in (2, 8)]
    ways += [("padded batch", 1, partial(padded, before=n, after=7 - n)) for n in (0, 5)]
    if is_causal(model.config):
        ways += [("cache", 1, partial(in_pieces, size=size)) for size in (1, 7)]
    for way, threads, logits_of in ways:
        with running(threads):
            logits = logits_of(model, tokens)
        yield way, logits


def differing(one: Tensor, other: Tensor) -> float:
    """The share of the values whose bits differ."""
    return float((one.float().view(torch.int32) != other.float().view(torch.int32)).double().mean())


def error_of(logits: Tensor, exact: Tensor) -> float:
    return float((logits - exact).square().mean().sqrt())


def in_new_process(function: Callable[..., Any], *arguments: object, **environment: str) -> Any:
    with (
        mock.patch.dict(os.environ, environment),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function, *arguments).result()


def logits_of_sides(name: str, tokens: list[int], instruction_set: str) -> dict[str, Any]:
    model, logits = load(name), {}
    for side, running in SIDES.items():
        with running(1, instruction_set):
            logits[side] = whole(model, torch.tensor(tokens)).numpy()
    return logits


def check_bits(name: str) -> bool:
    model, tokens = load(name), tokens_of(name, 40)
    with torch.no_grad():
        exact = whole(copy.deepcopy(model).double(), tokens)
    elsewhere = [
        in_new_process(logits_of_sides, name, tokens.tolist(), isa, **environment)
        for isa, environment in OLDER_PROCESSORS.items()
        if isa in kernels.instruction_sets[1:]
    ]
    errors, worst = {}, {}
    for side, running in SIDES.items():
        with running(1):
            first = whole(model, tokens)
        others = list(other_ways(model, tokens, running))
        others += [("instruction sets", torch.from_numpy(logits[side])) for logits in elsewhere]
        for isa in kernels.instruction_sets[1:] if side == "ours" else ():
            with running(2, isa):
                others.append(("instruction sets", whole(model, tokens)))
        shares: dict[str, float] = {}
        for way, logits in others:
            shares[way] = max(shares.get(way, 0), differing(first, logits))
        errors[side], worst[side] = error_of(first, exact), max(shares.values())
        listed = ", ".join(f"{way} {share:.0%}" for way, share in shares.items())
        print(f"{name}, {side}: error {errors[side]:.1e}; logits that differ: {listed}", flush=True)
    ratio = errors["ours"] / errors["PyTorch"]
    print(f"{name}: our error is {ratio:.2f} times PyTorch's")
    return worst["ours"] == 0 and ratio <= MOST_ERROR_RATIO


def seconds_of(model: Any, tokens: Tensor) -> dict[str, float]:
    start = time.perf_counter()
    output = model(tokens[None])
    seconds = {"prompt": time.perf_counter() - start}
    if is_causal(model.config):
        start = time.perf_counter()
        for _ in range(16):
            token = output.logits[:, -1:].argmax(-1)
            output = model(token, cache=output.cache)
        seconds["generation"] = (time.perf_counter() - start) / 16
    return seconds


def peak_memory(name: str, side: str) -> int:
    model, tokens = load(name), tokens_of(name, 128)
    # Forgets the peak of loading.
    Path("/proc/self/clear_refs").write_text("5")
    with SIDES[side](len(os.sched_getaffinity(0))):
        seconds_of(model, tokens)
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def show_speed(name: str, rounds: int) -> None:
    model, tokens = load(name), tokens_of(name, 128)
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        times: dict[str, list[dict[str, float]]] = {side: [] for side in TIMED}
        for _ in range(1 + rounds):
            for side, running in TIMED.items():
                # The other sides' threads come to rest.
                time.sleep(0.2)
                with running(threads):
                    times[side].append(seconds_of(model, tokens))
        for work in times["ours"][0]:
            ours, theirs, intercepted = ([one[work] for one in times[side][1:]] for side in TIMED)
            ratios = [other / own for own, other in zip(ours, theirs, strict=True)]
            print(
                f"{name}, {work}, {threads} threads: {median(ratios):.2f} ({min(ratios):.2f} to "
                f"{max(ratios):.2f}); {median(ours) * 1e3:.0f} ms against "
                f"{median(theirs) * 1e3:.0f}; a mode that does nothing: "
                f"{median(theirs) / median(intercepted):.2f}",
                flush=True,
            )
    own, other = (in_new_process(peak_memory, name, side) for side in SIDES)
    print(f"{name}, peak memory: {own / other:.2f}; {own >> 10} MiB against {other >> 10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["bits", "speed"])
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_intermixed_args()
    if options.what == "speed":
        for name in options.models:
            show_speed(name, options.rounds)
    elif failed := [name for name in options.models if not check_bits(name)]:
        raise SystemExit(f"the logits are not as promised for {', '.join(failed)}")


if __name__ == "__main__":
    main()
