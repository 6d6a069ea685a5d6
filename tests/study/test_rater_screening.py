"""Screening raters, the intervals of the MOS, and the ceiling."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stereogaze.core.errors import InputError
from stereogaze.datasets.labels import Labels
from stereogaze.datasets.ratings import RatingSheet
from stereogaze.stats.raters import RatingVectors, screen_raters
from stereogaze.study.discomfort.rater_records import RaterSummary
from stereogaze.study.discomfort.rater_screening import compute_opinion_scores
from stereogaze.study.discomfort.rater_table import create_rater_table


def simulate_ratings(seed, *, pair_count=100, rater_count=24, noise=0.7, gap_fraction=0.0):
    """Return the noise-free scores, and a (pairs, raters) matrix in which rater 0 is random."""
    rng = np.random.default_rng(seed)
    scores = rng.uniform(1.5, 4.5, pair_count)
    matrix = np.rint(rng.normal(scores[:, None], noise, (pair_count, rater_count))).clip(1, 5)
    matrix[:, 0] = rng.integers(1, 6, pair_count)
    matrix[rng.random(matrix.shape) < gap_fraction] = np.nan
    return scores, matrix


def screen_matrix(matrix, alpha=0.05):
    is_rated = ~np.isnan(matrix)
    return screen_raters(RatingVectors(*is_rated.nonzero(), matrix[is_rated]), 0.7, alpha)


def run_job(directory, matrix, **options):
    scenes = {f"p{index:03d}": f"s{index // 5}" for index in range(len(matrix))}
    sheet = pd.DataFrame(matrix, index=list(scenes)).rename(columns="r{:02d}".format)
    sheet.to_csv(directory / "ratings.csv", index_label="id")
    defaults = {"max_threshold": 0.7, "alpha": 0.05, "split_count": None, "seed": 0}
    return compute_opinion_scores(
        directory / "scores.csv",
        sheet=RatingSheet(directory / "ratings.csv"),
        scenes=scenes,
        labels=Labels(),
        **defaults | options,
    )


@pytest.mark.parametrize("noise", [0.3, 0.7, 1.2])
def test_rule_without_alpha_matches_the_recommendation(noise):
    matrix = simulate_ratings(1, noise=noise, gap_fraction=0.2)[1]
    frame = pd.DataFrame(matrix)
    r = np.minimum(*(frame.corrwith(frame.mean(axis=1), method=m) for m in ("pearson", "spearman")))
    threshold = 0.7 if r.mean() - r.std() > 0.7 else r.mean() - r.std()
    screening = screen_matrix(matrix, alpha=None)
    assert np.minimum(screening.srocc, screening.lcc) == pytest.approx(r)
    assert screening.threshold == pytest.approx(threshold)
    assert screening.is_rejected.tolist() == (r < threshold).tolist()


@pytest.mark.parametrize("gap_fraction", [0, 0.3])
def test_random_rater_alone_is_dropped_in_95_percent_of_seeds(gap_fraction):
    matrices = (simulate_ratings(seed, gap_fraction=gap_fraction)[1] for seed in range(200))
    dropped = [screen_matrix(matrix).is_rejected.nonzero()[0].tolist() for matrix in matrices]
    assert dropped.count([0]) >= 190


def test_equally_noisy_raters_are_retained():
    matrices = [simulate_ratings(seed, noise=1.2)[1][:, 1:] for seed in range(50)]
    assert sum(screen_matrix(matrix).is_rejected.any() for matrix in matrices) <= 5
    assert all(screen_matrix(matrix, alpha=None).is_rejected.any() for matrix in matrices)


def test_scores_and_intervals_come_from_the_retained_raters(tmp_path):
    matrix = simulate_ratings(2, gap_fraction=0.2)[1]
    matrix[:, 1], matrix[:, 2], matrix[3:, 3] = 3, 6 - matrix[:, 2], np.nan
    scores, summary = run_job(tmp_path, matrix)
    assert [rater.rater for rater in summary.raters if rater.is_dropped] == ["r00", "r01", "r02"]
    reasons = "is below", "every rating is 3", "may be reversed", "not screened"
    assert all(text in rater.reason for text, rater in zip(reasons, summary.raters, strict=False))
    assert "dropped 3 of 24 raters" in create_rater_table(summary, Labels()).note

    retained, table = pd.DataFrame(matrix[:, 3:]), pd.read_csv(tmp_path / "scores.csv")
    assert scores.mos == pytest.approx(retained.mean(axis=1).tolist())
    expected = stats.t.interval(0.95, retained.count(axis=1) - 1, scores.mos, retained.sem(axis=1))
    np.testing.assert_allclose((table.mos_low, table.mos_high), expected)
    summary.write(tmp_path / "summary.json")
    assert RaterSummary.read(tmp_path / "summary.json") == summary


def test_screening_is_independent_of_the_scale_and_can_be_disabled(tmp_path):
    matrix = simulate_ratings(3)[1]
    scores = run_job(tmp_path, matrix)[0]
    assert run_job(tmp_path, 50 - 25 * matrix)[0].mos == pytest.approx(
        50 - 25 * np.array(scores.mos)
    )
    unscreened, summary = run_job(tmp_path, matrix, max_threshold=None)
    assert unscreened.mos == pytest.approx(matrix.mean(axis=1))
    assert "not screened" in summary.note


@pytest.mark.parametrize("split_count", [None, 50])
def test_ceiling_estimates_the_correlation_of_a_perfect_model(tmp_path, split_count):
    truth, matrix = simulate_ratings(4, pair_count=600, rater_count=7, noise=1.2, gap_fraction=0.1)
    scores, summary = run_job(tmp_path, matrix[:, 1:], split_count=split_count)
    expected = stats.spearmanr(truth, scores.mos)[0], stats.pearsonr(truth, scores.mos)[0]
    ceiling = summary.agreement.srocc_mean, summary.agreement.lcc_mean
    assert ceiling == pytest.approx(expected, abs=0.025)


def test_single_ratings_have_no_interval_or_ceiling(tmp_path):
    matrix = np.full((10, 2), np.nan)
    matrix[:5, 0], matrix[5:, 1] = range(5), range(5)
    summary = run_job(tmp_path, matrix)[1]
    assert (summary.agreement, summary.threshold) == (None, None)
    assert pd.read_csv(tmp_path / "scores.csv").mos_low.isna().all()


def test_pair_that_only_a_dropped_rater_rated_is_an_error(tmp_path):
    matrix = simulate_ratings(5)[1]
    matrix[7, 1:] = np.nan
    with pytest.raises(InputError, match="only dropped raters rated 'p007'"):
        run_job(tmp_path, matrix)
