"""The pytest plug-in: one seed for the run, and a folder of findings for each test."""

import argparse
import os
import secrets
from collections.abc import Generator
from typing import Any

import pytest

from tensorlaws._check import DEFAULTS
from tensorlaws._folders import as_file_name, short_digest
from tensorlaws._report import Report

SEED = pytest.StashKey[int]()
UNCAPTURED_ERROR = pytest.StashKey[int]()


def parse_seed(text: str) -> int:
    if text == "random":
        return secrets.randbits(32)
    if not text.isdecimal() or int(text) >= 2**64:
        raise argparse.ArgumentTypeError(f"expected a natural number or random, found {text!r}")
    return int(text)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tensorlaws").addoption(
        "--tensorlaws-seed",
        type=parse_seed,
        default=1,
        metavar="N",
        help="the seed of tensorlaws.check, or random (default: 1)",
    )


def pytest_configure(config: pytest.Config) -> None:
    from_xdist = getattr(config, "workerinput", {})
    config.stash[SEED] = int(from_xdist.get("tensorlaws_seed", config.option.tensorlaws_seed))
    # Duplicate stderr while pytest is not capturing it: captured output is lost if a test crashes.
    config.stash[UNCAPTURED_ERROR] = error = os.dup(2)
    config.add_cleanup(lambda: os.close(error))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["tensorlaws_seed"] = str(node.config.stash[SEED])


def pytest_report_header(config: pytest.Config) -> str:
    return f"tensorlaws: --tensorlaws-seed={config.stash[SEED]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    before = vars(DEFAULTS).copy()
    # The hash separates tests whose names differ only in characters that a file name cannot have.
    digest = short_digest(item.nodeid)
    folder = item.config.rootpath / "findings" / f"{as_file_name(item.name)[:50]}-{digest}"
    DEFAULTS.seed = item.config.stash[SEED]
    DEFAULTS.folder = folder
    DEFAULTS.error = item.config.stash[UNCAPTURED_ERROR]
    reports: list[Report] = []
    DEFAULTS.reports = reports
    yield
    vars(DEFAULTS).update(before)
    if reports:
        item.add_report_section("call", "tensorlaws", "\n".join(report.text for report in reports))
