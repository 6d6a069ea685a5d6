"""Statistical tests of the observations of Tu (2021)."""

import math
from collections.abc import Iterator, Mapping, Sequence

from stereogaze.fixation.models.bayesian.parameters import STRATEGIES
from stereogaze.fixation.registry import OBSERVERS
from stereogaze.plotting.claims import Claim, create_claims_table
from stereogaze.plotting.tables import Table
from stereogaze.quality.codecs import CODECS
from stereogaze.stats.intervals import estimate_mean_interval
from stereogaze.study.fixation.records import (
    Condition,
    HumanScores,
    ImageMeasurements,
    ScanpathStatistics,
)
from stereogaze.study.fixation.tables import compute_changes, group_by_condition

_MIN_AGREEMENT = 0.25
_FAIR_CORRELATION = 0.3
_HIGH_CORRELATION = 0.5
_REGIONS = {"ssim": "the regions of lowest SSIM", "edges": "the regions with most added edges"}


def create_fixation_claims(
    noise: Sequence[ScanpathStatistics],
    images: Sequence[ImageMeasurements],
    scores: HumanScores | None,
    hypothesis_claims: Sequence[Claim] = (),
) -> Table:
    """Create the claims table from the statistics on noise, on images and against people."""
    claims = [
        *_evaluate_noise_claims(noise),
        *_evaluate_image_claims(images),
        *_evaluate_distraction_claims(images),
        _evaluate_saliency_claim(scores),
        *hypothesis_claims,
    ]
    note = (
        f"± is half the 95% confidence interval over {len(images)} images, or {len(noise)} of "
        "noise. A claim holds when the whole interval lies on its side of zero or of the stated "
        f"bound. The paper gives no numbers: here 'often' is over {_MIN_AGREEMENT:.0%}, a fair "
        f"correlation over {_FAIR_CORRELATION} and a high one over {_HIGH_CORRELATION}. So 'no' "
        "may also mean too few images."
    )
    return create_claims_table("The claims of Tu 2021", claims, note)


def _compare_observers(
    claim: str,
    figure: str,
    values: Sequence[Mapping[str, float]],
    higher: str,
    lower: str,
    spec: str,
) -> Claim:
    """Test, paired by image, that observer `higher` has greater `values` than `lower`."""
    difference = estimate_mean_interval([image[higher] - image[lower] for image in values])
    means = ", ".join(
        f"{OBSERVERS[name].title} {estimate_mean_interval([v[name] for v in values]).mean:{spec}}"
        for name in (higher, lower)
    )
    return Claim(claim, figure, f"{means}; difference {difference:+{spec}}", difference.is_above(0))


def _evaluate_noise_claims(noise: Sequence[ScanpathStatistics]) -> Iterator[Claim]:
    agreement = estimate_mean_interval([100 * image.agreement for image in noise])
    claim = "On noise ELM often chooses as MAP would"
    evidence = f"{agreement:.0f}% of fixations within one sigma of the visibility"
    yield Claim(claim, "Figure 4", evidence, agreement.is_above(100 * _MIN_AGREEMENT))
    claim = "On noise MAP goes nearer the border than ELM (px from it)"
    values = [image.border_distance_px for image in noise]
    yield _compare_observers(claim, "Figure 4", values, "elm", "map", ".0f")
    claim = "On noise ELM's saccades are shorter than MAP's (px)"
    values = [image.saccade_length_px for image in noise]
    yield _compare_observers(claim, "Figure 4", values, "map", "elm", ".0f")


def _evaluate_image_claims(images: Sequence[ImageMeasurements]) -> Iterator[Claim]:
    claim = "MAP keeps to more salient patches than ELM (response)"
    values = [image.statistics.response for image in images]
    yield _compare_observers(claim, "Figure 5", values, "map", "elm", ".2f")
    claim = "nELM lands on duller patches than ELM (contrast)"
    values = [image.statistics.contrast for image in images]
    yield _compare_observers(claim, "Figure 5", values, "elm", "nelm", ".2f")
    claim = "nELM's saccades are longer than ELM's (px)"
    values = [image.statistics.saccade_length_px for image in images]
    yield _compare_observers(claim, "Figure 5", values, "nelm", "elm", ".0f")
    claim = "Local BRISQUE follows the artefacts fairly well"
    correlation = estimate_mean_interval([image.brisque_correlation for image in images])
    evidence = f"r = {correlation:.2f} with 1 - SSIM, at the lowest JPEG quality"
    evidence = "" if math.isnan(correlation.mean) else evidence
    yield Claim(claim, "Figure 3", evidence, correlation.is_above(_FAIR_CORRELATION))


def _evaluate_distraction_claims(images: Sequence[ImageMeasurements]) -> Iterator[Claim]:
    """Test the claims at the lowest quality of the first of `CODECS` that was run."""
    groups = group_by_condition(images)
    tau = max(condition.tau or 0 for condition in groups)
    codec = next(name for name in CODECS if any(condition.codec == name for condition in groups))
    quality = min(condition.quality for condition in groups if condition.codec == codec)
    for observer in STRATEGIES:
        title, condition = OBSERVERS[observer].title, Condition(observer, tau, codec, quality)
        rows, tau_0_rows = groups[condition], groups[condition._replace(tau=0)]
        pairs = zip(rows, groups[condition._replace(quality=100)], strict=True)
        excess = estimate_mean_interval([row.distance - control.distance for row, control in pairs])
        claim = f"{CODECS[codec]} at quality {quality} moves {title}'s fixations"
        evidence = f"distance {excess:+.2f} beyond that at quality 100"
        yield Claim(claim, "Figure 6", evidence, excess.is_above(0))
        for measure, regions in _REGIONS.items():
            change = estimate_mean_interval(compute_changes(rows, measure))
            tau_0_change = estimate_mean_interval(compute_changes(tau_0_rows, measure))
            evidence = f"{change:+.1f} points of its fixations; {tau_0_change:+.1f} with tau = 0"
            yield Claim(f"It draws {title} to {regions}", "Figure 6", evidence, change.is_above(0))
    rows = groups[Condition("elm", tau, codec, quality)]
    change = estimate_mean_interval(compute_changes(rows, "first"))
    claim = "It draws ELM's first fixation to the regions of lowest SSIM"
    evidence = f"{change:+.1f} points of its first fixations"
    yield Claim(claim, "Figure 6", evidence, change.is_above(0))


def _evaluate_saliency_claim(scores: HumanScores | None) -> Claim:
    claim = "The response map is highly correlated with saliency"
    if scores is None:
        evidence = "Needs eye movements: set fixation.people.images and fixation.people.fixations"
        return Claim(claim, "Figure 3", evidence, None)
    cc, centre_cc = (
        estimate_mean_interval([row.cc for row in scores.rows if row.model == model])
        for model in ("response", "centre_bias")
    )
    evidence = f"CC {cc:.2f} with people's fixations; the centre bias alone has {centre_cc:.2f}"
    return Claim(claim, "Figure 3", evidence, cc.is_above(_HIGH_CORRELATION))
