"""The claims table and the distraction table on constructed measurements."""

import itertools
import math

import pytest

from stereogaze.fixation.metrics.records import TrialScores
from stereogaze.study.fixation.claims import create_fixation_claims
from stereogaze.study.fixation.records import (
    Condition,
    DistractionRow,
    HumanScores,
    ImageMeasurements,
    ScanpathStatistics,
    read_measurements,
    write_json_records,
)
from stereogaze.study.fixation.tables import create_distraction_table

STRATEGIES = ("map", "elm", "nelm")
# One name per row of the claims table, with a phrase of its claim.
CLAIMS = {
    "agreement": "ELM often chooses as MAP",
    "border": "MAP goes nearer the border",
    "noise_saccade": "ELM's saccades are shorter",
    "response": "MAP keeps to more salient",
    "contrast": "nELM lands on duller",
    "image_saccade": "nELM's saccades are longer",
    "brisque": "Local BRISQUE follows",
    **{
        f"{title.lower()}_{name}": phrase.format(title)
        for title in ("MAP", "ELM", "nELM")
        for name, phrase in (
            ("distance", "JPEG at quality 5 moves {}'s"),
            ("ssim", "draws {} to the regions of lowest SSIM"),
            ("edges", "draws {} to the regions with most added edges"),
        )
    },
    "elm_first": "ELM's first fixation",
    "cc": "highly correlated with saliency",
}
SIGNIFICANT = (0.04, 0.05, 0.06)


def create_row(condition, distance=0.2, **changes):
    pristine = dict.fromkeys(("ssim", "mse", "edges", "first"), 0.2)
    distorted = {name: value + changes.get(name, 0) for name, value in pristine.items()}
    return DistractionRow(
        condition=Condition(*condition),
        pristine_fractions=pristine,
        distorted_fractions=distorted,
        distance=distance,
    )


def create_statistics(agreement=0.25, **offsets):
    """Give each strategy the value 1 of every statistic, plus its offset."""
    names = ("response", "contrast", "border_distance_px", "saccade_length_px")
    values = {name: {s: 1 + offsets.get(name, {}).get(s, 0) for s in STRATEGIES} for name in names}
    return ScanpathStatistics(agreement=agreement, **values)


def create_image(effects):
    rows = []
    for condition in itertools.product(STRATEGIES, (0, 1), ("jpeg2000", "jpeg"), (5, 50, 100)):
        changes = {}
        if condition[1:] == (1, "jpeg", 5):
            changes = {
                m: effects.get(f"{condition[0]}_{m}", 0)
                for m in ("distance", "ssim", "edges", "first")
            }
        rows.append(create_row(condition, 0.2 + changes.pop("distance", 0), **changes))
    statistics = create_statistics(
        response={"map": effects["response"]},
        contrast={"elm": effects["contrast"]},
        saccade_length_px={"nelm": effects["image_saccade"]},
    )
    return ImageMeasurements(
        rows=rows, statistics=statistics, brisque_correlation=0.3 + effects["brisque"]
    )


def create_claim_rows(effects_by_image, *, has_scores=True):
    """Each effect is one image's excess over the null value of a claim."""
    noise = [
        create_statistics(
            0.25 + effects["agreement"],
            border_distance_px={"elm": effects["border"]},
            saccade_length_px={"map": effects["noise_saccade"]},
        )
        for effects in effects_by_image
    ]
    rows = [
        TrialScores(model=model, trial_index=index, auc=0.5, nss=0, information_gain=0, cc=cc)
        for index, effects in enumerate(effects_by_image)
        for model, cc in (("response", 0.5 + effects["cc"]), ("centre_bias", 0.9))
    ]
    scores = HumanScores(
        image_names=[],
        fixation_count=0,
        dropped_counts={},
        fold_count=2,
        rows=rows,
        saccade_median_deg={},
        saccade_distance_deg={},
        saccade_histograms={},
        bin_edges_deg=[],
    )
    images = list(map(create_image, effects_by_image))
    table = create_fixation_claims(noise, images, scores if has_scores else None)
    return dict(zip(CLAIMS, table.rows, strict=True))


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize(
    ("effects", "expected"),
    [(SIGNIFICANT, "yes"), ((-0.04, -0.05, -0.06), "no"), ((-0.05, 0.05, 0.15), "no")],
    ids=["significant", "opposite", "not significant"],
)
def test_each_verdict_depends_only_on_its_effect(name, effects, expected):
    rows = create_claim_rows(
        [
            dict.fromkeys(CLAIMS, other) | {name: effect}
            for other, effect in zip(SIGNIFICANT, effects, strict=True)
        ]
    )
    assert CLAIMS[name] in rows[name]["claim"]
    verdicts = {key: row["holds"] for key, row in rows.items()}
    assert verdicts == dict.fromkeys(CLAIMS, "yes") | {name: expected}


def test_one_image_tests_no_claim():
    rows = create_claim_rows([dict.fromkeys(CLAIMS, 0.1)])
    assert {row["holds"] for row in rows.values()} == {"not tested"}


def test_evidence_text_without_recordings():
    rows = create_claim_rows([dict.fromkeys(CLAIMS, e) for e in SIGNIFICANT], has_scores=False)
    assert rows["cc"]["holds"] == "not tested"
    assert rows["response"]["ours"] == "MAP 1.05, ELM 1.00; difference +0.05 ± 0.02"
    assert rows["elm_ssim"]["ours"] == "+5.0 ± 2.5 points of its fixations; +0.0 ± 0.0 with tau = 0"


def create_images(rows_by_image):
    return [
        ImageMeasurements(rows=rows, statistics=create_statistics(), brisque_correlation=None)
        for rows in rows_by_image
    ]


def test_distraction_means_and_margins():
    images = create_images(
        [create_row(("elm", 1, "jpeg", 5), 0.4 * k, ssim=0.1 * k, mse=-0.02 * k, edges=0.03 * k)]
        for k in (0, 1, 2)
    )
    (row,) = create_distraction_table(images, 4, 0.2).rows
    margin = 4.302653 / math.sqrt(3)  # Student's t with 2 degrees of freedom, at unit deviation
    expected = {"observer": "elm", "tau": 1, "codec": "jpeg", "quality": 5, "control": ""}
    expected |= {"share_pristine": 20, "share_distorted": 30, "share_distorted_margin": 10 * margin}
    means = {"change": 10, "change_by_mse": -2, "change_by_edges": 3, "distance": 0.4}
    expected |= means | {f"{key}_margin": abs(mean) * margin for key, mean in means.items()}
    assert row == pytest.approx(expected)


def test_distraction_row_order_and_controls():
    expected = {
        ("map", 1, "none", 0): "another seed",
        ("map", 1, "jpeg", 100): "quality 100",
        ("map", 1, "jpeg", 5): "",
        ("map", 1, "jpeg2000", 50): "",
        ("map", 0, "jpeg", 100): "quality 100, tau 0",
        ("fitted", None, "jpeg", 5): "",
    }
    images = create_images([list(map(create_row, reversed(expected)))])
    rows = create_distraction_table(images, 4, 0.2).rows
    conditions = [(r["observer"], r["tau"], r["codec"], r["quality"] or 0) for r in rows]
    assert conditions == list(expected)
    assert [row["control"] for row in rows] == list(expected.values())
    assert rows[0]["quality"] is None
    assert rows[0]["change_margin"] is None


def test_measurements_round_trip(tmp_path):
    images = [create_image(dict.fromkeys(CLAIMS, 0.1))]
    write_json_records(tmp_path / "batch.json", images)
    assert read_measurements([tmp_path / "batch.json"] * 2) == images * 2
