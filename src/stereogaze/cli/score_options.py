"""The validated options of `stereogaze score`."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stereogaze.comfort.displays import DISPLAYS, override_display
from stereogaze.core.display import Display
from stereogaze.core.errors import InputError
from stereogaze.io.stereo.layouts import PLANAR, parse_layout
from stereogaze.io.video.files import parse_time
lazy from stereogaze.prediction.model import load_model

if TYPE_CHECKING:  # `dataclass` evaluates annotations, which would resolve a lazy import
    from stereogaze.prediction.model import Model

FIX_FORMATS = ("side-by-side", "source", "anaglyph")


@dataclass(frozen=True)
class ScoreOptions:
    """The options that apply to every input."""

    planar_display: Display = DISPLAYS["television"]
    panorama_display: Display = DISPLAYS["headset"]
    layout: str | None = None
    projection: str | None = None
    model: Model | None = None
    plot_directory: Path | None = None
    fix_directory: Path | None = None
    fix_format: str = FIX_FORMATS[0]
    start_s: float = 0.0
    end_s: float = math.inf

    def get_display(self, projection: str) -> Display:
        """Return the display for an image of `projection`."""
        return self.planar_display if projection == PLANAR else self.panorama_display


def create_options(args: argparse.Namespace) -> ScoreOptions:
    """Validate the layout, model and display before any input is read."""
    if args.fix_format and not args.fix:
        raise InputError("--fix-format requires --fix")
    start_s = 0.0 if args.start is None else parse_time(args.start)
    end_s = math.inf if args.end is None else parse_time(args.end)
    if start_s >= end_s:
        raise InputError(f"--end must be after --start; got {start_s:g} s to {end_s:g} s")
    layout = None if args.layout is None else parse_layout(args.layout)
    model = load_model(args.model, trust=args.trust_model) if args.model else None
    preset = DISPLAYS.get(args.display)
    planar_display = preset or (model.display if model else ScoreOptions.planar_display)
    return ScoreOptions(
        override_display(planar_display, args.width, args.distance),
        override_display(preset or ScoreOptions.panorama_display, args.width, args.distance),
        layout,
        args.projection,
        model,
        args.plot,
        args.fix,
        args.fix_format or FIX_FORMATS[0],
        start_s,
        end_s,
    )
