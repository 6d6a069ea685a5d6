"""Paired tests, over images, between the models' scores against people."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from stereogaze.fixation.metrics.names import CEILING, HISTORY_SUFFIX, METRICS
from stereogaze.plotting.tables import Column, Table
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.stats.paired_tests import adjust_p_values, compute_paired_p_value
from stereogaze.study.fixation.model_names import get_model_title
from stereogaze.study.fixation.records import HumanScores

_DECIMAL_COUNT = 10  # a systematic rounding error must not be a significant difference
_DISPLAYED_METRICS = {
    "auc": ("AUC", ".3f"),
    "nss": ("NSS", ".2f"),
    "information_gain": ("Gain, bits", ".2f"),
    "scanmatch": ("ScanMatch", ".3f"),
}


class Comparison(NamedTuple):
    """The mean of `model` minus that of `reference`, on the images where both have `metric`."""

    model: str
    reference: str
    metric: str
    image_count: int
    difference: float
    difference_margin: float
    p_uncorrected: float
    p: float
    """Corrected for all pairs of models that have `metric`."""


def compare_models(scores: HumanScores) -> Iterator[Comparison]:
    """Test each model against each earlier one, and against the ceiling, on every metric.

    Scores that are conditional on the preceding fixations are compared only with each other.
    """
    models = scores.list_models()
    pairs = [
        (earlier, later) if later == CEILING else (later, earlier)
        for earlier, later in itertools.combinations(models, 2)
        if earlier.endswith(HISTORY_SUFFIX) == later.endswith(HISTORY_SUFFIX)
    ]
    pairs.sort(key=lambda pair: models.index(pair[0]))
    for metric in METRICS:
        values = {model: np.full(len(scores.image_names), np.nan) for model in models}
        for row in scores.rows:
            values[row.model][row.trial_index] = getattr(row, metric)
        differences = {
            pair: (values[pair[0]] - values[pair[1]]).round(_DECIMAL_COUNT) for pair in pairs
        }
        samples = {pair: d[~np.isnan(d)] for pair, d in differences.items() if any(d == d)}
        p_values = list(map(compute_paired_p_value, samples.values()))
        for (pair, sample), *p in zip(
            samples.items(), p_values, adjust_p_values(p_values), strict=True
        ):
            interval = estimate_mean_interval(sample.tolist())
            yield Comparison(*pair, metric, len(sample), *interval, *p)


def create_comparisons_table(comparisons: list[Comparison], models: Collection[str]) -> Table:
    """Create the table with a row for each comparison of one of `models` with another model."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for test in comparisons:
        if test.model.removesuffix(HISTORY_SUFFIX) in models:
            row = rows.setdefault(test[:2], {"model": test.model, "reference": test.reference})
            row[test.metric], row[f"{test.metric}_p"] = test.difference, test.p
            row[f"{test.metric}_margin"] = test.difference_margin
    columns = [
        Column("model", "Model", get_display_name=get_model_title),
        Column("reference", "Minus", get_display_name=get_model_title),
    ]
    for metric, (heading, number_format) in _DISPLAYED_METRICS.items():
        if any(metric in row for row in rows.values()):
            columns += [
                Column(metric, heading, f"+{number_format}"),
                Column(f"{metric}_margin", "±", number_format),
                Column(f"{metric}_p", f"p of {heading.partition(',')[0]}", ".2g"),
            ]
    note = (
        "The mean difference over images; positive favours the first model. ± is half its 95% "
        "confidence interval. p is from a two-sided paired t-test, with Holm's correction over all "
        "pairs of models for that metric. paired_tests.csv has every pair and every metric."
    )
    return Table("Paired tests between the models", columns, list(rows.values()), note)
