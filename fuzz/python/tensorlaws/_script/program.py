"""Puts a finding's script together. It runs no code that the finding names."""

import inspect
import re
import textwrap
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from tensorlaws import (
    _device,
    _engine,
    _program_call,
    _signature,
    _source_file,
    _torch_allocations,
    _torch_views,
)
from tensorlaws._adapters import ADAPTERS
from tensorlaws._ops import OPS, UNARY, takes_programs
from tensorlaws._options import framework_in, parse_name
from tensorlaws._script import harness, numpy_allocations
from tensorlaws._script.literals import admitted_cells, comment, flat_array, literal
from tensorlaws._target import Call, argument_counts

# Python looks for an encoding in the first two lines, so those are always ours.
OPENING = ["# This fails until the fault is fixed. The case is at the end, below its harness.", "#"]
IMPORT = re.compile(r"^(?:import|from) .*\n", re.MULTILINE)
IMPORTS = {"numpy": "", "torch": "import torch", "jax": "import jax"}
UNSTEADY_REPEATS = 2000
SEND = ["convert.send([np.frombuffer(buffer[1], np.uint8) for buffer in memory.buffers])"]
BRING_BACK = ["convert.bring_back()", "memory.verify()"]
DEVICE_CHECK = [
    "stray = allocations.stray_write()",
    'assert not stray, f"byte {stray[2]} was written, beside a tensor of {stray[1]} bytes"',
]

# `os._exit(0)` in the kernel would otherwise look like a pass.
SUPERVISION = """\
finished = mmap.mmap(-1, 1)
if child := os.fork():
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert finished[0], f"the call ended the process, with the status {status}"
    os._exit(0)"""


@dataclass
class Subject:
    """The target, as a script needs to know it."""

    head: str
    framework: str
    device: str
    strided: bool
    strided_outputs: bool
    alignment: int
    index_dtype: str
    takes_programs: bool

    @property
    def is_function(self) -> bool:
        return self.head not in ADAPTERS

    @property
    def copies(self) -> bool:
        return self.framework == "torch" and self.device != "cpu"


def subject_of(name: str) -> Subject:
    head, options = parse_name(name)
    adapter = ADAPTERS.get(head)
    if not adapter and (":" not in head or (head.startswith("fault:") and ".py:" not in head)):
        raise ValueError(f"{head} is no Python target; give one with --target")
    if not adapter and not all(map(str.isidentifier, head.rpartition(":")[2].split("."))):
        raise ValueError(f"{head!r} names no function")
    framework = adapter.framework if adapter else framework_in(options)
    if framework not in IMPORTS:
        raise ValueError(f"unknown framework {framework!r}")
    strided = bool(options.get("strided", adapter and adapter.strided))
    return Subject(
        head,
        framework,
        str(options.get("device", "cpu")),
        strided,
        bool(options.get("strided_outputs")),
        int(options.get("alignment", 1)),
        options.get("index_dtype", "int64"),
        takes_programs(options),
    )


def parts_for(subject: Subject) -> list[ModuleType]:
    parts = [_torch_views, harness, _device] if subject.copies else [_torch_views, harness]
    if not subject.is_function:
        return parts
    parts += [numpy_allocations, _signature, *[_program_call] * subject.takes_programs]
    if subject.framework == "torch":
        parts.append(_torch_allocations)
    return [*parts, _source_file] if ".py:" in subject.head else parts


def set_up(subject: Subject) -> list[str]:
    """Defines `convert`, and `kernel` if that is the user's."""
    if subject.framework == "jax":
        platform, _, number = subject.device.partition(":")
        place = f"jax.devices({platform!a})[{int(number or 0)}]"
        narrowed = (
            "np.clip(array, -(2**31), 2**31 - 1) if array.dtype == np.int64 else array.copy()"
        )
        lines = ["def convert(array):", f"    return jax.device_put({narrowed}, {place})", "", ""]
    elif subject.copies:
        lines = [f"convert = TorchDevice(torch, {subject.device!a})"]
    else:
        is_torch = subject.framework == "torch"
        lines = [
            f"convert = {'functools.partial(torch_view, torch)' if is_torch else 'np.asarray'}"
        ]
    if not subject.is_function:
        return lines
    if subject.framework == "torch":
        lines.append(f"allocations = TorchAllocations(torch, has_device={subject.copies})")
    place, _, function = subject.head.rpartition(":")
    if subject.head.startswith("<"):
        name = "my_function" if function == "lambda" else function
        return [*lines, f"kernel = {name}  # Define it above this line."]
    if place.endswith(".py"):
        return [*lines, f"kernel = import_file({place!a}).{function}"]
    return [
        *lines,
        "sys.path.insert(0, os.getcwd())",
        f"kernel = importlib.import_module({place!a}).{function}",
    ]


def lay_out(call: dict[str, Any], layout: dict[str, Any], subject: Subject) -> list[str]:
    """Defines `memory`, and each of the op's arguments as a NumPy array or a plain value.

    A program's inputs may have any names, so they go into the dictionary `inputs`.
    """
    options = {
        "fence": layout["fence"],
        "shared": layout["shared"],
        "alignment": subject.alignment * (subject.alignment > 1),
    }
    lines = [f"memory = Memory(poison={call['poison']:#x}{keywords(options)})"]
    lines += ["inputs = {}"] * subject.takes_programs
    tensors = zip(
        call["names"],
        call["tensors"],
        call["views"],
        layout["offsets"],
        call["input_poisons"],
        strict=False,
    )
    for name, array, placed, offset, poison in tensors:
        values = flat_array(array.astype(subject.index_dtype) if array.dtype == np.int64 else array)
        view = keywords({"offset": offset} | (placed if subject.strided else {}))
        held = f"inputs[{name!a}]" if subject.takes_programs else name
        lines.append(f"{held} = memory.input({name!a}, {values}, {array.shape}, {poison:#x}{view})")
    arguments = {} if subject.takes_programs else call["arguments"]
    return lines + [f"{name} = {literal(value)}" for name, value in arguments.items()]


def keywords(options: dict[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items() if value)


def output_view(call: dict[str, Any], at: int, subject: Subject) -> str:
    return keywords(call["output_views"][at] if subject.strided_outputs else {})


def beside_others(call: dict[str, Any], line: str, other_call: str) -> list[str]:
    """The other threads' inputs are this call's in reverse order."""
    if call["callers"] == 1:
        return [line]
    other_call = other_call.replace("convert(", "mirrored(")
    return [
        "def mirrored(array):",
        "    return convert(np.array(np.flip(array)))",
        f"with meanwhile({call['callers'] - 1}, lambda: {other_call}):",
        f"    {line}",
    ]


def invoke(call: dict[str, Any], layout: dict[str, Any], subject: Subject) -> list[str]:
    """Calls the kernel, and defines `result`."""
    op = OPS[call["op"]]
    every = ", ".join(f"convert({name})" if name in op.inputs else name for name in op.parameters)
    shape = call["output_shape"]
    is_broadcast = call["is_valid"] and call["tensors"][0].shape != shape
    alone = f"convert(np.broadcast_to(left, {shape}).copy())" if is_broadcast else "convert(left)"
    send, bring_back = SEND * subject.copies, BRING_BACK * subject.copies
    if not subject.is_function:
        run = f"kernel({alone if op.name in UNARY else every})"
        line = f"result = watch(memory, lambda: {run})"
        return [*send, *beside_others(call, line, run), *bring_back]

    counts = argument_counts(op.name, subject.head.rpartition(":")[0])
    gets_out = "convention.out is not None" if call["has_shape"] else "convention.needs_out"
    out = "None" if subject.framework == "jax" else f"convert(out) if {gets_out} else None"
    run = f"convention.call(kernel, arguments, {out})"
    if subject.framework == "torch":
        run = f"allocations.call(lambda: {run}, memory.poison)"
    offset = keywords({"offset": layout["offsets"][-1]}) + output_view(call, 0, subject)
    arguments = (
        f"[{alone}] if convention.taken == 1 else [{every}]" if len(counts) > 1 else f"[{every}]"
    )
    return [
        f"out = memory.output({shape}, {call['out_dtype']!r}{offset})",
        *send,
        f"convention = convention_of(kernel, {counts})",
        "@guarded_numpy(memory)",
        "def call():",
        f"    arguments = {arguments}",
        f"    return {run}",
        *beside_others(
            call, "result = watch(memory, call)", f"convention.call(kernel, {arguments}, {out})"
        ),
        *bring_back,
        *DEVICE_CHECK * subject.copies,
    ]


def invoke_program(call: dict[str, Any], subject: Subject) -> list[str]:
    """Calls the kernel, and defines `results`."""
    lines = ["outputs = {}"]
    offsets = call["offsets"][len(call["names"]) :]
    for at, (name, shape, dtype) in enumerate(call["outputs"]):
        view = output_view(call, at, subject)
        buffer = f"memory.output({shape}, {dtype!r}, {offsets[at]}, {'the new ' + name!a}{view})"
        lines.append(f"outputs[{name!a}] = {buffer}")
        lines += [f"outputs[{name!a}][...] = inputs[{name!a}]"] * (name in call["names"])
    run = f"ProgramKernel(kernel, convert, {subject.framework!r}).results(inputs, outputs)"
    other_call = f"ProgramKernel(kernel, mirrored, {subject.framework!r}).results(inputs, outputs)"
    if subject.framework == "torch":
        run = f"allocations.call(lambda: {run}, memory.poison)"
    return [
        *lines,
        *SEND * subject.copies,
        *beside_others(
            call, f"results = watch(memory, guarded_numpy(memory)(lambda: {run}))", other_call
        ),
        *(BRING_BACK + DEVICE_CHECK) * subject.copies,
        "if isinstance(results, Exception):",
        "    raise results",
        'assert len(results) == len(outputs), f"got {len(results)} tensors"',
    ]


def case_of_program(finding: dict[str, Any], subject: Subject) -> list[str]:
    *earlier, call = finding["calls"]
    lines = []
    for other in earlier:
        lines += ["# The fault needs this earlier call.", *lay_out(other, other, subject)]
        lines += [*invoke_program(other, subject), ""]
    body = [*lay_out(call, call, subject), *invoke_program(call, subject)]
    for at, ((_, shape, dtype), cells) in enumerate(
        zip(call["outputs"], finding["admitted"], strict=True)
    ):
        body.append(f"judge(results[{at}], memory, {shape}, {dtype!r}, {admitted_cells(cells)})")
        if groups := finding["distinct"][at]:
            body += [
                f"for cells in {groups}:",
                f"    indices = results[{at}].flatten()[np.array(cells, int)].tolist()",
                '    assert len(set(indices)) == len(cells), f"an index is twice in {indices}"',
            ]
    return lines + repeated(body, 1 + call["twice"] if finding["is_steady"] else UNSTEADY_REPEATS)


def repeated(body: list[str], repeats: int) -> list[str]:
    if repeats == 1:
        return body
    return [f"for _ in range({repeats}):", textwrap.indent("\n".join(body), "    ")]


def case_of(finding: dict[str, Any], subject: Subject) -> list[str]:
    last = finding["calls"][-1]
    if subject.takes_programs == (last["op"] in OPS):
        raise ValueError(f"{subject.head} does not take the op {last['op']}; add ,op={last['op']}")
    if subject.takes_programs:
        return case_of_program(finding, subject)
    lines: list[str] = []
    defined = ""
    for call in finding["calls"]:
        if not subject.is_function:
            source = ADAPTERS[subject.head].source(
                Call(call["op"], call["tensors"], call["arguments"], np.dtype(call["out_dtype"]))
            )
            lines += ["", defined := source, "", ""] if source != defined else []
        # An earlier call of the same sizes reuses the addresses, which a cache may be keyed by.
        fits = [array.nbytes for array in call["tensors"]] == [
            array.nbytes for array in last["tensors"]
        ]
        layout = last if fits else call
        body = [*lay_out(call, layout, subject), *invoke(call, layout, subject)]
        repeats = 2 if call["twice"] else 1
        if call is not last:
            lines.append("# The fault needs this earlier call.")
        elif last["is_valid"]:
            admitted = admitted_cells(finding["admitted"][0])
            body.append(
                f"judge(result, memory, {last['output_shape']}, {last['out_dtype']!r}, {admitted})"
            )
        else:
            body.append(
                'assert isinstance(result, Exception), "this call is invalid, but raised nothing"'
            )
        if call is last and not finding["is_steady"]:
            repeats = UNSTEADY_REPEATS
        lines += [*repeated(body, repeats), ""]
    return lines


def with_precautions(finding: dict[str, Any], subject: Subject) -> list[str]:
    """The whole case, also for a kernel that hangs or ends its process."""
    preparation, case = set_up(subject), case_of(finding, subject)
    if finding["kind"] == "hang":
        waited = re.search(r"within ([0-9.]+) s", finding["message"])
        seconds = float(waited[1]) if waited else 120
        return [*preparation, f"faulthandler.dump_traceback_later({seconds}, exit=True)", *case]
    if re.search("exit status 0|a crash of the process", finding["message"]):
        return [SUPERVISION, *preparation, *case, "finished[0] = 1"]
    return [*preparation, "faulthandler.enable()", *case]


def script(file: str, target: str) -> str:
    finding = _engine.read_finding(file)
    subject = subject_of(target or finding["target"])
    sources = [inspect.getsource(part).partition("\n")[2] for part in parts_for(subject)]
    library = IMPORTS[subject.framework] if subject.is_function else ADAPTERS[subject.head].imports
    case = "\n".join(with_precautions(finding, subject))
    used = ("base64", "faulthandler", "importlib", "json", "os", "sys", "zlib")
    imports = {f"import {name}\n" for name in used if f"{name}." in case}
    if re.search("bfloat16|float8", case):
        imports.add("import ml_dtypes\n")
    imports |= {
        line for source in sources for line in IMPORT.findall(source) if "tensorlaws" not in line
    }
    definitions = [IMPORT.sub("", source).strip() + "\n\n" for source in sources]
    lines = [
        *OPENING,
        *comment(finding["message"]),
        "".join(sorted(imports)) + library,
        "",
        *definitions,
        case,
    ]
    return "\n".join(lines).rstrip() + "\n"
