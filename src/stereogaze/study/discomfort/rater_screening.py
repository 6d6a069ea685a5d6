"""The job that turns raw ratings into mean opinion scores, and reports on the raters."""

import math
from collections.abc import Mapping

import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.text import format_names
from stereogaze.datasets.labels import Labels
from stereogaze.datasets.ratings import RatingSheet, read_ratings
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv
from stereogaze.stats.correlation import is_constant
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.stats.raters import (
    MIN_SCREENED_RATINGS,
    RatingVectors,
    Screening,
    compute_noise_ceiling,
    correlate_halves,
    screen_raters,
)
from stereogaze.stats.splits import TEST_FOLD, assign_split_folds
from stereogaze.study.discomfort.rater_records import RaterAgreement, RaterResult, RaterSummary
from stereogaze.study.discomfort.records import Scores

_HALVING_COUNT = 100


def compute_opinion_scores(
    table_path: str,
    *,
    sheet: RatingSheet,
    scenes: Mapping[str, str],
    labels: Labels,
    max_threshold: float | None,
    alpha: float | None,
    split_count: int | None,
    seed: int,
) -> tuple[Scores, RaterSummary]:
    """Screen the raters, and write a CSV file with each pair's MOS and its 95% interval.

    `scenes` has each pair's scene by id, sorted. `max_threshold` and `alpha` are those of
    `screen_raters`; the former is None to retain all raters.
    The agreement is measured on the test pairs of `split_count` splits, or else on all pairs.
    """
    ids = list(scenes)
    raw = read_ratings(sheet, ids)
    ratings = RatingVectors(*map(np.array, (raw.pair_indices, raw.rater_indices, raw.values)))
    screening = screen_raters(ratings, -math.inf if max_threshold is None else max_threshold, alpha)
    retained = ratings.select_entries(~screening.is_rejected[ratings.rater_indices])
    counts = np.bincount(retained.pair_indices, minlength=len(ids))
    if unrated_ids := [ids[index] for index in np.flatnonzero(counts == 0)]:
        raise InputError(
            f"{sheet.sheet}: only dropped raters rated {format_names(unrated_ids)}; remove these "
            "pairs from the manifest, or set dataset.ratings.screening to none"
        )
    samples = np.split(retained.values, counts.cumsum()[:-1])
    intervals = [estimate_mean_interval(sample.tolist()) for sample in samples]
    scores = Scores(ids, list(scenes.values()), [interval.mean for interval in intervals])
    if is_constant(np.array(scores.mos)):
        raise InputError(f"{sheet.sheet}: every MOS is {scores.mos[0]:g}; it must not be constant")

    columns = labels.to_columns()
    rows = (
        [pair_id, scenes[pair_id], mean, mean - margin, mean + margin, count, *columns.values()]
        for pair_id, (mean, margin), count in zip(ids, intervals, counts.tolist(), strict=True)
    )
    header = ["id", "scene", "mos", "mos_low", "mos_high", "rating_count", *columns]
    write_text(table_path, format_csv(header, rows))
    return scores, RaterSummary(
        raters=[_describe_rater(n, i, ratings, screening) for i, n in enumerate(raw.raters)],
        threshold=_convert_finite(screening.threshold),
        alpha=alpha,
        agreement=_measure_agreement(retained, scores.scenes, split_count, seed),
        ignored_ids=raw.ignored_ids,
    )


def _describe_rater(
    name: str, index: int, ratings: RatingVectors, screening: Screening
) -> RaterResult:
    values = ratings.values[ratings.rater_indices == index]
    srocc, lcc = screening.srocc[index], screening.lcc[index]
    is_dropped, reason = bool(screening.is_rejected[index]), ""
    if math.isnan(srocc):
        reason = f"not screened: under {MIN_SCREENED_RATINGS} pairs shared with other raters"
    elif is_dropped and is_constant(values):
        reason = f"every rating is {values[0]:g}"
    elif is_dropped:
        reason = f"correlation {min(srocc, lcc):.3f} is below {screening.threshold:.3f}"
        reason += "; the scale may be reversed" * bool(max(srocc, lcc) < -screening.threshold < 0)
    elif min(srocc, lcc) < screening.threshold:
        reason = f"below {screening.threshold:.3f}, but not significantly below the other raters"
    return RaterResult(
        name, len(values), _convert_finite(srocc), _convert_finite(lcc), is_dropped, reason
    )


def _measure_agreement(
    ratings: RatingVectors, scenes: list[str], split_count: int | None, seed: int
) -> RaterAgreement | None:
    """Halve the raters anew in each split. The result is None if too few pairs have two ratings."""
    scene_indices, rng = np.unique(scenes, return_inverse=True)[1], np.random.default_rng(seed)

    def select_test_ratings(split_index: int) -> RatingVectors:
        if split_count is None:
            return ratings
        folds = assign_split_folds(scene_indices, seed=seed, split_index=split_index, fold_count=1)
        return ratings.select_entries(folds[ratings.pair_indices] == TEST_FOLD)

    test_sets = map(select_test_ratings, range(split_count or _HALVING_COUNT))
    correlations = np.array([correlate_halves(test_ratings, rng) for test_ratings in test_sets])
    correlations = correlations[~np.isnan(correlations[:, 0])]
    if not len(correlations):
        return None
    statistics = [
        float(function(ceilings))
        for ceilings in compute_noise_ceiling(correlations).T
        for function in (np.mean, np.median, np.std)
    ]
    return RaterAgreement(float(correlations[:, 0].mean()), *statistics)


def _convert_finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
