"""The table and the claims of the test of Tu's hypothesis on people."""

from collections.abc import Iterator, Sequence

from scipy.stats import ttest_ind

from stereogaze.plotting.claims import Claim
from stereogaze.plotting.tables import Column, Row, Table
from stereogaze.stats.intervals import Interval, estimate_mean_interval
from stereogaze.study.fixation.hypothesis_records import CategoryFit, HypothesisResult

_RESPONSE_TITLES = {"paper": "the paper's response", "neural": "the neural response"}
_EXPONENTS = ("beta", "gamma", "eta", "nu", "tau")
_SOURCE = "Equation 3"
_CAT2000_DISTORTIONS = {"Noisy": "noise", "LowResolution": "blur"}


def create_hypothesis_table(result: HypothesisResult) -> Table:
    """Create a row for each category and response."""
    rows = list(map(_create_row, result.fits))
    estimates = [
        *((name, name, "+.2f") for name in _EXPONENTS if any(name in row for row in rows)),
        ("response_gain", "Response, bits", "+.3f"),
        ("brisque_gain", "BRISQUE, bits", "+.4f"),
    ]
    columns = [
        Column("category", "Category"),
        Column("role", "Role"),
        Column("response", "Response"),
        Column("image_count", "Images", "d"),
        Column("fixation_count", "Fixations", ",d"),
        Column("masked_count", "Masked", ",d"),
        Column("median_brisque", "Median BRISQUE", ".0f"),
        *(
            column
            for key, heading, spec in estimates
            for column in (Column(key, heading, spec), Column(f"{key}_ci", "±", spec.lstrip("+")))
        ),
    ]
    note = (
        "Fixations are modelled as a centre bias times contrast^beta luminance^gamma entropy^eta "
        "BRISQUE^tau, or times neural^nu BRISQUE^tau, by maximum likelihood. The paper's log maps "
        f"are blurred with a sigma of {result.blur_deg:g}°. Bits are per fixation, on held-out "
        f"images in {result.fold_count} folds: the response over the centre bias, and BRISQUE "
        "over both. ± is half the 95% confidence interval over images. The paper's hypothesis is "
        f"tau > 0 under compression.{_format_limitation(result.fits, ' Here the distortion is ')}"
    )
    return Table("Local BRISQUE and people's fixations", columns, rows, note)


def _create_row(fit: CategoryFit) -> Row:
    estimates = fit.exponents | {
        "response_gain": estimate_mean_interval(fit.response_gains),
        "brisque_gain": estimate_mean_interval(fit.brisque_gains),
    }
    return {
        "category": fit.category,
        "role": "distorted" if fit.is_distorted else "control",
        "response": fit.response,
        "image_count": len(fit.brisque_gains),
        "fixation_count": fit.fixation_count,
        "masked_count": fit.masked_count,
        "median_brisque": fit.median_brisque,
        **{name: interval.mean for name, interval in estimates.items()},
        **{f"{name}_ci": interval.margin for name, interval in estimates.items()},
    }


def _format_limitation(fits: Sequence[CategoryFit], prefix: str) -> str:
    categories = {fit.category for fit in fits}
    kinds = [kind for category, kind in _CAT2000_DISTORTIONS.items() if category in categories]
    return f"{prefix}{' or '.join(kinds)}, not compression." if kinds else ""


def evaluate_hypothesis_claims(summary_paths: Sequence[str]) -> Iterator[Claim]:
    """Yield the claims of the result in `summary_paths`, which is empty if the test did not run."""
    if not summary_paths:
        evidence = "Needs eye movements on distorted images: stereogaze import cat2000"
        yield Claim("Local BRISQUE predicts people's fixations", _SOURCE, evidence, None)
    for path in summary_paths:
        fits = HypothesisResult.read(path).fits
        for fit in filter(lambda fit: fit.is_distorted, fits):
            controls = [f for f in fits if not f.is_distorted and f.response == fit.response]
            yield from _evaluate_fit(fit, [*control.brisque_gains for control in controls])


def _evaluate_fit(fit: CategoryFit, control_gains: Sequence[float]) -> Iterator[Claim]:
    """Information with a negative tau would mean that people avoid the distorted patches."""
    gain, tau = estimate_mean_interval(fit.brisque_gains), fit.exponents["tau"]
    condition = f"on {fit.category} images, over {_RESPONSE_TITLES[fit.response]}"
    limitation = _format_limitation([fit], ". The distortion is ")
    evidence = f"{gain:+.4f} held-out bits a fixation"
    if control_gains:
        excess = _estimate_difference(fit.brisque_gains, control_gains)
        evidence += f"; difference from undistorted images {excess:+.4f}"
    claim = f"Local BRISQUE adds information on people's fixations {condition}"
    yield Claim(claim, _SOURCE, evidence + limitation, gain.is_above(0))
    claim = f"High local BRISQUE attracts people {condition}"
    yield Claim(claim, _SOURCE, f"tau = {tau:+.2f}{limitation}", tau.is_above(0))


def _estimate_difference(first: Sequence[float], second: Sequence[float]) -> Interval:
    """Return Welch's interval for the difference of the means of independent samples."""
    low, high = ttest_ind(first, second, equal_var=False).confidence_interval()
    return Interval(float(low + high) / 2, float(high - low) / 2)
