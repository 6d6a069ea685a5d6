"""The choice of the comparisons in Table 9."""

import pytest

from stereogaze.core.errors import InputError
from stereogaze.study.discomfort.comparisons import select_comparisons
from stereogaze.study.discomfort.records import ModelKey

FULL = "disparity+um+nss"


def list_comparisons(algorithms, scope="planned"):
    models = [ModelKey(a, s) for a in algorithms for s in ("disparity", FULL, "edges")]
    custom_models = [model for model in models if {"mine", "edges"} & set(model)]
    index_pairs = select_comparisons(models, scope, custom_models)
    assert len(set(map(frozenset, index_pairs))) == len(index_pairs)
    return [(":".join(models[i]), ":".join(models[j])) for i, j in index_pairs]


@pytest.mark.parametrize(
    ("algorithms", "best"), [(["mine", "dflow", "dsad"], "dflow"), (["dsad", "mine"], "dsad")]
)
def test_custom_methods_are_compared_with_the_papers_best_model(algorithms, best):
    comparisons = list_comparisons(algorithms)
    for model in ("mine:disparity", f"mine:{FULL}", "mine:edges", "dsad:edges"):
        assert (model, f"{best}:{FULL}") in comparisons
    assert (f"dsad:{FULL}", "dsad:disparity") in comparisons


def test_study_without_the_papers_matchers_keeps_the_other_comparisons():
    expected = [(f"mine:{FULL}", "mine:disparity"), ("mine:edges", "mine:disparity")]
    assert list_comparisons(["mine"]) == expected


def test_named_comparisons_replace_the_planned_ones():
    scope = [("dsad: nss+um+disparity", "mine:edges")]
    assert list_comparisons(["dsad", "mine"], scope) == [(f"dsad:{FULL}", "mine:edges")]


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ([("sgm:disparity", "dsad:edges")], "no model 'sgm:disparity'"),
        ([("dsad", "dsad:edges")], "write matcher:feature_set"),
        ([("dsad:edges", "dsad: edges")], "its own baseline"),
        ([("dsad:edges", "dsad:disparity"), ("dsad:disparity", "dsad:edges")], "listed twice"),
    ],
)
def test_invalid_comparisons_are_rejected(scope, message):
    with pytest.raises(InputError, match=message):
        list_comparisons(["dsad"], scope)
