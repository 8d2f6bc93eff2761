"""The README and the tutorial print what they show, and the manual's links lead somewhere."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)

TIME = re.compile(r"\d+\.\d+ ?s\b")

# These would change what pytest prints.
UNSET = ("CI", "BUILD_NUMBER", "FORCE_COLOR", "PY_COLORS", "PYTEST_ADDOPTS")


def steady(output):
    """Without what depends on the machine's speed, or on pytest's indentation."""
    return "".join(" ".join(TIME.sub("N", line).split()) + "\n" for line in output.splitlines())


def shell(command):
    """All that it prints, in this Python environment and on a plain terminal of 80 columns."""
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "80"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, shell=True, env=environment, text=True, timeout=300, **pipes)
    return done.stdout


def save(code):
    """Under the name in its first line."""
    Path(code.splitlines()[0].removeprefix("# ")).write_text(code)


def apply(diff, file):
    old, new = (line[1:] for line in diff.splitlines())
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def follow(session):
    """Runs each command after a `$`. In its output, `...` stands for anything."""
    checker = doctest.OutputChecker()
    for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        printed = shell(command)
        same = checker.check_output(steady(shown), steady(printed), doctest.ELLIPSIS)
        assert same, f"$ {command}\n{printed}"


def test_the_readmes_test_fails_as_shown(folder):
    pytest.importorskip("torch")
    (_, code), (_, shown), *_ = BLOCK.findall((ROOT / "README.md").read_text())
    save(code)
    failure = "".join(re.findall(r"^E\b.*\n", shell("pytest"), re.M))
    # A finding's name hashes its program, and the kernel's last bits decide a few cells. Both
    # depend on PyTorch's version.
    varying = re.compile(r"(?<=reference-)[0-9a-f]{8}|(?<=as found, 3,5)\d\d")
    assert varying.sub("", steady(failure)) == varying.sub("", steady(shown))


def test_the_tutorial_goes_as_shown(folder):
    pytest.importorskip("torch")
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
    # The first block installs the package.
    for language, text in blocks[1:]:
        if language == "python":
            save(text)
        elif language == "diff":
            apply(text, Path("kernel.py"))
        else:
            assert language == "console"
            follow(text)
    assert "2 passed" in shell("pytest")


def test_the_recipes_for_references_pass(folder):
    pytest.importorskip("torch")
    blocks = BLOCK.findall((ROOT / "docs/how-to/test-against-a-reference.md").read_text())
    Path("mine.py").write_text(
        "\n\n".join(text for language, text in blocks if language == "python")
    )
    assert "4 passed" in shell("pytest mine.py -k 'not test_my_rms_norm'")
    (command,) = (text for language, text in blocks if language == "sh")
    assert shell(command.strip() + " --cases 20").startswith("PASS  20 cases")


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    file = page.parent / path if path else page
    return file.exists() and (not anchor or anchor in anchors_of(file))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []
