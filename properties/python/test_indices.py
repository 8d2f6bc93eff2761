"""References whose inputs or outputs are indices: labels, sorts and maxima."""

import pytest

import tensorlaws

torch = pytest.importorskip("torch")
F = torch.nn.functional

X = {"x": "float32[rows, cols]"}

ROUTERS = """
import torch

def reference(x):
    return x.topk(2).indices.int().T

def last_of_ties(x):
    return (x.shape[1] - 1 - x.flip(1).topk(2).indices).int().T

def next_after_a_tie(x):
    values, indices = x.sort(descending=True, stable=True)
    second = torch.where(values[:, 0] == values[:, 1], indices[:, 0] + 1, indices[:, 1])
    return torch.stack([indices[:, 0], second]).int()

def searches_by_value(x):
    return (x[:, None] == x.topk(2).values[..., None]).int().argmax(-1).int().T
"""


def test_topk_may_break_a_tie_either_way_but_not_name_an_index_twice(folder, failing, run):
    (folder / "mine.py").write_text(ROUTERS)
    exec(ROUTERS, routers := {})
    tensorlaws.check(routers["last_of_ties"], reference=routers["reference"], inputs=X, cases=60)
    failure = failing(routers["searches_by_value"], routers["reference"])
    assert "cell [1,0] is 0, as is cell [0,0]; a sort gives each index once" in str(failure)
    for name, status in ("last_of_ties", 0), ("searches_by_value", 1):
        target = f"--target=mine.py:{name},op=reference"
        script = run(0, "tensorlaws", "script", failure.report.findings[0].file, target)
        (folder / "reproduce.py").write_text(script)
        assert ("an index is twice" in run(status, "python", "-B", "reproduce.py")) == bool(status)


def test_an_index_between_two_tied_ones_is_wrong(failing):
    exec(ROUTERS, routers := {})
    failure = failing(routers["next_after_a_tie"], routers["reference"])
    assert "cell [1,0] is 1; the reference gives" in str(failure)


def test_an_uncertain_maximum_admits_only_its_candidates():
    x = torch.tensor([[2, -9, 2 + 2**-22]])
    for index in 0, 2:
        tensorlaws.assert_matches(torch.tensor([index]), lambda x: x.exp().argmax(-1), x)
    with pytest.raises(AssertionError, match="is 1"):
        tensorlaws.assert_matches(torch.tensor([1]), lambda x: x.exp().argmax(-1), x)


def test_ignored_labels_are_sent_where_declared(failing):
    def divides_by_all_rows(x, labels):
        return F.cross_entropy(x, labels, reduction="sum") / len(x)

    inputs = X | {"labels": "int64[rows] < cols"}
    tensorlaws.check(divides_by_all_rows, reference=F.cross_entropy, inputs=inputs, cases=30)
    inputs["labels"] += " or -100"
    failure = failing(divides_by_all_rows, F.cross_entropy, inputs)
    assert "rows=2, cols=2" in str(failure)
    assert "-100" in str(failure)
    with pytest.raises(tensorlaws.Failure):
        tensorlaws.replay(divides_by_all_rows, failure.report.findings[0].file, "reference")
    example = torch.empty(3, 7), torch.tensor([1, -100, 5])
    assert "-100" in str(failing(divides_by_all_rows, F.cross_entropy, None, example=example))
