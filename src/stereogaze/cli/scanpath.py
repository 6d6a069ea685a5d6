"""Predict where an observer looks in images.

Prints the fixations as CSV: their order, and x and y in the pixels of the image as it is displayed.
A scanpath starts at the image's centre, which is not listed. Several images or a directory add the
column image, and several paths the column scanpath.
"""

import argparse
import json
import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

lazy import numpy as np

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_FIXATIONS
from stereogaze.core.validation import validate_integer
from stereogaze.fixation.models.bayesian.parameters import ResponseParameters
from stereogaze.fixation.models.neural.availability import check_neural_extra
from stereogaze.fixation.registry import OBSERVERS, create_observer
from stereogaze.io.image_files import list_image_files
from stereogaze.quality.codecs import CODECS
lazy from stereogaze.fixation.density import (
    compute_cell_grid,
    estimate_fixation_density,
    resize_map,
)
lazy from stereogaze.fixation.predictions import predict_scanpaths
lazy from stereogaze.fixation.protocols import SaliencyModel, ScanpathModel, Stimulus
lazy from stereogaze.io.atomic import find_available_path, open_atomic, write_text
lazy from stereogaze.io.csv_output import format_csv
lazy from stereogaze.io.images import read_image
lazy from stereogaze.plotting.scanpaths import save_scanpath_plots
lazy from stereogaze.quality.compression import compress_image

_DENSITY_FIXATION_COUNT = 600  # simulated for an observer that has no density
_OBSERVER_OPTIONS = ("parameters", "px_per_degree", "backbone")
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _ImageResult:
    """`fixations` has the values of each fixation by column, without the column `image`."""

    path: Path
    shape: tuple[int, ...]
    fixations: list[dict[str, float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add = parser.add_argument
    add("images", type=Path, nargs="+", metavar="IMAGE", help="an image file, or a directory")
    add(
        "--observer",
        choices=OBSERVERS,
        default="fitted",
        help="one of Tu's three, or one that was fitted to eye movements (default: fitted)",
    )
    add("--fixations", type=int, default=12, metavar="N", help="the fixation count (default: 12)")
    add("--paths", type=int, default=1, metavar="N", help="the scanpaths per image (default: 1)")
    add("--seed", type=int, default=0, help="the random seed (default: 0)")
    add(
        "--quality",
        type=int,
        metavar="1-100",
        help="compress the image first; Tu's observers then weigh its artefacts, as in the paper",
    )
    add("--codec", choices=CODECS, help="with --quality (default: jpeg)")
    add("--parameters", type=Path, metavar="FILE", help="a refit of the fitted or neural observer")
    add(
        "--px-per-degree",
        type=float,
        metavar="PX",
        help="for neural: image pixels per degree of visual angle",
    )
    add("--backbone", type=Path, metavar="DIR", help="for neural: a local copy of its backbone")
    add_format = parser.add_mutually_exclusive_group().add_argument
    add_format("--csv", action="store_true", help="print CSV (the default)")
    add_format("--json", action="store_true", help="print JSON")
    add_format("--output", type=Path, metavar="FILE", help="write a .csv or .json file instead")
    add("--plot", type=Path, metavar="DIR", help="draw the scanpaths and a heat map in DIR")
    add("--density", type=Path, metavar="DIR", help="write each image's density to DIR as .npy")


def run_command(args: argparse.Namespace) -> int:
    """Process every image, and return 1 if any of them is invalid."""
    _validate_arguments(args)
    args.codec = None if args.quality is None else args.codec or "jpeg"
    is_batch = len(args.images) > 1 or args.images[0].is_dir()
    paths = list({path.resolve(): path for path in _expand_directories(args.images)}.values())
    if args.output:
        _check_not_input(args.output, [*paths, args.parameters])
    is_json = args.json or bool(args.output and args.output.suffix.lower() == ".json")
    name_counts = Counter(path.name for path in paths)
    results, csv_parts = [], list[str]()
    for result in _process_images(paths, args):
        results.append(result)
        if not is_json:
            name = result.path.name if name_counts[result.path.name] == 1 else str(result.path)
            csv_parts.append(_format_rows(result, name if is_batch else None, not csv_parts))
            if not args.output:
                print(csv_parts[-1], end="", flush=True)
    if results and (is_json or args.output):
        text = _format_json(results, args, is_batch=is_batch) if is_json else "".join(csv_parts)
        if args.output:
            write_text(args.output, text)
        else:
            sys.stdout.write(text)
    return int(len(results) < len(paths))


def _validate_arguments(args: argparse.Namespace) -> None:
    if args.codec and args.quality is None:
        raise InputError("--codec needs --quality")
    if args.quality is not None and not 1 <= args.quality <= 100:
        raise InputError(f"--quality must be from 1 to 100; got {args.quality}")
    count = validate_integer(args.paths, "--paths", 1) * validate_integer(
        args.fixations, "--fixations", 1
    )
    if count > MAX_FIXATIONS:
        raise InputError(f"--paths x --fixations must be at most {MAX_FIXATIONS:,}; got {count:,}")
    validate_integer(args.seed, "--seed", 0)
    for name in _OBSERVER_OPTIONS:
        if getattr(args, name) is not None and name not in OBSERVERS[args.observer].option_names:
            option = name.replace("_", "-")
            raise InputError(f"--{option} does not apply to --observer {args.observer}")
    if args.observer == "neural":
        check_neural_extra()
    if args.output and args.output.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"--output must be a .csv or .json file; got {args.output}")


def _expand_directories(inputs: Sequence[Path]) -> Iterator[Path]:
    """Yield each file of `inputs`, and the images directly in each directory."""
    for path in inputs:
        if not path.is_dir():
            yield path
            continue
        images = list_image_files(path)
        for entry in sorted(set(path.iterdir()).difference(images)):
            if not entry.name.startswith("."):
                _logger.warning("skipped %s: not an image file", entry)
        if not images:
            raise InputError(f"the directory {path} contains no image file")
        yield from images


def _check_not_input(output_path: Path, input_paths: Sequence[Path | None]) -> None:
    target = output_path.resolve()  # also resolves `..` after a directory that does not exist
    if target.exists() and any(p and p.exists() and target.samefile(p) for p in input_paths):
        raise InputError(f"{target} is an input, and will not be overwritten")


def _process_images(paths: Sequence[Path], args: argparse.Namespace) -> Iterator[_ImageResult]:
    """Yield the result of each valid image, and log the error of each other one."""
    stem_counts = Counter(path.stem.casefold() for path in paths)
    for path in paths:
        stem = path.stem if stem_counts[path.stem.casefold()] == 1 else path.name
        try:
            yield _process_image(path, stem, args)
        except InputError as error:
            is_named = len(paths) == 1 or str(path) in str(error)
            _logger.error("%s", error if is_named else f"{path}: {error}")


def _process_image(path: Path, stem: str, args: argparse.Namespace) -> _ImageResult:
    """Simulate the scanpaths on one image, and write its plots and density under `stem`."""
    image, recipe = read_image(path), None
    if args.codec:
        image = compress_image(image, args.codec, args.quality)
        recipe = ResponseParameters(tau=1, equalise=True)
    options = {name: getattr(args, name) for name in _OBSERVER_OPTIONS}
    options = OBSERVERS[args.observer].select_options(recipe=recipe, **options)
    observer = create_observer(args.observer, Stimulus(image), **options)
    size = image.shape[1], image.shape[0]
    scanpaths = predict_scanpaths(
        observer, size, scanpath_count=args.paths, fixation_count=args.fixations, seed=args.seed
    )
    if args.plot or args.density:
        density = _compute_density(observer, image.shape, args.fixations, args.seed)
    if args.plot:
        suffix = f"-{args.codec}-q{args.quality}" if args.codec else ""
        plot_stem = f"{stem}-{args.observer}{suffix}"
        path_file = find_available_path(args.plot, plot_stem, "-path.png", "-heat.png")
        heat_file = path_file.with_name(path_file.name.removesuffix("path.png") + "heat.png")
        save_scanpath_plots(path_file, heat_file, image, np.array(scanpaths)[..., :2], density)
        _logger.info("Wrote %s and %s", path_file, heat_file)
    if args.density:
        density = resize_map(density, image.shape[:2])
        with open_atomic(density_file := find_available_path(args.density, stem, ".npy")) as file:
            np.save(file, (density / density.sum()).astype(np.float32))
        _logger.info("Wrote %s", density_file)
    fixations = [
        ({"scanpath": number} if args.paths > 1 else {})
        | {"order": order}
        | dict(zip(("x", "y", "duration_ms"), (round(v, 2) for v in values), strict=False))
        for number, scanpath in enumerate(scanpaths, 1)
        for order, values in enumerate(scanpath.tolist(), 1)
    ]
    return _ImageResult(path, image.shape, fixations)


def _compute_density(
    observer: ScanpathModel, shape: tuple[int, ...], fixation_count: int, seed: int
) -> np.ndarray:
    """Return the observer's density, or estimate one from its scanpaths if it has none."""
    if isinstance(observer, SaliencyModel):
        return observer.density()
    scanpath_count = max(1, _DENSITY_FIXATION_COUNT // fixation_count)
    points = observer.simulate_scanpaths(paths=scanpath_count, fixations=fixation_count, seed=seed)
    size = shape[1], shape[0]
    return estimate_fixation_density(points, size, compute_cell_grid(shape), max(size) / 32)


def _format_rows(result: _ImageResult, image_name: str | None, has_header: bool) -> str:
    prefix = {"image": image_name} if image_name else {}
    rows = ([*prefix.values(), *fixation.values()] for fixation in result.fixations)
    text = format_csv([*prefix, *result.fixations[0]], rows)
    return text if has_header else text.partition("\n")[2]


def _format_json(
    results: Sequence[_ImageResult], args: argparse.Namespace, *, is_batch: bool
) -> str:
    records = [
        {
            "file": str(result.path),
            "width": result.shape[1],
            "height": result.shape[0],
            "observer": args.observer,
            "seed": args.seed,
            "codec": args.codec,
            "quality": args.quality,
            "fixations": result.fixations,
        }
        for result in results
    ]
    return json.dumps(records if is_batch else records[0], indent=1) + "\n"
