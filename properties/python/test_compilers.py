"""Random programs: what is generated, and what a faulty compiler leads to."""

import importlib
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

import tensorlaws

torch = pytest.importorskip("torch")

from rewrites import blind, seen  # noqa: E402
from rewrites.compiler import compiler_with  # noqa: E402
from tensorlaws._compilers.compilers import COMPILERS  # noqa: E402
from tensorlaws._compilers.primitives import all_spellings  # noqa: E402
from tensorlaws._compilers.program import Step  # noqa: E402
from tensorlaws._compilers.rehearsal import Invalid, Rehearsal  # noqa: E402
from tensorlaws._compilers.settings import Settings  # noqa: E402

ROOT = Path(__file__).parents[2]


def only(*primitives):
    return [name for name in all_spellings() if name not in primitives]


def failure(compiler, **options):
    with pytest.raises(tensorlaws.Failure) as raised:
        tensorlaws.check_compiler(compiler, **{"cases": 100, **options})
    (finding,) = raised.value.report.findings
    steps = re.findall(r"^ +v\d+ = (.*)", str(raised.value), re.M)
    return finding, steps


def after_each_call(change):
    """A compiler that is right, until `change` gets the inputs and the outputs."""

    def compiler(function):
        return lambda *inputs: change(inputs, function(*inputs))

    return compiler


def test_programs_have_every_spelling_and_soon_every_pair(folder):
    generator = Settings(COMPILERS["torch"], folder).generator()
    unused, lengths = set(itertools.chain(*all_spellings().values())), set()
    for number in range(3000):
        program = generator.draw(Random(number))
        generator.note(program)
        unused -= program.spellings()
        lengths.add(len(program.steps))
        if number >= 1000 and not unused:
            break
    assert unused == set()
    assert lengths == set(range(2, 31))
    assert len(generator.drawn_pairs) > 0.99 * len(all_spellings()) ** 2


@pytest.mark.parametrize(
    "views", [lambda x: (x, x.mT), lambda x: (x.unfold(0, 2, 1), torch.ones(2))]
)
def test_an_update_whose_result_depends_on_the_order_is_not_generated(views):
    rehearsal = Rehearsal()
    rehearsal.values["x"], rehearsal.values["y"] = views(torch.ones(3, 3))
    rank = rehearsal.values["x"].dim()
    step = Step("v", all_spellings()["update"][0], {"a": "x", "part": "y"}, {}, rank)
    with pytest.raises(Invalid):
        rehearsal.result_of(step, {})
    rehearsal.values = {name: value.clone() for name, value in rehearsal.values.items()}
    assert rehearsal.result_of(step, {}).eq(2).all()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_eager_pytorch_passes_with_few_cells_undecided(folder, dtype):
    report = tensorlaws.check_compiler(lambda function: function, cases=25, dtype=dtype)
    assert (report.cases, report.skipped) == (25, 0)
    assert report.undecided < 0.2 * report.cells
    met = len(all_spellings()) ** 2 - len(report.unmet_pairs)
    assert met > 150
    assert f"{met} of 3,136 pairs" in report.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "cases"), [("torch.compile", 8), ("jax.jit", 150), ("onnxruntime", 400)]
)
def test_each_language_spells_the_same_programs(folder, compiler, cases):
    pytest.importorskip(compiler.partition(".")[0])
    # Those of the faults in docs/reference/libraries.md.
    faulty = ["transpose", "matmul", "norm", "sqrt", "pad", "pool", "softmax"]
    without = faulty if compiler == "onnxruntime" else []
    assert tensorlaws.check_compiler(compiler, cases=cases, seed=3, without=without).cases == cases


@pytest.mark.parametrize(
    ("name", "primitives", "last_step"),
    [
        ("relu-absorbed-by-clamp", ("relu", "clamp", "add", "transpose"), "clamp|hardtanh"),
        ("relu-gradient-unmasked", ("relu", "multiply", "sum"), "relu"),
        ("merged-slice-start-ignores-step", ("slice", "exp", "negate"), r"\["),
    ],
)
def test_a_faulty_rewrite_is_found_and_shrunk(folder, name, primitives, last_step):
    compiler = compiler_with((seen.REWRITES | blind.REWRITES)[name])
    finding, steps = failure(compiler, without=only(*primitives))
    assert finding.kind == "value"
    assert len(steps) <= 2
    assert re.search(last_step, steps[-1])


def test_without_a_rewrite_that_compiler_stops_a_gradient_at_detach():
    x = torch.tensor(3.0, requires_grad=True)
    compiler_with(lambda _: None)(lambda x: x.detach() * x)(x).backward()
    assert x.grad == 3


def test_the_guides_pass_fails_as_shown_and_so_do_its_script_and_its_case(run):
    page = (ROOT / "docs/how-to/test-a-compiler.md").read_text()
    source = next(text for text in re.findall(r"```python\n(.*?)```", page, re.S) if "fx" in text)
    Path("passes.py").write_text(source)
    command = re.search(r"^\$ (tensorlaws .*passes\.py.*)", page, re.M)[1]
    said = run(1, *shlex.split(command), "--json", "r.json", "--junit", "r.xml")
    assert len(re.findall(r"v\d+ = ", said)) == 1
    script = Path(re.search(r"script +(.*)", said)[1])
    assert "tensorlaws" not in script.read_text()
    assert len(script.read_text().splitlines()) < 25
    assert "AssertionError" in run(1, "python", script)
    replay = shlex.split(re.search(r"replay +(.*)", said)[1])
    assert "is 1.5" in run(1, *replay)
    (found,) = json.loads(Path("r.json").read_text())["findings"]
    assert found["file"] == str(script.with_suffix(".json"))
    assert ElementTree.parse("r.xml").find("testcase/failure").get("type") == "value"

    Path("passes.py").write_text("def compiler(function):\n    return function\n")
    run(0, "python", script)
    run(0, *replay)


@pytest.mark.slow
@pytest.mark.parametrize(
    "script", sorted((ROOT / "corpus/libraries").glob("*.py")), ids=lambda script: script.stem
)
def test_a_compilers_fault_and_its_script_agree(run, script):
    """Whether or not the installed version has fixed it."""
    library = script.stem.partition("-")[0]
    pytest.importorskip("torch" if library == "compile" else library)
    case = script.with_suffix(".json")
    target = json.loads(case.read_text())["cases"][0]["finding"]["target"]
    replay = run(None, "tensorlaws", "replay", case, "--target", target, "--timeout=5m", cwd=ROOT)
    assert "1 case, 0 skipped" in replay
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=900)
    assert (done.returncode == 0) == replay.startswith("PASS"), replay


def crash(_inputs, outputs):
    if any(output.dim() == 2 for output in outputs):
        os.kill(os.getpid(), signal.SIGSEGV)
    return outputs


def raise_error(_inputs, _outputs):
    raise KeyError("no such buffer")


def reuse_input(inputs, outputs):
    outputs = [output.clone() for output in outputs]
    inputs[0].detach().fill_(7)
    return outputs


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        (crash, "crash", "it ended with SIGSEGV"),
        (raise_error, "crash", "raised KeyError at test_compilers.py"),
        (reuse_input, "input", "which the program does not"),
        (lambda _, outputs: [one[None] for one in outputs], "shape", r"\[1.*\], but .* is due"),
        (lambda _, outputs: [one.double() for one in outputs], "shape", "is float64"),
        (lambda _, outputs: outputs * 2, "shape", "it gives 2 tensors, but 1 are due"),
    ],
)
def test_each_kind_of_failure_is_a_finding_of_one_step(folder, change, kind, message):
    finding, steps = failure(after_each_call(change), without=only("tanh", "add"))
    assert (finding.kind, len(steps)) == (kind, 1)
    assert re.search(message, finding.message)


def test_a_hang_is_a_finding(folder, monkeypatch):
    monkeypatch.setattr("tensorlaws._compilers.shrink.MOST_HANGS", 1)
    finding, _ = failure(lambda _: time.sleep(1000), timeout=0.2)
    assert finding.kind == "hang"


def test_a_graph_that_is_kept_for_other_sizes_is_found_with_the_call_before(folder):
    def compiler(function):
        sizes = []

        def compiled(*inputs):
            sizes.append(inputs[0].numel())
            return [output * (sizes[0] / sizes[-1]) for output in function(*inputs)]

        return compiled

    finding, steps = failure(compiler, without=only("tanh", "negate"))
    assert (finding.kind, len(steps)) == ("value", 1)
    assert "only after this call" in finding.file.with_suffix(".py").read_text()


def test_a_fault_that_needs_three_shapes_keeps_two_calls_before_it(folder):
    def compiler(function):
        shapes = set()

        def compiled(*inputs):
            shapes.add(inputs[0].shape)
            return [output + (len(shapes) > 2) for output in function(*inputs)]

        return compiled

    finding, steps = failure(compiler, without=only("tanh", "negate"))
    assert len(steps) == 1
    assert finding.file.with_suffix(".py").read_text().count("only after this call") == 2


def test_no_graph_comes_from_an_earlier_run(folder):
    inductor = pytest.importorskip("torch._inductor.config")

    def compiler(function):
        assert not inductor.fx_graph_cache
        return function

    assert inductor.fx_graph_cache
    assert tensorlaws.check_compiler(compiler, cases=2).cases > 0


def test_a_compiler_can_import_a_programs_module(folder):
    def compiler(function):
        assert vars(importlib.import_module(function.__module__)) is function.__globals__
        return function

    assert tensorlaws.check_compiler(compiler, cases=2).cases > 0


def test_what_is_not_supported_is_a_counted_skip_and_alone_no_pass(folder):
    def refuse(inputs, outputs):
        if len(inputs) > most_inputs:
            raise tensorlaws.Unsupported("too many inputs")
        return outputs

    most_inputs = 2
    report = tensorlaws.check_compiler(after_each_call(refuse), cases=10)
    assert 0 < report.skipped < 10
    assert f"skipped {report.skipped}: " in report.text
    most_inputs = 0
    with pytest.raises(ValueError, match="no program was judged"):
        tensorlaws.check_compiler(after_each_call(refuse), cases=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compiler": "tvm"}, "unknown compiler 'tvm'"),
        ({"compiler": "onnxruntime", "dtype": "bfloat16"}, "one of: float32, float16"),
        ({"without": "relus"}, "unknown primitive 'relus'"),
        ({"without": only()}, "leaves no primitive"),
        ({"cases": 0}, "cases must be above 0"),
        ({"allow": "fast"}, "fast"),
        ({"compiler": abs, "device": "nowhere"}, "cannot use the device"),
    ],
)
def test_a_bad_option_is_named(folder, options, message):
    with pytest.raises(ValueError, match=message):
        tensorlaws.check_compiler(**{"compiler": "torch", **options})


def test_the_command_names_what_does_not_apply(run):
    check = ["tensorlaws", "check", "--programs"]
    assert "--op does not apply" in run(2, *check, "--target=torch", "--op=add")
    assert "needs a compiler" in run(2, *check)
    assert "--programs" in run(2, "tensorlaws", "check", "--without=relu")
