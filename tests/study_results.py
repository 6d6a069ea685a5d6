"""Random results of a discomfort study, for tests of its tables and figures."""

import dataclasses

import numpy as np

from stereogaze.datasets.labels import Labels
from stereogaze.disparity.registry import MATCHERS, MatcherFunction
from stereogaze.features.registry import PRIOR_MODELS
from stereogaze.study.discomfort.comparisons import select_comparisons
from stereogaze.study.discomfort.config import FeaturesConfig
from stereogaze.study.discomfort.rater_records import RaterAgreement
from stereogaze.study.discomfort.records import ModelKey, Scores
from stereogaze.study.discomfort.report_items import list_tables
from stereogaze.study.discomfort.results import (
    ModelComparison,
    ModelPerformance,
    StudyResults,
    StudySummary,
)
from stereogaze.study.discomfort.tables import create_table
from stereogaze.study.discomfort.timings import MatcherCosts

QUALITY_LABELS = Labels("human", "quality", higher_is_better=False)
DEFAULT_MODELS = (
    *(ModelKey(matcher, name) for matcher in MATCHERS for name in FeaturesConfig().sets),
    *(ModelKey("dflow", name) for name in PRIOR_MODELS),
    *(ModelKey("truth", name) for name in ("disparity", "reliable")),
)


def create_results(models=DEFAULT_MODELS, labels=QUALITY_LABELS):
    """Return results in which the true disparity and the raters outperform every other model."""
    rng = np.random.default_rng(0)
    names = [field.name for field in dataclasses.fields(ModelPerformance) if field.type is float]
    performances = [
        ModelPerformance(
            *model,
            **{n: 0.95 if model[0] == "truth" else rng.uniform(0.1, 0.9) for n in names},
            splits=1000,
            constant_splits=0,
        )
        for model in models
    ]
    comparisons = [
        ModelComparison(*indices, *rng.normal(0, 50, 3), rng.random())
        for indices in select_comparisons(models, "planned")
    ]
    mos = rng.uniform(0, 60, 20)
    summary = StudySummary(
        labels,
        pair_count=20,
        scene_count=5,
        resample_count=2000,
        models=performances,
        f_tests=rng.choice(["0", "1", "-"], (len(models), len(models))).tolist(),
        comparisons=comparisons,
        tested_scores=Scores([], [], mos.tolist()),
        predictions=rng.normal(mos, 5, (len(models), 20)).tolist(),
        rater_agreement=RaterAgreement(*[0.99] * 7),
    )
    matchers = dict.fromkeys(model.algorithm for model in models if model.algorithm != "truth")
    costs = {name: MatcherCosts(*rng.random(3), ["Motorcycle"]) for name in matchers}
    return StudyResults(summary, costs)


def create_planned_tables(results):
    """Return each table that a study with `results` writes, by file stem."""
    stems = list_tables(
        {name: MatcherFunction(name) for name in results.matcher_costs},
        [model.key for model in results.models],
        len(results.summary.comparisons),
    )
    return {stem: create_table(results, stem, matcher) for stem, matcher in stems.items()}
