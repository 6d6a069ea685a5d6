"""The LIVE 3D Image Quality Database. Its manifests refer to the images at their source."""

import math
from pathlib import Path, PureWindowsPath

import numpy as np

from stereogaze.core.display import scale_paper_range
from stereogaze.core.errors import InputError
from stereogaze.datasets.importers.description import ImportedDataset
from stereogaze.datasets.importers.sources import find_unique_entry, read_matlab_variables
from stereogaze.io.atomic import write_text
from stereogaze.io.csv_output import format_csv

_ACKNOWLEDGEMENT = (
    "Acknowledge the Laboratory for Image and Video Engineering and the Center for Perceptual "
    "Systems at The University of Texas at Austin, keep the copyright notice of the set's readme "
    "with any copy, and cite "
)
_PHASE1_CITATION = (
    "Moorthy, Su, Mittal and Bovik, Subjective evaluation of stereoscopic image quality, "
    "Signal Processing: Image Communication."
)
_PHASE2_CITATION = (
    "Chen, Cormack and Bovik, No-reference quality assessment of natural stereopairs, IEEE "
    "Transactions on Image Processing 22(9), 2013; and Chen, Su, Kwon, Cormack and Bovik, "
    "Full-reference quality assessment of stereopairs accounting for rivalry, Signal Processing: "
    "Image Communication, 2013."
)
_SEARCH_RANGE = scale_paper_range(640)  # covers the pairs of both phases
_FEATURE_SETS = (
    *("disparity", "disparity+um", "disparity+nss", "disparity+um+nss"),
    *("um", "nss", "um+nss", "reliable", "gaze", "disparity+um+nss+asymmetry"),
)

type _ManifestRow = dict[str, str | float]


def import_phase1(source: Path, output_directory: Path) -> ImportedDataset:
    """Write the manifest of phase I, whose `jp2k\\im2_1.bmp` is `jp2k/im2_1_l.bmp` and `_r.bmp`."""
    score_path = find_unique_entry(source, "data.mat", "LIVE 3D phase I")
    rows: list[_ManifestRow] = []
    for name, reference, score in _read_scores(score_path, "img_names", "ref_names", "dmos"):
        left, right = (
            _locate_image(score_path, name.with_stem(f"{name.stem}_{side}")) for side in "lr"
        )
        pair_id = f"{name.parent.name}_{name.stem}"
        rows.append(
            {"id": pair_id, "scene": reference.stem, "left": left, "right": right, "mos": score}
        )
    return _write_dataset(output_directory, rows, "I", _PHASE1_CITATION, (22, 0.47, 0.9))


def import_phase2(source: Path, output_directory: Path) -> ImportedDataset:
    """Write the manifest of phase II, whose stimuli hold both views side by side."""
    score_path = find_unique_entry(source, "3DDmosRelease.mat", "LIVE 3D phase II")
    rows: list[_ManifestRow] = [
        {
            "id": name.stem,
            "scene": reference.stem.partition("_")[0],
            "stereo": _locate_image(score_path, "Stimuli" / name),
            "layout": "side-by-side",
            "mos": score,
        }
        for name, reference, score in _read_scores(score_path, "StiFilename", "RefFilename", "Dmos")
    ]
    return _write_dataset(output_directory, rows, "II", _PHASE2_CITATION, (58, 1.28, 2.95))


def _read_scores(
    path: Path, *variable_names: str
) -> list[tuple[PureWindowsPath, PureWindowsPath, float]]:
    """Return the file name, the reference's file name and the DMOS of each stimulus."""
    columns = [np.ravel(values).tolist() for values in read_matlab_variables(path, *variable_names)]
    names, references, scores = columns
    if (
        len({len(column) for column in columns}) > 1
        or not all(
            isinstance(name, str) and PureWindowsPath(name).stem for name in names + references
        )
        or not all(isinstance(score, int | float) and math.isfinite(score) for score in scores)
        or not scores
    ):
        raise InputError(
            f"{path}: {', '.join(variable_names)} must hold two file names and a finite score "
            "for each stimulus"
        )
    return [
        (PureWindowsPath(name.strip()), PureWindowsPath(reference.strip()), score)
        for name, reference, score in zip(*columns, strict=True)
    ]


def _locate_image(score_path: Path, name: PureWindowsPath) -> str:
    path = score_path.parent / name.as_posix()
    if not path.is_file():
        raise InputError(f"{path} does not exist, but {score_path.name} lists it")
    return str(path)


def _write_dataset(
    output_directory: Path,
    rows: list[_ManifestRow],
    phase: str,
    citation: str,
    display: tuple[int, float, float],
) -> ImportedDataset:
    """`display` is the assumed diagonal in inches, and the width and distance in metres."""
    manifest = format_csv(list(rows[0]), (list(row.values()) for row in rows))
    write_text(output_directory / "manifest.csv", manifest)
    diagonal_inches, width_m, distance_m = display
    scene_count = len({row["scene"] for row in rows})
    return ImportedDataset(
        summary=f"LIVE 3D phase {phase}: {len(rows)} pairs of {scene_count} scenes, with people's "
        "ratings of quality, not of comfort.",
        credit=_ACKNOWLEDGEMENT + citation,
        settings={
            "dataset.manifest": "manifest.csv",
            "dataset.labels": "human",
            "dataset.rated": "quality",
            "dataset.higher_is_better": False,
            "display.width_m": width_m,
            "display.distance_m": distance_m,
            "disparity.search_range": list(_SEARCH_RANGE),
            "features.sets": list(_FEATURE_SETS),
        },
        comments={
            "dataset.higher_is_better": "The scores are DMOS: higher is worse.",
            "display": f"Assumed: a {diagonal_inches}-inch screen. The set's readme does not give "
            "the viewing conditions. The groups disparity, um and nss do not depend on them.",
        },
    )
