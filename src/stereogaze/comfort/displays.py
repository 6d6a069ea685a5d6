"""The display presets of `score --display`."""

from dataclasses import dataclass, replace

from stereogaze.core.display import Display
from stereogaze.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Screen(Display):
    """A display with a height in metres, inside which an image is fitted."""

    height_m: float


def _create_widescreen(width_m: float, distance_m: float) -> Screen:
    return Screen(width_m, distance_m, height_m=width_m * 9 / 16)


DISPLAYS = {
    "phone": _create_widescreen(0.14, 0.35),
    "monitor": _create_widescreen(0.60, 0.70),
    "television": _create_widescreen(Display.width_m, Display.distance_m),
    "cinema": _create_widescreen(10.0, 15.0),
    # The distance is the focal distance. A planar image is on a virtual screen 60 degrees wide.
    "headset": _create_widescreen(2.31, 2.0),
}


def get_preset(name: str) -> Screen:
    """Return the preset `name`, or raise `InputError`."""
    if name not in DISPLAYS:
        raise InputError(f"display must be one of {', '.join(DISPLAYS)}; got {name!r}")
    return DISPLAYS[name]


def select_display(display: Display | str | None, projection: str) -> Display:
    """Resolve a preset's name. The default is `television`, or `headset` for a panorama."""
    if display is None:
        display = "television" if projection == "planar" else "headset"
    return display if isinstance(display, Display) else get_preset(str(display))


def override_display(display: Display, width_m: float | None, distance_m: float | None) -> Display:
    """Replace the values that are not None. An image fills a given `width_m`."""
    if width_m is not None:
        display = Display(width_m, display.distance_m)
    return display if distance_m is None else replace(display, distance_m=distance_m)
